/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* clrecord, on packets that hold only their own numbers. Its clips are read
 * back to see which they have. */

#include <glib/gstdio.h>

#include "support/pipeline.h"
#include "support/trace.h"

/* Ten packets a second, of which the first is a key frame. */
#define PERIOD SECONDS (0.1)
#define GOP 10
/* The default margins, in packets. */
#define BEFORE 30
#define AFTER 20

typedef struct {
  const gchar *caps, *extension, *demuxer;
} Codec;

/* The muxers do not look into the packets. MP4 cannot hold the second. */
static const Codec codecs[] = {
  { .caps = "video/x-h264,stream-format=avc,alignment=au,width=16,height=16,"
            "framerate=10/1,codec_data=(buffer)0142000affe000",
      .extension = ".mp4",
      .demuxer = "qtdemux" },
  { .caps = "video/x-vp8,width=16,height=16,framerate=10/1",
      .extension = ".mkv",
      .demuxer = "matroskademux" },
};

typedef enum {
  VIDEO,
  FALLBACK,
  TRIGGER,
  PADS,
} Pad;

typedef struct {
  guint32 pad, number;
} Payload;

typedef struct {
  const Codec *codec;
  gchar *folder;
  GstElement *record;
  Trace *trace;
  /* NULL if it is not linked. */
  GstPad *pads[PADS];
  /* Its packets are lost. */
  gboolean is_silent[PADS];
  /* The next packet, and the last event. */
  guint next, event;
} Recording;

static Recording *
recording_new (const Codec *codec, const gchar *element)
{
  Recording *r = g_new (Recording, 1);
  g_autoptr (GstBus) bus = gst_bus_new ();

  *r = (Recording){ .codec = codec,
    .folder = g_dir_make_tmp ("clrecord-XXXXXX", NULL),
    .record = gst_object_ref_sink (gst_parse_launch (element, NULL)),
    .trace = trace_new (NULL, bus) };
  g_object_set (r->record, "folder", r->folder, NULL);
  gst_element_set_bus (r->record, bus);
  return r;
}

/* Fails unless the folder has the clips that were posted, and nothing else. */
static void
recording_free (Recording *r)
{
  gst_element_set_state (r->record, GST_STATE_NULL);
  fail_unless_equals_int (
      remove_folder (r->folder), trace_count (r->trace, "clip"));
  for (guint i = 0; i < PADS; i++)
    gst_clear_object (&r->pads[i]);
  gst_object_unref (r->record);
  trace_free (r->trace);
  g_free (r->folder);
  g_free (r);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Recording, recording_free)

static void
start (Recording *r, gboolean has_fallback)
{
  static const gchar *const names[PADS] = {
    [VIDEO] = "video", [FALLBACK] = "fallback_video", [TRIGGER] = "trigger"
  };
  g_autoptr (GstCaps) caps = gst_caps_from_string (r->codec->caps);

  if (has_fallback)
    gst_object_unref (
        gst_element_request_pad_simple (r->record, names[FALLBACK]));
  fail_unless_equals_int (gst_element_set_state (r->record, GST_STATE_PLAYING),
      GST_STATE_CHANGE_SUCCESS);
  for (guint i = 0; i < PADS; i++) {
    g_autoptr (GstPad) sink = gst_element_get_static_pad (r->record, names[i]);

    if (!sink)
      continue;
    r->pads[i] = gst_object_ref_sink (gst_pad_new (NULL, GST_PAD_SRC));
    gst_pad_set_active (r->pads[i], TRUE);
    fail_unless_equals_int (gst_pad_link (r->pads[i], sink), GST_PAD_LINK_OK);
    gst_check_setup_events_with_stream_id (
        r->pads[i], r->record, caps, GST_FORMAT_TIME, names[i]);
  }
}

static GstFlowReturn
push_packet (Recording *r, Pad pad)
{
  Payload payload = { .pad = pad, .number = r->next };
  GstBuffer *packet = gst_buffer_new_memdup (&payload, sizeof payload);

  packet->pts = r->next * PERIOD;
  packet->duration = PERIOD;
  if (r->next % GOP)
    GST_BUFFER_FLAG_SET (packet, GST_BUFFER_FLAG_DELTA_UNIT);
  return gst_pad_push (r->pads[pad], packet);
}

