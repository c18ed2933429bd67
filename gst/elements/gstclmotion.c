/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-clmotion
 * @title: clmotion
 *
 * A whole motion detector. Frames pass through with a
 * #GstVideoRegionOfInterestMeta for each object that moves, and element
 * messages named `motion` mark where events begin and finish.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 -m v4l2src ! videoconvert ! clmotion display=true \
 *     ! videoconvert ! autovideosink
 * ]|
 */

#include "gst/analytics/gstcltamper.h"
#include "gst/analytics/gstcltracker.h"
#include "gst/base/gstclmessages.h"
#include "gst/base/gstcloverlay.h"
#include "gst/base/gstclregionmeta.h"
#include "gst/base/gstclshapesetting.h"
#include "gst/base/gstcltransform.h"
#include "gst/ops/gstcldetector.h"
#include "gstclelements.h"

typedef enum {
  REPORT_OBJECTS,
  REPORT_REGIONS,
} Report;

typedef struct {
  GstClDetectorParams detector;
  gboolean learning_rate_is_set;
  Report report;
  gdouble max_area_ratio;
  GstClEventParams events;
  gboolean display, gate;
} Settings;

G_DECLARE_FINAL_TYPE (
    GstClMotion, gst_cl_motion, GST, CL_MOTION, GstClTransform)

struct _GstClMotion {
  GstClTransform parent;

  Settings settings;
  /* All but their texts are the streaming thread's. */
  GstClShapeSetting ignore, watch;
  /* Atomic. */
  gint reset;
  GstClEvents *events;

  /* The streaming thread's. */
  GstClTimeline time;
  GstClDetector detector;
  GstClTracker *tracker;
  GstClTamper tamper;
  /* The `elapsed` at which the closed gate owes its next gap event. */
  GstClockTime next_gap;
};

#define parent_class gst_cl_motion_parent_class
G_DEFINE_TYPE (GstClMotion, gst_cl_motion, GST_TYPE_CL_TRANSFORM);
GST_ELEMENT_REGISTER_DEFINE (
    clmotion, "clmotion", GST_RANK_NONE, gst_cl_motion_get_type ());

static gboolean
read_settings (GstClMotion *self, Settings *settings, GError **error)
{
  GST_OBJECT_LOCK (self);
  *settings = self->settings;
  gboolean ok = gst_cl_shape_setting_update (
                    &self->ignore, "ignore", GST_CL_SHAPES_COVERS, error) &&
      gst_cl_shape_setting_update (
          &self->watch, "watch", GST_CL_SHAPES_ZONES, error);
  GST_OBJECT_UNLOCK (self);

  if (ok && settings->detector.min_area_ratio > settings->max_area_ratio) {
    gst_cl_settings_error (error,
        "min-area-ratio=%g is above max-area-ratio=%g",
        settings->detector.min_area_ratio, settings->max_area_ratio);
    return FALSE;
  }
  return ok;
}

/* Records the kernels that give the mask and its regions. */
static void
gst_cl_motion_record (
    GstClTransform *trans, GstClJob *job, const GstClFrame *frame)
{
  GstClMotion *self = GST_CL_MOTION (trans);
  Settings settings;

  if (!read_settings (self, &settings, _gst_cl_job_error (job)))
    return;
  if (g_atomic_int_compare_and_exchange (&self->reset, TRUE, FALSE)) {
    gst_cl_detector_reset (&self->detector);
    gst_cl_tracker_reset (self->tracker);
  }

  gst_cl_timeline_frame (&self->time, &GST_BASE_TRANSFORM (self)->segment,
      &trans->input.video, frame->input);
  settings.detector.step =
      settings.learning_rate_is_set ? 1 : self->time.step * GST_CL_USUAL_RATE;
  gst_cl_detector_advise (
      &self->detector, gst_cl_tracker_get_advice (self->tracker));
  gst_cl_detector_run (job, &self->detector, frame->in, frame->side,
      gst_cl_shape_setting_corners (&self->ignore), &settings.detector);
}

/* Whether the closed gate owes downstream its gap event of the second. */
static gboolean
gap_is_due (GstClMotion *self)
{
  if (self->time.now.elapsed < self->next_gap)
    return FALSE;
  self->next_gap = self->time.now.elapsed + GST_SECOND;
  return TRUE;
}

static GstFlowReturn
hold_back (GstClMotion *self)
{
  GstPad *srcpad = GST_BASE_TRANSFORM_SRC_PAD (self);
  const GstClMoment *now = &self->time.now;

  if (gap_is_due (self))
    gst_pad_push_event (srcpad,
        gst_event_new_gap (
            GST_CLOCK_TIME_IS_VALID (now->pts) ? now->pts : now->running_time,
            now->duration));
  return GST_PAD_IS_FLUSHING (srcpad) ? GST_FLOW_FLUSHING :
                                        GST_BASE_TRANSFORM_FLOW_DROPPED;
}

