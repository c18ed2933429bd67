/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolanalysis.h"

#include "toolerror.h"
#include "tooltime.h"

#include <gst/app/gstappsink.h>
#include <gst/video/video.h>

/* Frames to analyse each second. A few are enough to notice an object, and
 * following it takes more. */
#define QUIET_RATE 5
#define MOVING_RATE 15
#define LATE_RATE 1
/* A mask goes out with its frame, unless clmotion fails between the two. */
#define MASK_TIMEOUT (5 * GST_SECOND)

/* The queue lets the decoder work while a frame is analysed. */
#define HEAD \
  "queue name=frames max-size-buffers=8 max-size-bytes=64000000 " \
  "max-size-time=0 ! "
#define CONVERT "capsfilter caps=video/x-raw ! videoconvert"
#define SINK "appsink sync=false async=false wait-on-eos=false"
#define TAIL \
  "clmotion name=motion ! clcount name=count ! " SINK \
  " name=analysed max-buffers=2"
#define PLAIN_LINE HEAD TAIL
/* The tee serves its first branch first, so that sink is never behind. */
#define ANNOTATING_LINE \
  HEAD "tee name=split ! " SINK " name=plain split. ! " TAIL \
       " motion.mask ! " SINK " name=mask"

struct _ToolAnalysis {
  GstElement *bin, *frames;
  GstAppSink *analysed, *plain, *mask;
  /* As in ToolSettings. */
  gdouble rate;
  /* Atomic. */
  gint busy, late, ending;

  /* The streaming thread's. The last frame that was chosen: its time, and
   * whether it had a box. */
  GstClockTimeDiff last;
  gboolean moving;
};

static gdouble
current_rate (ToolAnalysis *self)
{
  if (g_atomic_int_get (&self->late))
    return LATE_RATE;
  if (self->rate >= 0)
    return self->rate;
  return self->moving ? MOVING_RATE : QUIET_RATE;
}

