/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads the output of each family of YOLO detectors. */

#pragma once

#include "gst/analytics/gstclrect.h"
#include "gstclmodel.h"

typedef enum {
  GST_CL_FAMILY_AUTO,
  GST_CL_FAMILY_YOLOX,
  GST_CL_FAMILY_YOLOV5,
  GST_CL_FAMILY_YOLOV8,
  GST_CL_FAMILY_YOLOV10,
} GstClFamily;

/* How a model's output is read. */
typedef struct {
  /* Never `auto`. YOLOv6 is read as YOLOv5 is. */
  GstClFamily family;
  /* Its boxes are offsets from the cells of its grids, and not pixels. */
  gboolean is_raw;
  /* Their number, or 0 for YOLOv10, whose output does not tell. */
  gsize classes;
} GstClDecoding;

/* The box of one category that best fits an object. */
typedef struct {
  /* Its strongest class, with the score of its whole category. */
  GstClLabel label;
  GstClRect rect;
  /* As gst_cl_rect_fit() gives it, with the object. */
  gdouble fit;
} GstClSighting;

/* What one inference says of an object. */
typedef struct {
  GstClSighting sightings[GST_CL_CATEGORY_COUNT];
  /* The best score for a person who is only a part of it, as in a boat. */
  gdouble rider;
  /* Each class's best score in any box that fits. Free it with g_free(). */
  gfloat *classes;
} GstClFindings;

/* The overlap of two rectangles, as a share of their areas' geometric mean. */
static inline gdouble
gst_cl_rect_fit (const GstClRect *a, const GstClRect *b)
{
  gdouble shared = gst_cl_rect_intersection (a, b);

  return shared > 0 ?
      shared / sqrt (gst_cl_rect_area (a) * gst_cl_rect_area (b)) :
      0;
}

/* Checks that @model is of @family, or finds out which it is of. */
gboolean gst_cl_decoding_init (GstClDecoding *decoding, const GstClModel *model,
    GstClFamily family, GError **error);

/* Checks that an @output can be read, with this many @classes. */
gboolean gst_cl_decoding_check (const GstClDecoding *decoding,
    const GstClModel *model, const GstClModelOutput *output, gsize classes,
    GError **error);

/* Checks @output, and reads what it has at @object, which is in the picture's
 * pixels. @labels has a GstClLabel for each class. */
gboolean gst_cl_decoding_find (const GstClDecoding *decoding,
    const GstClModel *model, const GstClModelOutput *output,
    const GArray *labels, const GstClRect *object, GstClFindings *findings,
    GError **error);
