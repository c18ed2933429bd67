#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Gives Home Assistant a motion sensor, a sensor for each category and a picture for each camera, by MQTT discovery.
#   gst-clvision-1.0 --config FILE --snapshots events --format json | home-assistant.sh NAME...
# Each NAME is a group of the key file. $MQTT holds mosquitto_pub's options, such as "-h broker".
# shellcheck disable=SC2086
set -u

: "${MQTT:=}"
status=gst-clvision/status
categories='person vehicle animal other unknown'
# Each topic's latest message is in a file here, whose name has : for /.
kept=$(mktemp -d) || exit

# The messages are retained, so that Home Assistant finds them whenever it starts.
# The lock keeps an older one from overtaking a newer.
send() {
  flock "$kept" mosquitto_pub $MQTT -q 1 -r -t "$(basename "$1" | tr : /)" -f "$1"
}

# publish TOPIC <MESSAGE
publish() {
  file=$kept/$(echo "$1" | tr / :)
  cat >"$kept/.new" && mv "$kept/.new" "$file" && send "$file"
}

# Stays connected, so that the broker says "offline" for us if this machine goes down.
# A broker that has restarted may have lost or missed anything, so each connection sends it all.
stay_connected() {
  trap 'kill $!; exit' TERM
  mkfifo "$kept/.log"
  while :; do
    stdbuf -oL mosquitto_sub $MQTT -d -t "$status" \
      --will-topic "$status" --will-payload offline --will-retain >"$kept/.log" &
    while read -r line; do
      case $line in
        Subscribed* | offline) for file in "$kept"/*; do send "$file"; done ;;
      esac
    done <"$kept/.log"
    sleep 3 &
    wait
  done
}

# A topic's part for a name, which may have any character in it.
identify() {
  printf '%s_%s' "$(printf '%s' "$1" | tr -c 'A-Za-z0-9' _)" "$(printf '%s' "$1" | cksum | cut -d ' ' -f 1)"
}

# discover NAME COMPONENT SUFFIX MEMBERS
discover() {
  id=$(identify "$1")
  jq -nc --arg name "$1" --arg id "$id" --arg component "$2$3" --arg status "$status" '
    "gst-clvision/\($id)" as $topic | {
      unique_id: "gst_clvision_\($id)_\($component)",
      device: {identifiers: ["gst_clvision_\($id)"], name: $name},
      availability: [{topic: $status}, {topic: "\($topic)/availability"}],
      availability_mode: "all"
    } + '"$4" | publish "homeassistant/$2/gst_clvision/$id$3/config"
}

# shellcheck disable=SC2016
for name; do
  discover "$name" binary_sensor '' '{name: "Motion", device_class: "motion", state_topic: "\($topic)/motion"}'
  discover "$name" camera '' '{name: "Last event", topic: "\($topic)/picture"}'
  for category in $categories; do
    discover "$name" binary_sensor "_$category" '("'"$category"'" as $word | {
      name: (($word[:1] | ascii_upcase) + $word[1:]), device_class: "occupancy", state_topic: "\($topic)/\($word)"
    })'
  done
  for sensor in motion $categories; do
    printf OFF | publish "gst-clvision/$(identify "$name")/$sensor"
  done
  printf online | publish "gst-clvision/$(identify "$name")/availability"
done

printf online | publish "$status"
stay_connected &
trap 'kill $!; wait; printf offline | publish "$status"; rm -r "$kept"' EXIT
trap exit HUP INT TERM

member() {
  printf '%s' "$record" | jq -j "$1 // empty"
}

# A category's sensor is on while an object of it is in view. Each object has a file, which holds its category.
follow_object() {
  folder=$kept/.${topic#*/}
  object=$folder/$(member .id)
  mkdir -p "$folder"
  if [ "$(member .kind)" = leave ]; then rm -f "$object"; else member '.category // "unknown"' >"$object"; fi
  for category in $categories; do
    if grep -rqx "$category" "$folder"; then state=ON; else state=OFF; fi
    grep -qsx $state "$kept/gst-clvision:${topic#*/}:$category" || printf %s $state | publish "$topic/$category"
  done
}

while IFS= read -r record; do
  topic=gst-clvision/$(identify "$(member .input)")
  picture=$(member .snapshot)
  [ -z "$picture" ] || publish "$topic/picture" <"$picture"
  # An event's end waits for its clip, and so may come after the next has begun.
  open=open_${topic#*/}
  case $(member .type) in
    begin)
      eval "$open=\$(member .event)"
      printf ON | publish "$topic/motion"
      ;;
    end) eval "[ \"\${$open:-}\" != \"\$(member .event)\" ]" || printf OFF | publish "$topic/motion" ;;
    object) follow_object ;;
    online) printf online | publish "$topic/availability" ;;
    offline | error) printf offline | publish "$topic/availability" ;;
  esac
done
