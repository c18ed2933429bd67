/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolbacklog.h"

/* One event's packets, on their way from a backlog into a file. */
typedef struct _ToolClip ToolClip;

/* The file will be @stem and an extension. It starts at the last key frame that
 * is not after @from, and has the pictures of the size that those at @event
 * have. @orientation is the input's image-orientation tag, or NULL. */
ToolClip *tool_clip_new (ToolBacklog *backlog, const gchar *stem,
    GstClockTimeDiff from, GstClockTimeDiff event, const gchar *orientation);

/* Copies what is not yet copied, up to @until. */
gboolean tool_clip_copy (
    ToolClip *self, GstClockTimeDiff until, GError **error);

/* Returns the path. It is NULL, with no error, if there was no key frame. */
gchar *tool_clip_finish (ToolClip *self, GError **error);

void tool_clip_free (ToolClip *self);
