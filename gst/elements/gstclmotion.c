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
 * gst-launch-1.0 -m v4l2src ! clconvert ! clmotion display=true \
 *     ! videoconvert ! autovideosink
 * ]|
 */

#include "gst/analytics/gstcltamper.h"
#include "gst/analytics/gstcltracker.h"
#include "gst/base/gstclarraymeta.h"
#include "gst/base/gstcleventsource.h"
#include "gst/base/gstclmessages.h"
#include "gst/base/gstcldrawing.h"
#include "gst/base/gstclprotocol.h"
#include "gst/base/gstclregionmeta.h"
#include "gst/base/gstcltransform.h"
#include "gst/cl/gstclerror.h"
#include "gst/ops/gstcldetector.h"
#include "gstclelements.h"

/* Frames a second with `adaptive-rate`. A few are enough to notice that
 * something stirs, and following it takes more. */
#define QUIET_RATE 5
#define STIRRING_RATE 15
/* The share of a step by which timestamps may have been rounded. */
#define ROUNDING 0.1

typedef enum {
  REPORT_OBJECTS,
  REPORT_REGIONS,
} Report;

typedef struct {
  GstClDetectorParams detector;
  Report report;
  gdouble max_area_ratio;
  gint first_id;
  gboolean adaptive_rate, display, explain;
} Settings;

G_DECLARE_FINAL_TYPE (
    GstClMotion, gst_cl_motion, GST, CL_MOTION, GstClTransform)

struct _GstClMotion {
  GstClTransform parent;

  Settings settings;
  /* The streaming thread writes these, under the object lock. The last two are
   * for GST_CL_MOTION_QUERY. */
  gboolean stirring, has_new_view, owes_ending;
  GstClEventSource events;
  /* All but its text is the streaming thread's. */
  GstClShapeSetting ignore;

  /* The last good settings. The streaming thread writes them under the object
   * lock. */
  Settings current;
  gboolean has_current;

  /* The streaming thread's. */
  GstClDetector detector;
  GstClTracker tracker;
  GstClTamper tamper;
  /* The last analysed frame's array of GstClObject, or NULL after a break. */
  GArray *objects;
  /* The frame in hand is not analysed, and the seconds since one was. */
  gboolean skips;
  gdouble step;
  /* The one before it stood in for frames that were not decoded. */
  gboolean follows_skim;
  /* The `elapsed` by which the objects so far have left, and their event has
   * finished. */
  GstClockTime all_over;
};

#define parent_class gst_cl_motion_parent_class
G_DEFINE_TYPE (GstClMotion, gst_cl_motion, GST_TYPE_CL_TRANSFORM);
GST_ELEMENT_REGISTER_DEFINE (
    clmotion, "clmotion", GST_RANK_NONE, gst_cl_motion_get_type ());

static gboolean
read_settings (GstClMotion *self, GError **error)
{
  const Settings *settings = &self->settings;
  GstClJudge *judge = &self->events.judge;

  GST_OBJECT_LOCK (self);
  gst_cl_shape_setting_check (
      &self->ignore, "ignore", GST_CL_SHAPES_COVERS, judge);
  if (settings->detector.min_area_ratio > settings->max_area_ratio)
    gst_cl_judge_fault (judge, "min-area-ratio=%s is above max-area-ratio=%s",
        GST_CL_NUMBER (settings->detector.min_area_ratio),
        GST_CL_NUMBER (settings->max_area_ratio));
  if (gst_cl_event_source_read_settings (&self->events)) {
    self->current = *settings;
    self->has_current = TRUE;
    gst_cl_shape_setting_accept (&self->ignore);
  }
  GST_OBJECT_UNLOCK (self);
  return gst_cl_judge_report (judge, self, error);
}

/* The settings are read this early because the mask's size depends on them. */
static GstFlowReturn
gst_cl_motion_submit_input_buffer (
    GstBaseTransform *trans, gboolean is_discont, GstBuffer *input)
{
  g_autoptr (GError) error = NULL;

  if (read_settings (GST_CL_MOTION (trans), &error))
    return GST_BASE_TRANSFORM_CLASS (parent_class)
        ->submit_input_buffer (trans, is_discont, input);

  gst_buffer_unref (input);
  _gst_cl_post_error (GST_ELEMENT (trans), error);
  return GST_FLOW_ERROR;
}

