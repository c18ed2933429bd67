/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolsettings.h"

/* The part of a pipeline from decoded frames on: it turns them upright, chooses
 * those to analyse, and runs clmotion and clcount on them. */
typedef struct _ToolAnalysis ToolAnalysis;

typedef struct {
  GstClockTimeDiff time;
  /* With its boxes attached, and drawn too if there is a video to annotate. */
  GstSample *analysed;
  /* With nothing drawn on it. */
  GstSample *plain;
  /* Only if there is a video to annotate. */
  GstSample *mask;
} ToolFrame;

void tool_frame_clear (ToolFrame *frame);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ToolFrame, tool_frame_clear)

/* Free it only once @pipeline is in NULL. */
ToolAnalysis *tool_analysis_new (
    GstBin *pipeline, const ToolSettings *settings, GError **error);
void tool_analysis_free (ToolAnalysis *self);

GstPad *tool_analysis_get_pad (ToolAnalysis *self);

/* Call it once, before the decoder is made, with the caps that it will take,
 * and whether the video has an orientation other than upright. */
gboolean tool_analysis_prepare (ToolAnalysis *self, const GstCaps *packets,
    gboolean is_turned, GError **error);

/* While a camera's video is piling up, few of its frames are analysed. */
void tool_analysis_set_late (ToolAnalysis *self, gboolean late);

/* Waits for a frame, for @timeout at most. */
gboolean tool_analysis_pull (
    ToolAnalysis *self, GstClockTime timeout, ToolFrame *frame);

/* Whether a frame is in the elements, where it may be waiting for a compile. */
gboolean tool_analysis_is_busy (ToolAnalysis *self);

/* Ends the stream early, so that the elements finish what they have open. It
 * does not wait, and frames must still be pulled. */
void tool_analysis_end (ToolAnalysis *self);
gboolean tool_analysis_has_ended (ToolAnalysis *self);

/* Whether @message comes from one of these elements. */
gboolean tool_analysis_posted (ToolAnalysis *self, GstMessage *message);
