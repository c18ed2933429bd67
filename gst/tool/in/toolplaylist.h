/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An input's pieces, one source after the other, as one stream of packets. It
 * starts near --from and ends after --to, each with a clip's margin. It is for
 * one thread, which may itself be the one that passes on a packet. */

#pragma once

#include "toolsource.h"

typedef struct _ToolPlaylist ToolPlaylist;

ToolPlaylist *tool_playlist_new (ToolInput *input, ToolApproach approach,
    ToolPacketFunc func, gpointer data);
void tool_playlist_free (ToolPlaylist *self);

/* The source of the piece that is being read. The function may ask for it. */
ToolSource *tool_playlist_get_source (ToolPlaylist *self);

/* Call it often. The first call starts it. Returns FALSE once it is over. */
gboolean tool_playlist_poll (ToolPlaylist *self);

/* Passes on the packets that wait, and no more after those. */
void tool_playlist_close (ToolPlaylist *self);

/* The next sentence on something that is left out or does not fit, or NULL. */
gchar *tool_playlist_pop_warning (ToolPlaylist *self);

/* As tool_source_get_error(). Joined pieces keep their own. */
const GError *tool_playlist_get_error (ToolPlaylist *self);

/* The share of it that lies before @time, or 0 if that is not known. */
gdouble tool_playlist_get_progress (ToolPlaylist *self, GstClockTimeDiff time);