static void
notice_tampering (GstClMotion *self, const GstClOutlook *outlook)
{
  const gchar *kind =
      gst_cl_tamper_step (&self->tamper, outlook, self->time.step);

  if (kind) {
    GstStructure *message = gst_cl_message_new ("tamper", &self->time.now);

    gst_structure_set (message, "kind", G_TYPE_STRING, kind, NULL);
    gst_cl_message_post (self, message);
  }
}

/* The regions as they are, in the place of objects. */
static GArray *
list_regions (GstClMotion *self, const GArray *regions)
{
  GArray *objects = g_array_new (FALSE, FALSE, sizeof (GstClObject));

  gst_cl_tracker_reset (self->tracker);
  for (guint i = 0; i < regions->len; i++) {
    const GstClSighting *region = &g_array_index (regions, GstClSighting, i);
    GstClObject object = { 0, region->box, region->area };

    g_array_append_val (objects, object);
  }
  return objects;
}

static void
drop_larger (GArray *objects, gdouble area)
{
  for (guint i = objects->len; i-- > 0;) {
    if (g_array_index (objects, GstClObject, i).area > area)
      g_array_remove_index (objects, i);
  }
}

/* One frame's way from its mask: regions, objects, events, metas. */
static GstFlowReturn
gst_cl_motion_complete (
    GstClTransform *trans, GstBuffer *buffer, GError **error)
{
  GstClMotion *self = GST_CL_MOTION (trans);
  const GstVideoInfo *info = &trans->input.video;
  GstClOutlook outlook;
  Settings settings;

  GST_CL_SNAPSHOT (self, settings, settings);

  g_autoptr (GArray) regions =
      gst_cl_detector_collect (&self->detector, &outlook, error);
  if (!regions)
    return GST_FLOW_ERROR;

  notice_tampering (self, &outlook);
  g_autoptr (GArray) objects = settings.report == REPORT_OBJECTS ?
      gst_cl_tracker_step (self->tracker, &self->time.now, &outlook, regions) :
      list_regions (self, regions);
  drop_larger (objects, settings.max_area_ratio * info->width * info->height);

  GstClView view = { objects, self->watch.shapes, info->width, info->height };
  if (!gst_cl_events_step (
          self->events, &settings.events, &self->time, &view) &&
      settings.gate)
    return hold_back (self);
  self->next_gap = 0;

  gst_cl_objects_attach (buffer, info, objects, &self->time.now);
  if (settings.display &&
      !gst_cl_overlay_motion (buffer, info, objects, self->watch.shapes,
          self->ignore.shapes, error))
    return GST_FLOW_ERROR;
  return GST_FLOW_OK;
}

/* Lets the time of an incoming gap pass. Returns whether the event goes on. */
static gboolean
count_gap (GstClMotion *self, GstEvent *event)
{
  Settings settings;

  GST_CL_SNAPSHOT (self, settings, settings);
  gst_cl_timeline_gap (&self->time, &GST_BASE_TRANSFORM (self)->segment, event);
  return gst_cl_events_step (
             self->events, &settings.events, &self->time, NULL) ||
      !settings.gate || gap_is_due (self);
}

static void
end_stream (GstClMotion *self)
{
  gst_cl_events_finish (self->events);
  gst_cl_timeline_restart (&self->time);
  gst_cl_tracker_reset (self->tracker);
  self->next_gap = 0;
}

static gboolean
gst_cl_motion_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  GstClMotion *self = GST_CL_MOTION (trans);

  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS ||
      GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP)
    end_stream (self);

  if (GST_EVENT_TYPE (event) == GST_EVENT_GAP && !count_gap (self, event)) {
    gst_event_unref (event);
    return TRUE;
  }
  return GST_BASE_TRANSFORM_CLASS (parent_class)->sink_event (trans, event);
}

static void
gst_cl_motion_size_side (GstClTransform *trans, gint *width, gint *height)
{
  guint analysis_width;

  GST_CL_SNAPSHOT (
      GST_CL_MOTION (trans), settings.detector.analysis_width, analysis_width);
  gint factor = gst_cl_detector_factor (*width, analysis_width);
  *width = (*width + factor - 1) / factor;
  *height = (*height + factor - 1) / factor;
}

static gboolean
gst_cl_motion_start (GstBaseTransform *trans)
{
  GST_CL_MOTION (trans)->tracker = gst_cl_tracker_new ();
  return TRUE;
}

static gboolean
gst_cl_motion_stop (GstBaseTransform *trans)
{
  GstClMotion *self = GST_CL_MOTION (trans);

  end_stream (self);
  gst_cl_events_restart (self->events);
  self->time = (GstClTimeline){ 0 };
  self->tamper = (GstClTamper){ 0 };
  g_clear_pointer (&self->tracker, gst_cl_tracker_free);
  gst_cl_detector_clear (&self->detector);
  gst_cl_shape_setting_clear (&self->ignore);
  gst_cl_shape_setting_clear (&self->watch);
  return TRUE;
}

static void
gst_cl_motion_reset (GstClMotion *self)
{
  g_atomic_int_set (&self->reset, TRUE);
  gst_cl_events_finish (self->events);
}

static void
gst_cl_motion_finalize (GObject *object)
{
  gst_cl_events_free (GST_CL_MOTION (object)->events);

  G_OBJECT_CLASS (parent_class)->finalize (object);
}

