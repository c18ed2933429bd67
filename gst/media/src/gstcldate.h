/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* When a recording began, as its name or its container tells. Dates are
 * nanoseconds since 1970, and 0 if they are not known. */

#pragma once

#include "gstclmedia.h"

/* Reads ISO 8601, which is local time unless it names a zone. */
gint64 gst_cl_date_parse (const gchar *text);

/* The date in a file's name, or in that and its folders. @rest, unless NULL,
 * becomes the path with every date and time left out. */
gint64 gst_cl_date_from_path (const gchar *path, gchar **rest);

/* Whether a file is named as clrecord's clips are. Such a name has the date of
 * its recording or its event, and its container that of its writing. */
gboolean gst_cl_date_is_clip (const gchar *path);

/* A container's date, from its @creation time in ISO 8601 and the @timecode of
 * its first frame. Either may be NULL. */
gint64 gst_cl_date_from_container (
    const gchar *creation, const gchar *timecode);

/* The date in a @comment that clrecord has written. */
gint64 gst_cl_date_from_comment (const gchar *comment);

/* How far the local clock is ahead of UTC at @date. */
GstClockTimeDiff gst_cl_date_get_offset (gint64 date);
