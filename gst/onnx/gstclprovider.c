/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclprovider.h"

#include <string.h>

typedef struct {
  const OrtApi *api;
  OrtSessionOptions *session;
  const gchar *const *keys, *const *values;
  gsize count;
} Request;

/* Some providers have a type of options of their own, with functions to create,
 * update, append and release it. */
#define DEFINE_APPEND(function, Name, Type, Append) \
  static OrtStatus *function (const Request *r) \
  { \
    struct Type *options = NULL; \
    OrtStatus *status = r->api->Create##Name##ProviderOptions (&options); \
\
    if (status) \
      return status; \
    if (r->count > 0) \
      status = r->api->Update##Name##ProviderOptions ( \
          options, r->keys, r->values, r->count); \
    if (!status) \
      status = r->api->SessionOptionsAppendExecutionProvider_##Append ( \
          r->session, options); \
    r->api->Release##Name##ProviderOptions (options); \
    return status; \
  }

DEFINE_APPEND (append_cann, CANN, OrtCANNProviderOptions, CANN)
DEFINE_APPEND (append_cuda, CUDA, OrtCUDAProviderOptionsV2, CUDA_V2)
DEFINE_APPEND (append_dnnl, Dnnl, OrtDnnlProviderOptions, Dnnl)
DEFINE_APPEND (append_rocm, ROCM, OrtROCMProviderOptions, ROCM)
DEFINE_APPEND (
    append_tensorrt, TensorRT, OrtTensorRTProviderOptionsV2, TensorRT_V2)

/* Every session has it already. */
static OrtStatus *
append_cpu (const Request *r)
{
  return r->count == 0 ?
      NULL :
      r->api->CreateStatus (ORT_FAIL, "the provider cpu takes no options");
}

typedef struct {
  const gchar *name;
  /* Its own function, or else its name for the general one, which is often not
   * spelt as in ONNX Runtime's list. */
  OrtStatus *(*append) (const Request *request);
  const gchar *general_name;
} Provider;

/* Those that can be appended. ONNX Runtime may list others. */
static const Provider providers[] = {
  { .name = "cpu", .append = append_cpu },
  { .name = "cann", .append = append_cann },
  { .name = "cuda", .append = append_cuda },
  { .name = "dnnl", .append = append_dnnl },
  { .name = "openvino", .general_name = "OpenVINO" },
  { .name = "qnn", .general_name = "QNN" },
  { .name = "rocm", .append = append_rocm },
  { .name = "snpe", .general_name = "SNPE" },
  { .name = "tensorrt", .append = append_tensorrt },
  { .name = "vitisai", .general_name = "VitisAI" },
  { .name = "webgpu", .general_name = "WebGPU" },
  { .name = "xnnpack", .general_name = "XNNPACK" },
};

gchar *
gst_cl_provider_fold (const gchar *text)
{
  gsize length = strcspn (text, ":");
  g_autofree gchar *name = g_ascii_strdown (text, length);

  return g_strconcat (g_strstrip (name), text + length, NULL);
}

/* Sets @found, if this ONNX Runtime has a provider of that @name. */
static OrtStatus *
find (const OrtApi *api, const gchar *name, const Provider **found)
{
  g_autoptr (GString) offered = g_string_new (NULL);
  gchar **built;
  gint count;
  OrtStatus *status = api->GetAvailableProviders (&built, &count);

  if (status)
    return status;
  for (guint p = 0; p < G_N_ELEMENTS (providers); p++) {
    g_autofree gchar *whole =
        g_strconcat (providers[p].name, "ExecutionProvider", NULL);

    for (gint i = 0; i < count; i++) {
      if (g_ascii_strcasecmp (built[i], whole) != 0)
        continue;
      g_string_append_printf (
          offered, "%s%s", offered->len ? ", " : "", providers[p].name);
      if (g_str_equal (providers[p].name, name))
        *found = &providers[p];
    }
  }
  status = api->ReleaseAvailableProviders (built, count);
  if (status || *found)
    return status;

  g_autofree gchar *cause =
      g_strdup_printf ("this ONNX Runtime has no provider \"%s\". It has: %s",
          name, offered->str);
  return api->CreateStatus (ORT_FAIL, cause);
}

OrtStatus *
gst_cl_provider_append (
    const OrtApi *api, OrtSessionOptions *session, const gchar *text)
{
  g_auto (GStrv) halves = g_strsplit (text, ":", 2);
  const Provider *provider = NULL;
  OrtStatus *status = find (api, halves[0] ? halves[0] : "", &provider);

  if (status || !provider)
    return status;

  /* A value can have commas, as OpenVINO's device_type=AUTO:GPU,CPU does. */
  g_autofree gchar *options =
      g_utf8_make_valid (halves[1] ? halves[1] : "", -1);
  g_auto (GStrv) keys = g_regex_split_simple (",(?=[^,=]*=)", options, 0, 0);
  const gsize count = g_strv_length (keys);
  g_autofree const gchar **values = g_new (const gchar *, count);

  for (gsize i = 0; i < count; i++) {
    gchar *sign = strchr (keys[i], '=');

    if (sign) {
      *sign = '\0';
      values[i] = g_strstrip (sign + 1);
    }
    if (!sign || !*g_strstrip (keys[i]) || !*values[i])
      return api->CreateStatus (ORT_FAIL,
          "a provider's options are KEY=VALUE, between commas, as in "
          "cuda:device_id=1");
  }

  const Request request = {
    .api = api,
    .session = session,
    .keys = (const gchar *const *) keys,
    .values = values,
    .count = count,
  };
  return provider->append ?
      provider->append (&request) :
      api->SessionOptionsAppendExecutionProvider (
          session, provider->general_name, request.keys, values, count);
}
