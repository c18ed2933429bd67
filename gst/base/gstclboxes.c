/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclboxes.h"

/* Green in colour, and white in grey. */
static const guint8 *
ink_for (const GstVideoInfo *info)
{
  static const guint8 rgb[] = { 0, 255, 0, 255 }, yuv[] = { 160, 48, 30, 255 },
                      grey[] = { 255, 0, 0, 0 };

  return GST_VIDEO_INFO_IS_RGB (info) ? rgb :
      GST_VIDEO_INFO_IS_YUV (info)    ? yuv :
                                        grey;
}

static void
fill (GstVideoFrame *frame, guint left, guint top, guint width, guint height)
{
  const GstVideoFormatInfo *format = frame->info.finfo;

  for (guint c = 0; c < format->n_components; c++) {
    guint8 ink = ink_for (&frame->info)[c];

    for (guint y = top >> format->h_sub[c];
         y <= (top + height - 1) >> format->h_sub[c]; y++) {
      guint8 *row = GST_VIDEO_FRAME_COMP_DATA (frame, c) +
          (gssize) y * GST_VIDEO_FRAME_COMP_STRIDE (frame, c);

      for (guint x = left >> format->w_sub[c];
           x <= (left + width - 1) >> format->w_sub[c]; x++)
        row[x * format->pixel_stride[c]] = ink;
    }
  }
}

gboolean
gst_cl_boxes_draw (GstBuffer *buffer, const GstVideoInfo *info,
    const GArray *regions, GError **error)
{
  GstVideoFrame frame;

  if (!gst_video_frame_map (&frame, info, buffer,
          GST_MAP_READWRITE | GST_VIDEO_FRAME_MAP_FLAG_NO_REF)) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE,
        "The frame cannot be mapped to draw on it");
    return FALSE;
  }

  for (guint i = 0; i < regions->len; i++) {
    const GstClRegion *r = &g_array_index (regions, GstClRegion, i);
    guint line =
        MIN ((guint) MAX (2, info->width / 480), MIN (r->width, r->height));

    fill (&frame, r->x, r->y, r->width, line);
    fill (&frame, r->x, r->y + r->height - line, r->width, line);
    fill (&frame, r->x, r->y, line, r->height);
    fill (&frame, r->x + r->width - line, r->y, line, r->height);
  }
  gst_video_frame_unmap (&frame);
  return TRUE;
}
