/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclredaction.h"

#include <math.h>

#include "gstcllaunch.h"

/* In pixels. A smaller block would hide next to nothing. */
#define SMALLEST_BLOCK 4
/* In pixels: less than this is a rounding error, and no part of a pixel. */
#define GRAZE 1e-3

struct _GstClRedaction {
  gint width, height;
  /* Of GstClHiddenPart, and of cl_float2. */
  GArray *parts, *corners;
  GstClTable part_table, corner_table;
  GstClScratch means;
};

GstClRedaction *
gst_cl_redaction_new (void)
{
  GstClRedaction *self = g_new0 (GstClRedaction, 1);

  self->parts = g_array_new (FALSE, TRUE, sizeof (GstClHiddenPart));
  self->corners = g_array_new (FALSE, TRUE, sizeof (cl_float2));
  return self;
}

void
gst_cl_redaction_free (GstClRedaction *self)
{
  g_array_unref (self->parts);
  g_array_unref (self->corners);
  gst_cl_table_clear (&self->part_table);
  gst_cl_table_clear (&self->corner_table);
  _gst_cl_scratch_clear (&self->means);
  g_free (self);
}

void
gst_cl_redaction_begin (GstClRedaction *self, gint width, gint height)
{
  self->width = width;
  self->height = height;
  g_array_set_size (self->parts, 0);
  g_array_set_size (self->corners, 0);
}

/* Adds @part, with every pixel that these bounds touch. Its blocks are as large
 * as if it were wholly inside the frame. */
static void
add_part (GstClRedaction *self, GstClHiddenPart part, gdouble left, gdouble top,
    gdouble right, gdouble bottom)
{
  gdouble block = MAX (
      MAX (right - left, bottom - top) / GST_CL_REDACT_BLOCKS, SMALLEST_BLOCK);

  part.left = CLAMP (floor (left + GRAZE), 0, self->width);
  part.top = CLAMP (floor (top + GRAZE), 0, self->height);
  part.right = CLAMP (ceil (right - GRAZE), 0, self->width);
  part.bottom = CLAMP (ceil (bottom - GRAZE), 0, self->height);
  part.columns = CLAMP (
      lround ((part.right - part.left) / block), 1, GST_CL_REDACT_BLOCKS);
  part.rows = CLAMP (
      lround ((part.bottom - part.top) / block), 1, GST_CL_REDACT_BLOCKS);
  if (part.left < part.right && part.top < part.bottom)
    g_array_append_val (self->parts, part);
}

void
gst_cl_redaction_add_rectangle (GstClRedaction *self, gdouble left, gdouble top,
    gdouble right, gdouble bottom)
{
  add_part (self, (GstClHiddenPart){ .outline = GST_CL_OUTLINE_RECTANGLE },
      left, top, right, bottom);
}

void
gst_cl_redaction_add_polygon (
    GstClRedaction *self, const cl_float2 *corners, guint count)
{
  cl_float2 low = corners[0], high = corners[0];

  for (guint i = 0; i < 2 * count; i++) {
    low.s[i % 2] = MIN (low.s[i % 2], corners[i / 2].s[i % 2]);
    high.s[i % 2] = MAX (high.s[i % 2], corners[i / 2].s[i % 2]);
  }
  add_part (self,
      (GstClHiddenPart){
          .outline = GST_CL_OUTLINE_POLYGON,
          .first_corner = self->corners->len,
          .corners = count,
      },
      low.s[0], low.s[1], high.s[0], high.s[1]);
  g_array_append_vals (self->corners, corners, count);
}

static void
add_frame (GstClRedaction *self, GstClOutline outline)
{
  add_part (self, (GstClHiddenPart){ .outline = outline }, 0, 0, self->width,
      self->height);
}

static gint
compare_blocks (gconstpointer one, gconstpointer other)
{
  const GstClHiddenPart *a = one, *b = other;

  return MAX ((a->right - a->left) / a->columns,
             (a->bottom - a->top) / a->rows) -
      MAX ((b->right - b->left) / b->columns, (b->bottom - b->top) / b->rows);
}

