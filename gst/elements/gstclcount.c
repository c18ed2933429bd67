/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-clcount
 * @title: clcount
 *
 * Counts tracked objects across lines and into zones, and posts element
 * messages named `crossing` and `zone`. It reads the boxes that
 * have an id, whoever attached them, and needs no OpenCL device.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 -m v4l2src ! clconvert ! clmotion \
 *     ! clcount lines="gate: 0.5,0,0.5,1" display=true \
 *     ! videoconvert ! autovideosink
 * ]|
 *
 * Since: 0.2
 */

#include <gst/base/gstbasetransform.h>

#include "gst/base/gstclboxes.h"
#include "gst/base/gstclmessages.h"
#include "gst/base/gstcldrawing.h"
#include "gst/base/gstclsettings.h"
#include "gst/base/gstclshapesetting.h"
#include "gstclelements.h"

/* Other properties have their field's offset as their id. */
#define PROP_COUNTS 1

typedef struct {
  GstClCountParams params;
  gboolean display;
} Settings;

G_DECLARE_FINAL_TYPE (GstClCount, gst_cl_count, GST, CL_COUNT, GstBaseTransform)

struct _GstClCount {
  GstBaseTransform parent;

  /* Under the object lock. */
  Settings settings;
  gchar *only;
  GstClShapeSetting lines, zones;
  GstClCounter *counter;

  /* The streaming thread's. */
  Settings current;
  GstClJudge judge;
  GstVideoInfo info;
  GstClTimeline time;
  GstClIdCheck ids;
  GstClOnlyCheck words;
  /* The words of the last good `only`, or NULL. */
  GStrv filter;
  gboolean cannot_draw;
};

#define parent_class gst_cl_count_parent_class
G_DEFINE_TYPE (GstClCount, gst_cl_count, GST_TYPE_BASE_TRANSFORM);
GST_ELEMENT_REGISTER_DEFINE (
    clcount, "clcount", GST_RANK_NONE, gst_cl_count_get_type ());

/* Under the object lock. Returns whether the shapes are right, and in force. */
static gboolean
read_shapes (GstClCount *self, GstClJudge *judge)
{
  gst_cl_shape_setting_check (
      &self->lines, "lines", GST_CL_SHAPES_LINES, judge);
  gst_cl_shape_setting_check (
      &self->zones, "zones", GST_CL_SHAPES_ZONES, judge);
  if (!gst_cl_judge_approves (judge))
    return FALSE;

  gst_cl_shape_setting_accept (&self->lines);
  gst_cl_shape_setting_accept (&self->zones);
  gst_cl_counter_set_shapes (
      self->counter, self->lines.shapes, self->zones.shapes);
  return TRUE;
}

/* Posts an error if there are no good settings. */
static void
read_settings (GstClCount *self)
{
  g_autoptr (GError) error = NULL;

  GST_OBJECT_LOCK (self);
  if (read_shapes (self, &self->judge)) {
    self->current = self->settings;
    g_strfreev (self->filter);
    self->filter = self->only ? gst_cl_only_parse (self->only) : NULL;
    gst_cl_counter_set_filter (self->counter, g_strdupv (self->filter));
  }
  GST_OBJECT_UNLOCK (self);

  if (!gst_cl_judge_report (&self->judge, self, &error))
    GST_ELEMENT_ERROR (
        self, RESOURCE, SETTINGS, ("%s", error->message), (NULL));
}

/* Without the lock, since a bus's sync handler may read the counts. */
static void
post_notices (GstClCount *self)
{
  GST_OBJECT_LOCK (self);
  g_autoptr (GArray) notices = gst_cl_counter_take_notices (self->counter);
  GST_OBJECT_UNLOCK (self);

  for (guint i = 0; notices && i < notices->len; i++)
    gst_cl_message_post_count (
        &g_array_index (notices, GstClCountNotice, i), self);
}

/* Counts a frame's @objects, or with NULL a gap. */
static gboolean
count (GstClCount *self, const GArray *objects)
{
  if (!self->judge.has_good)
    return FALSE;

  GST_OBJECT_LOCK (self);
  gst_cl_counter_step (
      self->counter, &self->current.params, &self->time, objects);
  GST_OBJECT_UNLOCK (self);
  post_notices (self);
  return TRUE;
}

