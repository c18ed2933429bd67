/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Notices when a camera is covered or turned away. */

#pragma once

#include "gstclobject.h"

/* It starts as { 0 }, and owns nothing. Times are in seconds. */
typedef struct {
  /* The share of places with an outline: as a rule, and in the last frame. */
  gdouble usual_detail, last_detail;
  gboolean covered;
  /* For how long the detail has disagreed with @covered. */
  gdouble changed_for;

  /* How far the view has gone, in frames' sides, where it has come to rest,
   * and for how long. */
  gdouble shift[2], rest[2], resting;
  gboolean jumped;
  /* For how much longer a jump is put down to the light's coming back. */
  gdouble dazzled;
} GstClTamper;

/* Counts a frame that is @step after the last. Returns the `kind` of a `tamper`
 * message if one is due, and else NULL. */
const gchar *gst_cl_tamper_step (
    GstClTamper *tamper, const GstClFrameInfo *frame, gdouble step);

/* Whether a message will be due if the view stays as it is. */
gboolean gst_cl_tamper_is_suspected (const GstClTamper *tamper);
