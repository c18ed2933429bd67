/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An input's pieces, one source after the other, as one stream of packets. It
 * starts near --from and ends after --to, each with a clip's margin. It is for
 * one thread, which may itself be the one that passes on a packet. */

#pragma once

#include "gstclsource.h"

typedef struct _GstClPlaylist GstClPlaylist;

GstClPlaylist *gst_cl_playlist_new (GstClInput *input, GstClApproach approach,
    GstClPacketFunc func, gpointer data);
void gst_cl_playlist_free (GstClPlaylist *self);

/* The source of the piece that is being read. The function may ask for it. */
GstClSource *gst_cl_playlist_get_source (GstClPlaylist *self);

/* Call it often. The first call starts it. Returns FALSE once it is over. */
gboolean gst_cl_playlist_poll (GstClPlaylist *self);

/* Passes on the packets that wait, and no more after those. */
void gst_cl_playlist_close (GstClPlaylist *self);

/* The next sentence on something that is left out or does not fit, or NULL. */
gchar *gst_cl_playlist_pop_warning (GstClPlaylist *self);

/* As gst_cl_source_get_error(). Joined pieces keep their own. */
const GError *gst_cl_playlist_get_error (GstClPlaylist *self);

/* The share of it that lies before @time, or 0 if that is not known. */
gdouble gst_cl_playlist_get_progress (
    GstClPlaylist *self, GstClockTimeDiff time);