static void
draw (GstClCount *self, GstBuffer *buffer)
{
  g_autoptr (GError) error = NULL;
  GstVideoFrame frame;

  if (!gst_cl_canvas_map (&frame, buffer, &self->info, &error)) {
    self->cannot_draw = TRUE;
    GST_ELEMENT_WARNING (self, RESOURCE, WRITE,
        ("display has no effect. %s", error->message), (NULL));
    return;
  }

  GST_OBJECT_LOCK (self);
  gst_cl_draw_counts (
      &frame, self->lines.shapes, self->zones.shapes, self->counter);
  GST_OBJECT_UNLOCK (self);
  gst_video_frame_unmap (&frame);
}

static void
gst_cl_count_before_transform (GstBaseTransform *trans, GstBuffer *buffer)
{
  GstClCount *self = GST_CL_COUNT (trans);

  gst_cl_timeline_frame (&self->time, &trans->segment, &self->info, buffer);
  if (GST_CLOCK_TIME_IS_VALID (self->time.now.stream_time))
    gst_object_sync_values (GST_OBJECT (self), self->time.now.stream_time);

  read_settings (self);
  gst_base_transform_set_passthrough (
      trans, !self->current.display || self->cannot_draw);
}

static GstFlowReturn
gst_cl_count_transform_ip (GstBaseTransform *trans, GstBuffer *buffer)
{
  GstClCount *self = GST_CL_COUNT (trans);
  g_autoptr (GArray) objects =
      gst_cl_boxes_read (buffer, &self->info, &trans->segment, &self->time.now);

  gst_cl_boxes_check_ids (&self->ids, self, objects);
  gst_cl_boxes_check_only (&self->words, self, self->filter, objects);
  if (!count (self, objects))
    return GST_FLOW_ERROR;
  if (!gst_base_transform_is_passthrough (trans))
    draw (self, buffer);
  return GST_FLOW_OK;
}

static gboolean
gst_cl_count_set_caps (
    GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  GstClCount *self = GST_CL_COUNT (trans);
  GstVideoInfo *info = &self->info;

  if (!gst_cl_boxes_read_caps (info, incaps))
    return FALSE;
  self->cannot_draw = FALSE;

  GST_OBJECT_LOCK (self);
  gst_cl_counter_set_size (self->counter, info->width, info->height);
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static void
end_stream (GstClCount *self)
{
  GST_OBJECT_LOCK (self);
  gst_cl_counter_finish (self->counter);
  GST_OBJECT_UNLOCK (self);
  post_notices (self);
  gst_cl_timeline_restart (&self->time);
}

static gboolean
gst_cl_count_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  GstClCount *self = GST_CL_COUNT (trans);
  gboolean ends = gst_cl_event_is_end (event);

  if (ends)
    gst_cl_boxes_check_ids (&self->ids, self, NULL);
  if (ends || GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP) {
    end_stream (self);
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_GAP) {
    gst_cl_timeline_gap (&self->time, &trans->segment, event);
    read_settings (self);
    count (self, NULL);
  }
  return GST_BASE_TRANSFORM_CLASS (parent_class)->sink_event (trans, event);
}

static void
gst_cl_count_reset (GstClCount *self)
{
  GST_OBJECT_LOCK (self);
  gst_cl_counter_reset (self->counter);
  GST_OBJECT_UNLOCK (self);
}

/* Not on stopping, so that the counts can be read afterwards. */
static gboolean
gst_cl_count_start (GstBaseTransform *trans)
{
  gst_cl_count_reset (GST_CL_COUNT (trans));
  GST_CL_COUNT (trans)->time = (GstClTimeline){ 0 };
  GST_CL_COUNT (trans)->ids = (GstClIdCheck){ 0 };
  return TRUE;
}

static gboolean
gst_cl_count_stop (GstBaseTransform *trans)
{
  GstClCount *self = GST_CL_COUNT (trans);

  end_stream (self);
  gst_cl_judge_clear (&self->judge);
  gst_cl_only_check_clear (&self->words);
  g_clear_pointer (&self->filter, g_strfreev);
  return TRUE;
}

