/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* clcount, on frames with another tracker's metas. */

#include <gst/video/video.h>

#include "support/suite.h"

typedef struct {
  GstHarness *harness;
  GstElement *element;
  GstBus *bus;
  gsize size;
  guint pushed;
} Gate;

#define SIZE "width=320,height=180,framerate=10/1"

static Gate *
gate_new (const gchar *caps, const gchar *lines, const gchar *zones)
{
  Gate *gate = g_new0 (Gate, 1);

  gate->harness = gst_harness_new ("clcount");
  gate->element = gate->harness->element;
  gate->bus = gst_bus_new ();
  gst_element_set_bus (gate->element, gate->bus);
  g_object_set (gate->element, "lines", lines, "zones", zones, NULL);
  gst_harness_set_src_caps_str (gate->harness, caps);
  return gate;
}

static void
gate_free (Gate *gate)
{
  gst_element_set_bus (gate->element, NULL);
  gst_bus_set_flushing (gate->bus, TRUE);
  gst_object_unref (gate->bus);
  gst_harness_teardown (gate->harness);
  g_free (gate);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Gate, gate_free)

/* A frame with object 5 at @x, and a region with no id that mirrors it. */
static GstBuffer *
frame_with (Gate *gate, gint x)
{
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, gate->size, NULL);

  gst_buffer_memset (buffer, 0, 0, gate->size);
  GST_BUFFER_PTS (buffer) = gate->pushed++ * GST_SECOND / 10;
  gst_buffer_add_video_region_of_interest_meta (
      buffer, "face", 300 - x, 9, 9, 9);
  gst_video_region_of_interest_meta_add_param (
      gst_buffer_add_video_region_of_interest_meta (
          buffer, "person", x - 10, 100, 20, 40),
      gst_structure_new ("object_id", "id", G_TYPE_INT, 5, NULL));
  return buffer;
}

/* The very same buffer comes out, though it is shared. */
static void
pass (Gate *gate, gint x)
{
  g_autoptr (GstBuffer) in = frame_with (gate, x);
  g_autoptr (GstBuffer) out =
      gst_harness_push_and_pull (gate->harness, gst_buffer_ref (in));

  fail_unless (in == out);
}

/* The next message has @fields, and is at frame number @frame. */
static void
expect_message (Gate *gate, guint frame, const gchar *fields)
{
  g_autoptr (GstMessage) message = gst_bus_pop_filtered (
      gate->bus, GST_MESSAGE_ELEMENT | GST_MESSAGE_WARNING | GST_MESSAGE_ERROR);
  GstClockTime time = frame * GST_SECOND / 10;

  fail_unless_equals_int (message != NULL, fields != NULL);
  if (!message)
    return;

  g_autoptr (GstStructure) wanted = gst_structure_from_string (fields, NULL);
  g_autofree gchar *got =
      gst_structure_to_string (gst_message_get_structure (message));
  gst_structure_set (wanted, "id", G_TYPE_INT, 5, "running-time", G_TYPE_UINT64,
      time, "stream-time", G_TYPE_UINT64, time, "label", G_TYPE_STRING,
      "person", "category", G_TYPE_STRING, "person", NULL);
  fail_unless (
      gst_structure_is_equal (gst_message_get_structure (message), wanted),
      "%s", got);
}

static guint
count_of (Gate *gate, const gchar *field)
{
  g_autoptr (GstStructure) counts = NULL;
  guint count = 0;

  g_object_get (gate->element, "counts", &counts, NULL);
  fail_unless (gst_structure_get_uint (counts, field, &count), "%s", field);
  return count;
}

/* The object gets its box only on the right. Points that are no points are
 * passed over. */
