/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pipeline.h"

/* Sets the bytes from row to row, and those in use, if @pad has NV12. */
static void
measure_rows (GstPad *pad, gsize *stride, gsize *used)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  const GstStructure *s = gst_caps_get_structure (caps, 0);
  gint width;

  if (g_strcmp0 (gst_structure_get_string (s, "format"), "NV12") == 0 &&
      gst_structure_get_int (s, "width", &width)) {
    *stride = GST_ROUND_UP_4 (width);
    *used = width;
  }
}

static void
digest_frame (
    GstElement *sink, GstBuffer *buffer, GstPad *pad, Pipeline *pipeline)
{
  gpointer state = NULL;
  guint digest = 0;
  GstMapInfo map;
  GstMeta *meta;

  if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
    return;

  gsize stride = map.size, used = map.size;
  if (pipeline->skips_padding)
    measure_rows (pad, &stride, &used);
  for (gsize row = 0; row < map.size; row += stride) {
    for (gsize i = row; i < row + used; i++)
      digest = digest * 31 + map.data[i];
  }
  gst_buffer_unmap (buffer, &map);

  while ((meta = gst_buffer_iterate_meta_filtered (
              buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
    const GstVideoRegionOfInterestMeta *box =
        (GstVideoRegionOfInterestMeta *) meta;

    digest += noise (box->w, box->h, box->x, box->y);
  }
  g_array_append_val (pipeline->digests, digest);
}

Pipeline *
pipeline_new (const gchar *description, ...)
{
  Pipeline *pipeline = g_new0 (Pipeline, 1);
  g_autoptr (GError) error = NULL;
  va_list args;

  va_start (args, description);
  g_autofree gchar *text = g_strdup_vprintf (description, args);
  va_end (args);

  pipeline->bin = gst_object_ref_sink (gst_parse_launch (text, &error));
  fail_if (error != NULL, "%s: %s", text, error ? error->message : "");
  pipeline->bus = gst_element_get_bus (pipeline->bin);
  pipeline->digests = g_array_new (FALSE, FALSE, sizeof (guint));

  g_autoptr (GstElement) sink =
      gst_bin_get_by_name (GST_BIN (pipeline->bin), "sink");
  if (sink)
    g_signal_connect (sink, "handoff", G_CALLBACK (digest_frame), pipeline);
  return pipeline;
}

void
pipeline_free (Pipeline *pipeline)
{
  pipeline_reach (pipeline, GST_STATE_NULL);
  gst_bus_set_flushing (pipeline->bus, TRUE);
  gst_object_unref (pipeline->bus);
  gst_object_unref (pipeline->bin);
  g_array_unref (pipeline->digests);
  g_free (pipeline);
}

gchar *
pipeline_try (Pipeline *pipeline)
{
  g_autoptr (GError) error = NULL;

  gst_element_set_state (pipeline->bin, GST_STATE_PLAYING);
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
      pipeline->bus, 200 * GST_SECOND, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  fail_unless (message != NULL, "the pipeline hangs");
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS)
    return NULL;

  gst_message_parse_error (message, &error, NULL);
  return g_strdup (error->message);
}

void
pipeline_play (Pipeline *pipeline)
{
  g_autofree gchar *error = pipeline_try (pipeline);

  fail_if (error != NULL, "%s", error ? error : "");
}

void
pipeline_reach (Pipeline *pipeline, GstState state)
{
  gst_element_set_state (pipeline->bin, state);
  GstStateChangeReturn ret =
      gst_element_get_state (pipeline->bin, NULL, NULL, 100 * GST_SECOND);
  fail_unless (
      ret == GST_STATE_CHANGE_SUCCESS || ret == GST_STATE_CHANGE_NO_PREROLL);
}

GstElement *
pipeline_get (Pipeline *pipeline, const gchar *name)
{
  GstElement *child = gst_bin_get_by_name (GST_BIN (pipeline->bin), name);

  fail_unless (child != NULL);
  gst_object_unref (child);
  return child;
}

gboolean
same_digests (const GArray *a, const GArray *b)
{
  return a->len > 0 && a->len == b->len &&
      memcmp (a->data, b->data, a->len * sizeof (guint)) == 0;
}
