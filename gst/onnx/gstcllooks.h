/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Decides when to show an object to the model, and keeps what it answers. */

#pragma once

#include "gstclevidence.h"

/* clclassify's properties of the same names. */
typedef struct {
  gdouble threshold;
  guint max_looks;
} GstClLookParams;

/* What is known of each object, by its id. */
typedef struct _GstClLooks GstClLooks;

/* @labels, with a GstClLabel for each class, must outlive it. */
GstClLooks *gst_cl_looks_new (const GArray *labels);
void gst_cl_looks_free (GstClLooks *looks);

/* Takes note of a frame's array of GstClObject. */
void gst_cl_looks_see (
    GstClLooks *looks, const GArray *objects, GstClockTime now);

/* The object that has waited longest for a look that is due, or NULL. It counts
 * as having had it. */
const GstClObject *gst_cl_looks_take_next (GstClLooks *looks,
    const GstClLookParams *params, const GArray *objects, gint width,
    gint height);

/* Whether that look is to be a close one. */
gboolean gst_cl_looks_is_close (GstClLooks *looks, gint id);

/* What that look found, or NULL if it could not be taken. */
void gst_cl_looks_add (GstClLooks *looks, gint id, const GstClAnswer *answer);

GstClLabel gst_cl_looks_get_label (GstClLooks *looks,
    const GstClLookParams *params, const GstClObject *object);
