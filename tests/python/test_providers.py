# SPDX-License-Identifier: LGPL-2.1-or-later
"""clclassify's `provider`, with an ONNX Runtime that claims to have every one."""

import json
import os
import re
import subprocess

import pytest
from detectors import build
from running import BUILD

# The real library, but for its list. What is appended is logged, and the general function still
# judges the name.
RUNTIME = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <onnxruntime_c_api.h>
#include <stdio.h>
#define EP "ExecutionProvider"
static char *names[] = { "Tensorrt" EP, "CUDA" EP, "MIGraphX" EP, "ROCM" EP, "OpenVINO" EP,
  "Dnnl" EP, "Tvm" EP, "QNN" EP, "Xnnpack" EP, "CANN" EP, "SNPE" EP, "VitisAI" EP, "CPU" EP };
static const OrtApi *real;
static OrtStatus *list (char ***out, int *n) {
  *out = names; *n = sizeof names / sizeof *names; return 0; }
static OrtStatus *nothing () { return 0; }
static OrtStatus *update (void *options, const char **keys, const char **values, size_t n) {
  for (size_t i = 0; i < n; i++) printf ("option [%s] [%s]\n", keys[i], values[i]);
  return 0; }
static OrtStatus *append () { puts ("appended"); return 0; }
static OrtStatus *general (void *session, const char *name, const char **keys,
    const char **values, size_t n) {
  OrtStatus *status = real->SessionOptionsAppendExecutionProvider (session, name, 0, 0, 0);
  if (status && strstr (real->GetErrorMessage (status), "Unknown provider")) return status;
  update (0, keys, values, n);
  return append (); }
#define FAKE(Name, Append) api.Create##Name##ProviderOptions = (void *) nothing; \
  api.Release##Name##ProviderOptions = (void *) nothing; \
  api.Update##Name##ProviderOptions = (void *) update; \
  api.SessionOptionsAppendExecutionProvider_##Append = (void *) append;
static const OrtApi *get (uint32_t version) {
  static OrtApi api;
  const OrtApiBase *(*base) (void) =
    dlsym (dlopen ("libonnxruntime.so.1", RTLD_LAZY), "OrtGetApiBase");
  memcpy (&api, real = base ()->GetApi (version), sizeof api);
  api.GetAvailableProviders = list;
  api.ReleaseAvailableProviders = (void *) nothing;
  api.SessionOptionsAppendExecutionProvider = (void *) general;
  FAKE (CUDA, CUDA_V2) FAKE (TensorRT, TensorRT_V2) FAKE (ROCM, ROCM)
  FAKE (Dnnl, Dnnl) FAKE (CANN, CANN)
  return &api; }
const OrtApiBase *OrtGetApiBase (void) {
  static OrtApiBase base = { .GetApi = get }; return &base; }
"""


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """A function that starts clclassify with a provider, and returns all that was printed."""
    folder = tmp_path_factory.mktemp("runtime")
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    [command] = (each["command"] for each in commands if each["file"].endswith("gstclprovider.c"))
    headers = [f"-I{path}" for path in re.findall(r"(?:-I|-isystem ?)(/\S+)", command)]
    compiler = ["cc", "-shared", "-fPIC", *headers, "-x", "c", "-o", folder / "runtime.so", "-"]
    subprocess.run(compiler, input=RUNTIME, text=True, check=True)
    model = build(folder / "m.onnx")

    def start(provider):
        line = (
            f"videotestsrc num-buffers=0 ! clclassify model={model} provider={provider} ! fakesink"
        )
        done = subprocess.run(
            ["gst-launch-1.0", "-q", *line.split()],
            env=os.environ | {"LD_PRELOAD": str(folder / "runtime.so")},
            capture_output=True,
            text=True,
            timeout=120,
        )
        return done.stdout + done.stderr

    return start


@pytest.mark.full
def test_every_provider_that_is_listed_is_appended(start):
    listed = re.search("It has: (.*)", start("tvm"))[1].split(", ")
    assert {"cuda", "tensorrt", "dnnl", "openvino", "xnnpack"} < set(listed)
    for name in set(listed) - {"cpu"}:
        assert start(name) == "appended\n", name


def test_options(start):
    assert start('"TensorRT:device_id=1,trt_engine_cache_path=/Cache"').splitlines() == [
        "option [device_id] [1]",
        "option [trt_engine_cache_path] [/Cache]",
        "appended",
    ]
    assert start('"xnnpack:device_type=AUTO:GPU,CPU,b=2"').splitlines() == [
        "option [device_type] [AUTO:GPU,CPU]",
        "option [b] [2]",
        "appended",
    ]
