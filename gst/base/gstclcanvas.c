/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclcanvas.h"

#include <string.h>

#include "gstclfont.h"

/* The pixels of frame width for each of a line's thickness, and of a glyph's
 * dot, so that a frame looks the same on a screen whatever its size. */
#define WIDTH_PER_PEN 480
#define WIDTH_PER_DOT 640

/* In the order of the components. */
static const guint8 *
values_of (GstClInk ink, const GstVideoInfo *info)
{
  static const struct {
    guint8 rgb[4], yuv[4], grey[4];
  } inks[] = {
    [GST_CL_INK_GREEN] = { { 0, 255, 0, 255 }, { 160, 48, 30, 255 }, { 255 } },
    [GST_CL_INK_YELLOW] = { { 255, 255, 0, 255 }, { 210, 16, 146, 255 },
        { 255 } },
    [GST_CL_INK_CYAN] = { { 0, 255, 255, 255 }, { 170, 166, 16, 255 },
        { 255 } },
    [GST_CL_INK_RED] = { { 255, 0, 0, 255 }, { 81, 90, 240, 255 }, { 255 } },
    [GST_CL_INK_WHITE] = { { 255, 255, 255, 255 }, { 235, 128, 128, 255 },
        { 255 } },
    [GST_CL_INK_BLACK] = { { 0, 0, 0, 255 }, { 16, 128, 128, 255 }, { 0 } },
  };

  return GST_VIDEO_INFO_IS_RGB (info) ? inks[ink].rgb :
      GST_VIDEO_INFO_IS_YUV (info)    ? inks[ink].yuv :
                                        inks[ink].grey;
}

static gboolean
has_plain_bytes (const GstVideoFormatInfo *format)
{
  for (guint c = 0; c < format->n_components; c++) {
    if (format->depth[c] != 8 || format->pixel_stride[c] == 0)
      return FALSE;
  }
  return !(format->flags &
      (GST_VIDEO_FORMAT_FLAG_COMPLEX | GST_VIDEO_FORMAT_FLAG_TILED |
          GST_VIDEO_FORMAT_FLAG_PALETTE));
}

static void
fill_bytes (GstVideoFrame *frame, GstClBox box, const guint8 *values)
{
  const GstVideoFormatInfo *format = frame->info.finfo;

  for (guint c = 0; c < format->n_components; c++) {
    for (gint y = box.y >> format->h_sub[c];
         y <= (box.y + box.height - 1) >> format->h_sub[c]; y++) {
      guint8 *row = GST_VIDEO_FRAME_COMP_DATA (frame, c) +
          (gssize) y * GST_VIDEO_FRAME_COMP_STRIDE (frame, c);

      for (gint x = box.x >> format->w_sub[c];
           x <= (box.x + box.width - 1) >> format->w_sub[c]; x++)
        row[x * format->pixel_stride[c]] = values[c];
    }
  }
}

/* By way of whole rows with alpha first, of 8 or 16 bits. */
static void
fill_unpacked (GstVideoFrame *frame, GstClBox box, const guint8 *values)
{
  const GstVideoFormatInfo *format = frame->info.finfo;
  gboolean wide = gst_video_format_get_info (format->unpack_format)->bits > 8;
  /* Some formats unpack whole groups of pixels. */
  g_autofree guint16 *row =
      g_new0 (guint16, 4 * GST_ROUND_UP_64 (frame->info.width));

  for (gint y = box.y; y < box.y + box.height; y++) {
    format->unpack_func (format, GST_VIDEO_PACK_FLAG_NONE, row, frame->data,
        frame->info.stride, 0, y, frame->info.width);
    for (gint i = 4 * box.x; i < 4 * (box.x + box.width); i++) {
      guint8 value = values[(i + 3) % 4];

      if (wide)
        row[i] = value * 257;
      else
        ((guint8 *) row)[i] = value;
    }
    format->pack_func (format, GST_VIDEO_PACK_FLAG_NONE, row, 0, frame->data,
        frame->info.stride, frame->info.chroma_site, y, frame->info.width);
  }
}

