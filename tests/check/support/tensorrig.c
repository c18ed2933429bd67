/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tensorrig.h"

#include <math.h>

/* With this, both ends of both 8-bit types saturate. */
#define QUANT_SCALE 0.0125
#define ZERO_POINT(type) (g_str_equal (type, "uint8") ? 120 : -7)

static const gdouble mean[] = { 123.675, 116.28, 103.53 },
                     std[] = { 58.395, 57, -57.375 };

Rig *
tensor_rig_new (const TensorCase *c, const gchar *more)
{
  const RefTensorSettings *s = &c->ref;

  return rig_new (
      "clyuvnorm mean=\"< 123.675, 116.28 ,103.53>\" "
      "std=\"<58.395,57,-57.375>\" quant-scale=%g zero-point=%d "
      "color=%s fit=%s width=%d height=%d pad-value=%d layout=%s type=%s "
      "interpolation=%s use-pixel-aspect=%d crop-ratio=%g %s",
      QUANT_SCALE, ZERO_POINT (c->type), s->color, s->fit, s->width, s->height,
      s->pad_value, c->interleaved ? "nhwc" : "nchw", c->type,
      s->antialias ? "antialias" : "linear", s->use_pixel_aspect,
      s->crop_ratio ? s->crop_ratio : 1, more);
}

const GstStructure *
tensor_meta (GstBuffer *tensor)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (tensor, "GstClTensorMeta");

  fail_unless (meta != NULL);
  return gst_custom_meta_get_structure (meta);
}

static RefTensorSettings
with_size (Rig *rig, RefTensorSettings s)
{
  s.width = s.width ? s.width : rig->in_info.width;
  s.height = s.height ? s.height : rig->in_info.height;
  return s;
}

static gboolean
is_quantised (const TensorCase *c)
{
  return g_str_has_suffix (c->type, "int8");
}

void
expect_tensor_size (
    Rig *rig, const TensorCase *c, GstBuffer *tensor, gint batch)
{
  RefTensorSettings s = with_size (rig, c->ref);
  gint bytes = g_str_equal (c->type, "float32") ? 4 : is_quantised (c) ? 1 : 2;

  fail_unless_equals_int (
      gst_buffer_get_size (tensor), 3 * s.width * s.height * bytes * batch);
}

void
expect_placement (const GstStructure *description, const RefPlacement *p)
{
  gdouble scale[2], offset[2];

  fail_unless (gst_structure_get (description, "scale-x", G_TYPE_DOUBLE,
      &scale[0], "scale-y", G_TYPE_DOUBLE, &scale[1], "offset-x", G_TYPE_DOUBLE,
      &offset[0], "offset-y", G_TYPE_DOUBLE, &offset[1], NULL));
  for (gint i = 0; i < 2; i++) {
    fail_unless_equals_float (scale[i] * p->length[i], p->scaled[i]);
    fail_unless_equals_float (offset[i] + p->start[i] * scale[i], p->offset[i]);
  }
}

/* Whether @got stands for the @level of channel @k, to float32's precision. An
 * antialiased one is a sum of up to thousands of rounded terms. */
static gboolean
is_right (const TensorCase *c, gint k, gdouble level, gdouble got, gdouble unit)
{
  gdouble wanted = (level - mean[k]) / std[k],
          slack = (c->ref.antialias ? 1e-4 : 1e-5) * 255 / fabs (std[k]);

  if (!is_quantised (c))
    return fabs (got - wanted) <= slack + unit;
  return got >= ref_quantise ((wanted - slack) / QUANT_SCALE, c->type,
                    ZERO_POINT (c->type)) &&
      got <= ref_quantise (
                 (wanted + slack) / QUANT_SCALE, c->type, ZERO_POINT (c->type));
}

void
expect_picture (Rig *rig, const TensorCase *c, GstBuffer *tensor, gint index,
    const GstStructure *description)
{
  RefTensorSettings s = with_size (rig, c->ref);
  RefPlacement placement = ref_placement (&rig->in_info, &s);
  gint pixels = s.width * s.height;
  GstMapInfo map;

  expect_placement (description, &placement);
  fail_unless (gst_buffer_map (tensor, &map, GST_MAP_READ));
  for (gint i = 0; i < pixels; i++) {
    gdouble wanted[3], unit;

    ref_tensor (&rig->in, i % s.width, i / s.width, &s, wanted);
    for (gint k = 0; k < 3; k++) {
      gint at =
          3 * pixels * index + (c->interleaved ? 3 * i + k : k * pixels + i);
      gdouble got = ref_tensor_value (map.data, c->type, at, &unit);

      if (!is_right (c, k, wanted[k], got, unit))
        fail ("channel %d at (%d, %d) of picture %d from %s %dx%d is %f, for a "
              "level of %f",
            k, i % s.width, i / s.width, index, rig->in_info.finfo->name,
            rig->in_info.width, rig->in_info.height, got, wanted[k]);
    }
  }
  gst_buffer_unmap (tensor, &map);
}
