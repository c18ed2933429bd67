/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclimage.h"

G_STATIC_ASSERT (sizeof (GstClGeometry) == 128);

GstClYuvCoding
gst_cl_yuv_coding (const GstVideoColorimetry *colorimetry)
{
  gboolean full = colorimetry->range == GST_VIDEO_COLOR_RANGE_0_255;
  GstClYuvCoding coding = {
    .y_offset = full ? 0 : 16,
    .y_scale = full ? 1 : 219 / 255.0,
    .c_scale = full ? 1 : 224 / 255.0,
  };

  if (!gst_video_color_matrix_get_Kr_Kb (
          colorimetry->matrix, &coding.kr, &coding.kb))
    gst_video_color_matrix_get_Kr_Kb (
        GST_VIDEO_COLOR_MATRIX_BT601, &coding.kr, &coding.kb);
  coding.kg = 1 - coding.kr - coding.kb;
  return coding;
}

static void
set_yuv_matrix (GstClGeometry *geometry, const GstVideoColorimetry *colorimetry)
{
  GstClYuvCoding k = gst_cl_yuv_coding (colorimetry);
  gdouble y = 1 / k.y_scale, b = 2 * (1 - k.kb) / k.c_scale,
          r = 2 * (1 - k.kr) / k.c_scale;
  const gdouble chroma[3][2] = { { 0, r },
    { -b * k.kb / k.kg, -r * k.kr / k.kg }, { b, 0 } };

  for (guint i = 0; i < 3; i++) {
    geometry->matrix[4 * i] = y;
    geometry->matrix[4 * i + 1] = chroma[i][0];
    geometry->matrix[4 * i + 2] = chroma[i][1];
    geometry->matrix[4 * i + 3] =
        -y * k.y_offset - 128 * (chroma[i][0] + chroma[i][1]);
  }
}

static GstClLayout
layout_of (const GstVideoFormatInfo *format, GstClImageUse use)
{
  if (GST_VIDEO_FORMAT_INFO_IS_GRAY (format))
    return format->bits > 8 ? GST_CL_LAYOUT_GRAY16 : GST_CL_LAYOUT_GRAY8;
  if (GST_VIDEO_FORMAT_INFO_IS_RGB (format))
    return format->pixel_stride[0] == 3 ? GST_CL_LAYOUT_RGB24 :
                                          GST_CL_LAYOUT_RGB32;
  if (format->n_planes == 1)
    return GST_CL_LAYOUT_PACKED_YUV;
  if (use == GST_CL_IMAGE_READ_LUMA)
    return GST_CL_LAYOUT_GRAY8;
  if (format->n_planes == 2)
    return GST_CL_LAYOUT_SEMI_PLANAR;
  return format->w_sub[1] ? GST_CL_LAYOUT_PLANAR_HALF : GST_CL_LAYOUT_PLANAR;
}

/* The bytes from @start up to @end hold a plane whose first row is at @first.
 */
typedef struct {
  gint64 first, start, end;
  gint stride;
} Span;

static Span
measure_plane (GstClJob *job, const GstVideoInfo *info,
    const GstVideoMeta *meta, guint plane)
{
  gint64 row_size = 0, rows = 0;
  Span span = {
    .first =
        MIN (meta ? meta->offset[plane] : info->offset[plane], G_MAXSSIZE / 2),
    .stride = meta ? meta->stride[plane] : info->stride[plane],
  };

  for (guint c = 0; c < GST_VIDEO_INFO_N_COMPONENTS (info); c++) {
    if (GST_VIDEO_INFO_COMP_PLANE (info, c) == plane) {
      row_size = MAX (row_size,
          GST_VIDEO_INFO_COMP_WIDTH (info, c) *
              GST_VIDEO_INFO_COMP_PSTRIDE (info, c));
      rows = GST_VIDEO_INFO_COMP_HEIGHT (info, c);
    }
  }

  /* Bottom-up pictures have a negative stride. */
  gint64 last = span.first + (rows - 1) * span.stride;
  span.start = MIN (span.first, last);
  span.end = MAX (span.first, last) + row_size;
  if (span.start < 0 || (rows > 1 && ABS ((gint64) span.stride) < row_size)) {
    g_set_error (_gst_cl_job_error (job), GST_STREAM_ERROR,
        GST_STREAM_ERROR_FORMAT,
        "The buffer's GstVideoMeta gives plane %u a stride of %d, which cannot "
        "hold its rows of %" G_GINT64_FORMAT " bytes",
        plane, span.stride, row_size);
  }
  return span;
}

