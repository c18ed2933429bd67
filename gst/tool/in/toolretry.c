/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolretry.h"

#include "toolerror.h"
#include "toolstop.h"

/* The pause doubles each time, and starts afresh once the camera has given
 * video for as long as the longest. */
#define FIRST_PAUSE G_TIME_SPAN_SECOND
#define LONGEST_PAUSE (30 * G_TIME_SPAN_SECOND)
/* Cameras lock an account after a few wrong passwords in a short time. */
#define LOGIN_PAUSE (10 * G_TIME_SPAN_MINUTE)

gboolean
tool_retry_is_possible (const GError *error)
{
  return g_error_matches (error, TOOL_ERROR, TOOL_ERROR_SOURCE) ||
      g_error_matches (error, TOOL_ERROR, TOOL_ERROR_LOGIN);
}

gboolean
tool_retry_note_loss (ToolRetry *self, const GError *error)
{
  gboolean is_news = !self->loss ||
      (error->code == TOOL_ERROR_LOGIN && self->loss->code != TOOL_ERROR_LOGIN);

  g_clear_error (&self->loss);
  self->loss = g_error_copy (error);
  return is_news;
}

gboolean
tool_retry_wait (ToolRetry *self, gdouble seconds)
{
  self->approach = (ToolApproach){ 0 };
  self->pause = seconds * G_TIME_SPAN_SECOND >= LONGEST_PAUSE ?
      FIRST_PAUSE :
      CLAMP (2 * self->pause, FIRST_PAUSE, LONGEST_PAUSE);
  return tool_stop_sleep (
      self->loss->code == TOOL_ERROR_LOGIN ? LOGIN_PAUSE : self->pause);
}