static void
gst_cl_count_get_property (
    GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GstClCount *self = GST_CL_COUNT (object);

  if (id != PROP_COUNTS) {
    gst_cl_settings_get (object, id, value, pspec);
    return;
  }

  /* New names are there at once, but faults are for the next frame to tell. */
  GstClJudge silent = { 0 };
  GST_OBJECT_LOCK (self);
  read_shapes (self, &silent);
  g_value_take_boxed (value, gst_cl_counter_get_counts (self->counter));
  GST_OBJECT_UNLOCK (self);
  gst_cl_judge_clear (&silent);
}

static void
gst_cl_count_finalize (GObject *object)
{
  GstClCount *self = GST_CL_COUNT (object);

  gst_cl_counter_free (self->counter);
  gst_cl_shape_setting_clear (&self->lines);
  gst_cl_shape_setting_clear (&self->zones);
  gst_cl_settings_clear (self);

  G_OBJECT_CLASS (parent_class)->finalize (object);
}

#define FIELD(field) GST_CL_FIELD (GstClCount, field)

static void
install_properties (GstClCountClass *klass)
{
  static const GEnumValue anchors[] = {
    { GST_CL_ANCHOR_FOOT, "The middle of the box's lower edge", "foot" },
    { GST_CL_ANCHOR_CENTRE, "The middle of the box", "centre" },
    { 0 },
  };

  gst_cl_settings_install (klass, FIELD (lines.text),
      g_param_spec_string ("lines", "Lines",
          "Lines to count across, from 0 to 1: NAME: x1,y1,x2,y2, separated by "
          ";",
          NULL, GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, FIELD (zones.text),
      g_param_spec_string ("zones", "Zones",
          "Zones to count into, from 0 to 1: NAME: x1,y1,x2,y2 or a polygon's "
          "corners, separated by ;",
          NULL, GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, FIELD (settings.params.anchor),
      g_param_spec_enum ("anchor", "Anchor", "The point of a box that counts",
          gst_cl_settings_enum ("GstClCountAnchor", anchors),
          GST_CL_ANCHOR_FOOT, GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, FIELD (settings.params.dwell_time),
      g_param_spec_double ("dwell-time", "Dwell time",
          "Seconds in a zone after which dwell is posted (0: never)", 0,
          G_MAXINT, 0, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, FIELD (only),
      g_param_spec_string ("only", "Only",
          "Count only objects with one of these labels or categories, between "
          "commas",
          NULL, GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, FIELD (settings.display),
      g_param_spec_boolean ("display", "Display",
          "Draw the lines, zones and counts", FALSE, GST_CL_PARAM_NUMBER));

  G_OBJECT_CLASS (klass)->get_property = gst_cl_count_get_property;
  g_object_class_install_property (G_OBJECT_CLASS (klass), PROP_COUNTS,
      g_param_spec_boxed ("counts", "Counts",
          "NAME-DIRECTION for each line, and NAME-entered and NAME-inside for "
          "each zone",
          GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

static void
gst_cl_count_class_init (GstClCountClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstBaseTransformClass *trans_class = GST_BASE_TRANSFORM_CLASS (klass);

  gst_element_class_set_static_metadata (element_class, "Object counter",
      "Filter/Analyzer/Video",
      "Counts tracked objects across lines and into zones", GST_CL_AUTHOR);
  gst_cl_boxes_add_pads (klass);
  install_properties (klass);

  /**
   * GstClCount::reset:
   *
   * Zeroes the counts.
   *
   * Since: 0.2
   */
  g_signal_new_class_handler ("reset", G_TYPE_FROM_CLASS (klass),
      G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK (gst_cl_count_reset),
      NULL, NULL, NULL, G_TYPE_NONE, 0);

  G_OBJECT_CLASS (klass)->finalize = gst_cl_count_finalize;
  trans_class->start = gst_cl_count_start;
  trans_class->stop = gst_cl_count_stop;
  trans_class->set_caps = gst_cl_count_set_caps;
  trans_class->sink_event = gst_cl_count_sink_event;
  trans_class->before_transform = gst_cl_count_before_transform;
  trans_class->transform_ip = gst_cl_count_transform_ip;
}

static void
gst_cl_count_init (GstClCount *self)
{
  gst_cl_settings_init (self);
  self->counter = gst_cl_counter_new ();
  gst_video_info_init (&self->info);
  gst_base_transform_set_passthrough (GST_BASE_TRANSFORM (self), TRUE);
}