/* Goes on to just before the packet @end. */
static void
feed (Recording *r, guint end)
{
  for (; r->next < end; r->next++) {
    for (guint i = 0; i < PADS; i++) {
      if (r->pads[i] && !r->is_silent[i])
        g_assert_cmpint (push_packet (r, i), ==, GST_FLOW_OK);
    }
  }
}

static void
push_event (Recording *r, Pad pad, GstEvent *event)
{
  fail_unless (gst_pad_push_event (r->pads[pad], event));
}

static void
tell (Recording *r, const gchar *field, guint packet)
{
  guint64 time = packet * PERIOD;

  push_event (r, TRIGGER,
      gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM,
          gst_structure_new ("motion", field, G_TYPE_UINT64, time, "event",
              G_TYPE_UINT, r->event, "running-time", G_TYPE_UINT64, time,
              NULL)));
}

/* As clmotion does, these two tell of @packet some time after it. */
static void
begin (Recording *r, guint packet)
{
  feed (r, packet + GOP);
  r->event++;
  tell (r, "motion_begin", packet);
}

static void
end (Recording *r, guint packet)
{
  feed (r, packet + 3 * GOP);
  tell (r, "motion_finished", packet);
}

/* Every clip must be complete by the time of the EOS message. */
static void
finish (Recording *r, guint clips, guint errors)
{
  for (guint i = 0; i < PADS; i++) {
    expect_count (r->trace, "eos", 0);
    if (r->pads[i])
      push_event (r, i, gst_event_new_eos ());
  }
  trace_await (r->trace, "eos", 0);
  expect_count (r->trace, "clip", clips);
  expect_count (r->trace, "error", errors);
  expect_count (r->trace, "warning", 0);
}

typedef struct {
  /* With no folder or extension. */
  const gchar *name;
  guint event, part;
  gboolean has_more;
  Pad pad;
  /* Its first and last packets, and those before the event or the part. */
  guint first, last, lead;
} Clip;

static void
expect_packets (Recording *r, const gchar *path, const Clip *clip)
{
  g_autoptr (Pipeline) pipeline = pipeline_new (
      "filesrc name=file ! %s ! fakesink name=end", r->codec->demuxer);
  Trace *trace =
      trace_new (pipeline_get (pipeline, "end")->sinkpads->data, pipeline->bus);

  g_object_set (pipeline_get (pipeline, "file"), "location", path, NULL);
  gst_element_set_state (pipeline->bin, GST_STATE_PLAYING);
  trace_await (trace, "eos", 0);
  pipeline_reach (pipeline, GST_STATE_NULL);

  for (guint i = 0; i < trace->buffers->len; i++) {
    GstBuffer *packet = trace->buffers->pdata[i];
    Payload payload;

    gst_buffer_extract (packet, 0, &payload, sizeof payload);
    g_assert_cmpuint (payload.pad, ==, clip->pad);
    g_assert_cmpuint (payload.number, ==, clip->first + i);
    g_assert_cmpuint (packet->pts, ==, i * PERIOD);
    g_assert_cmpint (
        GST_BUFFER_FLAG_IS_SET (packet, GST_BUFFER_FLAG_DELTA_UNIT), ==,
        i % GOP != 0);
  }
  fail_unless_equals_int (clip->first + trace->buffers->len - 1, clip->last);
  trace_free (trace);
}

/* Waits for the clip with this @index, and checks its message and its file. */
static void
expect_clip (Recording *r, guint index, Clip clip)
{
  const GstStructure *s =
      gst_message_get_structure (trace_await (r->trace, "clip", index));
  g_autofree gchar *path = g_strconcat (
      r->folder, G_DIR_SEPARATOR_S, clip.name, r->codec->extension, NULL);
  g_autoptr (GstStructure) expected = gst_structure_new ("clip", "location",
      G_TYPE_STRING, path, "event", G_TYPE_UINT, clip.event, "part",
      G_TYPE_UINT, clip.part, "last", G_TYPE_BOOLEAN, !clip.has_more,
      "fallback", G_TYPE_BOOLEAN, clip.pad == FALLBACK, "recovered",
      G_TYPE_BOOLEAN, FALSE, "lead", G_TYPE_UINT64, clip.lead * PERIOD, NULL);
  g_autofree gchar *text = gst_structure_to_string (s);

  fail_unless (gst_structure_is_subset (s, expected), "%s", text);
  expect_packets (r, path, &clip);
}

/* The clip of a first event that begins at packet 105. Its margin goes back to
 * a key frame. */
