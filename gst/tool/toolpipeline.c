/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolpipeline.h"

#include "gst/base/gstclprotocol.h"
#include "tooldate.h"
#include "toolerror.h"

/* The running time at which a camera with two streams starts. Each stream may
 * begin with a burst of old packets, and those then keep their true times. */
#define HEAD_START (30 * (GstClockTimeDiff) GST_SECOND)
/* What a frame stands for if it has no duration. */
#define USUAL_DURATION (GST_SECOND / 25)
#define QUIET_SINK "sync=false async=false enable-last-sample=false"

struct _ToolPipeline {
  ToolInput *input;
  ToolHandlers handlers;
  GstElement *pipeline;
  /* What is added to a running time. It is set before the first packet. */
  GstClockTimeDiff offset;

  /* Under the handlers' lock. */
  gboolean is_closed;

  /* The source's thread's: the piece that the packets are from. */
  ToolPiece *piece;
  /* The analysing thread's: the frame in hand. */
  ToolFrame frame;
};

#define HANDLE(self, handler, ...) \
  G_STMT_START \
  { \
    g_mutex_lock ((self)->handlers.lock); \
    if (!(self)->is_closed) \
      (self)->handlers.handler ((self)->handlers.data, __VA_ARGS__); \
    g_mutex_unlock ((self)->handlers.lock); \
  } \
  G_STMT_END

GstElement *
tool_pipeline_get (ToolPipeline *self, const gchar *name)
{
  /* The pipeline keeps the reference. */
  g_autoptr (GstElement) element = name ?
      gst_bin_get_by_name (GST_BIN (self->pipeline), name) :
      gst_object_ref (self->pipeline);

  return element;
}

GstClockTimeDiff
tool_pipeline_get_time (ToolPipeline *self, GstClockTime running_time)
{
  return (GstClockTimeDiff) running_time + self->offset;
}

static GstSample *
take_sample (GstPad *pad, GstBuffer *buffer)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

  return gst_sample_new (buffer, caps, NULL, NULL);
}

/* A packet may be before the segment, where it has no running time. */
static GstClockTimeDiff
get_time (ToolPipeline *self, GstPad *pad, const GstBuffer *buffer)
{
  g_autoptr (GstEvent) event =
      gst_pad_get_sticky_event (pad, GST_EVENT_SEGMENT, 0);
  const GstSegment *segment;

  gst_event_parse_segment (event, &segment);
  return tool_pipeline_get_time (
      self, buffer->pts - segment->start + segment->base);
}

