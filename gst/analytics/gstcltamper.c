/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcltamper.h"

#include <math.h>

/* A view with outlines in fewer of its places than this has little to lose, and
 * one that has had as many is held to it however slowly night falls. */
#define LEAST_DETAIL 0.05
/* The shares of the usual detail below which it is lost, and above which it is
 * back. They are apart, so that a view on the border gives one message. */
#define LOST_DETAIL 0.06
#define FOUND_DETAIL 0.2
/* The seconds over which the usual detail is averaged. */
#define DETAIL_TIME 30.0
/* The seconds for which a loss must last, and a return. */
#define COVER_TIME 2.5
#define CLEAR_TIME 1.0

/* A view that has gone this share of the frame has moved, once it has rested
 * for this many seconds. */
#define LEAST_SHIFT (1 / 3.0)
#define REST_TIME 1.5
/* It rests while it stays within this share of the frame of one place. */
#define TREMBLE 0.03
/* The seconds after a blind frame in which the model finds itself outdated. */
#define DAZZLE_TIME 1.0

static const gchar *
watch_detail (GstClTamper *self, gdouble detail, gdouble step)
{
  gboolean has_had = self->usual_detail >= LEAST_DETAIL;
  gboolean lost = has_had &&
      detail <
          (self->covered ? FOUND_DETAIL : LOST_DETAIL) * self->usual_detail;

  if (!has_had)
    self->usual_detail = detail;
  else if (!lost)
    self->usual_detail = MAX (LEAST_DETAIL,
        self->usual_detail +
            (detail - self->usual_detail) * step / (step + DETAIL_TIME));

  self->changed_for = lost == self->covered ? 0 : self->changed_for + step;
  if (self->changed_for < (lost ? COVER_TIME : CLEAR_TIME))
    return NULL;

  self->covered = lost;
  self->changed_for = 0;
  return lost ? "covered" : "clear";
}

static gboolean
has_moved (const GstClTamper *self)
{
  return self->jumped ||
      MAX (fabs (self->shift[0]), fabs (self->shift[1])) > LEAST_SHIFT;
}

static const gchar *
watch_view (GstClTamper *self, const GstClFrameInfo *frame, gdouble step)
{
  gdouble x = frame->shift_x / frame->width, y = frame->shift_y / frame->height;
  gdouble enough = FOUND_DETAIL * self->usual_detail;

  /* A view that goes dark, or is covered, is another too. */
  self->jumped = frame->detail >= enough &&
      (self->jumped ||
          (frame->jumped && self->last_detail >= enough && self->dazzled <= 0));
  self->last_detail = frame->detail;
  self->dazzled = frame->detail < LOST_DETAIL * self->usual_detail ?
      DAZZLE_TIME :
      MAX (self->dazzled - step, 0);
  self->shift[0] += x;
  self->shift[1] += y;
  self->resting += step;
  if (frame->restarted ||
      hypot (self->shift[0] - self->rest[0], self->shift[1] - self->rest[1]) >
          TREMBLE) {
    self->rest[0] = self->shift[0];
    self->rest[1] = self->shift[1];
    self->resting = 0;
  }

  if (self->resting < REST_TIME || !has_moved (self))
    return NULL;

  self->shift[0] = self->shift[1] = self->rest[0] = self->rest[1] = 0;
  self->jumped = FALSE;
  return "moved";
}

const gchar *
gst_cl_tamper_step (
    GstClTamper *self, const GstClFrameInfo *frame, gdouble step)
{
  const gchar *kind = watch_detail (self, frame->detail, step);

  return kind ? kind : watch_view (self, frame, step);
}

gboolean
gst_cl_tamper_is_suspected (const GstClTamper *self)
{
  return self->changed_for > 0 || has_moved (self);
}
