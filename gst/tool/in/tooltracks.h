/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolfeed.h"

/* Takes the pads that a demuxer adds and removes, and parses one of video and
 * one of sound into a feed. Any thread may call these. */
typedef struct _ToolTracks ToolTracks;

/* What has become of them so far. */
typedef struct {
  /* The most video tracks that there have been at once. */
  guint videos;
  gboolean has_ended;
  /* The demuxer or the parser has passed over some of the video. */
  gboolean is_damaged;
  /* Sound has come, and no clip can hold it. */
  gboolean has_sound, has_odd_sound;
  /* Unrepaired running times: the end of the last packet of any track, and how
   * much video has gone into the parser since it last gave any. */
  GstClockTimeDiff latest, swallowed;
  /* The date in the container, or 0. */
  gint64 date;
} ToolTracksState;

/* Free it only once @pipeline is gone. Failures are posted on its bus. */
ToolTracks *tool_tracks_new (
    GstElement *pipeline, ToolFeed *feed, gboolean wants_sound);
void tool_tracks_free (ToolTracks *self);

/* Takes the pads that @demuxer adds. Until then there are no tracks. */
void tool_tracks_follow (ToolTracks *self, GstElement *demuxer);

/* Before they start: holds every track at its first packet, for a seek. */
void tool_tracks_hold (ToolTracks *self);

/* Once the video is held, this seeks to the key frame before @time if it can,
 * and lets them go on. Times still count from the file's start. Until then it
 * returns FALSE. @first becomes the time of the file's first picture. */
gboolean tool_tracks_seek (
    ToolTracks *self, GstClockTimeDiff time, GstClockTimeDiff *first);

ToolTracksState tool_tracks_get_state (ToolTracks *self);

/* The length that the demuxer gives, or GST_CLOCK_STIME_NONE. */
GstClockTimeDiff tool_tracks_get_duration (ToolTracks *self);

gboolean tool_caps_are_video (const GstCaps *caps);