static void
expect_usual_clip (Recording *r, Pad pad, guint last)
{
  expect_clip (r, 0,
      (Clip){ .name = "event-00h00m10s",
          .event = 1,
          .part = 1,
          .pad = pad,
          .first = 100 - BEFORE,
          .last = last,
          .lead = BEFORE + 5 });
}

/* The clips come while the stream goes on, and their margins may overlap. */
GST_START_TEST (test_margins)
{
  g_autoptr (Recording) r = recording_new (&codecs[__i__], "clrecord");

  start (r, FALSE);
  begin (r, 105);
  end (r, 152);
  begin (r, 190);
  end (r, 1200);
  expect_usual_clip (r, VIDEO, 152 + AFTER);
  expect_clip (r, 1,
      (Clip){ .name = "event-00h00m19s",
          .event = 2,
          .part = 1,
          .first = 190 - BEFORE,
          .last = 1200 + AFTER,
          .lead = BEFORE });
  finish (r, 2, 0);
}
GST_END_TEST;

/* The first margin is longer than what is kept anyway. */
GST_START_TEST (test_other_margins)
{
  g_autoptr (Recording) r =
      recording_new (codecs, "clrecord before=60 after=0 prefix=door");

  start (r, FALSE);
  begin (r, 2000);
  end (r, 2025);
  finish (r, 1, 0);
  expect_clip (r, 0,
      (Clip){ .name = "door-00h03m20s",
          .event = 1,
          .part = 1,
          .first = 1400,
          .last = 2025,
          .lead = 600 });
}
GST_END_TEST;

GST_START_TEST (test_parts)
{
  g_autoptr (Recording) r =
      recording_new (&codecs[__i__], "clrecord max-duration=10");

  start (r, FALSE);
  begin (r, 105);
  end (r, 350);
  finish (r, 3, 0);
  expect_clip (r, 0,
      (Clip){ .name = "event-00h00m10s",
          .event = 1,
          .part = 1,
          .has_more = TRUE,
          .first = 100 - BEFORE,
          .last = 209,
          .lead = BEFORE + 5 });
  expect_clip (r, 1,
      (Clip){ .name = "event-00h00m10s-part2",
          .event = 1,
          .part = 2,
          .has_more = TRUE,
          .first = 210,
          .last = 309 });
  expect_clip (r, 2,
      (Clip){ .name = "event-00h00m10s-part3",
          .event = 1,
          .part = 3,
          .first = 310,
          .last = 350 + AFTER });
}
GST_END_TEST;

/* The margin will never come, and is not waited for. */
GST_START_TEST (test_offline)
{
  g_autoptr (Recording) r = recording_new (codecs, "clrecord");

  start (r, FALSE);
  begin (r, 105);
  feed (r, 150);
  tell (r, "motion_finished", 149);
  push_event (r, VIDEO, offline_event_new ());
  expect_usual_clip (r, VIDEO, 149);

  /* Nothing from before the outage is in the next one's margin. */
  push_event (r, VIDEO,
      gst_event_new_custom (
          GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty ("online")));
  r->next = 600;
  begin (r, 610);
  end (r, 650);
  finish (r, 2, 0);
  expect_clip (r, 1,
      (Clip){ .name = "event-00h01m01s",
          .event = 2,
          .part = 1,
          .first = 600,
          .last = 650 + AFTER,
          .lead = 10 });
}
GST_END_TEST;

/* The packet at which the main stream comes back, after it has stopped at 120.
 */
static const guint comebacks[] = { 120, 140, 1000 };

GST_START_TEST (test_fallback)
{
  g_autoptr (Recording) r = recording_new (codecs, "clrecord");

  start (r, TRUE);
  begin (r, 105);
  feed (r, 120);
  r->is_silent[VIDEO] = TRUE;
  feed (r, MIN (comebacks[__i__], 150));
  r->is_silent[VIDEO] = r->next < comebacks[__i__];
  end (r, 150);
  feed (r, 250);
  expect_usual_clip (r, __i__ ? FALLBACK : VIDEO, 150 + AFTER);
  finish (r, 1, 0);
}
GST_END_TEST;

/* Puts a file in the folder's place, which stops even root from writing. */
static void
break_folder (Recording *r)
{
  fail_unless_equals_int (g_rmdir (r->folder), 0);
  fail_unless (g_file_set_contents (r->folder, "", 0, NULL));
}