static GstBuffer *
frame_with_path (Gate *gate)
{
  gate->pushed = 9;
  GstBuffer *buffer = frame_with (gate, 280);
  gpointer state = NULL;
  gst_buffer_iterate_meta (buffer, &state);
  gst_video_region_of_interest_meta_add_param (
      (GstVideoRegionOfInterestMeta *) gst_buffer_iterate_meta (buffer, &state),
      gst_structure_from_string (
          "track, path=< <200000000, 40, 100, 20, 40>, <1, 2>, "
          "<500000000, 200, 100, 20, 40> >",
          NULL));
  return buffer;
}

GST_START_TEST (test_path)
{
  g_autoptr (Gate) gate = gate_new (
      "video/x-raw,format=I420," SIZE, "gate: 0.5,0,0.5,1", "porch: 0,0,0.3,1");

  gst_buffer_unref (
      gst_harness_push_and_pull (gate->harness, frame_with_path (gate)));
  expect_message (gate, 2, "zone, zone=porch, kind=enter, seconds=0.0");
  expect_message (gate, 5, "crossing, line=gate, direction=right");
  expect_message (gate, 5, "zone, zone=porch, kind=leave, seconds=0.3");
  expect_message (gate, 0, NULL);
}
GST_END_TEST;

/* Three messages date from before the only frame, and EOS brings the last. */
GST_START_TEST (test_unix_time)
{
  g_autoptr (Gate) gate = gate_new ("video/x-raw,format=I420," SIZE,
      "gate: 0.5,0,0.5,1", "porch: 0,0,0.3,1; yard: 0.8,0,1,1");
  GstBuffer *buffer = frame_with_path (gate);
  guint count = 0;

  add_clock_time (buffer);
  gst_buffer_unref (gst_harness_push_and_pull (gate->harness, buffer));
  gst_harness_push_event (gate->harness, gst_event_new_eos ());
  for (GstMessage *message;
       (message = gst_bus_pop_filtered (gate->bus, GST_MESSAGE_ELEMENT));
       gst_message_unref (message), count++)
    expect_clock_time (gst_message_get_structure (message));
  fail_unless_equals_int (count, 5);
}
GST_END_TEST;

/* The same id on the line's other side is another object, and counts go on. */
GST_START_TEST (test_offline_forgets_tracks)
{
  g_autoptr (Gate) gate =
      gate_new ("video/x-raw,format=I420," SIZE, "0.5,0,0.5,1", NULL);

  pass (gate, 100);
  pass (gate, 200);
  expect_message (gate, 1, "crossing, line=(string)1, direction=right");
  fail_unless (gst_harness_push_event (gate->harness, offline_event_new ()));
  pass (gate, 100);
  expect_message (gate, 0, NULL);
  pass (gate, 200);
  expect_message (gate, 3, "crossing, line=(string)1, direction=right");
  fail_unless_equals_int (count_of (gate, "1-right"), 2);
}
GST_END_TEST;

GST_START_TEST (test_any_caps)
{
  static const gchar *const caps[] = {
    "video/x-raw,format=I420," SIZE,
    "video/x-raw(memory:CUDAMemory),format=P010_10LE," SIZE,
    "video/x-raw(memory:DMABuf, meta:Other),format=NOT_YET_KNOWN," SIZE,
  };
  g_autoptr (Gate) gate =
      gate_new (caps[__i__], "front 門: 0.5,0,0.5,1", "front 門: 0.7,0,1,1");

  g_object_set (gate->element, "dwell-time", 0.1, NULL);
  fail_unless_equals_int (count_of (gate, "front 門-left"), 0);
  pass (gate, 100);
  pass (gate, 280);
  pass (gate, 280);
  expect_message (gate, 1, "crossing, line=\"front 門\", direction=right");
  expect_message (gate, 1, "zone, zone=\"front 門\", kind=enter, seconds=0.0");
  expect_message (gate, 2, "zone, zone=\"front 門\", kind=dwell, seconds=0.1");
  expect_message (gate, 0, NULL);
  fail_unless (count_of (gate, "front 門-right") == 1 &&
      count_of (gate, "front 門-entered") == 1 &&
      count_of (gate, "front 門-inside") == 1);

  g_autoptr (GstCaps) wanted = gst_caps_from_string (caps[__i__]);
  g_autoptr (GstCaps) got = gst_pad_get_current_caps (gate->harness->sinkpad);
  fail_unless (gst_caps_is_strictly_equal (got, wanted));

  g_signal_emit_by_name (gate->element, "reset");
  fail_unless_equals_int (count_of (gate, "front 門-right"), 0);
}
GST_END_TEST;

