/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* clsrc's timeouts and arrival times go by GStreamer's system clock, so a test
 * can run them in simulated time with gst_system_clock_set_default(). */

#pragma once

#include "gstclmedia.h"

GstClockTimeDiff gst_cl_now (void);

/* A sleep that another thread can cut short. It starts as zeros. */
typedef struct {
  GMutex lock;
  GstClockID sleep;
  gboolean has_rung;
} GstClAlarm;

/* Returns at once if the alarm has rung since the last sleep. */
void gst_cl_alarm_sleep (GstClAlarm *self, GstClockTimeDiff length);
void gst_cl_alarm_ring (GstClAlarm *self);