gboolean
gst_cl_canvas_map (GstVideoFrame *frame, GstBuffer *buffer,
    const GstVideoInfo *info, GError **error)
{
  if (info->finfo->pack_func &&
      gst_video_frame_map (frame, info, buffer,
          GST_MAP_READWRITE | GST_VIDEO_FRAME_MAP_FLAG_NO_REF))
    return TRUE;

  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE,
      "The frame cannot be mapped to draw on it");
  return FALSE;
}

gint
gst_cl_canvas_pen (const GstVideoFrame *frame)
{
  return MAX (2, frame->info.width / WIDTH_PER_PEN);
}

void
gst_cl_canvas_fill (GstVideoFrame *frame, GstClBox box, GstClInk ink)
{
  gint left = MAX (box.x, 0), top = MAX (box.y, 0);
  GstClBox part = { left, top,
    MIN (box.x + box.width, frame->info.width) - left,
    MIN (box.y + box.height, frame->info.height) - top };

  if (part.width <= 0 || part.height <= 0)
    return;
  if (has_plain_bytes (frame->info.finfo))
    fill_bytes (frame, part, values_of (ink, &frame->info));
  else
    fill_unpacked (frame, part, values_of (ink, &frame->info));
}

/* Where something of @length starts, as near @start as fits in @room. */
static gint
fit (gint start, gint length, gint room)
{
  return MAX (0, MIN (start, room - length));
}

void
gst_cl_canvas_line (GstVideoFrame *frame, gint x1, gint y1, gint x2, gint y2,
    gint pen, GstClInk ink)
{
  gint left = fit (x1 - pen / 2, pen, frame->info.width),
       top = fit (y1 - pen / 2, pen, frame->info.height);
  gint across = fit (x2 - pen / 2, pen, frame->info.width) - left,
       down = fit (y2 - pen / 2, pen, frame->info.height) - top;
  gint stairs = MIN (ABS (across), ABS (down)) + 1;

  for (gint i = 0; i < stairs; i++) {
    gint x = across * i / stairs, next_x = across * (i + 1) / stairs;
    gint y = down * i / stairs, next_y = down * (i + 1) / stairs;

    gst_cl_canvas_fill (frame,
        (GstClBox){ left + MIN (x, next_x), top + MIN (y, next_y),
            ABS (next_x - x) + pen, ABS (next_y - y) + pen },
        ink);
  }
}

static gint
dot_size (const GstVideoFrame *frame)
{
  return 1 + frame->info.width / WIDTH_PER_DOT;
}

gint
gst_cl_canvas_label_height (const GstVideoFrame *frame)
{
  return (GST_CL_GLYPH_HEIGHT + 2) * dot_size (frame);
}

void
gst_cl_canvas_label (
    GstVideoFrame *frame, gint x, gint y, const gchar *text, GstClInk ink)
{
  gint dot = dot_size (frame), pitch = (GST_CL_GLYPH_WIDTH + 1) * dot;
  gint length = MIN (strlen (text), (gsize) frame->info.width / pitch + 1);
  GstClBox plate = { 0, 0, length * pitch + dot,
    gst_cl_canvas_label_height (frame) };

  plate.x = fit (x, plate.width, frame->info.width);
  plate.y = fit (y, plate.height, frame->info.height);
  gst_cl_canvas_fill (frame, plate, GST_CL_INK_BLACK);

  for (gint i = 0; i < length; i++) {
    for (gint row = 0; row < GST_CL_GLYPH_HEIGHT; row++) {
      for (gint column = 0; column < GST_CL_GLYPH_WIDTH; column++) {
        if (gst_cl_font_has_ink (text[i], column, row))
          gst_cl_canvas_fill (frame,
              (GstClBox){ plate.x + i * pitch + (column + 1) * dot,
                  plate.y + (row + 1) * dot, dot, dot },
              ink);
      }
    }
  }
}
