#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Runs a test on Mesa's rusticl, on the CPU, and skips it where that is missing.
set -euo pipefail

export OCL_ICD_VENDORS=libRusticlOpenCL.so.1 RUSTICL_ENABLE=llvmpipe
unset OCL_ICD_FILENAMES GST_CL_DEVICE
if [[ $(PATH=$PATH:/sbin ldconfig -p) != *"$OCL_ICD_VENDORS"* ]]; then
  echo "SKIP rusticl: Mesa's OpenCL driver is not installed"
  exit 77
fi
exec "$@"
