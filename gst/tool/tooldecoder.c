/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tooldecoder.h"

#include "toolerror.h"
#include "tooltime.h"

#include <string.h>

/* decodebin's GstAutoplugSelectResult, which is in no header. */
enum {
  AUTOPLUG_TRY = 0,
  AUTOPLUG_SKIP = 2
};

/* A camera's packets pile up during a compile, or on a machine that is too
 * slow. Past LATE, fewer frames are analysed, and at twice that, packets are
 * lost. */
#define LATE (30 * GST_SECOND)
#define CAMERA_QUEUE \
  "queue name=queue leaky=downstream max-size-buffers=0 " \
  "max-size-bytes=256000000 max-size-time=60000000000 ! "
#define DECODER "decodebin name=decoder"

/* libav's threads wait for each other's frames, so with one for each core, a
 * fifth of the time is idle. It advises against more than 16. */
#define SPARE_THREADS 2
#define MOST_THREADS 16

/* For all of NVIDIA's decoders to share, since each of their own would take
 * hundreds of megabytes. */
static GstContext *cuda_context;

typedef struct {
  ToolAnalysis *analysis;
  ToolBacklog *backlog;
} Targets;

static gboolean
opens (GstElementFactory *factory)
{
  g_autoptr (GstElement) decoder = gst_element_factory_create (factory, NULL);
  g_autoptr (GstBus) bus = gst_bus_new ();

  if (!decoder)
    return FALSE;
  gst_element_set_bus (decoder, bus);
  if (cuda_context)
    gst_element_set_context (decoder, cuda_context);
  gboolean opened = gst_element_set_state (decoder, GST_STATE_READY) ==
      GST_STATE_CHANGE_SUCCESS;
  g_autoptr (GstMessage) message =
      gst_bus_pop_filtered (bus, GST_MESSAGE_HAVE_CONTEXT);
  if (message && !cuda_context)
    gst_message_parse_have_context (message, &cuda_context);
  gst_element_set_state (decoder, GST_STATE_NULL);
  return opened;
}

void
tool_decoder_prefer_hardware (void)
{
  static const gchar *const names[] = { "nvh264dec", "nvh265dec" };
  const gchar *ranked = g_getenv ("GST_PLUGIN_FEATURE_RANK");

  for (guint i = 0; i < G_N_ELEMENTS (names); i++) {
    g_autoptr (GstElementFactory) factory = gst_element_factory_find (names[i]);

    if (factory && opens (factory) && !(ranked && strstr (ranked, names[i])))
      gst_plugin_feature_set_rank (
          GST_PLUGIN_FEATURE (factory), GST_RANK_PRIMARY + 1);
  }
}

static gint
skip_parsers (GstElement *bin, GstPad *pad, GstCaps *caps,
    GstElementFactory *factory, gpointer data)
{
  return gst_element_factory_list_is_type (
             factory, GST_ELEMENT_FACTORY_TYPE_PARSER) ?
      AUTOPLUG_SKIP :
      AUTOPLUG_TRY;
}

/* A decoder chooses its kind of memory before it is linked. */
static gboolean
answer_caps (GstElement *bin, GstPad *pad, GstElement *child, GstQuery *query,
    Targets *targets)
{
  return GST_QUERY_TYPE (query) == GST_QUERY_CAPS &&
      gst_pad_query (tool_analysis_get_pad (targets->analysis), query);
}

static GstPadProbeReturn
date_packet (GstPad *pad, GstPadProbeInfo *info, gpointer backlog)
{
  GstClockTimeDiff time = tool_running_time (pad, GST_BUFFER_PTS (info->data));

  if (GST_CLOCK_STIME_IS_VALID (time))
    tool_backlog_date (backlog, info->data, time);
  return GST_PAD_PROBE_OK;
}

static void
link_frames (GstElement *bin, GstPad *pad, Targets *targets)
{
  if (targets->backlog)
    gst_pad_add_probe (
        pad, GST_PAD_PROBE_TYPE_BUFFER, date_packet, targets->backlog, NULL);
  gst_pad_link_maybe_ghosting (pad, tool_analysis_get_pad (targets->analysis));
}

static void
add_threads (GstBin *bin, GstElement *element, gpointer unused)
{
  GstElementFactory *factory = gst_element_get_factory (element);

  if (g_str_has_prefix (GST_OBJECT_NAME (factory), "avdec_") &&
      g_object_class_find_property (
          G_OBJECT_GET_CLASS (element), "max-threads"))
    g_object_set (element, "max-threads",
        MIN (g_get_num_processors () + SPARE_THREADS, MOST_THREADS), NULL);
}

static GstPadProbeReturn
check_lateness (GstPad *pad, GstPadProbeInfo *info, gpointer analysis)
{
  GstClockTime level;

  g_object_get (GST_PAD_PARENT (pad), "current-level-time", &level, NULL);
  tool_analysis_set_late (analysis, level > LATE);
  return GST_PAD_PROBE_OK;
}

GstPad *
tool_decoder_add (GstBin *pipeline, ToolAnalysis *analysis,
    ToolBacklog *backlog, gboolean is_camera, GError **error)
{
  GstElement *bin = tool_bin_add (
      pipeline, is_camera ? CAMERA_QUEUE DECODER : DECODER, FALSE, error);

  if (!bin)
    return NULL;

  g_autoptr (GstElement) queue = gst_bin_get_by_name (GST_BIN (bin), "queue");
  g_autoptr (GstElement) decoder =
      gst_bin_get_by_name (GST_BIN (bin), "decoder");
  Targets *targets = g_new (Targets, 1);
  *targets = (Targets){ analysis, backlog };
  g_object_set_data_full (G_OBJECT (decoder), "targets", targets, g_free);
  g_object_connect (decoder, "signal::autoplug-select", skip_parsers, NULL,
      "signal::autoplug-query", answer_caps, targets, "signal::pad-added",
      link_frames, targets, NULL);
  if (!is_camera)
    g_signal_connect (decoder, "element-added", G_CALLBACK (add_threads), NULL);
  if (queue)
    gst_pad_add_probe (queue->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER,
        check_lateness, analysis, NULL);
  if (cuda_context)
    gst_element_set_context (bin, cuda_context);
  gst_element_add_pad (bin,
      gst_ghost_pad_new ("sink", (queue ? queue : decoder)->sinkpads->data));
  gst_element_sync_state_with_parent (bin);
  return bin->sinkpads->data;
}
