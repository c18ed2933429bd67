/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclplanes.h"

/* The bytes from @start up to @end hold a plane whose first row is at @first.
 */
typedef struct {
  gint64 first, start, end;
  gint stride, row_size, rows;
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

  span.row_size = row_size;
  span.rows = rows;
  if (row_size == 0 || GST_VIDEO_FORMAT_INFO_IS_TILED (info->finfo)) {
    g_set_error (_gst_cl_job_error (job), GST_STREAM_ERROR,
        GST_STREAM_ERROR_FORMAT,
        "%s cannot be used, since its planes are not plain rows of pixels",
        GST_VIDEO_INFO_NAME (info));
    return span;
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

void
_gst_cl_planes_bind (GstClJob *job, GstBuffer *buffer, const GstVideoInfo *info,
    guint needed, GstMapFlags flags, GstClPlane *planes)
{
  const GstVideoFormatInfo *format = info->finfo;
  const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);
  Span spans[GST_VIDEO_MAX_PLANES] = { 0 }, all = { .start = G_MAXINT64 };
  guint index, count = 0;
  gsize skip;

  if (meta &&
      (meta->format != format->format || meta->width < (guint) info->width ||
          meta->height < (guint) info->height)) {
    g_set_error (_gst_cl_job_error (job), GST_STREAM_ERROR,
        GST_STREAM_ERROR_FORMAT,
        "The buffer's GstVideoMeta says %s %ux%u, but its caps say %s %dx%d",
        gst_video_format_to_string (meta->format), meta->width, meta->height,
        format->name, info->width, info->height);
    return;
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
    return;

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
      planes[p].mem = _gst_cl_job_bind (
          job, buffer, &start, bound->end - bound->start, flags);
    } else {
      planes[p].mem = planes[0].mem;
    }
    planes[p].offset = spans[p].first + (gint64) start - bound->start;
    planes[p].stride = spans[p].stride;
    planes[p].row_size = spans[p].row_size;
    planes[p].rows = spans[p].rows;
  }
}
