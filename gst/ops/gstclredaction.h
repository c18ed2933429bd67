/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclimage.h"
#include "gstcltable.h"
#include "kernels/redact-shared.h"

/* Hides parts of a picture: list them, and then run. */

typedef struct {
  GstClRedactMethod method;
  /* ARGB. */
  guint color;
  /* Hide all but the parts. */
  gboolean invert;
} GstClRedactParams;

typedef struct _GstClRedaction GstClRedaction;

GstClRedaction *gst_cl_redaction_new (void);
void gst_cl_redaction_free (GstClRedaction *state);

/* Starts an empty list, for a frame of this size. */
void gst_cl_redaction_begin (GstClRedaction *state, gint width, gint height);

/* These count pixels, and may reach beyond the frame. */
void gst_cl_redaction_add_rectangle (GstClRedaction *state, gdouble left,
    gdouble top, gdouble right, gdouble bottom);
void gst_cl_redaction_add_polygon (
    GstClRedaction *state, const cl_float2 *corners, guint count);

/* Between pictures of @info. @mask, which may be NULL, is one more part. */
void gst_cl_redaction_run (GstClJob *job, GstClRedaction *state,
    const GstClImage *in, const GstClImage *mask, const GstClImage *out,
    const GstVideoInfo *info, const GstClRedactParams *params);
