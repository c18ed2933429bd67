/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstcldemuxer.h"
#include "gstclfeed.h"

/* Takes the pads that a demuxer adds and removes, and parses one of video and
 * one of audio into a feed. Any thread may call these. */
typedef struct _GstClTracks GstClTracks;

/* What has become of them so far. */
typedef struct {
  /* The most video tracks that there have been at once. */
  guint videos;
  gboolean has_ended;
  /* The demuxer or the parser has passed over some of the video. */
  gboolean is_damaged;
  /* There is a track of audio, some has come, and no clip can hold it. */
  gboolean offers_audio, has_audio, has_odd_audio;
  /* The video is of pictures, and of a kind that is never a film. */
  gboolean is_images, is_still;
  /* Unrepaired running times: the end of the last packet of any track, and how
   * much video has gone into the parser since it last gave any. */
  GstClockTimeDiff latest, swallowed;
  GstClFacts facts;
} GstClTracksState;

/* Free it only once @pipeline is gone. Failures are posted on its bus. Tags add
 * to the @facts. */
GstClTracks *gst_cl_tracks_new (GstElement *pipeline, GstClFeed *feed,
    const GstClRequest *request, const GstClFacts *facts);
void gst_cl_tracks_free (GstClTracks *self);

/* Takes the pads that @demuxer adds. Until then there are no tracks. */
void gst_cl_tracks_follow (GstClTracks *self, GstElement *demuxer);

/* Before they start: holds every track at its first packet, for a seek. */
void gst_cl_tracks_hold (GstClTracks *self);

/* Once the video is held, this seeks to the key frame before @time if it can,
 * and lets them go on. Times still count from the file's start. Until then it
 * returns FALSE. */
gboolean gst_cl_tracks_seek (GstClTracks *self, GstClockTimeDiff time);

GstClTracksState gst_cl_tracks_get_state (GstClTracks *self);

/* The length that the demuxer gives, or GST_CLOCK_STIME_NONE. */
GstClockTimeDiff gst_cl_tracks_get_duration (GstClTracks *self);

gboolean gst_cl_caps_are_video (const GstCaps *caps);

/* The launch line that brings a track with @caps into the form that MP4 and
 * Matroska both hold, or NULL if the demuxer's or decodebin's will do. */
const gchar *gst_cl_parser_find (const GstCaps *caps);

/* Posts @error as the pipeline's own, from any thread. */
void gst_cl_tracks_fail (GstClTracks *self, GError *error);
