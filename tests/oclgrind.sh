#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Runs a test on Oclgrind's simulated GPU, and fails if it reports anything.
set -euo pipefail

log=$(mktemp)
trap 'cat "$log"; rm "$log"' EXIT
CK_FORK=no oclgrind --data-races --uniform-writes --check-api --max-errors 20 --log "$log" "$@"
[[ ! -s $log ]]