static GstPadProbeReturn
choose_frame (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  ToolAnalysis *self = data;
  GstBuffer *buffer = info->data;
  GstClockTimeDiff time = tool_running_time (pad, buffer->pts);
  gdouble rate = current_rate (self);

  if (g_atomic_int_get (&self->ending))
    return GST_PAD_PROBE_DROP;

  if (rate > 0 && GST_CLOCK_STIME_IS_VALID (time)) {
    GstClockTimeDiff step = tool_from_seconds (MIN (1 / rate, G_MAXINT));

    /* A tenth of a step allows for timestamps that were rounded. */
    if (GST_CLOCK_STIME_IS_VALID (self->last) && time >= self->last &&
        time - self->last < step - step / 10)
      return GST_PAD_PROBE_DROP;
    self->last = time;

    /* It stands for those that follow, which would otherwise be a hole. */
    info->data = buffer = gst_buffer_make_writable (buffer);
    if (buffer->duration < (GstClockTime) step)
      buffer->duration = step;
  }
  g_atomic_int_set (&self->busy, TRUE);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
note_result (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  ToolAnalysis *self = data;

  self->moving = gst_buffer_get_meta (info->data,
                     GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) != NULL;
  g_atomic_int_set (&self->busy, FALSE);
  return GST_PAD_PROBE_OK;
}

/* Told that any layout will do, a decoder may be spared a copy. */
static GstPadProbeReturn
allow_any_layout (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  if (GST_QUERY_TYPE (info->data) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  gst_query_add_allocation_meta (info->data, GST_VIDEO_META_API_TYPE, NULL);
  return GST_PAD_PROBE_HANDLED;
}

/* The bin keeps the reference. */
static gpointer
find (ToolAnalysis *self, const gchar *name)
{
  g_autoptr (GstElement) element =
      gst_bin_get_by_name (GST_BIN (self->bin), name);

  return element;
}

static void
connect_elements (ToolAnalysis *self, const ToolSettings *settings)
{
  GstPad *end = GST_BASE_SINK_PAD (self->analysed);

  gst_element_add_pad (
      self->bin, gst_ghost_pad_new ("sink", self->frames->sinkpads->data));
  gst_pad_add_probe (self->frames->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      choose_frame, self, NULL);
  gst_pad_add_probe (end, GST_PAD_PROBE_TYPE_BUFFER, note_result, self, NULL);
  gst_pad_add_probe (
      end, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, allow_any_layout, NULL, NULL);

  for (guint i = 0; i < 2; i++) {
    GstElement *element = find (self, i ? "count" : "motion");

    g_object_set (element, "display", settings->annotate != NULL, NULL);
    tool_settings_apply (settings, element);
  }
}

ToolAnalysis *
tool_analysis_new (
    GstBin *pipeline, const ToolSettings *settings, GError **error)
{
  GstElement *bin = tool_bin_add (pipeline,
      settings->annotate ? ANNOTATING_LINE : PLAIN_LINE, FALSE, error);

  if (!bin)
    return NULL;

  ToolAnalysis *self = g_new0 (ToolAnalysis, 1);
  self->bin = bin;
  self->frames = find (self, "frames");
  self->analysed = find (self, "analysed");
  self->plain = find (self, "plain");
  self->mask = find (self, "mask");
  self->rate = settings->rate < 0 && settings->annotate ? 0 : settings->rate;
  self->last = GST_CLOCK_STIME_NONE;
  connect_elements (self, settings);
  return self;
}

void
tool_analysis_free (ToolAnalysis *self)
{
  g_free (self);
}

GstPad *
tool_analysis_get_pad (ToolAnalysis *self)
{
  return self->bin->sinkpads->data;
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
tool_analysis_prepare (ToolAnalysis *self, const GstCaps *packets,
    gboolean is_turned, GError **error)
{
  /* With nothing in the way, frames from a GPU's decoder stay on the GPU. */
  if (!is_turned && is_plain (packets))
    return TRUE;

  GstElement *converter = tool_bin_add (GST_BIN (self->bin),
      is_turned ? CONVERT " ! videoflip video-direction=auto" : CONVERT, TRUE,
      error);
  GstPad *head = self->frames->srcpads->data;
  g_autoptr (GstPad) next = gst_pad_get_peer (head);
  if (!converter)
    return FALSE;
  gst_pad_unlink (head, next);
  gst_pad_link (converter->srcpads->data, next);
  gst_pad_link (head, converter->sinkpads->data);
  gst_element_sync_state_with_parent (converter);
  return TRUE;
}

void
tool_analysis_set_late (ToolAnalysis *self, gboolean late)
{
  g_atomic_int_set (&self->late, late);
}

gboolean
tool_analysis_pull (ToolAnalysis *self, GstClockTime timeout, ToolFrame *frame)
{
  frame->analysed = gst_app_sink_try_pull_sample (self->analysed, timeout);
  if (!frame->analysed)
    return FALSE;

  frame->time =
      gst_segment_to_running_time (gst_sample_get_segment (frame->analysed),
          GST_FORMAT_TIME, gst_sample_get_buffer (frame->analysed)->pts);
  frame->plain = self->plain ? gst_app_sink_pull_sample (self->plain) :
                               gst_sample_ref (frame->analysed);
  frame->mask = self->mask ?
      gst_app_sink_try_pull_sample (self->mask, MASK_TIMEOUT) :
      NULL;
  return TRUE;
}

void
tool_frame_clear (ToolFrame *frame)
{
  g_clear_pointer (&frame->analysed, gst_sample_unref);
  g_clear_pointer (&frame->plain, gst_sample_unref);
  g_clear_pointer (&frame->mask, gst_sample_unref);
}

gboolean
tool_analysis_is_busy (ToolAnalysis *self)
{
  return g_atomic_int_get (&self->busy);
}

static gpointer
send_end (gpointer pad)
{
  gst_pad_send_event (pad, gst_event_new_eos ());
  gst_object_unref (pad);
  return NULL;
}

void
tool_analysis_end (ToolAnalysis *self)
{
  g_atomic_int_set (&self->ending, TRUE);
  g_thread_unref (g_thread_new (
      "end", send_end, gst_object_ref (tool_analysis_get_pad (self))));
}

gboolean
tool_analysis_has_ended (ToolAnalysis *self)
{
  return gst_app_sink_is_eos (self->analysed);
}

gboolean
tool_analysis_posted (ToolAnalysis *self, GstMessage *message)
{
  return gst_object_has_as_ancestor (message->src, GST_OBJECT (self->bin));
}
