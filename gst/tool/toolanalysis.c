/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolanalysis.h"

#include "gst/base/gstclregionmeta.h"
#include "gst/record/gstcltime.h"
#include "toolerror.h"

#include <gst/app/gstappsink.h>
#include <gst/video/video.h>

/* Frames to analyse each second while a camera's video is piling up. */
#define LATE_RATE 1
/* A mask goes out with its frame, unless clmotion fails between the two. */
#define MASK_TIMEOUT (5 * GST_SECOND)

/* The queue lets the decoder work while a frame is analysed. */
#define HEAD \
  "queue name=frames max-size-buffers=8 max-size-bytes=64000000 " \
  "max-size-time=0 ! "

#define SINK "appsink sync=false async=false wait-on-eos=false"

struct _ToolAnalysis {
  GstElement *pipeline, *bin, *frames;
  /* Their messages, with this object itself as the mark of each frame. */
  GAsyncQueue *messages;
  GstAppSink *analysed, *plain, *mask;
  const ToolSettings *settings;
  /* Atomic. */
  gint late, ending;
  const gint *is_camera;

  /* The streaming thread's. The time of the last frame that was chosen. */
  GstClockTimeDiff last;
};

static GstPadProbeReturn
choose_frame (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  ToolAnalysis *self = data;
  GstBuffer *buffer = info->data;
  GstClockTimeDiff time = gst_cl_running_time (pad, buffer->pts);
  gdouble rate =
      g_atomic_int_get (&self->late) ? LATE_RATE : self->settings->rate;
  gboolean is_outside = !g_atomic_int_get (self->is_camera) &&
      ((self->settings->from > 0 && time < self->settings->from) ||
          time >= self->settings->to);

  if (g_atomic_int_get (&self->ending) || is_outside)
    return GST_PAD_PROBE_DROP;

  if (rate > 0 && GST_CLOCK_STIME_IS_VALID (time)) {
    GstClockTimeDiff step = gst_cl_from_seconds (MIN (1 / rate, G_MAXINT));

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

  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
note_result (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  ToolAnalysis *self = data;

  g_async_queue_push (self->messages, self);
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

/* A camera's frames must not wait for the model. */
static GstPadProbeReturn
say_whether_live (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  ToolAnalysis *self = data;

  if (GST_QUERY_TYPE (info->data) != GST_QUERY_LATENCY)
    return GST_PAD_PROBE_OK;
  gst_query_set_latency (
      info->data, g_atomic_int_get (self->is_camera), 0, GST_CLOCK_TIME_NONE);
  return GST_PAD_PROBE_HANDLED;
}

static gchar *
describe_line (const ToolSettings *settings)
{
  gboolean draws = settings->annotate || settings->overlay;

  /* The tee serves its first branch first, so that sink is never behind.
   * Nothing is drawn before the model has looked. */
  return g_strconcat (HEAD,
      draws ? "tee name=split ! " SINK " name=plain split. ! " : "",
      "clmotion name=motion ! ",
      settings->has_model ?
          "clclassify name=classify ! clevents name=events ! " :
          "",
      draws ? "clcount name=count display=true ! cloverlay ! " :
              "clcount name=count ! ",
      SINK " name=analysed max-buffers=2",
      settings->annotate ? " motion.mask ! " SINK " name=mask" : "", NULL);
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
  static const gchar *const names[] = { "motion", "classify", "events",
    "count" };
  GstPad *end = GST_BASE_SINK_PAD (self->analysed);

  gst_element_add_pad (
      self->bin, gst_ghost_pad_new ("sink", self->frames->sinkpads->data));
  gst_pad_add_probe (self->frames->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      choose_frame, self, NULL);
  gst_pad_add_probe (end, GST_PAD_PROBE_TYPE_BUFFER, note_result, self, NULL);
  gst_pad_add_probe (
      end, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, allow_any_layout, NULL, NULL);

  gst_pad_add_probe (self->frames->srcpads->data,
      GST_PAD_PROBE_TYPE_QUERY_UPSTREAM, say_whether_live, self, NULL);

  g_object_set (find (self, "motion"), "adaptive-rate", settings->rate < 0,
      "explain", settings->annotate != NULL, "post-messages",
      !settings->has_model, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (names); i++) {
    GstElement *element = find (self, names[i]);

    if (element)
      tool_settings_apply (settings, element);
  }
}

static GstBusSyncReply
sort_message (GstBus *bus, GstMessage *message, gpointer data)
{
  ToolAnalysis *self = data;

  if (message->type == GST_MESSAGE_ERROR ||
      message->type == GST_MESSAGE_PROGRESS)
    return GST_BUS_PASS;
  if (message->type == GST_MESSAGE_ELEMENT &&
      tool_analysis_posted (self, message))
    g_async_queue_push (self->messages, message);
  else
    gst_message_unref (message);
  return GST_BUS_DROP;
}

ToolAnalysis *
tool_analysis_new (
    const ToolSettings *settings, const gint *is_camera, GError **error)
{
  g_autoptr (GstElement) pipeline =
      gst_object_ref_sink (gst_pipeline_new (NULL));
  g_autofree gchar *line = describe_line (settings);
  GstElement *bin = tool_bin_add (GST_BIN (pipeline), line, FALSE, error);

  if (!bin)
    return NULL;

  ToolAnalysis *self = g_new0 (ToolAnalysis, 1);
  self->pipeline = g_steal_pointer (&pipeline);
  self->bin = bin;
  self->is_camera = is_camera;
  self->messages = g_async_queue_new ();
  self->frames = find (self, "frames");
  self->analysed = find (self, "analysed");
  self->plain = find (self, "plain");
  self->mask = find (self, "mask");
  self->settings = settings;
  self->last = GST_CLOCK_STIME_NONE;
  connect_elements (self, settings);
  gst_bus_set_sync_handler (
      GST_ELEMENT_BUS (self->pipeline), sort_message, self, NULL);
  gst_element_set_state (self->pipeline, GST_STATE_PLAYING);
  return self;
}

void
tool_analysis_stop (ToolAnalysis *self)
{
  gst_element_set_state (self->bin, GST_STATE_NULL);
}

void
tool_analysis_free (ToolAnalysis *self)
{
  GstMessage *message;

  gst_element_set_state (self->pipeline, GST_STATE_NULL);
  while ((message = tool_analysis_pop_message (self)))
    gst_message_unref (message);
  gst_object_unref (self->pipeline);
  g_async_queue_unref (self->messages);
  g_free (self);
}

GstElement *
tool_analysis_get_pipeline (ToolAnalysis *self)
{
  return self->pipeline;
}

GstPad *
tool_analysis_get_pad (ToolAnalysis *self)
{
  return self->bin->sinkpads->data;
}

void
tool_analysis_set_late (ToolAnalysis *self, gboolean late)
{
  g_atomic_int_set (&self->late, late);
}

gboolean
tool_analysis_is_stirring (ToolAnalysis *self)
{
  gboolean stirring;

  g_object_get (find (self, "motion"), "stirring", &stirring, NULL);
  return stirring;
}

gboolean
tool_analysis_pull (ToolAnalysis *self, GstClockTime timeout, ToolFrame *frame)
{
  frame->analysed = gst_app_sink_try_pull_sample (self->analysed, timeout);
  if (!frame->analysed)
    return FALSE;

  for (gpointer next; (next = g_async_queue_pop (self->messages)) != self;)
    g_queue_push_tail (&frame->messages, next);
  frame->time =
      gst_segment_to_running_time (gst_sample_get_segment (frame->analysed),
          GST_FORMAT_TIME, gst_sample_get_buffer (frame->analysed)->pts);
  frame->is_skipped =
      gst_cl_buffer_is_skipped (gst_sample_get_buffer (frame->analysed));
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
  g_queue_clear_full (&frame->messages, (GDestroyNotify) gst_message_unref);
}

GstMessage *
tool_analysis_pop_message (ToolAnalysis *self)
{
  gpointer next;

  while ((next = g_async_queue_try_pop (self->messages)) == self)
    continue;
  return next;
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
