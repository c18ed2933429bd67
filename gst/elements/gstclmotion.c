/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-clmotion
 * @title: clmotion
 *
 * A whole motion detector. Frames pass through with a
 * #GstVideoRegionOfInterestMeta for each region that moves, and element
 * messages named `motion` mark where events begin and finish.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 -m v4l2src ! videoconvert ! clmotion display=true \
 *     ! videoconvert ! autovideosink
 * ]|
 */

#include "gst/analytics/gstclevents.h"
#include "gst/analytics/gstclzoneparser.h"
#include "gst/base/gstclboxes.h"
#include "gst/base/gstclregionmeta.h"
#include "gst/base/gstcltransform.h"
#include "gst/ops/gstcldetector.h"
#include "gstclelements.h"

typedef struct {
  GstClDetectorParams detector;
  GstClEventParams events;
  gboolean display, gate;
} Settings;

G_DECLARE_FINAL_TYPE (
    GstClMotion, gst_cl_motion, GST, CL_MOTION, GstClTransform)

struct _GstClMotion {
  GstClTransform parent;

  Settings settings;
  gchar *ignore;
  /* Atomic. */
  gint reset;
  GstClEvents events;

  /* The streaming thread's. @corners is what @parsed says. */
  GstClDetector detector;
  gchar *parsed;
  GArray *corners;
  /* Running times: for a frame without a timestamp, and for the gate's next gap
   * event. */
  GstClockTime expected, next_gap;
};

#define parent_class gst_cl_motion_parent_class
G_DEFINE_TYPE (GstClMotion, gst_cl_motion, GST_TYPE_CL_TRANSFORM);
GST_ELEMENT_REGISTER_DEFINE (
    clmotion, "clmotion", GST_RANK_NONE, gst_cl_motion_get_type ());

static void
gst_cl_motion_record (
    GstClTransform *trans, GstClJob *job, const GstClFrame *frame)
{
  GstClMotion *self = GST_CL_MOTION (trans);

  GST_OBJECT_LOCK (self);
  GstClDetectorParams params = self->settings.detector;
  if (!self->corners || g_strcmp0 (self->ignore, self->parsed) != 0) {
    g_free (self->parsed);
    g_clear_pointer (&self->corners, g_array_unref);
    self->parsed = g_strdup (self->ignore);
    self->corners = gst_cl_zones_parse (self->parsed, _gst_cl_job_error (job));
  }
  GST_OBJECT_UNLOCK (self);
  if (!self->corners)
    return;

  if (g_atomic_int_compare_and_exchange (&self->reset, TRUE, FALSE))
    gst_cl_detector_reset (&self->detector);
  gst_cl_detector_run (job, &self->detector, frame->in, self->corners, &params);
}

static GstClMoment
locate (GstClMotion *self, GstClockTime pts, GstClockTime duration)
{
  const GstSegment *segment = &GST_BASE_TRANSFORM (self)->segment;
  GstClMoment moment = { pts, duration, GST_CLOCK_TIME_NONE,
    GST_CLOCK_TIME_NONE };

  if (segment->format == GST_FORMAT_TIME) {
    moment.running_time =
        gst_segment_to_running_time (segment, GST_FORMAT_TIME, pts);
    moment.stream_time =
        gst_segment_to_stream_time (segment, GST_FORMAT_TIME, pts);
  }
  if (!GST_CLOCK_TIME_IS_VALID (moment.running_time))
    moment.running_time = self->expected;
  return moment;
}

/* Whether the closed gate owes downstream its gap event of the second. */
static gboolean
gap_is_due (GstClMotion *self, GstClockTime running_time)
{
  if (running_time < self->next_gap)
    return FALSE;
  self->next_gap = running_time + GST_SECOND;
  return TRUE;
}

static GstFlowReturn
hold_back (GstClMotion *self, const GstClMoment *now)
{
  GstPad *srcpad = GST_BASE_TRANSFORM_SRC_PAD (self);

  if (gap_is_due (self, now->running_time))
    gst_pad_push_event (srcpad,
        gst_event_new_gap (
            GST_CLOCK_TIME_IS_VALID (now->pts) ? now->pts : now->running_time,
            now->duration));
  return GST_PAD_IS_FLUSHING (srcpad) ? GST_FLOW_FLUSHING :
                                        GST_BASE_TRANSFORM_FLOW_DROPPED;
}

