/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads the output of each family of YOLO detectors. */

#pragma once

#include "gst/analytics/gstcllabel.h"
#include "gst/analytics/gstclrect.h"
#include "gstclmodel.h"

typedef enum {
  GST_CL_FAMILY_AUTO,
  GST_CL_FAMILY_YOLOX,
  GST_CL_FAMILY_YOLOV5,
  GST_CL_FAMILY_YOLOV8,
} GstClFamily;

/* Checks that @output is of @family, or finds out which it is of. */
gboolean gst_cl_decoding_check (const GstClModel *model,
    const GstClModelOutput *output, GstClFamily *family, gsize *classes,
    GError **error);

/* The best label of the boxes that fit @object, which is in the picture's
 * pixels. @labels has a GstClLabel for each class. */
GstClLabel gst_cl_decoding_find (const GstClModel *model,
    const GstClModelOutput *output, GstClFamily family, const GArray *labels,
    const GstClRect *object);
