/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclimage.h"

/* |a - b| of two pictures' luma or GRAY16. @out is GRAY16, or may be GRAY8 if
 * neither input is. It is 0 if @b is NULL. The infos bring RGB, and another
 * range, onto the scale of a YUV input. */
void gst_cl_absdiff_run (GstClJob *job, const GstClImage *a,
    const GstVideoInfo *a_info, const GstClImage *b, const GstVideoInfo *b_info,
    const GstClImage *out, gboolean is_signed);

/* A copy of the last frame's luma. It starts as { 0 }. */
typedef struct {
  GstClScratch scratch;
  GstClLayout layout;
  gint width, height;
} GstClPrevious;

/* The same with @previous for b, which @a then replaces. */
void gst_cl_absdiff_run_previous (GstClJob *job, const GstClImage *a,
    GstClPrevious *previous, const GstClImage *out, gboolean is_signed);

/* Forgets the frame, and keeps the memory. */
void gst_cl_previous_reset (GstClPrevious *previous);
void gst_cl_previous_clear (GstClPrevious *previous);
