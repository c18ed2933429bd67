/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolanalysis.h"

/* The video of --annotate: each frame with its boxes, beside its mask. */
typedef struct _ToolAnnotation ToolAnnotation;

ToolAnnotation *tool_annotation_new (const gchar *path);

/* @time is from the start of the input. The first frame sets the size. */
gboolean tool_annotation_add (ToolAnnotation *self, const ToolFrame *frame,
    GstClockTimeDiff time, GError **error);

/* Completes the file, if it has a frame. */
gboolean tool_annotation_finish (ToolAnnotation *self, GError **error);

void tool_annotation_free (ToolAnnotation *self);
