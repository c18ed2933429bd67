/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclevents.h"

#include <math.h>

void
gst_cl_events_init (GstClEvents *self, GstElement *element)
{
  *self = (GstClEvents){ element };
  g_rec_mutex_init (&self->lock);
}

void
gst_cl_events_clear (GstClEvents *self)
{
  g_clear_pointer (&self->first_regions, g_array_unref);
  g_rec_mutex_clear (&self->lock);
}

static void
set_boxes (GstStructure *structure, const GArray *regions)
{
  GValue boxes = G_VALUE_INIT;

  gst_value_array_init (&boxes, regions->len);
  for (guint i = 0; i < regions->len; i++) {
    const GstClRegion *r = &g_array_index (regions, GstClRegion, i);
    const guint numbers[] = { r->x, r->y, r->width, r->height };
    GValue box = G_VALUE_INIT;

    gst_value_array_init (&box, G_N_ELEMENTS (numbers));
    for (guint j = 0; j < G_N_ELEMENTS (numbers); j++) {
      GValue number = G_VALUE_INIT;

      g_value_set_int (g_value_init (&number, G_TYPE_INT), numbers[j]);
      gst_value_array_append_and_take_value (&box, &number);
    }
    gst_value_array_append_and_take_value (&boxes, &box);
  }
  gst_structure_take_value (structure, "boxes", &boxes);
}

/* Programs written for motioncells tell the kind by the last field. */
static void
post (GstClEvents *self, const gchar *kind, const GstClMoment *when,
    const GArray *regions)
{
  GstStructure *structure = gst_structure_new ("motion", "running-time",
      G_TYPE_UINT64, when->running_time, "stream-time", G_TYPE_UINT64,
      when->stream_time, NULL);

  if (regions)
    set_boxes (structure, regions);
  gst_structure_set (structure, kind, G_TYPE_UINT64, when->pts, NULL);
  gst_element_post_message (self->element,
      gst_message_new_element (GST_OBJECT (self->element), structure));
}

void
gst_cl_events_finish (GstClEvents *self)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->lock);

  self->streak = 0;
  if (self->open) {
    self->open = FALSE;
    post (self, "motion_finished", &self->last, NULL);
  }
}

static gboolean
gap_has_passed (const GstClEvents *self, const GstClEventParams *params,
    const GstClMoment *now, gboolean moving)
{
  GstClockTimeDiff quiet =
      GST_CLOCK_DIFF (self->last.running_time, now->running_time);
  GstClockTimeDiff gap = llround (params->gap * GST_SECOND);

  /* Two frames in a row that both move are one event, unless the stream has a
   * hole between them. */
  if (moving && self->streak > 0 &&
      (!GST_CLOCK_TIME_IS_VALID (self->last.duration) ||
          quiet <= 2 * (GstClockTimeDiff) self->last.duration))
    return FALSE;
  return moving ? quiet > gap : quiet >= gap;
}

gboolean
gst_cl_events_step (GstClEvents *self, const GstClEventParams *params,
    const GstClMoment *now, GArray *regions)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->lock);
  gboolean moving = regions && regions->len > 0;

  if (self->open && gap_has_passed (self, params, now, moving))
    gst_cl_events_finish (self);

  if (!moving) {
    self->streak = regions ? 0 : self->streak;
    return self->open;
  }

  self->last = *now;
  if (self->streak == 0) {
    g_clear_pointer (&self->first_regions, g_array_unref);
    self->first_regions = g_array_ref (regions);
    self->first = *now;
  }
  self->streak += self->streak < G_MAXUINT;

  if (!self->open && self->streak >= params->min_frames) {
    self->open = TRUE;
    post (self, "motion_begin", &self->first, self->first_regions);
  } else if (self->open && params->post_all_motion) {
    post (self, "motion", now, regions);
  }
  return self->open;
}
