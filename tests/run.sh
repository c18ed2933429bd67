#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# ./run test [--full]. It ends with the count of test programs that passed and failed.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
# shellcheck source=tests/setup.sh
. "$root/tests/setup.sh"

passed=0
failed=0

# suite DIR [MESON TEST OPTION...]
suite() {
  local logs=$1/meson-logs

  rm -f "$logs"/testlog*
  meson test -C "$@" --no-rebuild --print-errorlogs || true
  grep -h '^SKIP' "$logs"/testlog*.txt | sort -u || true
  passed=$((passed + $(awk '/^Ok:/ { print $2 }' "$logs"/testlog*.txt)))
  failed=$((failed + $(awk '/^(Fail|Timeout):/ { n += $2 } END { print n }' "$logs"/testlog*.txt)))
}

on_gstreamer_1_28() {
  local conda=$root/build-conda/env

  if ! command -v micromamba >/dev/null; then
    echo "GStreamer 1.28 comes from conda-forge. Install micromamba, and run this again." >&2
    exit 1
  fi
  [[ -d $conda ]] || micromamba create -y -q -p "$conda" --override-channels -c conda-forge \
    gstreamer=1.28 gst-plugins-{base,good,bad,ugly} gst-libav gst-python pygobject glib expat zlib \
    numpy pytest

  # Meson, the compiler and the OpenCL driver stay the system's.
  local -x OCL_ICD_VENDORS=${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}
  local -x CONDA_PREFIX=$conda PATH=$conda/bin:$PATH PKG_CONFIG_PATH=$conda/lib/pkgconfig:$conda/share/pkgconfig
  local -x PKG_CONFIG=/usr/bin/pkg-config LDFLAGS=-Wl,-rpath,$conda/lib
  compile "$root/build-conda/build" -Danalytics=enabled -Dintrospection=disabled -Dpython="$conda/bin/python"
  suite "$root/build-conda/build"
}

full=
[[ ${1:-} != --full ]] || full=1

install_packages "${test_packages[@]}" ${full:+oclgrind}
compile "$build" -Dtests=enabled -Dwerror=true
compile "$root/build-sanitized" -Dtests=enabled -Dintrospection=disabled \
  -Db_sanitize=address,undefined -Db_lundef=false

if [[ $full ]]; then
  suite "$build" --setup full
  suite "$root/build-sanitized" --no-suite python
  on_gstreamer_1_28
else
  suite "$build" --no-suite discrete
  suite "$root/build-sanitized" --suite discrete
fi

echo "$passed passed, $failed failed"
[[ $failed -eq 0 ]]
