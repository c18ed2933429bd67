/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolpipeline.h"

/* The video of --annotate or --overlay. */
typedef struct _ToolAnnotation ToolAnnotation;

/* With @explained, each frame also gets those settings' zones and the tracks
 * that were refused, and has its mask beside it. */
ToolAnnotation *tool_annotation_new (
    const gchar *path, const ToolSettings *explained);

/* The first frame sets the size. */
gboolean tool_annotation_add (
    ToolAnnotation *self, const ToolFrame *frame, GError **error);

/* Frees it. If it @keeps the file and has a frame, that is completed. */
void tool_annotation_close (
    ToolAnnotation *self, gboolean keeps, GError **error);
