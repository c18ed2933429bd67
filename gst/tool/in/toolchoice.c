/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolchoice.h"

#include "gst/cl/gstclexternal.h"
#include "toolerror.h"

#include <string.h>

#define CONVERT " ! capsfilter caps=video/x-raw ! videoconvert"
#define TURN " ! videoflip video-direction=auto"

/* libav's threads wait for each other's frames, so with one for each core, a
 * fifth of the time is idle. It advises against more than 16. */
#define SPARE_THREADS 2
#define MOST_THREADS 16
/* Each thread delays a camera by a frame, so it gets one for this many pixels,
 * which even a small computer's core keeps up with. */
#define PIXELS_PER_THREAD (1280 * 720)

static const gchar *const nvidia_decoders[] = { "nvh264dec", "nvh265dec",
  NULL };
/* By its number, a GstContext for all of a GPU's decoders to share, since each
 * of their own would take hundreds of megabytes. It is NULL if none opens. */
static GHashTable *cuda_contexts;

/* GStreamer has nvh264dec for the first GPU, and nvh264device1dec for the next.
 */
static gchar *
name_for_gpu (const gchar *name, gint gpu)
{
  return gpu > 0 && g_strv_contains (nvidia_decoders, name) ?
      g_strdup_printf ("%.*sdevice%ddec",
          (gint) (strlen (name) - strlen ("dec")), name, gpu) :
      g_strdup (name);
}

static gboolean
opens (const gchar *name, GstContext **context)
{
  g_autoptr (GstElement) decoder = gst_element_factory_make (name, NULL);
  g_autoptr (GstBus) bus = gst_bus_new ();

  if (!decoder)
    return FALSE;
  gst_element_set_bus (decoder, bus);
  if (*context)
    gst_element_set_context (decoder, *context);
  gboolean opened = gst_element_set_state (decoder, GST_STATE_READY) ==
      GST_STATE_CHANGE_SUCCESS;
  g_autoptr (GstMessage) message =
      gst_bus_pop_filtered (bus, GST_MESSAGE_HAVE_CONTEXT);
  if (message && !*context)
    gst_message_parse_have_context (message, context);
  gst_element_set_state (decoder, GST_STATE_NULL);
  return opened;
}

gint
tool_choice_prefer_hardware (const gchar *device)
{
  const gchar *ranked = g_getenv ("GST_PLUGIN_FEATURE_RANK");
  g_autoptr (GstElementFactory) any =
      gst_element_factory_find (nvidia_decoders[0]);
  g_autoptr (GstClContext) opencl =
      any ? gst_cl_context_new (device, NULL) : NULL;
  gint gpu = opencl ? MAX (_gst_cl_external_get_device (opencl), 0) : 0;
  GstContext *context = NULL;

  if (!cuda_contexts)
    cuda_contexts = g_hash_table_new (NULL, NULL);
  if (g_hash_table_contains (cuda_contexts, GINT_TO_POINTER (gpu)))
    return gpu;

  for (const gchar *const *name = nvidia_decoders; *name; name++) {
    g_autoptr (GstElementFactory) factory = gst_element_factory_find (*name);
    g_autofree gchar *own = name_for_gpu (*name, gpu);

    if (factory && opens (own, &context) && !(ranked && strstr (ranked, *name)))
      gst_plugin_feature_set_rank (
          GST_PLUGIN_FEATURE (factory), GST_RANK_PRIMARY + 1);
  }
  g_hash_table_insert (cuda_contexts, GINT_TO_POINTER (gpu), context);
  return gpu;
}

/* Whether every decoder's frames are fit for clmotion as they are. */
static gboolean
is_plain (const GstCaps *packets)
{
  const GstStructure *s = gst_caps_get_structure (packets, 0);
  guint depth = 0;

  gst_structure_get_uint (s, "bit-depth-luma", &depth);
  return depth == 8 &&
      g_strcmp0 (gst_structure_get_string (s, "chroma-format"), "4:2:0") == 0 &&
      (gst_structure_has_name (s, "video/x-h264") ||
          gst_structure_has_name (s, "video/x-h265"));
}

gboolean
tool_choice_is_same (const GstCaps *a, const GstCaps *b)
{
  static const gchar *const fields[] = { "mpegversion", "width", "height" };
  const GstStructure *s = gst_caps_get_structure (a, 0),
                     *t = gst_caps_get_structure (b, 0);

  for (guint i = 0; a != b && i < G_N_ELEMENTS (fields); i++) {
    gint in_a = 0, in_b = 0;

    gst_structure_get_int (s, fields[i], &in_a);
    gst_structure_get_int (t, fields[i], &in_b);
    if (in_a != in_b)
      return FALSE;
  }
  return gst_structure_has_name (s, gst_structure_get_name (t)) &&
      is_plain (a) == is_plain (b);
}

/* What must stand before the decoder for it to take @caps: nothing, or a parser
 * that turns them into a byte stream. NULL if it cannot. */
