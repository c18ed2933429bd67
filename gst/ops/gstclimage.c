/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclimage.h"

#include "gst/cl/gstclplanes.h"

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

GstClImage
gst_cl_image_bind (GstClJob *job, GstBuffer *buffer, const GstVideoInfo *info,
    GstClImageUse use)
{
  const GstVideoFormatInfo *format = info->finfo;
  GstMapFlags flags = use == GST_CL_IMAGE_WRITE ? GST_MAP_WRITE : GST_MAP_READ;
  GstClImage image = { .layout = layout_of (format, use) };
  GstClGeometry *geometry = &image.geometry;
  guint needed = use == GST_CL_IMAGE_READ_LUMA ? 1 : format->n_planes;
  GstClPlane planes[GST_VIDEO_MAX_PLANES] = { 0 };

  *geometry = (GstClGeometry){
    .width = info->width,
    .height = info->height,
    .chroma_rows_shift = format->h_sub[1],
    .luma = { 77 << 8, 150 << 8, 29 << 8, 128 << 8 },
  };
  if (GST_VIDEO_INFO_IS_YUV (info))
    set_yuv_matrix (geometry, &info->colorimetry);

  _gst_cl_planes_bind (job, buffer, info, needed, flags, planes);
  for (guint c = 0; c < 3; c++) {
    guint p = format->plane[c] < needed ? format->plane[c] : 0;

    image.planes[c] = planes[p].mem;
    geometry->offset[c] = planes[p].offset;
    geometry->stride[c] = planes[p].stride;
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
