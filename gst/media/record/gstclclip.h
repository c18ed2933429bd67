/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclbacklog.h"

/* One event's packets, on their way from a backlog into a file. */
typedef struct _GstClClip GstClClip;

/* The file will be @stem and an extension. It starts at the last key frame that
 * is not after @from, and has the pictures of the size that those at @event
 * have. @orientation is the input's image-orientation tag, or NULL. A draft is
 * playable at any moment, and outlasts a crash. */
GstClClip *gst_cl_clip_new (GstClBacklog *backlog, const gchar *stem,
    GstClockTimeDiff from, GstClockTimeDiff event, const gchar *orientation,
    gboolean is_draft);

/* All that the muxers take on pads of this @name, such as video_%u. */
GstCaps *gst_cl_clip_get_caps (const gchar *name);

/* Copies what is not yet copied, up to @until. The clip is likely to go on to
 * @reach, so it gets a track for audio that starts before that. */
gboolean gst_cl_clip_copy (GstClClip *self, GstClockTimeDiff until,
    GstClockTimeDiff reach, GError **error);

/* Whether it has found a key frame to start from. */
gboolean gst_cl_clip_has_begun (const GstClClip *self);

/* The time of that key frame. */
GstClockTimeDiff gst_cl_clip_get_start (const GstClClip *self);

/* Whether what is copied has every picture from the event's start to @end. */
gboolean gst_cl_clip_covers (const GstClClip *self, GstClockTimeDiff end);

/* Whether pictures of another size or codec have ended it early. */
gboolean gst_cl_clip_is_cut (const GstClClip *self);

/* Returns the path. It is NULL, with no error, if there was no key frame. */
gchar *gst_cl_clip_finish (GstClClip *self, GError **error);

/* Keeps what a draft has on the disk, as the clip. Returns its path, or NULL if
 * there is too little. */
gchar *gst_cl_clip_salvage (GstClClip *self);

void gst_cl_clip_free (GstClClip *self);