GstClImage
gst_cl_image_bind (GstClJob *job, GstBuffer *buffer, const GstVideoInfo *info,
    GstClImageUse use)
{
  const GstVideoFormatInfo *format = info->finfo;
  const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);
  GstMapFlags flags = use == GST_CL_IMAGE_WRITE ? GST_MAP_WRITE : GST_MAP_READ;
  GstClImage image = { .layout = layout_of (format, use) };
  GstClGeometry *geometry = &image.geometry;
  Span spans[3] = { 0 }, all = { .start = G_MAXINT64 };
  guint needed = use == GST_CL_IMAGE_READ_LUMA ? 1 : format->n_planes;
  cl_mem planes[3] = { NULL };
  guint index, count = 0;
  gsize skip;

  *geometry = (GstClGeometry){
    .width = info->width,
    .height = info->height,
    .chroma_rows_shift = format->h_sub[1],
    .luma = { 77 << 8, 150 << 8, 29 << 8, 128 << 8 },
  };
  if (GST_VIDEO_INFO_IS_YUV (info))
    set_yuv_matrix (geometry, &info->colorimetry);

  if (meta &&
      (meta->format != format->format || meta->width < (guint) info->width ||
          meta->height < (guint) info->height)) {
    g_set_error (_gst_cl_job_error (job), GST_STREAM_ERROR,
        GST_STREAM_ERROR_FORMAT,
        "The buffer's GstVideoMeta says %s %ux%u, but its caps say %s %dx%d",
        gst_video_format_to_string (meta->format), meta->width, meta->height,
        format->name, info->width, info->height);
    return image;
  }

  for (guint p = 0; p < format->n_planes; p++) {
    spans[p] = measure_plane (job, info, meta, p);
    all.start = MIN (all.start, spans[p].start);
    all.end = MAX (all.end, spans[p].end);
  }
  if ((guint64) all.end > gst_buffer_get_size (buffer)) {
    g_set_error (_gst_cl_job_error (job), GST_STREAM_ERROR,
        GST_STREAM_ERROR_FORMAT,
        "The buffer is too short: it has %" G_GSIZE_FORMAT
        " bytes, and its %s %" G_GINT64_FORMAT,
        gst_buffer_get_size (buffer), meta ? "GstVideoMeta needs" : "caps need",
        all.end);
  }
  if (_gst_cl_job_has_failed (job))
    return image;

  /* Planes that share a memory go to the device in one transfer. */
  gboolean together = needed > 1 &&
      gst_buffer_find_memory (
          buffer, all.start, all.end - all.start, &index, &count, &skip) &&
      count == 1;
  gsize start = 0;
  for (guint p = 0; p < needed; p++) {
    const Span *bound = together ? &all : &spans[p];

    if (p == 0 || !together) {
      start = bound->start;
      planes[p] = _gst_cl_job_bind (
          job, buffer, &start, bound->end - bound->start, flags);
    } else {
      planes[p] = planes[0];
    }
    spans[p].first += (gint64) start - bound->start;
  }

  for (guint c = 0; c < 3; c++) {
    guint p = format->plane[c] < needed ? format->plane[c] : 0;

    image.planes[c] = planes[p];
    geometry->offset[c] = spans[p].first;
    geometry->stride[c] = spans[p].stride;
    geometry->position[c] = format->poffset[c];
  }
  return image;
}

GstClImage
gst_cl_image_reserve (GstClJob *job, GstClScratch *scratch, GstClLayout layout,
    gint width, gint height)
{
  GstClImage image = { .layout = layout,
    .geometry = { .width = width, .height = height } };
  gint stride =
      GST_ROUND_UP_32 (width) * (layout == GST_CL_LAYOUT_GRAY16 ? 2 : 1);
  gint planes = layout == GST_CL_LAYOUT_PLANAR ? 3 : 1;

  _gst_cl_job_reserve (
      job, scratch, (guint64) stride * height * planes, "A working image");
  for (gint c = 0; c < 3; c++) {
    image.planes[c] = scratch->mem;
    image.geometry.offset[c] = (cl_long) stride * height * (c % planes);
    image.geometry.stride[c] = stride;
    image.geometry.matrix[4 * c + c] = 1;
  }
  return image;
}
