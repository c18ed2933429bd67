/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "frames.h"

#include <gst/check/gstcheck.h>

#include "tests/reference/reference.h"

const gchar *const picture_formats[] = { "NV12", "ARGB", "UYVY", "GRAY8",
  "I420", "Y444", "BGR", "NV21", "YV12", "Y42B", "YUY2", "RGB", "RGBx", "BGRx",
  "xRGB", "xBGR", "RGBA", "BGRA", "ABGR" };
/* Each layout is another program to compile. */
#define ROUTINE_LAYOUTS 4

guint
count_formats (void)
{
  return g_getenv ("CLVISION_FULL") ? G_N_ELEMENTS (picture_formats) :
                                      ROUTINE_LAYOUTS;
}

const Size awkward_sizes[] = { { 1, 1 }, { 1, 37 }, { 37, 1 }, { 64, 6 },
  { 321, 241 }, { 1278, 718 } };

GstVideoInfo
video_info (const gchar *format, gint width, gint height)
{
  g_autofree gchar *text = g_strdup_printf (
      "video/x-raw,framerate=30/1,width=%d,height=%d,format=%s", width, height,
      format);
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);
  GstVideoInfo info;

  fail_unless (gst_video_info_from_caps (&info, caps));
  return info;
}

guint32
noise (guint32 seed, gint component, gint x, gint y)
{
  guint32 hash = seed * 0x9e3779b1u + component * 0x7feb352du +
      x * 0x85ebca6bu + y * 0xc2b2ae35u;

  hash = (hash ^ (hash >> 16)) * 0x7feb352du;
  hash = (hash ^ (hash >> 15)) * 0x846ca68bu;
  return hash ^ (hash >> 16);
}

guint
paint_noise (gint component, gint x, gint y, gconstpointer seed)
{
  return noise (GPOINTER_TO_UINT (seed), component, x, y);
}

guint
paint_flat (gint component, gint x, gint y, gconstpointer value)
{
  return GPOINTER_TO_UINT (value);
}

static void
append_memory (GstBuffer *buffer, GstAllocator *allocator, gsize size)
{
  GstMemory *memory = gst_allocator_alloc (allocator, size, NULL);
  GstMapInfo map;

  fail_unless (gst_memory_map (memory, &map, GST_MAP_WRITE));
  memset (map.data, GUARD, size);
  gst_memory_unmap (memory, &map);
  gst_buffer_append_memory (buffer, memory);
}

static void
lay_out (GstBuffer *buffer, const GstVideoInfo *info, Packing packing,
    GstAllocator *allocator)
{
  gsize offset[GST_VIDEO_MAX_PLANES] = { 0 }, total = 0;
  gint stride[GST_VIDEO_MAX_PLANES] = { 0 };

  for (guint p = 0; p < GST_VIDEO_INFO_N_PLANES (info); p++) {
    gint rows = GST_VIDEO_INFO_COMP_HEIGHT (info, p);

    stride[p] = info->stride[p] + 13 + 2 * p;
    offset[p] = total + 35;

    gsize size = 35 + (gsize) stride[p] * rows + 70;
    total += size;
    if (packing == PACKING_PLANES)
      append_memory (buffer, allocator, size);
    if (packing == PACKING_BOTTOM_UP) {
      offset[p] += (gsize) stride[p] * (rows - 1);
      stride[p] = -stride[p];
    }
  }

  if (packing == PACKING_SHARED) {
    append_memory (buffer, allocator, total + 200);
    gst_buffer_resize (buffer, 77, total);
  } else if (packing != PACKING_PLANES) {
    append_memory (buffer, allocator, total);
  }
  gst_buffer_add_video_meta_full (buffer, 0, GST_VIDEO_INFO_FORMAT (info),
      info->width, info->height, GST_VIDEO_INFO_N_PLANES (info), offset,
      stride);
}

GstBuffer *
frame_new (const GstVideoInfo *info, Packing packing, GstAllocator *allocator,
    Painter paint, gconstpointer data)
{
  GstBuffer *buffer = gst_buffer_new ();
  GstVideoFrame frame;

  if (packing == PACKING_DEFAULT)
    append_memory (buffer, allocator, info->size);
  else
    lay_out (buffer, info, packing, allocator);

  fail_unless (gst_video_frame_map (&frame, info, buffer, GST_MAP_WRITE));
  for (guint c = 0; paint && c < GST_VIDEO_INFO_N_COMPONENTS (info); c++) {
    for (gint y = 0; y < GST_VIDEO_FRAME_COMP_HEIGHT (&frame, c); y++) {
      guint8 *sample = ref_first_sample (&frame, c) +
          (gssize) y * GST_VIDEO_FRAME_COMP_STRIDE (&frame, c);

      for (gint x = 0; x < GST_VIDEO_FRAME_COMP_WIDTH (&frame, c); x++) {
        guint value = paint (c, x, y, data);

        sample[0] = value;
        if (info->finfo->bits > 8)
          sample[1] = value >> 8;
        sample += GST_VIDEO_FRAME_COMP_PSTRIDE (&frame, c);
      }
    }
  }
  gst_video_frame_unmap (&frame);

  if (packing == PACKING_SHARED)
    gst_buffer_replace_memory (buffer, 0,
        gst_memory_share (gst_buffer_peek_memory (buffer, 0), 0, -1));
  return buffer;
}

gboolean
frame_guards_intact (const GstVideoFrame *frame)
{
  const GstMapInfo *map = &frame->map[0];
  gssize at = 0, next_row;

  for (guint p = 0; p < GST_VIDEO_FRAME_N_PLANES (frame); p++) {
    gint components[GST_VIDEO_MAX_COMPONENTS], row_size = 0;

    gst_video_format_info_component (frame->info.finfo, p, components);
    for (guint i = 0; i < GST_VIDEO_MAX_COMPONENTS && components[i] >= 0; i++)
      row_size = MAX (row_size,
          GST_VIDEO_FRAME_COMP_WIDTH (frame, components[i]) *
              GST_VIDEO_FRAME_COMP_PSTRIDE (frame, components[i]));
    for (gint y = 0; y < GST_VIDEO_FRAME_COMP_HEIGHT (frame, components[0]);
         y++) {
      next_row = frame->info.offset[p] + (gssize) y * frame->info.stride[p];
      for (; at < next_row; at++) {
        if (map->data[at] != GUARD)
          return FALSE;
      }
      at += row_size;
    }
  }
  while (at < (gssize) map->size && map->data[at] == GUARD)
    at++;
  return at == (gssize) map->size;
}

gboolean
box_holds (const Box *box, gint x, gint y, gint margin)
{
  return x >= box->x - margin && x < box->x + box->width + margin &&
      y >= box->y - margin && y < box->y + box->height + margin;
}