static GstFlowReturn
gst_cl_motion_complete (
    GstClTransform *trans, GstBuffer *buffer, GError **error)
{
  GstClMotion *self = GST_CL_MOTION (trans);
  const GstVideoInfo *info = &trans->input.video;
  g_autoptr (GArray) regions = gst_cl_detector_collect (&self->detector, error);
  Settings settings;

  if (!regions)
    return GST_FLOW_ERROR;

  GstClMoment now =
      locate (self, GST_BUFFER_PTS (buffer), GST_BUFFER_DURATION (buffer));
  /* Rounded up, so that whole seconds of frames are not a little short. */
  self->expected = now.running_time +
      (info->fps_n > 0 ? gst_util_uint64_scale_int_ceil (
                             GST_SECOND, info->fps_d, info->fps_n) :
                         GST_SECOND / 30 + 1);

  GST_CL_SNAPSHOT (self, settings, settings);
  if (!gst_cl_events_step (&self->events, &settings.events, &now, regions) &&
      settings.gate)
    return hold_back (self, &now);

  self->next_gap = 0;
  gst_cl_regions_attach (buffer, info, regions);
  if (settings.display && regions->len > 0 &&
      !gst_cl_boxes_draw (buffer, info, regions, error))
    return GST_FLOW_ERROR;
  return GST_FLOW_OK;
}

/* Lets the time of an incoming gap pass. Returns whether the event goes on. */
static gboolean
count_gap (GstClMotion *self, GstEvent *event)
{
  GstClockTime start, duration;
  Settings settings;

  GST_CL_SNAPSHOT (self, settings, settings);
  gst_event_parse_gap (event, &start, &duration);
  GstClMoment end = locate (self, start, duration);
  GstClockTime begins = end.running_time;
  end.running_time += GST_CLOCK_TIME_IS_VALID (duration) ?
      duration / ABS (GST_BASE_TRANSFORM (self)->segment.rate) :
      0;
  self->expected = end.running_time;

  return gst_cl_events_step (&self->events, &settings.events, &end, NULL) ||
      !settings.gate || gap_is_due (self, begins);
}

static void
end_stream (GstClMotion *self)
{
  gst_cl_events_finish (&self->events);
  self->expected = self->next_gap = 0;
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

static gboolean
gst_cl_motion_stop (GstBaseTransform *trans)
{
  GstClMotion *self = GST_CL_MOTION (trans);

  end_stream (self);
  gst_cl_detector_clear (&self->detector);
  g_clear_pointer (&self->parsed, g_free);
  g_clear_pointer (&self->corners, g_array_unref);
  return TRUE;
}

static void
gst_cl_motion_reset (GstClMotion *self)
{
  g_atomic_int_set (&self->reset, TRUE);
  gst_cl_events_finish (&self->events);
}

static void
gst_cl_motion_finalize (GObject *object)
{
  gst_cl_events_clear (&GST_CL_MOTION (object)->events);

  G_OBJECT_CLASS (parent_class)->finalize (object);
}

#define SETTING(field) GST_CL_FIELD (GstClMotion, settings.field)

static void
install_properties (GstClMotionClass *klass)
{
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
          "The weight of each new frame (0 freezes the background)", 0, 1,
          gst_cl_gmm_defaults.learning_rate, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, SETTING (detector.min_area_ratio),
      g_param_spec_double ("min-area-ratio", "Minimum area ratio",
          "The smallest region, as a share of the frame", 0, 1, 0.0005,
          GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClMotion, ignore),
      g_param_spec_string ("ignore", "Ignore",
          "Zones where nothing counts, from 0 to 1: x1,y1,x2,y2 or a polygon's "
          "corners, separated by ;",
          NULL, GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, SETTING (events.min_frames),
      g_param_spec_uint ("min-frames", "Minimum frames",
          "Frames in a row with a region that begin an event", 1, G_MAXINT, 3,
          GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, SETTING (events.gap),
      g_param_spec_double ("gap", "Gap",
          "Seconds without a region that finish an event", 0, G_MAXINT, 2,
          GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, SETTING (events.post_all_motion),
      g_param_spec_boolean ("post-all-motion", "Post all motion",
          "Post a message for each later frame of an event that has a region",
          FALSE, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, SETTING (display),
      g_param_spec_boolean (
          "display", "Display", "Draw the boxes", FALSE, GST_CL_PARAM_NUMBER));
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
  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_cl_motion_stop;
  cl_class->input_use = GST_CL_IMAGE_READ_COLOUR;
  cl_class->record = gst_cl_motion_record;
  cl_class->complete = gst_cl_motion_complete;
}

static void
gst_cl_motion_init (GstClMotion *self)
{
  gst_cl_settings_init (self);
  gst_cl_events_init (&self->events, GST_ELEMENT (self));
}