static void
forget_objects (GstClMotion *self)
{
  gst_cl_tracker_reset (&self->tracker);
  g_clear_pointer (&self->objects, g_array_unref);
  self->all_over = 0;
}

static void
forget_scene (GstClMotion *self)
{
  gst_cl_detector_reset (&self->detector);
  forget_objects (self);
}

static gboolean
can_skip (GstClMotion *self)
{
  if (!self->current.adaptive_rate || !self->objects ||
      self->events.time.in_doubt)
    return FALSE;

  return self->step * (self->stirring ? STIRRING_RATE : QUIET_RATE) <
      1 - ROUNDING;
}

static gboolean
gst_cl_motion_prepare (GstClTransform *trans, GstClJob *job, GstBuffer *input)
{
  GstClMotion *self = GST_CL_MOTION (trans);

  if (gst_cl_event_source_begin (&self->events, input, &trans->input.video))
    forget_scene (self);

  self->step = (self->skips ? self->step : 0) + self->events.time.step;
  self->skips = can_skip (self);
  return !self->skips;
}

/* Records the kernels that give the mask and its regions. */
static void
gst_cl_motion_record (
    GstClTransform *trans, GstClJob *job, const GstClFrame *frame)
{
  GstClMotion *self = GST_CL_MOTION (trans);
  GstClDetectorParams params = self->current.detector;

  if (!self->skips) {
    params.seconds = self->step;
    gst_cl_detector_take_feedback (&self->detector, self->tracker.feedback);
    gst_cl_detector_run (job, &self->detector, frame->in,
        gst_cl_shape_setting_corners (&self->ignore), &params);
  }
  if (frame->side)
    gst_cl_detector_show (job, &self->detector, frame->side);
}

/* Returns whether the view has been tampered with, or may have been. */
static gboolean
notice_tampering (GstClMotion *self, const GstClFrameInfo *frame)
{
  const gchar *kind = gst_cl_tamper_step (&self->tamper, frame, self->step);

  if (kind) {
    GstStructure *message =
        gst_cl_message_new ("tamper", &self->events.time.now);

    gst_cl_message_add_unix_time (message, &self->events.time.now);
    gst_structure_set (message, "kind", G_TYPE_STRING, kind, NULL);
    gst_cl_message_post (self, message);
  }
  return kind || gst_cl_tamper_is_suspected (&self->tamper);
}

/* Returns whether an object's `leave` or its event's finish is yet to come. A
 * parked object may stay for minutes, and is not waited for. */
static gboolean
note_endings (GstClMotion *self)
{
  const GstClEventParams *params = &self->events.current.params;
  GstClockTime now = self->events.time.now.elapsed;

  for (guint i = 0; i < self->objects->len; i++) {
    if (params->still_time == 0 ||
        g_array_index (self->objects, GstClObject, i).still_for <
            params->still_time)
      self->all_over = now + GST_SECOND / QUIET_RATE +
          MAX ((GstClockTime) (params->gap * GST_SECOND), GST_CL_GONE);
  }
  return now < self->all_over;
}

/* The regions as they are, in the place of objects. */
static GArray *
list_regions (GstClMotion *self, const GArray *regions, gdouble largest)
{
  GArray *objects = gst_cl_objects_new ();

  gst_cl_tracker_reset (&self->tracker);
  for (guint i = 0; i < regions->len; i++) {
    const GstClDetection *region = &g_array_index (regions, GstClDetection, i);
    GstClObject object = { .box = region->box, .area = region->area };

    if (region->area <= largest)
      g_array_append_val (objects, object);
  }
  return objects;
}

static GstClTrackerParams
tracker_params (const Settings *settings)
{
  return (GstClTrackerParams){
    .sensitivity = settings->detector.sensitivity,
    .max_area_ratio = settings->max_area_ratio,
    .first_id = settings->first_id,
    .weights = &gst_cl_weights,
  };
}

