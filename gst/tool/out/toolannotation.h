/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolanalysis.h"

/* The video of --annotate or --overlay. */
typedef struct _ToolAnnotation ToolAnnotation;

/* With @explained, each frame also gets those settings' zones and the tracks
 * that were refused, and has its mask beside it. */
ToolAnnotation *tool_annotation_new (
    const gchar *path, const ToolSettings *explained);

/* @time is from the start of the input. The first frame sets the size. */
gboolean tool_annotation_add (ToolAnnotation *self, const ToolFrame *frame,
    GstClockTimeDiff time, GError **error);

/* Completes the file, if it has a frame. */
gboolean tool_annotation_finish (ToolAnnotation *self, GError **error);

void tool_annotation_free (ToolAnnotation *self);