static void
mend_folder (Recording *r)
{
  fail_unless_equals_int (g_remove (r->folder), 0);
  fail_unless_equals_int (g_mkdir (r->folder, 0700), 0);
}

GST_START_TEST (test_unwritable_at_the_start)
{
  g_autoptr (Recording) r =
      recording_new (codecs, __i__ ? "clrecord keep-going=true" : "clrecord");

  break_folder (r);
  fail_unless_equals_int (gst_element_set_state (r->record, GST_STATE_PLAYING),
      GST_STATE_CHANGE_FAILURE);
  expect_count (r->trace, "error", 1);
  trace_expect_words (r->trace, "error", 0, r->folder);
  mend_folder (r);
}
GST_END_TEST;

/* Begins an event while the folder cannot be written, and waits for the error.
 */
static void
fail_to_write (Recording *r)
{
  start (r, FALSE);
  break_folder (r);
  feed (r, 130);
  begin (r, 105);
  trace_expect_words (r->trace, "error", 0, "Cannot write");
  mend_folder (r);
}

GST_START_TEST (test_write_error)
{
  g_autoptr (Recording) r = recording_new (codecs, "clrecord");

  fail_to_write (r);
  fail_unless_equals_int (push_packet (r, VIDEO), GST_FLOW_ERROR);
  fail_unless_equals_int (push_packet (r, TRIGGER), GST_FLOW_ERROR);
}
GST_END_TEST;

/* The open event is tried again 30 seconds after the last frame, 129. */
GST_START_TEST (test_keep_going)
{
  g_autoptr (Recording) r = recording_new (codecs, "clrecord keep-going=true");

  fail_to_write (r);
  end (r, 600);
  finish (r, 1, 1);
  expect_clip (r, 0,
      (Clip){ .name = "event-00h00m10s-part2",
          .event = 1,
          .part = 2,
          .first = 420,
          .last = 600 + AFTER,
          .lead = 9 });
}
GST_END_TEST;

/* An open event's clip has all that has come, whether the stream ends or is
 * stopped. */
GST_START_TEST (test_end_during_an_event)
{
  g_autoptr (Recording) r = recording_new (codecs, "clrecord");

  start (r, FALSE);
  begin (r, 105);
  feed (r, 150);
  if (__i__)
    finish (r, 1, 0);
  else
    gst_element_set_state (r->record, GST_STATE_READY);
  expect_count (r->trace, "clip", 1);
  expect_usual_clip (r, VIDEO, 149);
}
GST_END_TEST;

/* The analysis ends first, and the packets of its event are yet to come. */
GST_START_TEST (test_eos_waits_for_the_video)
{
  g_autoptr (Recording) r = recording_new (codecs, "clrecord");

  start (r, FALSE);
  r->is_silent[VIDEO] = TRUE;
  begin (r, 105);
  end (r, 150);
  push_event (r, TRIGGER, gst_event_new_eos ());
  r->is_silent[VIDEO] = FALSE;
  r->is_silent[TRIGGER] = TRUE;
  r->next = 0;
  feed (r, 200);
  expect_usual_clip (r, VIDEO, 150 + AFTER);
  expect_count (r->trace, "eos", 0);
  push_event (r, VIDEO, gst_event_new_eos ());
  trace_await (r->trace, "eos", 0);
}
GST_END_TEST;

GST_START_TEST (test_no_event)
{
  g_autoptr (Recording) r = recording_new (codecs, "clrecord");

  start (r, FALSE);
  feed (r, 1000);
  finish (r, 0, 0);
}
GST_END_TEST;

static Suite *
record_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_without_context (&suite, "record");

  tcase_add_loop_test (tcase, test_margins, 0, G_N_ELEMENTS (codecs));
  tcase_add_test (tcase, test_other_margins);
  tcase_add_loop_test (tcase, test_parts, 0, G_N_ELEMENTS (codecs));
  tcase_add_test (tcase, test_offline);
  tcase_add_loop_test (tcase, test_fallback, 0, G_N_ELEMENTS (comebacks));
  tcase_add_loop_test (tcase, test_unwritable_at_the_start, 0, 2);
  tcase_add_test (tcase, test_write_error);
  tcase_add_test (tcase, test_keep_going);
  tcase_add_loop_test (tcase, test_end_during_an_event, 0, 2);
  tcase_add_test (tcase, test_eos_waits_for_the_video);
  tcase_add_test (tcase, test_no_event);
  return suite;
}

GST_CHECK_MAIN (record);