/* Waits for the frame's regions, and finds its objects. */
static gboolean
find_objects (GstClMotion *self, GError **error)
{
  GstClTrackerParams params = tracker_params (&self->current);
  GstClTrackerInput input = { .now = self->events.time.now,
    .follows_skim = self->follows_skim };
  g_autoptr (GArray) vectors = g_array_new (FALSE, FALSE, sizeof (GstClVector));
  g_autoptr (GArray) regions =
      gst_cl_detector_collect (&self->detector, &input.frame, vectors, error);

  if (!regions)
    return FALSE;

  gboolean is_tampered = notice_tampering (self, &input.frame);
  g_clear_pointer (&self->objects, g_array_unref);
  self->objects = self->current.report == REPORT_OBJECTS ?
      gst_cl_tracker_step (&self->tracker, &params, &input, regions, vectors) :
      list_regions (self, regions,
          params.max_area_ratio * input.frame.width * input.frame.height);

  gboolean owes_ending = note_endings (self);
  GST_OBJECT_LOCK (self);
  self->owes_ending = owes_ending;
  self->has_new_view = is_tampered || input.frame.restarted;
  self->stirring = self->tracker.stirring ||
      (!self->tracker.tracks && self->objects->len > 0);
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

/* Attaches what `explain` draws, for the program, and does `display`. */
static gboolean
show (GstClMotion *self, GstBuffer *buffer, GError **error)
{
  const GstVideoInfo *info = &GST_CL_TRANSFORM (self)->input.video;
  const GPtrArray *watch = self->events.watch.shapes,
                  *ignore = self->ignore.shapes;
  GstClTrackerParams params = tracker_params (&self->current);
  g_autoptr (GArray) rejections = self->current.explain ?
      gst_cl_tracker_explain (&self->tracker, &params) :
      NULL;
  GstVideoFrame frame;

  if (rejections)
    gst_cl_array_meta_add (buffer, GST_CL_ARRAY_REJECTIONS, rejections, info);
  if (!self->current.display ||
      self->objects->len + (rejections ? rejections->len : 0) + watch->len +
              ignore->len ==
          0)
    return TRUE;
  if (!gst_cl_canvas_map (&frame, buffer, info, error))
    return FALSE;

  gst_cl_draw_explanation (&frame, rejections, watch, ignore);
  gst_cl_draw_objects (&frame, self->objects, TRUE, FALSE);
  gst_video_frame_unmap (&frame);
  return TRUE;
}

/* One frame's way from its mask: regions, objects, events, metas. */
static GstFlowReturn
gst_cl_motion_complete (
    GstClTransform *trans, GstBuffer *buffer, GError **error)
{
  GstClMotion *self = GST_CL_MOTION (trans);
  const GstVideoInfo *info = &trans->input.video;

  if (!self->skips && !find_objects (self, error))
    return GST_FLOW_ERROR;
  self->follows_skim = gst_cl_buffer_is_stand_in (buffer);

  g_autoptr (GArray) hidden =
      self->skips ? NULL : gst_cl_tracker_list_hidden (&self->tracker);
  GstFlowReturn ret = gst_cl_event_source_end (
      &self->events, self->skips ? NULL : self->objects, hidden, info);
  if (ret != GST_FLOW_OK)
    return ret;

  if (self->skips) {
    gst_cl_buffer_mark_skipped (buffer);
  } else {
    gst_cl_tracker_add_paths (&self->tracker, self->objects);
    gst_cl_objects_attach (buffer, info, self->objects, &self->events.time.now);
  }
  if (hidden)
    gst_cl_array_meta_add (buffer, GST_CL_ARRAY_HIDDEN, hidden, info);
  return show (self, buffer, error) ? GST_FLOW_OK : GST_FLOW_ERROR;
}

static gboolean
gst_cl_motion_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  GstClMotion *self = GST_CL_MOTION (trans);

  if (gst_cl_event_is_end (event) ||
      GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP)
    forget_objects (self);
  /* Whatever changes while the camera is away is neither motion nor tampering.
   */
  if (gst_cl_event_is_offline (event)) {
    forget_scene (self);
    self->tamper = (GstClTamper){ 0 };
    self->skips = self->follows_skim = FALSE;
  }
  return gst_cl_event_source_sink_event (&self->events, event, parent_class);
}

