/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclimage.h"
#include "gstcltable.h"

/* A user's own code for each pixel, with the names and types of its uniforms.
 */
typedef struct _GstClCustom GstClCustom;

/* Why @uniforms, which may be NULL, cannot be members of Frame, or NULL. */
gchar *gst_cl_uniforms_find_fault (const GstStructure *uniforms);

/* The compiler's messages call @code by @name. @uniforms has no fault. */
GstClCustom *gst_cl_custom_new (
    const gchar *name, const gchar *code, const GstStructure *uniforms);
void gst_cl_custom_free (GstClCustom *custom);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClCustom, gst_cl_custom_free)

/* Whether @uniforms differ at most in their values from those of @custom. */
gboolean gst_cl_custom_takes (
    const GstClCustom *custom, const GstStructure *uniforms);

typedef struct {
  const GstClImage *in, *reference, *out;
  gboolean has_alpha, reference_has_alpha;
  /* In seconds. */
  gdouble time;
  const GstStructure *uniforms;
} GstClCustomFrame;

/* Unless it @runs, the code is only compiled. @values starts as { 0 }. */
void gst_cl_custom_launch (GstClJob *job, const GstClCustom *custom,
    GstClTable *values, const GstClCustomFrame *frame, gboolean runs);
