#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# ./run test [--full]. It ends with the count of test cases that passed, failed and were skipped.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
# shellcheck source=tests/setup.sh
. "$root/tests/setup.sh"

passed=0
failed=0
skipped=0

# A step that stops the run, such as a build, counts as a failure.
finish() {
  local status=$?

  [[ $status -eq 0 ]] || failed=$((failed + 1))
  echo "$passed passed, $failed failed, $skipped skipped"
  exit $((failed > 0))
}
trap finish EXIT
# The trap above would find a status of 0 after a signal.
trap 'exit 1' HUP INT TERM

# suite DIR [MESON TEST OPTION...]
suite() {
  local logs=$1/meson-logs status=0 counts more_passed more_failed more_skipped

  rm -f "$logs"/testlog*
  meson test -C "$@" --no-rebuild --print-errorlogs || status=$?
  counts=$("$python" "$root/tests/tally.py" "$logs" "$status")
  read -r more_passed more_failed more_skipped <<<"$counts"
  passed=$((passed + more_passed))
  failed=$((failed + more_failed))
  skipped=$((skipped + more_skipped))
}

# from_conda DIR PACKAGE...
from_conda() {
  if ! command -v micromamba >/dev/null; then
    echo "The full run takes $2 from conda-forge. Install micromamba, and run this again." >&2
    exit 1
  fi
  [[ -d $1 ]] || micromamba create -y -q -p "$1" --override-channels -c conda-forge "${@:2}"
}

# on_driver NAME PACKAGE: each element against its reference.
on_driver() {
  local conda=$root/build-conda/$1

  from_conda "$conda" "$2"
  OCL_ICD_VENDORS=$conda/etc/OpenCL/vendors suite "$build" --suite short
}

on_newest_sqlite() {
  local conda=$root/build-conda/sqlite

  from_conda "$conda" libsqlite
  mkdir -p "$conda/alone"
  ln -sf ../lib/libsqlite3.so.0 "$conda/alone"
  LD_LIBRARY_PATH=$conda/alone suite "$build" page page_days page_search program_objects report report_again report_limits report_store
}

on_gstreamer_1_28() {
  local conda=$root/build-conda/env

  from_conda "$conda" gstreamer=1.28 gst-plugins-{base,good,bad,ugly} gst-libav gst-python pygobject \
    glib glib-networking expat zlib numpy pillow pytest

  # Meson, the compiler and the OpenCL driver stay the system's.
  local -x OCL_ICD_VENDORS=${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}
  local -x CONDA_PREFIX=$conda PATH=$conda/bin:$PATH PKG_CONFIG_PATH=$conda/lib/pkgconfig:$conda/share/pkgconfig
  local -x PKG_CONFIG=/usr/bin/pkg-config LDFLAGS="-Wl,-rpath,$conda/lib -Wl,--disable-new-dtags"
  compile "$root/build-conda/build" -Danalytics=enabled -Dintrospection=disabled -Dpython="$conda/bin/python"
  suite "$root/build-conda/build" --no-suite forms --no-suite short --no-suite discrete
}

full=
[[ ${1:-} != --full ]] || full=1

install_packages "${test_packages[@]}" ${full:+oclgrind libreoffice-calc-nogui firefox-esr nginx-light}
install_onnx_runtime
hide_mesa "$build/tests/vendors"
compile "$build" -Dtests=enabled -Dwerror=true
compile "$root/build-sanitized" -Dtests=enabled -Dintrospection=disabled \
  -Db_sanitize=address,undefined -Db_lundef=false -Doptimization=1 -Dc_args=-g1

if [[ $full ]]; then
  # Debian 12 has Firefox, but not its driver.
  from_conda "$root/build-conda/gecko" geckodriver
  PATH=$PATH:$root/build-conda/gecko/bin
  suite "$build" --setup full --no-suite short
  suite "$root/build-sanitized" --no-suite forms --no-suite short
  suite "$root/build-sanitized" --setup full program_soak
  on_driver intel intel-opencl-rt
  on_driver pocl "pocl-cpu>=7"
  on_newest_sqlite
  on_gstreamer_1_28
else
  # Tests of live cameras mostly wait, and one more process than cores fills that time.
  suite "$build" --no-suite discrete --no-suite short --no-suite long --num-processes $(($(nproc) + 1))
  suite "$root/build-sanitized" --suite discrete --suite host --suite samples --no-suite long
fi
