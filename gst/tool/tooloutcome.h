/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How an input ended, and the `error` and `done` records that say so. */

#pragma once

#include "toolinput.h"

typedef struct {
  gboolean has_frames, is_interrupted;
  /* The time up to which all is analysed, or reported as lost. */
  GstClockTimeDiff reached;
  /* Why the source or the decoder gave no more, and why nothing else could go
   * on. */
  GError *lost, *fatal;
} ToolOutcome;

/* Why the input as a whole has failed, or NULL. */
const GError *tool_outcome_get_failure (
    const ToolOutcome *self, const ToolInput *input);

void tool_outcome_report (const ToolOutcome *self, ToolInput *input);
