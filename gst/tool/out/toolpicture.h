/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The pictures and videos that the program makes of an input's frames. */

#pragma once

#include "toolpipeline.h"

/* Where objects' pictures go, below the folder for snapshots, and where scenes
 * do, below a report's. */
#define TOOL_PICTURE_FOLDER "objects"
#define TOOL_SCENE_FOLDER "scenes"

/* The size at which video with @caps is displayed, in square pixels. */
GstVideoRectangle tool_picture_size (const GstCaps *caps);

/* A @box of such video, in those pixels. */
GstVideoRectangle tool_picture_box (const GstCaps *caps, GstVideoRectangle box);

/* Whether the frame's edge cuts nothing off. */
gboolean tool_object_is_whole (const ToolObject *object);
gboolean tool_objects_overlap (const ToolObject *a, const ToolObject *b);

/* The emptiest of some frames. It starts again whenever @frame is NULL. */
typedef struct {
  GstSample *frame;
  GstVideoRectangle whole;
  /* Its time, that of the first frame, and the share that its boxes cover. */
  GstClockTimeDiff time, start;
  gdouble cover;
} ToolScene;

/* Takes a frame that was analysed. */
void tool_scene_see (ToolScene *self, const ToolFrame *frame);

/* Writes @picture by way of the launch line @encoder, and returns its path. A
 * file at @path is replaced, or else the new one gets a number. */
gchar *tool_picture_save (GstSample *picture, const gchar *encoder,
    const gchar *path, gboolean replace, GError **error);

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

/* The picture of --heatmap: the scene, coloured by how long boxes covered each
 * place, with the zones, the lines and a grid. */
typedef struct _ToolHeatmap ToolHeatmap;

ToolHeatmap *tool_heatmap_new (const ToolSettings *settings);

void tool_heatmap_add (ToolHeatmap *self, const ToolFrame *frame);

/* Frees it. If it @keeps the map and has had a frame, the file is written. */
void tool_heatmap_close (ToolHeatmap *self, gboolean keeps, GError **error);
