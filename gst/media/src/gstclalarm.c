/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclalarm.h"

GstClockTimeDiff
gst_cl_now (void)
{
  g_autoptr (GstClock) clock = gst_system_clock_obtain ();

  return gst_clock_get_time (clock);
}

void
gst_cl_alarm_sleep (GstClAlarm *self, GstClockTimeDiff length)
{
  g_autoptr (GstClock) clock = gst_system_clock_obtain ();
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (!self->has_rung) {
    self->sleep = gst_clock_new_single_shot_id (clock, gst_cl_now () + length);
    g_mutex_unlock (&self->lock);
    gst_clock_id_wait (self->sleep, NULL);
    g_mutex_lock (&self->lock);
    g_clear_pointer (&self->sleep, gst_clock_id_unref);
  }
  self->has_rung = FALSE;
}

void
gst_cl_alarm_ring (GstClAlarm *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->has_rung = TRUE;
  if (self->sleep)
    gst_clock_id_unschedule (self->sleep);
}
