/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "rig.h"

#include "guardpool.h"

static gboolean
parse_video (GstCaps *caps, GstVideoInfo *info)
{
  return gst_structure_has_name (
             gst_caps_get_structure (caps, 0), "video/x-raw") &&
      gst_video_info_from_caps (info, caps);
}

static GstPadProbeReturn
offer_guard_pool (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY (probe);
  Rig *rig = data;
  GstVideoInfo info;
  GstCaps *caps;

  if (GST_QUERY_TYPE (query) != GST_QUERY_ALLOCATION || rig->unguarded)
    return GST_PAD_PROBE_OK;
  gst_query_parse_allocation (query, &caps, NULL);
  if (!parse_video (caps, &info))
    return GST_PAD_PROBE_OK;

  g_autoptr (GstBufferPool) pool = guard_pool_new (caps, rig->allocator);
  gst_query_add_allocation_pool (query, pool, info.size, 0, 0);
  gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  return GST_PAD_PROBE_HANDLED;
}

Rig *
rig_new (const gchar *description, ...)
{
  g_autoptr (GError) error = NULL;
  Rig *rig = g_new0 (Rig, 1);
  va_list args;

  va_start (args, description);
  g_autofree gchar *text = g_strdup_vprintf (description, args);
  va_end (args);

  g_autoptr (GstClContext) context = gst_cl_context_new (NULL, &error);
  if (context)
    rig->element = gst_object_ref_sink (gst_parse_bin_from_description_full (
        text, TRUE, NULL, GST_PARSE_FLAG_NO_SINGLE_ELEMENT_BINS, &error));
  fail_if (error != NULL, "%s: %s", text, error ? error->message : "");

  rig->allocator = gst_cl_allocator_new (context, NULL);
  rig->bus = gst_bus_new ();
  gst_element_set_bus (rig->element, rig->bus);
  rig->harness = gst_harness_new_with_element (rig->element, "sink", "src");
  gst_pad_add_probe (rig->harness->sinkpad,
      GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
      offer_guard_pool, rig, NULL);
  return rig;
}

static void
drop_frames (Rig *rig)
{
  if (rig->in.buffer)
    gst_video_frame_unmap (&rig->in);
  if (rig->out.buffer)
    gst_video_frame_unmap (&rig->out);
  rig->in.buffer = rig->out.buffer = NULL;
  gst_clear_buffer (&rig->output);
}

void
rig_free (Rig *rig)
{
  drop_frames (rig);
  g_clear_pointer (&rig->side, gst_harness_teardown);
  gst_harness_teardown (rig->harness);
  gst_bus_set_flushing (rig->bus, TRUE);
  gst_object_unref (rig->element);
  gst_object_unref (rig->bus);
  gst_object_unref (rig->allocator);
  g_free (rig);
}

GstHarness *
rig_request_pad (Rig *rig, const gchar *name)
{
  gboolean is_sink =
      gst_element_get_pad_template (rig->element, name)->direction ==
      GST_PAD_SINK;

  rig->side = gst_harness_new_with_element (
      rig->element, is_sink ? name : NULL, is_sink ? NULL : name);
  return rig->side;
}

void
flush_harness (GstHarness *harness)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  fail_unless (gst_harness_push_event (harness, gst_event_new_flush_start ()));
  fail_unless (
      gst_harness_push_event (harness, gst_event_new_flush_stop (TRUE)));
  fail_unless (
      gst_harness_push_event (harness, gst_event_new_segment (&segment)));
}

void
rig_set_input (Rig *rig, const gchar *format, gint width, gint height)
{
  rig->in_info = video_info (format, width, height);
  gst_harness_set_src_caps (
      rig->harness, gst_video_info_to_caps (&rig->in_info));
}

guint
rig_set_awkward_input (Rig *rig, const gchar *format, guint index)
{
  Size size = awkward_sizes[index];

  rig_set_input (rig, format, size.width, size.height);
  return size.height < 100 ? 2 * PACKING_COUNT : 1;
}

void
rig_process (Rig *rig, GstBuffer *buffer)
{
  GstVideoInfo info;

  drop_frames (rig);
  fail_unless (
      gst_video_frame_map (&rig->in, &rig->in_info, buffer, GST_MAP_READ));
  GstFlowReturn ret = gst_harness_push (rig->harness, buffer);
  if (ret != GST_FLOW_OK)
    expect_error (rig->bus, "no error");
  rig->output = gst_harness_try_pull (rig->harness);
  fail_unless (rig->output != NULL);

  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (rig->harness->sinkpad);
  if (parse_video (caps, &info)) {
    fail_unless (
        gst_video_frame_map (&rig->out, &info, rig->output, GST_MAP_READ));
    if (rig->output->pool && GUARD_IS_POOL (rig->output->pool))
      fail_unless (frame_guards_intact (&rig->out));
  }
}

void
rig_paint (Rig *rig, Painter paint, gconstpointer data)
{
  GstBuffer *buffer = frame_new (&rig->in_info, rig->pushed % PACKING_COUNT,
      rig->pushed % 2 ? rig->allocator : NULL, paint, data);

  GST_BUFFER_PTS (buffer) =
      gst_util_uint64_scale (rig->pushed++, GST_SECOND, 30);
  GST_BUFFER_DURATION (buffer) = GST_SECOND / 30;
  rig_process (rig, buffer);
}

void
expect_error (GstBus *bus, const gchar *pattern)
{
  g_autoptr (GstMessage) message =
      gst_bus_timed_pop_filtered (bus, 20 * GST_SECOND, GST_MESSAGE_ERROR);
  g_autoptr (GError) error = NULL;

  fail_unless (message != NULL, "nothing like \"%s\" on the bus", pattern);
  gst_message_parse_error (message, &error, NULL);
  fail_unless (g_pattern_match_simple (pattern, error->message),
      "\"%s\" is not like \"%s\"", error->message, pattern);
}

void
rig_expect_error (Rig *rig, GstBuffer *buffer, const gchar *pattern)
{
  if (!buffer)
    buffer = frame_new (&rig->in_info, PACKING_DEFAULT, NULL, NULL, NULL);
  fail_unless (
      gst_harness_push (rig->harness, buffer) <= GST_FLOW_NOT_NEGOTIATED);
  fail_unless_equals_int (gst_harness_buffers_in_queue (rig->harness), 0);
  expect_error (rig->bus, pattern);
}

void
rig_expect_warning (Rig *rig, const gchar *pattern)
{
  g_autoptr (GstMessage) message =
      gst_bus_pop_filtered (rig->bus, GST_MESSAGE_WARNING);
  g_autoptr (GError) error = NULL;

  if (message)
    gst_message_parse_warning (message, &error, NULL);
  fail_unless (error ?
          pattern && g_pattern_match_simple (pattern, error->message) :
          !pattern,
      "the warning is \"%s\"", error ? error->message : "missing");
}

void
expect_sample (const GstVideoFrame *frame, gint component, gint x, gint y,
    gdouble wanted, gdouble tolerance)
{
  const GstVideoFormatInfo *format = frame->info.finfo;
  gint got = ref_sample (frame, component, x << format->w_sub[component],
      y << format->h_sub[component]);

  if (!(ABS (got - wanted) <= tolerance))
    fail ("(%d, %d) of component %d of %s %dx%d is %d, not %g", x, y, component,
        format->name, frame->info.width, frame->info.height, got, wanted);
}
