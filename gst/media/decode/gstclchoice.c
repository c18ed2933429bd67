/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclchoice.h"

#include "gstclnvidia.h"

#define CONVERT " ! capsfilter caps=video/x-raw ! videoconvert"

/* libav's threads wait for each other's frames, so with one for each core, a
 * fifth of the time is idle. It advises against more than 16. */
#define SPARE_THREADS 2
#define MOST_THREADS 16
/* Each thread delays a camera by a frame, so it gets one for this many pixels,
 * which even a small computer's core keeps up with. */
#define PIXELS_PER_THREAD (1280 * 720)

/* What the first OpenCL element downstream of @src says of its device, or NULL
 * if there is none. */
static GstStructure *
ask_for_device (GstPad *src)
{
  g_autoptr (GstQuery) query = gst_query_new_custom (
      GST_QUERY_CUSTOM, gst_structure_new_empty (GST_CL_DEVICE_QUERY));

  return gst_pad_peer_query (src, query) ?
      gst_structure_copy (gst_query_get_structure (query)) :
      NULL;
}

static gboolean
takes_16_bits (GstPad *src)
{
  g_autoptr (GstCaps) deep =
      gst_caps_from_string ("video/x-raw, format = GRAY16_LE");
  g_autoptr (GstCaps) taken = gst_pad_peer_query_caps (src, deep);

  return !gst_caps_is_empty (taken);
}

/* The depth of H.264 or H.265 in 4:2:0, and else 0. Every decoder gives those
 * in a format that our elements take: at 8 bits all of them, and at 10
 * clconvert. */
static guint
get_usual_depth (const GstCaps *packets)
{
  const GstStructure *s = gst_caps_get_structure (packets, 0);
  guint depth = 0;

  if (g_strcmp0 (gst_structure_get_string (s, "chroma-format"), "4:2:0") == 0 &&
      (gst_structure_has_name (s, "video/x-h264") ||
          gst_structure_has_name (s, "video/x-h265")))
    gst_structure_get_uint (s, "bit-depth-luma", &depth);
  return depth;
}

gboolean
gst_cl_choice_is_same (const GstCaps *a, const GstCaps *b)
{
  return gst_cl_caps_are_alike (a, b) &&
      get_usual_depth (a) == get_usual_depth (b);
}

/* What must stand before the decoder for it to take @caps: nothing, or a parser
 * that turns them into a byte stream. NULL if it cannot. */
static const gchar *
find_adapter (GstElementFactory *factory, const GstCaps *caps)
{
  g_autoptr (GstCaps) unpacked = gst_caps_copy (caps);
  GstStructure *s = gst_caps_get_structure (unpacked, 0);

  if (gst_element_factory_can_sink_all_caps (factory, caps))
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
set_up (GstElement *decoder, const GstClChoice *choice)
{
  const GstStructure *s = gst_caps_get_structure (choice->caps, 0);
  gint threads = MIN (g_get_num_processors () + SPARE_THREADS, MOST_THREADS);
  gint width = 0, height = 0;

  gst_structure_get_int (s, "width", &width);
  gst_structure_get_int (s, "height", &height);
  if (choice->is_live)
    threads = CLAMP (
        ((gint64) width * height - 1) / PIXELS_PER_THREAD + 1, 1, threads);
  else if (choice->has_one_thread)
    threads = 1;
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
      !choice->is_live)
    gst_util_set_object_arg (G_OBJECT (decoder), "thread-type", "slice");
}

/* GStreamer 1.22 ranks NVIDIA's decoders with the CPU's. They go first. */
static gint
compare_ranks (gconstpointer a, gconstpointer b)
{
  gint by_rank = gst_plugin_feature_get_rank ((gpointer) b) -
      gst_plugin_feature_get_rank ((gpointer) a);
  gint by_kind = gst_cl_nvidia_is_decoder (GST_OBJECT_NAME (b)) -
      gst_cl_nvidia_is_decoder (GST_OBJECT_NAME (a));

  return by_rank ? by_rank :
      by_kind    ? by_kind :
                   gst_plugin_feature_rank_compare_func (a, b);
}

GQueue
gst_cl_choice_list (const GstCaps *caps)
{
  GList *factories =
      g_list_sort (gst_element_factory_list_get_elements (
                       GST_ELEMENT_FACTORY_TYPE_DECODER, GST_RANK_MARGINAL),
          compare_ranks);
  GQueue names = G_QUEUE_INIT;

  if (gst_cl_caps_are (caps, "video/x-raw"))
    g_queue_push_tail (&names, (gpointer) g_intern_string ("identity"));
  for (GList *link = factories; link; link = link->next) {
    if (find_adapter (link->data, caps))
      g_queue_push_tail (
          &names, (gpointer) g_intern_string (GST_OBJECT_NAME (link->data)));
  }
  gst_plugin_feature_list_free (factories);
  return names;
}

/* The launch line of the bin. @device may be NULL. */
static gchar *
write_line (GstPad *src, const GstClChoice *choice, const GstStructure *device)
{
  g_autoptr (GstElementFactory) factory =
      gst_element_factory_find (choice->name);
  guint depth = get_usual_depth (choice->caps);
  /* videoconvert would keep the top 8 of a thermal camera's 16 bits, which
   * hardly differ across its scene. */
  gboolean reduces = depth != 8 && device && !takes_16_bits (src);
  GString *line = g_string_new (find_adapter (factory, choice->caps));
  gint gpu = 0;

  if (device)
    gst_structure_get_int (device, "cuda-device", &gpu);
  g_autofree gchar *name = gst_cl_nvidia_name_for_gpu (choice->name, gpu);

  /* With nothing in the way, frames from a GPU's decoder stay on the GPU. */
  g_string_append_printf (line, "%s name=decoder", name);
  if (choice->turn)
    g_string_append_printf (
        line, CONVERT " ! videoflip video-direction=%d", choice->turn);
  if (choice->converts || (!choice->turn && depth != (reduces ? 10 : 8)))
    g_string_append (line, CONVERT);
  if (reduces)
    g_string_append (line, " ! clconvert name=reducer");
  return g_string_free (line, FALSE);
}

gchar *
gst_cl_choice_describe (GstPad *src, const GstClChoice *choice)
{
  g_autoptr (GstStructure) device = ask_for_device (src);
  g_autofree gchar *line = write_line (src, choice, device);

  return gst_info_strdup_printf (
      "%s %d %" GST_PTR_FORMAT, line, choice->is_live, device);
}

GstElement *
gst_cl_choice_add (
    GstBin *parent, GstPad *src, const GstClChoice *choice, GError **error)
{
  g_autoptr (GstStructure) device = ask_for_device (src);
  g_autofree gchar *line = write_line (src, choice, device);
  GstElement *bin = gst_cl_bin_add (parent, line, error);
  g_autoptr (GstElement) decoder =
      bin ? gst_bin_get_by_name (GST_BIN (bin), "decoder") : NULL;
  g_autoptr (GstElement) reducer =
      bin ? gst_bin_get_by_name (GST_BIN (bin), "reducer") : NULL;
  if (reducer)
    g_object_set (
        reducer, "device", gst_structure_get_string (device, "device"), NULL);
  if (decoder)
    set_up (decoder, choice);
  if (decoder && gst_cl_nvidia_is_decoder (choice->name))
    gst_cl_nvidia_share_context (decoder);
  return bin;
}
