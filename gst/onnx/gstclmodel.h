/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A network in ONNX Runtime, which takes one picture. Any thread may run it. */

#pragma once

#include <gst/gst.h>

/* What a run gives: @rows of @columns floats. Free @values with g_free(). */
typedef struct {
  gfloat *values;
  gsize rows, columns;
} GstClModelOutput;

typedef struct {
  gchar *path;
  /* Of the picture, which has three planes of float32 or else float16. */
  gint width, height;
  gboolean is_half;
  /* The `names` in its metadata, or NULL. */
  gchar *names;
  /* Its output for a black picture. */
  GstClModelOutput sample;
} GstClModel;

/* Loads it, or gives the copy that is loaded already. */
GstClModel *gst_cl_model_obtain (
    const gchar *path, const gchar *provider, GError **error);
void gst_cl_model_release (GstClModel *model);

/* The picture's bytes. */
gsize gst_cl_model_input_size (const GstClModel *model);

/* It fails if any value is NaN. */
gboolean gst_cl_model_run (GstClModel *model, gpointer picture,
    GstClModelOutput *output, GError **error);

/* Has the model's own thread call @func, after those that asked before. */
void gst_cl_model_enqueue (
    GstClModel *model, GDestroyNotify func, gpointer data);

/* Sets an error that names the model. Returns FALSE. */
gboolean gst_cl_model_fail (const GstClModel *model, GError **error,
    const gchar *format, ...) G_GNUC_PRINTF (3, 4);