/* Follows clsrc through the pieces, and gives each its marks. */
static GstPadProbeReturn
see_source (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  ToolPipeline *self = data;
  ToolInput *input = self->input;
  const GstSegment *segment;
  gboolean is_camera;

  if (GST_IS_BUFFER (info->data)) {
    if (input->report && self->piece)
      tool_marks_add (&self->piece->marks, info->data,
          get_time (self, pad, info->data) - self->piece->shift);
  } else if (GST_EVENT_TYPE (info->data) == GST_EVENT_SEGMENT) {
    gst_event_parse_segment (info->data, &segment);
    if (!input->record)
      self->offset = segment->time;
    g_object_get (GST_PAD_PARENT (pad), "camera", &is_camera, NULL);
    g_atomic_int_set (&input->is_camera, is_camera);
  } else if (gst_event_has_name (info->data, GST_CL_OFFLINE)) {
    g_atomic_int_set (&input->is_camera, TRUE);
  } else if (gst_event_has_name (info->data, "piece") ||
      gst_event_has_name (info->data, "piece-done")) {
    self->piece =
        tool_input_note_piece (input, gst_event_get_structure (info->data));
  }
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
drop_frame (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  return GST_PAD_PROBE_DROP;
}

/* Lets the handler see the frame in hand, unless it is closed, and frees that.
 */
static void
hand_over_frame (ToolPipeline *self)
{
  if (self->frame.analysed)
    HANDLE (self, frame, &self->frame);
  g_clear_pointer (&self->frame.analysed, gst_sample_unref);
  g_clear_pointer (&self->frame.plain, gst_sample_unref);
  g_clear_pointer (&self->frame.mask, gst_sample_unref);
  g_clear_pointer (&self->frame.objects, g_array_unref);
}

static GstPadProbeReturn
see_plain_frame (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  ToolPipeline *self = data;

  hand_over_frame (self);
  self->frame.plain = take_sample (pad, info->data);
  return GST_PAD_PROBE_OK;
}

/* clmotion pushes a frame's mask after the frame. */
static GstPadProbeReturn
see_mask (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  ToolPipeline *self = data;

  self->frame.mask = take_sample (pad, info->data);
  hand_over_frame (self);
  return GST_PAD_PROBE_OK;
}

static void
read_parameter (const GstStructure *s, ToolObject *o)
{
  if (gst_structure_has_name (s, "detection")) {
    gst_structure_get (s, "x_min", G_TYPE_DOUBLE, &o->left, "y_min",
        G_TYPE_DOUBLE, &o->top, "x_max", G_TYPE_DOUBLE, &o->right, "y_max",
        G_TYPE_DOUBLE, &o->bottom, "area", G_TYPE_UINT, &o->area, NULL);
  } else if (gst_structure_has_name (s, "object_id")) {
    gst_structure_get_int (s, "id", &o->id);
  } else if (gst_structure_has_name (s, "track")) {
    gst_structure_get (s, "moving", G_TYPE_BOOLEAN, &o->moving, "age",
        G_TYPE_DOUBLE, &o->age, "score", G_TYPE_DOUBLE, &o->score, "vx",
        G_TYPE_DOUBLE, &o->vx, "vy", G_TYPE_DOUBLE, &o->vy, NULL);
    o->path = gst_structure_get_value (s, "path");
  } else if (gst_structure_has_name (s, "classification")) {
    o->label = g_intern_string (gst_structure_get_string (s, "label"));
    o->category = g_intern_string (gst_structure_get_string (s, "category"));
  }
}

static GArray *
read_objects (GstSample *frame)
{
  GArray *objects = g_array_new (FALSE, FALSE, sizeof (ToolObject));
  gpointer state = NULL, meta;

  while (
      (meta = gst_buffer_iterate_meta_filtered (gst_sample_get_buffer (frame),
           &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
    const GstVideoRegionOfInterestMeta *region = meta;
    ToolObject o = {
      .box = { .x = region->x, .y = region->y, .w = region->w, .h = region->h },
      .moving = TRUE,
      .label = "unknown",
      .category = "unknown"
    };

    for (GList *link = region->params; link; link = link->next)
      read_parameter (link->data, &o);
    g_array_append_val (objects, o);
  }
  return objects;
}

static void
see_frame (ToolPipeline *self, GstPad *pad, GstBuffer *buffer)
{
  static GstStaticCaps unix_caps = GST_STATIC_CAPS (GST_CL_UNIX_TIME_CAPS);
  g_autoptr (GstCaps) caps = gst_static_caps_get (&unix_caps);
  const GstReferenceTimestampMeta *date =
      gst_buffer_get_reference_timestamp_meta (buffer, caps);
  ToolFrame *frame = &self->frame;

  frame->time = get_time (self, pad, buffer);
  frame->duration = GST_BUFFER_DURATION_IS_VALID (buffer) && buffer->duration ?
      buffer->duration :
      USUAL_DURATION;
  frame->date =
      date && tool_is_camera (self->input) ? date->timestamp / GST_USECOND : 0;
  frame->is_skipped =
      gst_buffer_get_custom_meta (buffer, GST_CL_SKIPPED_META) != NULL;
  frame->analysed = take_sample (pad, buffer);
  gst_structure_get (
      gst_caps_get_structure (gst_sample_get_caps (frame->analysed), 0),
      "width", G_TYPE_INT, &frame->whole.w, "height", G_TYPE_INT,
      &frame->whole.h, NULL);
  frame->objects = read_objects (frame->analysed);
  if (!frame->plain)
    frame->plain = gst_sample_ref (frame->analysed);
  if (!self->input->settings->annotate)
    hand_over_frame (self);
}

static GstPadProbeReturn
see_result (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  ToolPipeline *self = data;
  guint event;

  if (GST_IS_BUFFER (info->data)) {
    if (GST_BUFFER_PTS_IS_VALID (info->data))
      see_frame (self, pad, info->data);
  } else if (GST_IS_QUERY (info->data)) {
    if (GST_QUERY_TYPE (info->data) != GST_QUERY_ALLOCATION)
      return GST_PAD_PROBE_OK;
    /* Told that any layout will do, a decoder may be spared a copy. */
    gst_query_add_allocation_meta (info->data, GST_VIDEO_META_API_TYPE, NULL);
    return GST_PAD_PROBE_HANDLED;
  } else if (gst_event_has_name (info->data, "motion")) {
    /* A camera's numbers go on from those in its report. */
    info->data = gst_event_make_writable (info->data);
    GstStructure *motion = gst_event_writable_structure (info->data);
    gst_structure_get_uint (motion, "event", &event);
    gst_structure_set (motion, "event", G_TYPE_UINT,
        self->input->earlier_events + event, NULL);
  } else if (GST_EVENT_TYPE (info->data) == GST_EVENT_CUSTOM_DOWNSTREAM) {
    HANDLE (self, notice, gst_event_get_structure (info->data));
  } else if (GST_EVENT_TYPE (info->data) == GST_EVENT_EOS) {
    gst_element_post_message (self->pipeline,
        gst_message_new_application (NULL, gst_structure_new_empty ("end")));
  }
  return GST_PAD_PROBE_OK;
}

static gchar *
name_clip (GstElement *recorder, guint event, guint64 time, ToolPipeline *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (self->handlers.lock);

  return self->is_closed ? NULL :
                           self->handlers.name (self->handlers.data, event,
                               tool_pipeline_get_time (self, time));
}

static GstBusSyncReply
sort_message (GstBus *bus, GstMessage *message, gpointer data)
{
  static const gchar *const analysing[] = { "motion", "events", "count", NULL };
  ToolPipeline *self = data;

  if (message->type == GST_MESSAGE_ELEMENT &&
      g_strv_contains (analysing, GST_MESSAGE_SRC_NAME (message)))
    HANDLE (self, message, message);
  else if (message->type != GST_MESSAGE_STATE_CHANGED &&
      message->type != GST_MESSAGE_STREAM_STATUS)
    return GST_BUS_PASS;
  gst_message_unref (message);
  return GST_BUS_DROP;
}

/* It holds no text from a user. The queue lets the decoder work while a frame
 * is analysed. Nothing is drawn before the model has looked. */
static gchar *
describe_line (const ToolInput *input)
{
  const ToolSettings *s = input->settings;

  return g_strconcat ("clsrc name=source",
      !s->clips ? "" : " ! tee name=packets  packets. ! ",
      !s->clips ?
          "" :
          input->record ?
          "recorder.fallback_video  source.audio ! recorder.fallback_audio  "
          "clsrc name=main ! recorder.video  main.audio ! recorder.audio  "
          "packets." :
          "recorder.video  source.audio ! recorder.audio  packets.",
      " ! cldecode name=decode ! queue name=frames max-size-buffers=8 "
      "max-size-bytes=64000000 max-size-time=0 ! clmotion name=motion ! ",
      s->has_model ? "clclassify name=classify ! clevents name=events ! " : "",
      s->annotate || s->overlay ?
          "clcount name=count display=true ! cloverlay" :
          "clcount name=count",
      s->clips ? " ! recorder.trigger clrecord name=recorder keep-going=true" :
                 " ! fakesink name=sink " QUIET_SINK,
      s->annotate ? " motion.mask ! fakesink name=mask " QUIET_SINK : "", NULL);
}

static void
add_probe (ToolPipeline *self, const gchar *element, const gchar *pad_name,
    GstPadProbeType type, GstPadProbeCallback callback)
{
  g_autoptr (GstPad) pad =
      gst_element_get_static_pad (tool_pipeline_get (self, element), pad_name);

  gst_pad_add_probe (pad, type, callback, self, NULL);
}

static void
set_up_source (ToolPipeline *self, GstElement *source, const gchar *uri)
{
  const ToolInput *input = self->input;
  const ToolSettings *s = input->settings;
  g_autofree gchar *start = s->start ? tool_date_format (s->start) : NULL;
  g_auto (GValue) pieces = G_VALUE_INIT;
  gint fps_n = 0, fps_d = 1;

  if (s->fps > 0)
    gst_util_double_to_fraction (s->fps, &fps_n, &fps_d);
  gst_value_array_init (&pieces, input->pieces->len);
  for (guint i = 1; i < input->pieces->len; i++) {
    GValue piece = G_VALUE_INIT;

    g_value_set_string (g_value_init (&piece, G_TYPE_STRING),
        tool_input_get_piece (input, i)->uri);
    gst_value_array_append_and_take_value (&pieces, &piece);
  }
  g_object_set_property (G_OBJECT (source), "pieces", &pieces);
  g_object_set (source, "uri", uri, "user", s->user, "password", s->password,
      "trust", s->trust, "start-time", start, "framerate", fps_n, fps_d,
      "margin", s->clips ? MAX (s->before, s->after) : 0.0, "camera",
      input->record != NULL, "wait", *input->group != '\0', NULL);
}

static void
set_up (ToolPipeline *self)
{
  const ToolInput *input = self->input;
  const ToolSettings *s = input->settings;
  GstElement *recorder = tool_pipeline_get (self, "recorder");

  set_up_source (self, tool_pipeline_get (self, "source"), input->uri);
  if (input->record)
    set_up_source (self, tool_pipeline_get (self, "main"), input->record);
  g_object_set (tool_pipeline_get (self, "decode"), "skim", s->skim, "max-rate",
      MAX (s->rate, 0.0), NULL);
  g_object_set (tool_pipeline_get (self, "motion"), "adaptive-rate",
      s->rate < 0, "explain", s->annotate != NULL, "post-messages",
      !s->has_model, "first-id", MIN (input->last_object, G_MAXINT - 1) + 1,
      NULL);
  g_object_set (tool_pipeline_get (self, s->has_model ? "events" : "motion"),
      "post-objects", TRUE, NULL);
  if (recorder) {
    g_autofree gchar *folder =
        g_build_filename (s->clips, input->subfolder, NULL);

    g_object_set (recorder, "folder", folder, "before", s->before, "after",
        s->after, NULL);
    g_signal_connect (recorder, "format-name", G_CALLBACK (name_clip), self);
  }
  for (GList *link = GST_BIN_CHILDREN (self->pipeline); link; link = link->next)
    tool_settings_apply (s, link->data);
  if (!input->is_camera && (s->from > 0 || s->to < TOOL_FOREVER))
    gst_element_seek (tool_pipeline_get (self, "source"), 1, GST_FORMAT_TIME,
        GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET, s->from, GST_SEEK_TYPE_SET,
        s->to < TOOL_FOREVER ? s->to : -1);

  add_probe (
      self, "source", "src", GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, see_source);
  add_probe (self, recorder ? "recorder" : "sink",
      recorder ? "trigger" : "sink",
      GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
      see_result);
  if (s->annotate || s->overlay)
    add_probe (
        self, "count", "sink", GST_PAD_PROBE_TYPE_BUFFER, see_plain_frame);
  if (s->annotate)
    add_probe (self, "mask", "sink", GST_PAD_PROBE_TYPE_BUFFER, see_mask);
  gst_bus_set_sync_handler (
      GST_ELEMENT_BUS (self->pipeline), sort_message, self, NULL);
}

ToolPipeline *
tool_pipeline_new (
    ToolInput *input, const ToolHandlers *handlers, GError **error)
{
  g_autofree gchar *line = describe_line (input);
  g_autoptr (GError) cause = NULL;
  GstElement *pipeline =
      gst_parse_launch_full (line, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &cause);

  if (!pipeline) {
    tool_fail (error, TOOL_ERROR_ANALYSIS, "GStreamer lacks a plugin: %s",
        cause->message);
    return NULL;
  }

  ToolPipeline *self = g_new (ToolPipeline, 1);
  *self = (ToolPipeline){ .input = input,
    .handlers = *handlers,
    .pipeline = gst_object_ref_sink (pipeline) };
  set_up (self);
  return self;
}

gboolean
tool_pipeline_start (ToolPipeline *self)
{
  g_autoptr (GstClock) clock = gst_system_clock_obtain ();
  GstClockTimeDiff now = gst_clock_get_time (clock);

  if (self->input->record) {
    self->offset = -MIN (now, HEAD_START);
    gst_element_set_start_time (self->pipeline, GST_CLOCK_TIME_NONE);
    gst_element_set_base_time (self->pipeline, now + self->offset);
  }
  return gst_element_set_state (self->pipeline, GST_STATE_PLAYING) !=
      GST_STATE_CHANGE_FAILURE;
}

static void
send_end (GstElement *element, gpointer unused)
{
  gst_pad_send_event (element->sinkpads->data, gst_event_new_eos ());
}

void
tool_pipeline_drain (ToolPipeline *self)
{
  gst_element_call_async (
      tool_pipeline_get (self, "decode"), send_end, NULL, NULL);
}

void
tool_pipeline_end (ToolPipeline *self)
{
  /* The queue may be full for as long as a kernel takes to compile. */
  add_probe (self, "frames", "src", GST_PAD_PROBE_TYPE_BUFFER, drop_frame);
  gst_element_call_async (
      tool_pipeline_get (self, "frames"), send_end, NULL, NULL);
}

void
tool_pipeline_close (ToolPipeline *self)
{
  GstElement *recorder = tool_pipeline_get (self, "recorder");

  g_mutex_lock (self->handlers.lock);
  self->is_closed = TRUE;
  g_mutex_unlock (self->handlers.lock);
  if (recorder) {
    gst_element_set_locked_state (recorder, TRUE);
    gst_element_set_state (recorder, GST_STATE_NULL);
  }
}

void
tool_pipeline_free (ToolPipeline *self)
{
  gst_element_set_state (self->pipeline, GST_STATE_NULL);
  gst_object_unref (self->pipeline);
  hand_over_frame (self);
  g_free (self);
}
