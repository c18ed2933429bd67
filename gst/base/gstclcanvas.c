/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclcanvas.h"

#include <math.h>

#include "gstclarraymeta.h"
#include "gstclfont.h"

/* The pixels of a frame's diagonal for each of a line's thickness, and of a
 * label's height, so that a frame looks the same on a screen whatever its size.
 */
#define DIAGONAL_PER_PEN 600
#define DIAGONAL_PER_LABEL 64
/* The least height at which letters can be read, in pixels. */
#define LEAST_LABEL 12
/* How many of its own heights a label may move up or down to find room. */
#define FURTHEST_MOVE 6

/* Each is light enough for black text. Sets @values in the order of the
 * components, with this @share of the colour over black. */
static void
mix_ink (
    GstClInk ink, gdouble share, const GstVideoInfo *info, guint8 values[4])
{
  static const guint8 inks[][3] = {
    [GST_CL_INK_GREEN] = { 60, 230, 110 },
    [GST_CL_INK_YELLOW] = { 255, 225, 50 },
    [GST_CL_INK_CYAN] = { 60, 225, 235 },
    [GST_CL_INK_RED] = { 255, 95, 85 },
    [GST_CL_INK_ORANGE] = { 255, 165, 50 },
    [GST_CL_INK_BLUE] = { 105, 180, 255 },
    [GST_CL_INK_VIOLET] = { 220, 150, 255 },
    [GST_CL_INK_WHITE] = { 255, 255, 255 },
    [GST_CL_INK_GREY] = { 176, 176, 176 },
  };
  const guint8 *rgb = inks[ink];
  /* BT.601, which is near enough to the others for an ink. */
  const gdouble luma = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];

  values[3] = G_MAXUINT8;
  for (guint c = 0; c < 3; c++)
    values[c] = share *
        (GST_VIDEO_INFO_IS_GRAY (info) && ink != GST_CL_INK_GREY ? G_MAXUINT8 :
                                                                   rgb[c]);
  if (GST_VIDEO_INFO_IS_YUV (info)) {
    /* Pixels share their chroma, so letters keep the plate's. */
    values[0] = 16 + share * luma * 219 / 255;
    values[1] = 128 + (rgb[2] - luma) * 224 / 255 / 1.772;
    values[2] = 128 + (rgb[0] - luma) * 224 / 255 / 1.402;
  }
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
  return MAX (
      2, hypot (frame->info.width, frame->info.height) / DIAGONAL_PER_PEN);
}

static void
fill (GstVideoFrame *frame, GstClBox box, GstClInk ink, gdouble share)
{
  guint8 values[4];
  gint left = MAX (box.x, 0), top = MAX (box.y, 0);
  GstClBox part = { left, top,
    MIN (box.x + box.width, frame->info.width) - left,
    MIN (box.y + box.height, frame->info.height) - top };

  if (part.width <= 0 || part.height <= 0)
    return;
  mix_ink (ink, share, &frame->info, values);
  if (has_plain_bytes (frame->info.finfo))
    fill_bytes (frame, part, values);
  else
    fill_unpacked (frame, part, values);
}

void
gst_cl_canvas_fill (GstVideoFrame *frame, GstClBox box, GstClInk ink)
{
  fill (frame, box, ink, 1);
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

/* The array of GstClBox for the labels that any element has drawn on @frame. */
static GArray *
get_plates (GstVideoFrame *frame)
{
  gpointer state = NULL;
  GstClArrayMeta *meta =
      gst_cl_array_meta_next (frame->buffer, GST_CL_ARRAY_PLATES, &state);

  if (!meta) {
    g_autoptr (GArray) plates = g_array_new (FALSE, FALSE, sizeof (GstClBox));

    meta = gst_cl_array_meta_add (
        frame->buffer, GST_CL_ARRAY_PLATES, plates, &frame->info);
  }
  return meta->array;
}

static gboolean
is_free (const GArray *plates, const GstClBox *a)
{
  for (guint i = 0; i < plates->len; i++) {
    const GstClBox *b = &g_array_index (plates, GstClBox, i);

    if (a->x < b->x + b->width && b->x < a->x + a->width &&
        a->y < b->y + b->height && b->y < a->y + a->height)
      return FALSE;
  }
  return TRUE;
}

/* Moves @plate to the nearest free place, and takes that. */
static gboolean
find_room (GstVideoFrame *frame, GstClBox *plate)
{
  GArray *plates = get_plates (frame);
  const GstClBox wanted = *plate;
  gint nearest = G_MAXINT;

  for (gint down = -2 * FURTHEST_MOVE; down <= 2 * FURTHEST_MOVE; down++) {
    for (gint across = -2; across <= 2; across++) {
      GstClBox place = { fit (wanted.x + across * (wanted.width / 2 + 1),
                             wanted.width, frame->info.width),
        fit (wanted.y + down * (wanted.height / 2 + 1), wanted.height,
            frame->info.height),
        wanted.width, wanted.height };
      gint distance = ABS (place.x - wanted.x) + ABS (place.y - wanted.y);

      if (distance < nearest && is_free (plates, &place)) {
        nearest = distance;
        *plate = place;
      }
    }
  }
  if (nearest < G_MAXINT)
    g_array_append_vals (plates, plate, 1);
  return nearest < G_MAXINT;
}

void
gst_cl_canvas_label (GstVideoFrame *frame, gint x, gint y, gboolean above,
    const gchar *text, GstClInk ink)
{
  const gint height = MAX (LEAST_LABEL,
                 hypot (frame->info.width, frame->info.height) /
                     DIAGONAL_PER_LABEL),
             margin = height / 4;
  const GstClLettering letters =
      gst_cl_font_render (text, height, frame->info.width - 2 * margin);
  g_autofree guint8 *pixels = letters.ink;
  GstClBox plate = { x, above ? y - letters.height : y,
    letters.width + 2 * margin, letters.height };

  if (!find_room (frame, &plate))
    return;

  gst_cl_canvas_fill (frame, plate, ink);
  for (gint row = 0; row < letters.height; row++) {
    const guint8 *line = pixels + (gsize) row * letters.stride;

    for (gint from = 0, to; from < letters.width; from = to) {
      for (to = from + 1; to < letters.width && line[to] == line[from];)
        to++;
      if (line[from])
        fill (frame,
            (GstClBox){ plate.x + margin + from, plate.y + row, to - from, 1 },
            ink, 1 - line[from] / 255.0);
    }
  }
}
