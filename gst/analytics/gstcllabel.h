/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What an object has been named, and the `only` property that chooses by that.
 */

#pragma once

#include <glib.h>

typedef enum {
  GST_CL_CATEGORY_UNKNOWN,
  GST_CL_CATEGORY_PERSON,
  GST_CL_CATEGORY_VEHICLE,
  GST_CL_CATEGORY_ANIMAL,
  GST_CL_CATEGORY_OTHER,
  GST_CL_CATEGORY_COUNT
} GstClCategory;

/* { 0 } is an object with no label, for which none will come. */
typedef struct {
  /* An interned string, or NULL. */
  const gchar *name;
  GstClCategory category;
  /* Further looks are due. */
  gboolean pending;
  gdouble confidence;
} GstClLabel;

const gchar *gst_cl_category_name (GstClCategory category);

/* The category of a label or a category's name, in any letter case. */
GstClCategory gst_cl_category_of (const gchar *label);

/* Its name, or `unknown`. */
const gchar *gst_cl_label_name (const GstClLabel *label);

/* The words of `only`, folded to one case. NULL if it has none, which takes
 * everything. */
GStrv gst_cl_only_parse (const gchar *text);

/* Whether @label says too little for @filter: it has no name, or it is only
 * "vehicle" where @filter asks for a car. */
gboolean gst_cl_only_doubts (GStrv filter, const GstClLabel *label);

/* Whether @filter takes an object. Its word `unknown` takes one that it doubts,
 * once that is settled or @has_gone. */
gboolean gst_cl_only_takes (
    GStrv filter, const GstClLabel *label, gboolean has_gone);

/* @word as a filter has it. */
gchar *gst_cl_only_fold (const gchar *word);