GST_START_TEST (test_what_ends_a_visit)
{
  g_autoptr (Gate) gate =
      gate_new ("video/x-raw,format=I420," SIZE, NULL, "0,0,1,1");

  pass (gate, 100);
  pass (gate, 100);
  expect_message (gate, 0, "zone, zone=(string)1, kind=enter, seconds=0.0");

  if (__i__ == 0) {
    gst_harness_push_event (gate->harness, gst_event_new_eos ());
  } else if (__i__ == 1) {
    gst_harness_push_event (gate->harness, gst_event_new_flush_start ());
    gst_harness_push_event (gate->harness, gst_event_new_flush_stop (TRUE));
  } else if (__i__ == 2) {
    gst_harness_push_event (
        gate->harness, gst_event_new_gap (GST_SECOND, 2 * GST_SECOND));
  } else if (__i__ == 3) {
    gst_harness_push_event (gate->harness, offline_event_new ());
  } else if (__i__ == 4) {
    gst_harness_push_event (
        gate->harness, gst_event_new_segment_done (GST_FORMAT_TIME, 0));
  } else {
    gst_element_set_state (gate->element, GST_STATE_READY);
  }
  expect_message (gate, 1, "zone, zone=(string)1, kind=leave, seconds=0.1");

  gst_element_set_state (gate->element, GST_STATE_READY);
  expect_message (gate, 0, NULL);
  fail_unless_equals_int (count_of (gate, "1-entered"), 1);
  gst_element_set_state (gate->element, GST_STATE_PAUSED);
  fail_unless_equals_int (count_of (gate, "1-entered"), 0);
}
GST_END_TEST;

static GstBusSyncReply
read_and_reset (GstBus *bus, GstMessage *message, gpointer gate)
{
  if (gst_message_has_name (message, "crossing")) {
    fail_unless_equals_int (count_of (gate, "1-right"), 1);
    g_signal_emit_by_name (GST_MESSAGE_SRC (message), "reset");
  }
  return GST_BUS_PASS;
}

GST_START_TEST (test_handler_calls_back)
{
  g_autoptr (Gate) gate =
      gate_new ("video/x-raw,format=I420," SIZE, "0.5,0,0.5,1", NULL);

  gst_bus_set_sync_handler (gate->bus, read_and_reset, gate, NULL);
  pass (gate, 100);
  pass (gate, 200);
  expect_message (gate, 1, "crossing, line=(string)1, direction=right");
  fail_unless_equals_int (count_of (gate, "1-right"), 0);
}
GST_END_TEST;

GST_START_TEST (test_malformed)
{
  g_autoptr (Gate) gate = gate_new ("video/x-raw,format=I420," SIZE,
      __i__ ? "a: 0,0,1" : NULL, __i__ ? NULL : "a: 0,0,1");
  g_autoptr (GError) error = NULL;

  fail_unless_equals_int (
      gst_harness_push (gate->harness, frame_with (gate, 100)), GST_FLOW_ERROR);
  g_autoptr (GstMessage) message =
      gst_bus_pop_filtered (gate->bus, GST_MESSAGE_ERROR);
  gst_message_parse_error (message, &error, NULL);
  fail_unless (g_str_has_prefix (error->message,
      __i__ ? "lines: the line \"a: 0,0,1\"" : "zones: the zone \"a: 0,0,1\""));
}
GST_END_TEST;

