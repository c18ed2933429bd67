#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Gives Home Assistant a motion sensor and a picture for each camera, by MQTT discovery.
#   gst-clvision-1.0 --config FILE --snapshots events --format json | home-assistant.sh NAME...
# Each NAME is a group of the key file. $MQTT holds mosquitto_pub's options, such as "-h broker".
# shellcheck disable=SC2086
set -u

: "${MQTT:=}"
status=gst-clvision/status

# The messages are retained, so that Home Assistant finds them whenever it starts.
publish() {
  mosquitto_pub $MQTT -q 1 -r -t "$@"
}

# A topic's part for a name, which may have any character in it.
identify() {
  printf '%s_%s' "$(printf '%s' "$1" | tr -c 'A-Za-z0-9' _)" "$(printf '%s' "$1" | cksum | cut -d ' ' -f 1)"
}

# discover NAME COMPONENT MEMBERS
discover() {
  id=$(identify "$1")
  jq -nc --arg name "$1" --arg id "$id" --arg component "$2" --arg status "$status" '
    "gst-clvision/\($id)" as $topic | {
      unique_id: "gst_clvision_\($id)_\($component)",
      device: {identifiers: ["gst_clvision_\($id)"], name: $name},
      availability: [{topic: $status}, {topic: "\($topic)/availability"}],
      availability_mode: "all"
    } + '"$3" | publish "homeassistant/$2/gst_clvision/$id/config" -s
}

# shellcheck disable=SC2016
for name; do
  discover "$name" binary_sensor '{name: "Motion", device_class: "motion", state_topic: "\($topic)/motion"}'
  discover "$name" camera '{name: "Last event", topic: "\($topic)/picture"}'
  publish "gst-clvision/$(identify "$name")/motion" -m OFF
  publish "gst-clvision/$(identify "$name")/availability" -m online
done

# If this machine goes down, the broker says so in this client's place.
mosquitto_sub $MQTT -t "$status" --will-topic "$status" --will-payload offline --will-retain >/dev/null &
trap 'kill $!; publish "$status" -m offline' EXIT
trap exit INT TERM
publish "$status" -m online

member() {
  printf '%s' "$record" | jq -j "$1 // empty"
}

while IFS= read -r record; do
  topic=gst-clvision/$(identify "$(member .input)")
  picture=$(member .snapshot)
  [ -z "$picture" ] || publish "$topic/picture" -f "$picture"
  # An event's end waits for its clip, and so may come after the next has begun.
  open=open_${topic#*/}
  case $(member .type) in
    begin)
      eval "$open=\$(member .event)"
      publish "$topic/motion" -m ON
      ;;
    end) eval "[ \"\${$open:-}\" != \"\$(member .event)\" ]" || publish "$topic/motion" -m OFF ;;
    online) publish "$topic/availability" -m online ;;
    offline | error) publish "$topic/availability" -m offline ;;
  esac
done
