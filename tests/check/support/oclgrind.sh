#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Runs a test on Oclgrind's simulated device, and fails if that reports anything.
set -euo pipefail

log=$(mktemp)
trap 'cat "$log"; rm "$log"' EXIT

# As a driver, and not preloaded, so that the shim stays ahead of it.
runtime=$(oclgrind printenv LD_LIBRARY_PATH)
OCL_ICD_VENDORS=${runtime%%:*}/liboclgrind-rt-icd.so OCLGRIND_DATA_RACES=1 OCLGRIND_UNIFORM_WRITES=1 \
  OCLGRIND_CHECK_API=1 OCLGRIND_MAX_ERRORS=5 "$@" 2>"$log"

# Its compiler counts warnings aloud even when told to show none.
[[ $(grep -cvE '^[0-9]+ warnings? generated\.$' "$log") -eq 0 ]]