#define SETTING(field) GST_CL_FIELD (GstClMotion, settings.field)
#define WATCHED_SETTING(field, is_set) \
  GST_CL_WATCHED_FIELD (GstClMotion, settings.field, settings.is_set)

static void
install_properties (GstClMotionClass *klass)
{
  static const GEnumValue reports[] = {
    { REPORT_OBJECTS, "Things that are followed from frame to frame",
        "objects" },
    { REPORT_REGIONS, "Every region of every frame", "regions" },
    { 0 },
  };

  gst_cl_settings_install (klass, SETTING (detector.analysis_width),
      g_param_spec_uint ("analysis-width", "Analysis width",
          "Wider frames are analysed at about this width (0: full size)", 0,
          16384, 640, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, SETTING (detector.sensitivity),
      g_param_spec_double ("sensitivity", "Sensitivity",
          "Higher values find fainter objects", 0, 1, 0.5,
          GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass,
      WATCHED_SETTING (detector.learning_rate, learning_rate_is_set),
      g_param_spec_double ("learning-rate", "Learning rate",
          "The weight of each new frame, or until it is set of each 30th of a "
          "second (0 freezes the background)",
          0, 1, gst_cl_gmm_defaults.learning_rate, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, SETTING (detector.min_area_ratio),
      g_param_spec_double ("min-area-ratio", "Minimum area ratio",
          "The smallest region, as a share of the frame", 0, 1, 0.0005,
          GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, SETTING (max_area_ratio),
      g_param_spec_double ("max-area-ratio", "Maximum area ratio",
          "The largest object, as a share of the frame", 0, 1, 1,
          GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, SETTING (report),
      g_param_spec_enum ("report", "Report", "What gets a box",
          gst_cl_settings_enum ("GstClMotionReport", reports), REPORT_OBJECTS,
          GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClMotion, watch.text),
      g_param_spec_string ("watch", "Watch",
          "The only zones where an object's foot makes an event, written as "
          "for ignore, each with an optional NAME: before it",
          NULL, GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClMotion, ignore.text),
      g_param_spec_string ("ignore", "Ignore",
          "Zones where nothing counts, from 0 to 1: x1,y1,x2,y2 or a polygon's "
          "corners, separated by ;",
          NULL, GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass,
      WATCHED_SETTING (events.min_frames, events.min_frames_is_set),
      g_param_spec_uint ("min-frames", "Minimum frames",
          "Frames in a row with an object that begin an event (until it is "
          "set, time decides)",
          1, G_MAXINT, 3, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, SETTING (events.gap),
      g_param_spec_double ("gap", "Gap",
          "Seconds without an object that finish an event", 0, G_MAXINT, 2,
          GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, SETTING (events.still_time),
      g_param_spec_double ("still-time", "Still time",
          "Seconds after which an object that stays in one place no longer "
          "holds an event open (0: never)",
          0, G_MAXINT, 10, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, SETTING (events.post_all_motion),
      g_param_spec_boolean ("post-all-motion", "Post all motion",
          "Post a message for each later frame of an event that has an object",
          FALSE, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, SETTING (display),
      g_param_spec_boolean ("display", "Display",
          "Draw the boxes, ids and zones", FALSE, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, SETTING (gate),
      g_param_spec_boolean ("gate", "Gate", "Pass frames only during events",
          FALSE, GST_CL_PARAM_NUMBER));
}

static void
gst_cl_motion_class_init (GstClMotionClass *klass)
{
  GstClTransformClass *cl_class = GST_CL_TRANSFORM_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL motion detector", "Filter/Analyzer/Video",
      "Finds what moves, attaches boxes and posts events", GST_CL_AUTHOR);
  gst_cl_transform_class_add_pads (
      klass, GST_CL_VIDEO_CAPS (GST_CL_PICTURE_FORMATS), NULL);
  gst_cl_transform_class_add_side_pad (klass, "mask");
  install_properties (klass);

  /**
   * GstClMotion::reset:
   *
   * Finishes the open event, and forgets the background.
   */
  g_signal_new_class_handler ("reset", G_TYPE_FROM_CLASS (klass),
      G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK (gst_cl_motion_reset),
      NULL, NULL, NULL, G_TYPE_NONE, 0);

  G_OBJECT_CLASS (klass)->finalize = gst_cl_motion_finalize;
  GST_BASE_TRANSFORM_CLASS (klass)->sink_event = gst_cl_motion_sink_event;
  GST_BASE_TRANSFORM_CLASS (klass)->start = gst_cl_motion_start;
  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_cl_motion_stop;
  cl_class->input_use = GST_CL_IMAGE_READ_COLOUR;
  cl_class->size_side = gst_cl_motion_size_side;
  cl_class->record = gst_cl_motion_record;
  cl_class->complete = gst_cl_motion_complete;
}

static void
gst_cl_motion_init (GstClMotion *self)
{
  gst_cl_settings_init (self);
  self->events = gst_cl_events_new (gst_cl_message_post_motion, self);
}
