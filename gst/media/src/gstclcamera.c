/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclreader.h"

#define GST_CAT_DEFAULT gst_cl_src_debug

/* A camera may start with a burst of old packets, which is over by then. */
#define SETTLING SECONDS (1)
/* A camera's clock drifts from the pipeline's. Beyond an error that nobody
 * notices, its times are corrected by one part in SLEW of the time that passes.
 */
#define TOLERANCE SECONDS (0.1)
#define SLEW 50
/* The pause doubles each time, and starts afresh once the camera has given
 * video for as long as the longest. */
#define FIRST_PAUSE SECONDS (1)
#define LONGEST_PAUSE SECONDS (30)
/* Cameras lock an account after a few wrong passwords in a short time. */
#define LOGIN_PAUSE SECONDS (600)
/* A camera that fails sooner than this, and is tried in another way at once, is
 * not called offline in between. */
#define BRIEF_TRY SECONDS (5)
/* Gap events come this often, and stay this far behind the present, which
 * leaves room for the burst with which the next connection may start. */
#define GAP_INTERVAL SECONDS (1)
#define GAP_MARGIN SECONDS (2)

/* A pipeline that is not yet PLAYING has no running time. */
static GstClockTimeDiff
get_running_time (GstClReader *self)
{
  GstClockTime now =
      gst_element_get_current_running_time (self->output->element);

  return GST_CLOCK_TIME_IS_VALID (now) && g_atomic_int_get (&self->is_playing) ?
      (GstClockTimeDiff) now :
      0;
}

static GstClockTimeDiff
get_lag (GstClReader *self)
{
  return gst_cl_feed_get_state (gst_cl_source_get_feed (self->source)).lag;
}

static void
skip_to (GstClReader *self, GstClockTimeDiff time)
{
  for (guint medium = 0; medium < GST_CL_MEDIA; medium++)
    gst_cl_output_skip (self->output, medium, time);
}

gboolean
gst_cl_camera_can_place (GstClReader *self, const GstClPacket *last)
{
  for (GList *link = self->held.head; link; link = link->next) {
    const GstClPacket *packet = link->data;

    if (packet->medium == GST_CL_VIDEO)
      return last->arrival - packet->arrival >= SETTLING;
  }
  return FALSE;
}

void
gst_cl_camera_place (GstClReader *self, const GstClPacket *first)
{
  GstClCamera *camera = &self->camera;

  /* An http stream may have been sought before it was known to be a camera. */
  gst_cl_output_forget_seek (self->output);
  GstClockTimeDiff position = gst_cl_output_get_position (self->output);

  /* Each picture gets the running time at which it was taken, unless that would
   * turn time back. */
  camera->to_running = get_running_time (self) - gst_cl_now ();
  camera->last_arrival = first->arrival;
  self->shift =
      MAX (get_lag (self) + camera->to_running, position - first->time);
  GST_OBJECT_LOCK (self->output->element);
  camera->began = first->time + self->shift;
  GST_OBJECT_UNLOCK (self->output->element);

  /* After a pause, a key frame has had to be waited for. */
  if (!camera->loss && position > 0 && camera->began - position >= LEAST_LOSS)
    gst_cl_output_notify (self->output,
        gst_cl_notice_new_lost (&self->output->segment, position, camera->began,
            "the video is missing after a pause"));
  skip_to (self, camera->began);
  if (!camera->loss)
    return;

  g_clear_error (&camera->loss);
  gst_cl_output_notify (self->output,
      gst_structure_new (GST_CL_ONLINE, "running-time", G_TYPE_UINT64,
          (guint64) camera->began, NULL));
}

void
gst_cl_camera_take (GstClReader *self, GstClPacket *packet)
{
  GstClCamera *camera = &self->camera;
  GstClockTimeDiff lag = get_lag (self);
  GstClockTimeDiff age = gst_cl_now () - (packet->time - self->shift + lag);
  GstClockTimeDiff error = lag + camera->to_running - self->shift;
  GstClockTimeDiff most =
      CLAMP (packet->arrival - camera->last_arrival, 0, TOLERANCE) / SLEW;

  gst_cl_output_add (self->output, packet,
      g_get_real_time () * (gint64) GST_USECOND - age, NULL);
  if (ABS (error) > TOLERANCE)
    self->shift += CLAMP (error, -most, most);
  camera->last_arrival = MAX (camera->last_arrival, packet->arrival);
}

/* Tells of the first failure, and of a refused login after some other. */
static void
go_offline (GstClReader *self, const GError *error)
{
  const GError *last = self->camera.loss;
  GstClockTimeDiff position = gst_cl_output_get_position (self->output);
  GstClockTimeDiff since = position > 0 ? position : get_running_time (self);

  if (!last)
    gst_cl_output_notify (self->output,
        gst_structure_new (GST_CL_OFFLINE, "running-time", G_TYPE_UINT64,
            (guint64) since, "reason", G_TYPE_STRING, error->message, NULL));
  else if (error->code == GST_RESOURCE_ERROR_NOT_AUTHORIZED &&
      last->code != error->code)
    gst_cl_output_notify (
        self->output, gst_cl_notice_new_warning ("%s", error->message));
  g_clear_error (&self->camera.loss);
  self->camera.loss = g_error_copy (error);
}

gboolean
gst_cl_camera_go_on (GstClReader *self, const GError *error)
{
  GstClCamera *camera = &self->camera;
  GstClockTimeDiff lasted = gst_cl_now () - camera->opened;

  if (error->code == GST_RESOURCE_ERROR_FAILED) {
    GST_ELEMENT_ERROR (self->output->element, CORE, MISSING_PLUGIN,
        ("%s", error->message), (NULL));
    return FALSE;
  }

  gboolean at_once = gst_cl_source_suggest (self->source, &self->approach);
  if (!at_once || self->is_placed || lasted > BRIEF_TRY)
    go_offline (self, error);
  g_clear_pointer (&self->source, gst_cl_source_free);

  GstClockTimeDiff pause = 0;
  if (!at_once) {
    self->approach = (GstClApproach){ .without_audio = FALSE };
    camera->pause = self->is_placed && lasted >= LONGEST_PAUSE ?
        FIRST_PAUSE :
        CLAMP (2 * camera->pause, FIRST_PAUSE, LONGEST_PAUSE);
    pause = error->code == GST_RESOURCE_ERROR_NOT_AUTHORIZED ? LOGIN_PAUSE :
                                                               camera->pause;
  }
  GST_INFO_OBJECT (self->output->element, "%s: trying again in %d s",
      error->message, (gint) (pause / SECONDS (1)));

  GstClockTimeDiff due = gst_cl_now () + pause, left;
  while (gst_cl_reader_is_running (self) && (left = due - gst_cl_now ()) > 0) {
    skip_to (self, get_running_time (self) - GAP_MARGIN);
    gst_cl_alarm_sleep (&self->output->alarm, MIN (left, GAP_INTERVAL));
  }
  return TRUE;
}
