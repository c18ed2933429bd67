/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolpipeline.h"

/* The picture of --heatmap: the scene, coloured by how long boxes covered each
 * place, with the zones, the lines and a grid. */
typedef struct _ToolHeatmap ToolHeatmap;

ToolHeatmap *tool_heatmap_new (const ToolSettings *settings);

void tool_heatmap_add (ToolHeatmap *self, const ToolFrame *frame);

/* Frees it. If it @keeps the map and has had a frame, the file is written. */
void tool_heatmap_close (ToolHeatmap *self, gboolean keeps, GError **error);