/* The pixel's second unpacked component, luma or red, and its third. */
static guint
pixel_at (GstBuffer *buffer, const GstVideoInfo *info, gint x, gint y)
{
  const GstVideoFormatInfo *format = info->finfo;
  guint16 row[4 * 384];
  GstVideoFrame frame;

  fail_unless (gst_video_frame_map (&frame, info, buffer, GST_MAP_READ));
  format->unpack_func (
      format, 0, row, frame.data, frame.info.stride, 0, y, info->width);
  gst_video_frame_unmap (&frame);
  if (gst_video_format_get_info (format->unpack_format)->bits > 8)
    return (guint) row[4 * x + 1] << 16 | row[4 * x + 2];
  return ((guint8 *) row)[4 * x + 1] << 8 | ((guint8 *) row)[4 * x + 2];
}

GST_START_TEST (test_display)
{
  static const gchar *const formats[] = { "I420", "NV12", "YUY2", "GRAY8",
    "BGRx", "RGB", "RGB16", "GRAY16_LE", "P010_10LE", "v210", "NV12_4L4",
    "GBR_10LE" };

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    g_autofree gchar *text =
        g_strdup_printf ("video/x-raw,format=%s," SIZE, formats[i]);
    g_autoptr (GstCaps) caps = gst_caps_from_string (text);
    g_autoptr (Gate) gate = gate_new (text,
        "a name that is far too long for this frame to show it all: "
        "0.5,0,0.5,1",
        "門: 0,0.8,1,1");
    GstVideoInfo info;

    fail_unless (gst_video_info_from_caps (&info, caps));
    gate->size = info.size;
    g_object_set (gate->element, "display", TRUE, NULL);
    g_autoptr (GstBuffer) in = frame_with (gate, 100);
    g_autoptr (GstBuffer) out =
        gst_harness_push_and_pull (gate->harness, gst_buffer_ref (in));
    guint blank = pixel_at (in, &info, 20, 20);

    fail_unless (pixel_at (in, &info, 160, 20) == blank &&
            pixel_at (out, &info, 20, 20) == blank &&
            pixel_at (out, &info, 160, 20) != blank &&
            pixel_at (out, &info, 319, 170) != blank,
        "%s", formats[i]);
    expect_message (gate, 0, NULL);

    g_object_set (gate->element, "display", FALSE, NULL);
    pass (gate, 100);
  }
}
GST_END_TEST;

GST_START_TEST (test_display_that_cannot_draw)
{
  g_autoptr (Gate) gate =
      gate_new ("video/x-raw(memory:DMABuf),format=NOT_YET_KNOWN," SIZE,
          "0.5,0,0.5,1", NULL);

  g_object_set (gate->element, "display", TRUE, NULL);
  gst_buffer_unref (
      gst_harness_push_and_pull (gate->harness, frame_with (gate, 100)));
  g_autoptr (GstMessage) warning =
      gst_bus_pop_filtered (gate->bus, GST_MESSAGE_WARNING);
  fail_unless (warning != NULL);
  pass (gate, 200);
  expect_message (gate, 1, "crossing, line=(string)1, direction=right");
}
GST_END_TEST;

static Suite *
count_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_without_context (&suite, "clcount");

  tcase_add_loop_test (tcase, test_any_caps, 0, 3);
  tcase_add_loop_test (tcase, test_what_ends_a_visit, 0, 6);
  tcase_add_test (tcase, test_handler_calls_back);
  tcase_add_loop_test (tcase, test_malformed, 0, 2);
  tcase_add_test (tcase, test_display);
  tcase_add_test (tcase, test_display_that_cannot_draw);
  tcase_add_test (tcase, test_path);
  tcase_add_test (tcase, test_unix_time);
  tcase_add_test (tcase, test_offline_forgets_tracks);
  return suite;
}

GST_CHECK_MAIN (count);