/* The stored components of @argb, and then its alpha, from the lowest byte. */
static cl_uint
encode_colour (guint argb, const GstVideoInfo *info)
{
  gint red = argb >> 16 & 0xff, green = argb >> 8 & 0xff, blue = argb & 0xff;
  glong c[3] = { red, green, blue };

  if (GST_VIDEO_INFO_IS_GRAY (info)) {
    c[0] = (77 * red + 150 * green + 29 * blue + 128) >> 8;
  } else if (GST_VIDEO_INFO_IS_YUV (info)) {
    GstClYuvCoding k = gst_cl_yuv_coding (&info->colorimetry);
    gdouble luma = k.kr * red + k.kg * green + k.kb * blue;

    c[0] = lround (k.y_offset + k.y_scale * luma);
    c[1] = lround (128 + k.c_scale * (blue - luma) / (2 * (1 - k.kb)));
    c[2] = lround (128 + k.c_scale * (red - luma) / (2 * (1 - k.kr)));
  }
  return c[0] | MIN (c[1], 255) << 8 | MIN (c[2], 255) << 16 |
      (argb & 0xff000000);
}

/* @array is padded to a power of two, so that its buffer seldom changes. */
static cl_mem
bind_array (GstClJob *job, GstClTable *table, GArray *array)
{
  g_array_set_size (array, 1 << g_bit_storage (array->len | 0xf));
  return gst_cl_table_bind (job, table, array->data,
      (gsize) array->len * g_array_get_element_size (array));
}

void
gst_cl_redaction_run (GstClJob *job, GstClRedaction *self, const GstClImage *in,
    const GstClImage *mask, const GstClImage *out, const GstVideoInfo *info,
    const GstClRedactParams *params)
{
  const gint blocks = GST_CL_REDACT_BLOCKS * GST_CL_REDACT_BLOCKS,
             lanes = gst_cl_float_lanes (job, 4);
  const GstClImage none = { 0 }, *drawn = mask ? mask : &none;

  if (mask)
    add_frame (self, GST_CL_OUTLINE_MASK);
  /* Where parts overlap, the one with the largest blocks is what shows. */
  g_array_sort (self->parts, compare_blocks);
  if (params->invert)
    add_frame (self, GST_CL_OUTLINE_REST);

  cl_int count = self->parts->len, first = params->invert ? count - 1 : 0;
  cl_mem parts = bind_array (job, &self->part_table, self->parts),
         corners = bind_array (job, &self->corner_table, self->corners);
  gsize size = sizeof (cl_uint) * blocks * self->parts->len;
  if (size > self->means.size)
    _gst_cl_job_reserve (job, &self->means, size, "A table");

  _gst_cl_job_launch (job, &gst_cl_source_redact, "average",
      gst_cl_grid_if (params->method != GST_CL_REDACT_FILL,
          gst_cl_grid_of_groups (
              job, (count - first) * blocks, GST_CL_REDACT_GROUP)),
      GST_CL_ARGS (GST_CL_PICTURE (in), GST_CL_ARG (parts), GST_CL_ARG (first),
          GST_CL_ARG (self->means.mem)),
      "-DN=%d -DLAYOUT=%d", lanes, in->layout);
  _gst_cl_job_launch (job, &gst_cl_source_redact, "redact",
      gst_cl_grid_for_vectors (job, info->width, (info->height + 1) / 2, lanes),
      GST_CL_ARGS (GST_CL_PICTURE (in), GST_CL_PICTURE (out),
          GST_CL_PLANE (drawn), GST_CL_ARG (drawn->geometry.width),
          GST_CL_ARG (drawn->geometry.height), GST_CL_ARG (parts),
          GST_CL_ARG (count), GST_CL_ARG (corners),
          GST_CL_ARG (self->means.mem), GST_CL_INT (params->method),
          GST_CL_ARG ((cl_uint){ encode_colour (params->color, info) }),
          GST_CL_INT (params->invert != FALSE)),
      "-DN=%d -DLAYOUT=%d", lanes, in->layout);
}
