/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An input's pictures of its objects, and the pictures of its scene on which a
 * report's page draws their paths. A thread of the album's own cuts, encodes
 * and writes them. Every call but the last is made under the events' lock. */

#pragma once

#include "toolevents.h"

typedef struct _ToolAlbum ToolAlbum;
/* The best view of one object so far. */
typedef struct _ToolPortrait ToolPortrait;

ToolAlbum *tool_album_new (ToolEvents *events);

/* Looks at a frame for the scene. */
void tool_album_see (ToolAlbum *self, const ToolFrame *frame);

/* Whether the analysis should wait for the events' condition `written`. */
gboolean tool_album_is_behind (const ToolAlbum *self);

ToolPortrait *tool_portrait_new (gint id);

/* Call it for each frame that was analysed. @object is the portrait's, or NULL
 * if the frame has no box for it. */
void tool_album_portray (ToolAlbum *self, ToolPortrait *portrait,
    const ToolFrame *frame, const ToolObject *object);

/* Takes @portrait, whose object appeared at @start, and writes it. The record
 * @leave is held back until it has the `picture`. */
void tool_album_save (ToolAlbum *self, ToolPortrait *portrait,
    GstClockTimeDiff start, GstStructure *leave);

/* No frame follows for now. */
void tool_album_pause (ToolAlbum *self);

/* Waits for what is being written. */
void tool_album_free (ToolAlbum *self);
