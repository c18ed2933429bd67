/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Plain scalar twins of the kernels, written from the manual's definitions. */

#pragma once

#include <gst/video/video.h>

/* picture.c */

guint8 *ref_first_sample (const GstVideoFrame *frame, gint component);

/* A stored component of the pixel at @x, @y: 8 bits, or 16 for GRAY16_LE.
 * Ten bits become eight. */
gint ref_sample (const GstVideoFrame *frame, gint component, gint x, gint y);
gint ref_luma (const GstVideoFrame *frame, gint x, gint y);
void ref_colour (const GstVideoFrame *frame, gint x, gint y, gdouble rgb[3]);

/* Y, U and V of a colour, by the matrix and range in @colorimetry. */
void ref_encode (const gdouble rgb[3], const GstVideoColorimetry *colorimetry,
    gdouble yuv[3]);

/* gmm.c */

typedef struct {
  guint mixtures;
  gdouble learning_rate;
  gboolean warm_up;
  gdouble background_threshold, background_ratio, match_threshold;
  gdouble variance_init, variance_min, variance_max, complexity_reduction;
  gboolean detect_shadows;
  gdouble shadow_threshold;
} RefGmmSettings;

typedef struct {
  gfloat weight, mean[3], variance;
} RefMode;

/* It starts as { 0 }. */
typedef struct {
  guint frames, count;
  RefMode modes[8];
  /* A comparison was so close that another rounding could have turned it, and
   * with it this frame's label, or the modes from now on. */
  gboolean label_in_doubt, modes_in_doubt;
} RefPixel;

typedef enum {
  REF_BACKGROUND,
  REF_SHADOW,
  REF_FOREGROUND,
} RefLabel;

RefLabel ref_gmm (RefPixel *pixel, const gdouble colour[3], guint channels,
    const RefGmmSettings *settings);

/* threshold.c */

gboolean ref_threshold (gint value, gboolean range, gint threshold, gint upper);

/* absdiff.c */

gint ref_absdiff (const GstVideoFrame *a, const GstVideoFrame *b, gint x,
    gint y, gboolean is_signed);

/* gradient.c */

typedef struct {
  gint magnitude, unsigned_phase, signed_phase;
} RefGradient;

/* @border is the property's nick. */
RefGradient ref_gradient (const GstVideoFrame *frame, gint x, gint y,
    const gchar *border, gint border_value);

/* tensor.c */

typedef struct {
  const gchar *color, *fit;
  gint width, height, pad_value;
  gboolean antialias, use_pixel_aspect;
  /* 0 stands for 1. */
  gdouble crop_ratio;
  /* The part of the frame to take: x, y, width and height. All 0 is all. */
  gint box[4];
} RefTensorSettings;

typedef struct {
  gint start[2], length[2], scaled[2], offset[2];
} RefPlacement;

RefPlacement ref_placement (
    const GstVideoInfo *info, const RefTensorSettings *settings);

/* One pixel of the tensor, before it is normalised. */
void ref_tensor (const GstVideoFrame *frame, gint x, gint y,
    const RefTensorSettings *settings, gdouble channels[3]);

/* The @index-th of a tensor's @values. @type is its name in caps. Sets @unit to
 * the unit in its last place. */
gdouble ref_tensor_value (
    gconstpointer values, const gchar *type, gsize index, gdouble *unit);

/* Rounds to even, adds @zero_point, and saturates to the 8-bit @type. */
gdouble ref_quantise (gdouble value, const gchar *type, gint zero_point);

/* morph.c */

/* The packed result of @operation, the property's nick. Free it. */
guint8 *ref_morph (
    const GstVideoFrame *frame, const gchar *operation, gint radius);

/* blur.c */

/* The sample @x, @y of a @component, which counts its own samples. @method is
 * the property's nick. */
gdouble ref_blur (const GstVideoFrame *frame, gint component, gint x, gint y,
    const gchar *method, gint radius, gdouble sigma);

/* convert.c */

typedef struct {
  /* The property's nick. */
  const gchar *interpolation;
  gint left, right, top, bottom;
  GstVideoOrientationMethod direction;
  gdouble black_level, white_level;
} RefConvertSettings;

/* The sample @x, @y of a @component of @out, before it is rounded. */
gdouble ref_convert (const GstVideoFrame *frame, const GstVideoInfo *out,
    gint component, gint x, gint y, const RefConvertSettings *settings);

/* redact.c */

/* The sample of a @component at the pixel @x, @y, when the rectangle @box (x,
 * y, width and height) is pixelated or blurred in @blocks (across and down). */
gdouble ref_redact (const GstVideoFrame *frame, gint component, gint x, gint y,
    const gint box[4], const gint blocks[2], gboolean blurs);

/* regions.c */

typedef struct {
  guint x, y, width, height, area;
} RefRegion;

/* Every RefRegion, largest first and then in raster order. */
GArray *ref_regions (const GstVideoFrame *mask);