static const gchar *
find_adapter (GstElementFactory *factory, const GstCaps *caps)
{
  g_autoptr (GstCaps) unpacked = gst_caps_copy (caps);
  GstStructure *s = gst_caps_get_structure (unpacked, 0);

  if (gst_element_factory_can_sink_any_caps (factory, caps))
    return "";
  gst_structure_remove_fields (
      s, "stream-format", "alignment", "codec_data", NULL);
  if (!gst_element_factory_can_sink_any_caps (factory, unpacked))
    return NULL;
  return gst_structure_has_name (s, "video/x-h264") ?
      "h264parse config-interval=-1 ! " :
      gst_structure_has_name (s, "video/x-h265") ?
      "h265parse config-interval=-1 ! " :
      NULL;
}

static void
set_up (GstElement *decoder, const ToolPacket *packet)
{
  const GstStructure *s = gst_caps_get_structure (packet->caps, 0);
  gint threads = MIN (g_get_num_processors () + SPARE_THREADS, MOST_THREADS);
  gint width = 0, height = 0;

  gst_structure_get_int (s, "width", &width);
  gst_structure_get_int (s, "height", &height);
  if (GST_CLOCK_STIME_IS_VALID (packet->arrival))
    threads = CLAMP (
        ((gint64) width * height - 1) / PIXELS_PER_THREAD + 1, 1, threads);
  if (g_str_has_prefix (
          GST_OBJECT_NAME (gst_element_get_factory (decoder)), "avdec_") &&
      g_object_class_find_property (
          G_OBJECT_GET_CLASS (decoder), "max-threads"))
    g_object_set (decoder, "max-threads", threads, NULL);

  /* With a thread for each frame, GStreamer 1.28 loses whole groups of H.265
   * after it starts at an open one, as files have and cameras do not. */
  GstElementFactory *factory = gst_element_get_factory (decoder);
  if (g_str_equal (GST_OBJECT_NAME (factory), "avdec_h265") &&
      gst_plugin_feature_check_version (
          GST_PLUGIN_FEATURE (factory), 1, 28, 0) &&
      !GST_CLOCK_STIME_IS_VALID (packet->arrival))
    gst_util_set_object_arg (G_OBJECT (decoder), "thread-type", "slice");
}

/* Returns NULL, with no error, if the decoder does not open or refuses. */
static GstElement *
try_decoder (GstBin *pipeline, const gchar *adapter, const gchar *name,
    const ToolPacket *packet, gint gpu, GError **error)
{
  GstContext *cuda_context =
      g_hash_table_lookup (cuda_contexts, GINT_TO_POINTER (gpu));
  g_autofree gchar *own = name_for_gpu (name, gpu);
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (own);

  if (!factory)
    return NULL;

  /* With nothing in the way, frames from a GPU's decoder stay on the GPU. */
  g_autofree gchar *line = g_strconcat (adapter, own, " name=decoder",
      packet->orientation         ? CONVERT TURN :
          is_plain (packet->caps) ? "" :
                                    CONVERT,
      NULL);
  GstElement *bin = tool_bin_add (pipeline, line, TRUE, error);

  if (!bin)
    return NULL;

  g_autoptr (GstElement) decoder =
      gst_bin_get_by_name (GST_BIN (bin), "decoder");
  set_up (decoder, packet);
  if (cuda_context)
    gst_element_set_context (bin, cuda_context);
  if (gst_element_set_state (bin, GST_STATE_PAUSED) !=
          GST_STATE_CHANGE_FAILURE &&
      (*adapter ||
          gst_pad_query_accept_caps (bin->sinkpads->data, packet->caps)))
    return bin;
  gst_element_set_state (bin, GST_STATE_NULL);
  gst_bin_remove (pipeline, bin);
  return NULL;
}

GstElement *
tool_choice_add_decoder (
    GstBin *pipeline, const ToolPacket *packet, gint gpu, GError **error)
{
  const gchar *kind =
      gst_structure_get_name (gst_caps_get_structure (packet->caps, 0));
  GList *factories =
      g_list_sort (gst_element_factory_list_get_elements (
                       GST_ELEMENT_FACTORY_TYPE_DECODER, GST_RANK_MARGINAL),
          gst_plugin_feature_rank_compare_func);
  GstElement *bin = tool_caps_are_raw (packet->caps) ?
      try_decoder (pipeline, "", "identity", packet, gpu, error) :
      NULL;

  for (GList *link = factories; link && !bin && !*error; link = link->next) {
    const gchar *adapter = find_adapter (link->data, packet->caps);

    if (adapter)
      bin = try_decoder (
          pipeline, adapter, GST_OBJECT_NAME (link->data), packet, gpu, error);
  }
  gst_plugin_feature_list_free (factories);
  if (!bin)
    tool_fail (error, TOOL_ERROR_ANALYSIS,
        "GStreamer has no decoder for its video, which is %s", kind);
  return bin;
}