static gboolean
gst_cl_motion_query (
    GstBaseTransform *trans, GstPadDirection direction, GstQuery *query)
{
  if (!_gst_cl_filter_is_asked (direction, query, GST_CL_MOTION_QUERY))
    return GST_BASE_TRANSFORM_CLASS (parent_class)
        ->query (trans, direction, query);

  GstClMotion *self = GST_CL_MOTION (trans);
  GST_OBJECT_LOCK (self);
  gst_structure_set (gst_query_writable_structure (query), "element",
      GST_TYPE_ELEMENT, trans, "is-unsettled", G_TYPE_BOOLEAN,
      self->stirring || self->has_new_view, "owes-ending", G_TYPE_BOOLEAN,
      self->owes_ending, NULL);
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static void
gst_cl_motion_size_side (GstBaseTransform *trans, gint *width, gint *height)
{
  GstClMotion *self = GST_CL_MOTION (trans);

  GST_OBJECT_LOCK (self);
  const Settings *settings =
      self->has_current ? &self->current : &self->settings;
  guint analysis_width = settings->detector.analysis_width;
  GST_OBJECT_UNLOCK (self);

  gint factor = gst_cl_detector_factor (*width, analysis_width);
  *width = (*width + factor - 1) / factor;
  *height = (*height + factor - 1) / factor;
}

static gboolean
gst_cl_motion_stop (GstBaseTransform *trans)
{
  GstClMotion *self = GST_CL_MOTION (trans);

  gst_cl_event_source_stop (&self->events);
  forget_objects (self);
  self->skips = self->follows_skim = FALSE;
  self->tamper = (GstClTamper){ 0 };
  self->tracker.last_id = 0;
  gst_cl_detector_clear (&self->detector);
  gst_cl_shape_setting_clear (&self->ignore);
  GST_OBJECT_LOCK (self);
  self->has_current = FALSE;
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static void
gst_cl_motion_reset (GstClMotion *self)
{
  gst_cl_event_source_reset (&self->events);
}

static void
gst_cl_motion_finalize (GObject *object)
{
  gst_cl_event_source_clear (&GST_CL_MOTION (object)->events);

  G_OBJECT_CLASS (parent_class)->finalize (object);
}

#define SETTING(field) GST_CL_FIELD (GstClMotion, settings.field)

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
  gst_cl_settings_install (klass, SETTING (detector.learning_rate),
      g_param_spec_double ("learning-rate", "Learning rate",
          "The weight of each new frame (0 freezes the background; -1: 0.001 "
          "for each 30th of a second)",
          -1, 1, -1, GST_CL_PARAM_NUMBER));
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
  gst_cl_settings_install (klass, SETTING (first_id),
      g_param_spec_int ("first-id", "First id",
          "The lowest id that a new object gets", 1, G_MAXINT, 1,
          GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClMotion, ignore.text),
      g_param_spec_string ("ignore", "Ignore",
          "Zones where nothing counts, from 0 to 1: x1,y1,x2,y2 or a polygon's "
          "corners, separated by ;",
          NULL, GST_CL_PARAM_LIVE));
  gst_cl_event_source_install (klass, offsetof (GstClMotion, events));
  gst_cl_settings_install (klass,
      GST_CL_FIELD (GstClMotion, events.post_messages),
      g_param_spec_boolean ("post-messages", "Post messages",
          "Post motion messages, and send them downstream as events", TRUE,
          GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, SETTING (adaptive_rate),
      g_param_spec_boolean ("adaptive-rate", "Adaptive rate",
          "Analyse only as many frames as the scene needs", FALSE,
          GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClMotion, stirring),
      g_param_spec_boolean ("stirring", "Stirring",
          "The last frame had something that may be moving", FALSE,
          G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
  gst_cl_settings_install (klass, SETTING (display),
      g_param_spec_boolean ("display", "Display",
          "Draw the boxes, ids and zones", FALSE, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, SETTING (explain),
      g_param_spec_boolean ("explain", "Explain",
          "With display, also draw the tracks that are not objects, and why",
          FALSE, GST_CL_PARAM_LIVE));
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
  gst_cl_metas_register ();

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
  GST_BASE_TRANSFORM_CLASS (klass)->submit_input_buffer =
      gst_cl_motion_submit_input_buffer;
  GST_BASE_TRANSFORM_CLASS (klass)->query = gst_cl_motion_query;
  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_cl_motion_stop;
  cl_class->input_use = GST_CL_IMAGE_READ_COLOUR;
  cl_class->size_side = gst_cl_motion_size_side;
  cl_class->prepare = gst_cl_motion_prepare;
  cl_class->record = gst_cl_motion_record;
  cl_class->complete = gst_cl_motion_complete;
}

static void
gst_cl_motion_init (GstClMotion *self)
{
  gst_cl_settings_init (self);
  self->tracker.owner = self;
  gst_cl_event_source_init (&self->events, self);
}
