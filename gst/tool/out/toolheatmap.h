/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolanalysis.h"

/* The picture of --heatmap: the scene, coloured by how long boxes covered each
 * place, with the zones, the lines and a grid. */
typedef struct _ToolHeatmap ToolHeatmap;

ToolHeatmap *tool_heatmap_new (const ToolSettings *settings);

/* @time is from the start of the input. */
void tool_heatmap_add (
    ToolHeatmap *self, const ToolFrame *frame, GstClockTimeDiff time);

/* Writes the file, if there was a frame. */
gboolean tool_heatmap_finish (ToolHeatmap *self, GError **error);

void tool_heatmap_free (ToolHeatmap *self);
