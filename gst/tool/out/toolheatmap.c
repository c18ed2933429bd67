/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolpicture.h"

#include "gst/base/gstcldrawing.h"
#include "toolconsole.h"
#include "toolerror.h"
#include "tooldate.h"

#include <math.h>

#define CELLS GST_CL_MAP_CELLS
/* Pixels. A narrower picture has no room for the grid's labels. */
#define MIN_WIDTH 300
/* Seconds. A frame stands for no more than this, however long a hole is. */
#define MAX_WEIGHT 1.0

struct _ToolHeatmap {
  const ToolSettings *settings;
  /* Seconds, as differences, so that a box changes only its four corners. */
  gdouble heat[CELLS + 1][CELLS + 1];
  GstClockTimeDiff last;
  ToolScene scene;
};

ToolHeatmap *
tool_heatmap_new (const ToolSettings *settings)
{
  ToolHeatmap *self = g_new0 (ToolHeatmap, 1);

  self->settings = settings;
  return self;
}

static gint
cell (gdouble position)
{
  return CLAMP ((gint) position, 0, CELLS);
}

void
tool_heatmap_add (ToolHeatmap *self, const ToolFrame *frame)
{
  GstClockTimeDiff time = frame->time;
  const GArray *objects = frame->objects;
  gdouble weight = CLAMP (tool_to_seconds (time - self->last), 0, MAX_WEIGHT);

  self->last = time;
  for (guint i = 0; i < objects->len; i++) {
    const ToolObject *o = &g_array_index (objects, ToolObject, i);
    gint left = cell (o->left * CELLS), right = cell (ceil (o->right * CELLS));
    gint top = cell (o->top * CELLS), bottom = cell (ceil (o->bottom * CELLS));

    if (o->moving) {
      self->heat[top][left] += weight;
      self->heat[top][right] -= weight;
      self->heat[bottom][left] -= weight;
      self->heat[bottom][right] += weight;
    }
  }
  tool_scene_see (&self->scene, frame);
}

static void
write_map (ToolHeatmap *self, GError **error)
{
  const ToolSettings *s = self->settings;
  g_autofree gdouble *sums = g_new (gdouble, CELLS * CELLS);
  GstClGuides guides = { .ignore = s->ignore,
    .watch = s->watch,
    .zones = s->zones,
    .lines = s->lines,
    .heat = sums };
  GstVideoRectangle size =
      tool_picture_size (gst_sample_get_caps (self->scene.frame));
  gint zoom = MIN_WIDTH / MAX (size.w, size.h / 2) + 1;
  GstVideoInfo info;

  for (gint y = 0, i = 0; y < CELLS; y++) {
    gdouble row = 0;

    for (gint x = 0; x < CELLS; x++, i++) {
      row += self->heat[y][x];
      sums[i] = row + (y > 0 ? sums[i - CELLS] : 0);
    }
  }
  gst_video_info_set_format (
      &info, GST_VIDEO_FORMAT_BGRx, size.w * zoom, size.h * zoom);

  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);
  g_autoptr (GstSample) scene = gst_video_convert_sample (
      self->scene.frame, caps, GST_CLOCK_TIME_NONE, NULL);
  g_autoptr (GstBuffer) map =
      scene ? gst_buffer_copy (gst_sample_get_buffer (scene)) : NULL;
  if (!map || !gst_cl_draw_guides (map, &info, &guides)) {
    tool_fail (error, TOOL_ERROR_ANALYSIS, "Cannot read a frame");
    return;
  }

  g_autoptr (GstSample) picture = gst_sample_new (map, caps, NULL, NULL);
  /* The fastest compression, so that Ctrl-C is answered in time. */
  g_autofree gchar *path = tool_picture_save (picture,
      "videoconvert ! video/x-raw,format=RGB ! pngenc compression-level=1",
      s->heatmap, TRUE, error);
  if (path)
    tool_console_say ("Wrote %s", path);
}

void
tool_heatmap_close (ToolHeatmap *self, gboolean keeps, GError **error)
{
  if (keeps && self->scene.frame)
    write_map (self, error);
  g_clear_pointer (&self->scene.frame, gst_sample_unref);
  g_free (self);
}
