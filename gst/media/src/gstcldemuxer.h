/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclmedia.h"

/* What a file's container says of it. */
typedef struct {
  /* libavformat has given the dates and the origin, so events do not. */
  gboolean has_metadata;
  /* The container's date, and that in a clip's comment, or 0. */
  gint64 date, clip_date;
  /* An interned image-orientation tag, or NULL for upright. */
  const gchar *orientation;
  /* The file's own timestamp at the packets' time 0. */
  GstClockTimeDiff origin;
  /* Its duration is one that it states, and not a guess. */
  gboolean states_length;
} GstClFacts;

#ifdef HAVE_LIBAV

/* An element that reads the file at @path with libavformat, and has a pad for
 * each track. It is NULL unless that reads it better than GStreamer does: a
 * recorder's export, or a container in which it finds its way past damage. As a
 * @last_resort, it takes what it can. It fills in @facts even if it is NULL.
 * It starts at a key frame before @from. */
GstElement *gst_cl_demuxer_new (const gchar *path, gboolean last_resort,
    GstClockTimeDiff from, GstClFacts *facts);

#else

#define gst_cl_demuxer_new(path, last_resort, from, facts) NULL

#endif
