/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclresize.h"

#include <math.h>

/* The turns of all its loops after which llvmpipe silently ends a work-item's.
 */
#define LLVMPIPE_TURNS 65535

GstClSampling
gst_cl_resize_sampling (const GstClExtent *axis, gint size)
{
  gdouble step = axis->length / axis->scaled;
  gint begin = MAX (axis->offset, 0);

  return (GstClSampling){
    .origin = llround (GST_CL_WHOLE_PIXEL *
        (axis->start + (begin - axis->offset + 0.5) * step - 0.5)),
    .step = MAX (llround (GST_CL_WHOLE_PIXEL * step), 1),
    .begin = begin,
    .end = MIN (axis->offset + axis->scaled, size),
    .low = axis->start,
    .high = axis->start + axis->length - 1,
  };
}

guint
gst_cl_resize_taps (const GstClExtent *axis)
{
  return MIN (2 * ceil (axis->length / axis->scaled), axis->length);
}

void
gst_cl_resize_check_fit (
    GstClJob *job, guint columns, guint rows, guint64 turns)
{
  if (_gst_cl_job_get_device (job)->is_llvmpipe && turns > LLVMPIPE_TURNS)
    g_set_error (_gst_cl_job_error (job), GST_RESOURCE_ERROR,
        GST_RESOURCE_ERROR_SETTINGS,
        "Mesa's llvmpipe cannot blend %ux%u pixels into one: use a larger "
        "output, interpolation=linear or another device",
        columns, rows);
}
