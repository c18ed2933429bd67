/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolsettings.h"

/* A pipeline that takes decoded frames, chooses those to analyse, and runs
 * the elements on them. */
typedef struct _ToolAnalysis ToolAnalysis;

typedef struct {
  GstClockTimeDiff time;
  /* clmotion passed it over, so it has no boxes whatever it shows. */
  gboolean is_skipped;
  /* With its boxes attached, and drawn too if there is a video to write. */
  GstSample *analysed;
  /* With nothing drawn on it. */
  GstSample *plain;
  /* Only if there is a video to annotate. */
  GstSample *mask;
  /* Of GstMessage: those that the elements posted on its account. */
  GQueue messages;
} ToolFrame;

void tool_frame_clear (ToolFrame *frame);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ToolFrame, tool_frame_clear)

/* Starts it. Errors and news of compiles wait on the pipeline's bus. The
 * @settings and the atomic @is_camera must outlive it. */
ToolAnalysis *tool_analysis_new (
    const ToolSettings *settings, const gint *is_camera, GError **error);

/* Lets go of whatever is pushing frames, which must have ended before it is
 * freed. */
void tool_analysis_stop (ToolAnalysis *self);
void tool_analysis_free (ToolAnalysis *self);

GstPad *tool_analysis_get_pad (ToolAnalysis *self);

GstElement *tool_analysis_get_pipeline (ToolAnalysis *self);

/* While a camera's video is piling up, few of its frames are analysed. */
void tool_analysis_set_late (ToolAnalysis *self, gboolean late);

/* clmotion's `stirring`. Any thread may ask. */
gboolean tool_analysis_is_stirring (ToolAnalysis *self);

/* Waits for a frame, for @timeout at most. */
gboolean tool_analysis_pull (
    ToolAnalysis *self, GstClockTime timeout, ToolFrame *frame);

/* After the last frame: the next of the messages that are left, or NULL. */
GstMessage *tool_analysis_pop_message (ToolAnalysis *self);

/* Ends the stream early, so that the elements finish what they have open. It
 * does not wait, and frames must still be pulled. */
void tool_analysis_end (ToolAnalysis *self);
gboolean tool_analysis_has_ended (ToolAnalysis *self);

/* Whether @message comes from one of these elements. */
gboolean tool_analysis_posted (ToolAnalysis *self, GstMessage *message);
