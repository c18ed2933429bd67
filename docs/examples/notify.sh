#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Sends each event's first picture to a phone, by way of an ntfy server.
#   gst-clvision-1.0 --snapshots events --run "notify.sh https://ntfy.example/TOPIC" INPUT
set -eu

record=$(cat)
member() {
  printf '%s' "$record" | jq -j "$1"
}

# The title goes in the query, where no character of a camera's name can do harm.
case $(member .type) in
  begin)
    title=$(member '"Motion at \(.input)" | @uri')
    curl -fsS -o /dev/null -T - "$1?filename=event.jpg&title=$title" <"$(member .snapshot)"
    ;;
  offline)
    title=$(member '"\(.input) is offline" | @uri')
    member .reason | curl -fsS -o /dev/null -T - "$1?title=$title"
    ;;
esac
