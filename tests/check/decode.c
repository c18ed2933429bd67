/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* cldecode, with decoders that misbehave to a script. Packets and frames go by
 * their numbers. */

#include "support/mockdecoder.h"
#include "support/trace.h"

/* As in MOCK_CAPS, with a key frame each second. */
#define PERIOD SECONDS (0.1)
#define GOP 10
/* The frames that a slow decoder holds back: some, but less than a GOP. */
#define DELAY 4

typedef struct {
  GstHarness *harness;
  Trace *trace;
  /* The next packet, and how many frames have been checked. */
  guint next, checked;
} Decoding;

static Decoding *
decoding_new (const gchar *element, gboolean is_live)
{
  Decoding *d = g_new0 (Decoding, 1);
  g_autoptr (GstBus) bus = gst_bus_new ();
  g_autoptr (GstElement) decode =
      gst_object_ref_sink (gst_parse_launch (element, NULL));

  d->harness = gst_harness_new_with_element (decode, "sink", "src");
  d->trace = trace_new (d->harness->sinkpad, bus);
  gst_element_set_bus (decode, bus);
  gst_harness_set_live (d->harness, is_live);
  gst_harness_set_caps_str (d->harness, MOCK_CAPS, MOCK_FRAME_CAPS);
  return d;
}

static void
decoding_free (Decoding *d)
{
  gst_harness_teardown (d->harness);
  trace_free (d->trace);
  g_free (d);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Decoding, decoding_free)

static GstFlowReturn
push_packet (Decoding *d, gboolean is_damaged)
{
  GstBuffer *packet = mock_packet_new (d->next % GOP == 0, is_damaged);

  packet->pts = d->next++ * PERIOD;
  packet->duration = PERIOD;
  add_clock_time (packet);
  return gst_harness_push (d->harness, packet);
}

/* Both go on to just before the packet @end. */
static void
feed (Decoding *d, guint end)
{
  while (d->next < end)
    fail_unless_equals_int (push_packet (d, FALSE), GST_FLOW_OK);
}

static void
feed_damage (Decoding *d, guint end)
{
  while (d->next < end)
    fail_unless_equals_int (push_packet (d, TRUE), GST_FLOW_OK);
}

static void
push_event (Decoding *d, GstEvent *event)
{
  fail_unless (gst_harness_push_event (d->harness, event));
}

static void
finish (Decoding *d, guint warnings, guint losses)
{
  push_event (d, gst_event_new_eos ());
  fail_unless (GST_PAD_IS_EOS (d->harness->sinkpad));
  expect_count (d->trace, "error", 0);
  expect_count (d->trace, "warning", warnings);
  expect_count (d->trace, "lost", losses);
}

/* The next frames must be those from @start to before @end, from @decoder. */
static void
expect_frames (Decoding *d, guint start, guint end, guint8 decoder)
{
  for (guint i = start; i < end; i++) {
    fail_unless (d->checked < d->trace->buffers->len, "no frame %u", i);

    GstBuffer *frame = d->trace->buffers->pdata[d->checked++];
    fail_unless_equals_int64 (frame->pts, i * PERIOD);
    fail_unless (gst_buffer_memcmp (frame, 0, &decoder, sizeof decoder) == 0,
        "frame %u is not from decoder %u", i, decoder);
  }
}

/* The same, and no more may follow. */
static void
expect_last_frames (Decoding *d, guint start, guint end, guint8 decoder)
{
  expect_frames (d, start, end, decoder);
  fail_unless_equals_int (d->trace->buffers->len, d->checked);
}

/* The only loss and the only gap must be from @start to before @end. */
static void
expect_loss (Decoding *d, guint start, guint end)
{
  fail_unless_equals_int64 (
      trace_get_time (d->trace, "lost", 0, "running-time"), start * PERIOD);
  fail_unless_equals_int64 (
      trace_get_time (d->trace, "lost", 0, "duration"), (end - start) * PERIOD);
  fail_unless_equals_int64 (
      trace_expect_covered (d->trace, 0, d->next * PERIOD, 1),
      (end - start) * PERIOD);
}

/* How many frames came out before @event, or -1 if it has not. */
static gint
count_frames_before (Decoding *d, GstEvent *event)
{
  gint frames = 0;

  for (guint i = 0; i < d->trace->items->len; i++) {
    if (d->trace->items->pdata[i] == event)
      return frames;
    frames += GST_IS_BUFFER (d->trace->items->pdata[i]);
  }
  return -1;
}

static GstEvent *
mark_new (void)
{
  return gst_event_new_custom (
      GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty ("mark"));
}

/* With no clmotion downstream, `skim` changes nothing. */
GST_START_TEST (test_best_decodes_everything)
{
  g_autoptr (Decoding) d =
      decoding_new (__i__ ? "cldecode skim=true" : "cldecode", FALSE);

  feed (d, 100);
  finish (d, 0, 0);
  expect_last_frames (d, 0, 100, 0);
}
GST_END_TEST;

static const struct {
  MockFault fault;
  const gchar *words;
} faults[] = {
  { .fault = MOCK_FAILS_TO_OPEN, .words = "No session is left" },
  { .fault = MOCK_REFUSES_FORMAT, .words = "No such profile" },
  { .fault = MOCK_GIVES_NOTHING, .words = "no frames" },
  { .fault = MOCK_GIVES_ODD_FRAMES, .words = "that downstream takes" },
};

/* The shorter stream ends before a silent decoder could be known for one. */
GST_START_TEST (test_passed_over)
{
  guint which = __i__ / 2, length = __i__ % 2 ? 100 : 5;
  g_autoptr (Decoding) d = decoding_new ("cldecode", FALSE);

  mock_scripts[0].fault = faults[which].fault;
  feed (d, length);
  finish (d, 1, 0);
  trace_expect_words (d->trace, "warning", 0, "mockdec0 does not work");
  trace_expect_words (d->trace, "warning", 0, "mockdec1 takes its place");
  /* At the end of a stream, the base class has an error of its own for that. */
  trace_expect_words (d->trace, "warning", 0,
      faults[which].fault == MOCK_GIVES_NOTHING && length < GOP ?
          "No valid frames" :
          faults[which].words);
  expect_last_frames (d, 0, length, 1);
}
GST_END_TEST;

GST_START_TEST (test_two_passed_over)
{
  g_autoptr (Decoding) d = decoding_new ("cldecode", TRUE);

  mock_scripts[0].fault = MOCK_GIVES_NOTHING;
  mock_scripts[1].fault = MOCK_FAILS_TO_OPEN;
  feed (d, 100);
  finish (d, 2, 0);
  expect_last_frames (d, 0, 100, 2);
}
GST_END_TEST;

/* It is told once, and the best is taken again when it has a session. */
GST_START_TEST (test_no_session_left)
{
  g_autoptr (Decoding) d = decoding_new ("cldecode", TRUE);

  feed (d, 20);
  mock_scripts[0].fault = faults[__i__].fault;
  for (guint end = 40; end <= 60; end += 20) {
    push_event (d, offline_event_new ());
    feed (d, end);
  }
  mock_scripts[0].fault = MOCK_WORKS;
  push_event (d, offline_event_new ());
  feed (d, 80);
  finish (d, 1, 0);
  trace_expect_words (d->trace, "warning", 0, faults[__i__].words);
  expect_frames (d, 0, 20, 0);
  expect_frames (d, 20, 60, 1);
  expect_last_frames (d, 60, 80, 0);
}
GST_END_TEST;

/* It is fatal to none, some or all of the decoders. One that survives it is
 * used for one GOP only. */
GST_START_TEST (test_damage_at_the_start)
{
  g_autoptr (Decoding) d = decoding_new ("cldecode", FALSE);

  for (gint i = 0; i < __i__; i++)
    mock_scripts[i].is_strict = TRUE;
  feed_damage (d, 1);
  feed (d, 40);
  finish (d, 0, 1);
  expect_frames (d, 10, 20, __i__ % MOCK_DECODERS);
  expect_last_frames (d, 20, 40, 0);
  expect_loss (d, 0, 10);
}
GST_END_TEST;

GST_START_TEST (test_long_damage_at_the_start)
{
  g_autoptr (Decoding) d = decoding_new ("cldecode", FALSE);

  feed_damage (d, 95);
  feed (d, 120);
  finish (d, 0, 1);
  expect_last_frames (d, 100, 120, 0);
  expect_loss (d, 0, 100);
}
GST_END_TEST;

/* Whether or not it is fatal, and frames are inside the decoder. */
GST_START_TEST (test_damage_later)
{
  g_autoptr (Decoding) d = decoding_new ("cldecode", FALSE);

  for (guint i = 0; i < MOCK_DECODERS; i++)
    mock_scripts[i] =
        (MockScript){ .is_strict = __i__ % 2, .delay = __i__ / 2 * DELAY };
  feed (d, 13);
  feed_damage (d, 22);
  feed (d, 50);
  finish (d, 0, 1);
  expect_frames (d, 0, 13, 0);
  expect_last_frames (d, 30, 50, 0);
  expect_loss (d, 13, 30);
}
GST_END_TEST;

/* The decoder is opened again after the first damage, and meets more while its
 * first frames are still inside. That damage is fatal to it, or long. */
GST_START_TEST (test_damage_just_after_a_restart)
{
  g_autoptr (Decoding) d = decoding_new ("cldecode", FALSE);

  mock_scripts[0] = (MockScript){ .is_strict = TRUE, .delay = DELAY };
  feed (d, 13);
  feed_damage (d, 14);
  d->next = 30;
  mock_scripts[0].is_strict = __i__;
  feed (d, 32);
  feed_damage (d, __i__ ? 33 : 90);
  d->next = 90;
  feed (d, 110);
  finish (d, 0, 2);
  expect_frames (d, 0, 13, 0);
  expect_frames (d, 30, 32, 0);
  expect_last_frames (d, 90, 110, 0);
}
GST_END_TEST;

/* A decoder that has worked may stop working, whether or not the stream ends
 * before that is known. */
GST_START_TEST (test_silence_after_a_restart)
{
  g_autoptr (Decoding) d = decoding_new ("cldecode", FALSE);
  guint length = __i__ ? 1000 : 100;

  mock_scripts[0].is_strict = TRUE;
  feed (d, 13);
  feed_damage (d, 14);
  d->next = 30;
  mock_scripts[0].fault = MOCK_GIVES_NOTHING;
  feed (d, length);
  expect_count (d->trace, "warning", __i__);
  finish (d, 1, 1);
  expect_frames (d, 0, 13, 0);
  expect_last_frames (d, 30, length, 1);
}
GST_END_TEST;

GST_START_TEST (test_damage_at_the_end)
{
  g_autoptr (Decoding) d = decoding_new ("cldecode", FALSE);

  feed (d, 13);
  feed_damage (d, 30);
  finish (d, 0, 1);
  expect_last_frames (d, 0, 13, 0);
  expect_loss (d, 13, 30);
}
GST_END_TEST;

/* The mocks would decode those packets, as real decoders do, into garbage. */
GST_START_TEST (test_before_the_first_key_frame)
{
  g_autoptr (Decoding) d = decoding_new ("cldecode", __i__);

  d->next = 3;
  feed (d, 30);
  finish (d, 0, 0);
  expect_last_frames (d, 10, 30, 0);
}
GST_END_TEST;

/* Three frames are lost in one GOP of ten, or in each. */
GST_START_TEST (test_short_losses)
{
  gboolean are_many = __i__;
  g_autoptr (Decoding) d = decoding_new ("cldecode", FALSE);

  for (guint i = 0; i < (are_many ? 10 : 1); i++) {
    feed (d, i * GOP + 7);
    feed_damage (d, i * GOP + 8);
    expect_last_frames (d, i * GOP, i * GOP + 7, 0);
  }
  feed (d, 110);
  finish (d, are_many, 0);
  if (are_many)
    trace_expect_words (d->trace, "warning", 0, "add up to 3 seconds");
}
GST_END_TEST;

GST_START_TEST (test_events_keep_their_places)
{
  g_autoptr (Decoding) d = decoding_new ("cldecode", __i__);
  g_autoptr (GstEvent) mark = mark_new ();
  g_autoptr (GstEvent) gap = gst_event_new_gap (20 * PERIOD, 20 * PERIOD);
  g_autoptr (GstEvent) offline = offline_event_new ();

  mock_scripts[0].delay = DELAY;
  feed (d, 13);
  push_event (d, gst_event_ref (mark));
  expect_last_frames (d, 0, 13 - DELAY, 0);
  feed (d, 20);
  push_event (d, gst_event_ref (gap));
  d->next = 40;
  feed (d, 50);
  push_event (d, gst_event_ref (offline));
  fail_unless_equals_int (count_frames_before (d, mark), 13);
  fail_unless_equals_int (count_frames_before (d, gap), 20);
  fail_unless_equals_int (count_frames_before (d, offline), 30);
  /* Upstream has told of its gap. */
  finish (d, 0, 0);
  expect_frames (d, 13 - DELAY, 20, 0);
  expect_last_frames (d, 40, 50, 0);
}
GST_END_TEST;

GST_START_TEST (test_clock_time)
{
  g_autoptr (Decoding) d = decoding_new ("cldecode", FALSE);

  mock_scripts[0] = (MockScript){ .drops_metas = __i__, .delay = DELAY };
  feed (d, 20);
  finish (d, 0, 0);
  expect_last_frames (d, 0, 20, 0);
  for (guint i = 0; i < d->trace->buffers->len; i++) {
    GstBuffer *frame = d->trace->buffers->pdata[i];

    fail_unless_equals_int (
        gst_buffer_get_n_meta (frame, GST_REFERENCE_TIMESTAMP_META_API_TYPE),
        1);
    fail_unless_equals_uint64 (
        gst_buffer_get_reference_timestamp_meta (frame, NULL)->timestamp,
        CLOCK_START + frame->pts);
  }
}
GST_END_TEST;

GST_START_TEST (test_max_rate)
{
  g_autoptr (Decoding) d = decoding_new ("cldecode max-rate=2", FALSE);

  feed (d, 30);
  g_object_set (d->harness->element, "max-rate", 0.0, NULL);
  feed (d, 40);
  finish (d, 0, 0);
  for (guint i = 0; i < 30; i += 5)
    expect_frames (d, i, i + 1, 0);
  expect_last_frames (d, 30, 40, 0);
  fail_unless_equals_int64 (
      trace_expect_covered (d->trace, 0, 40 * PERIOD, 1), 0);
}
GST_END_TEST;

/* As for a seek back, to a frame that is not a key frame. */
GST_START_TEST (test_flush)
{
  g_autoptr (Decoding) d = decoding_new ("cldecode", FALSE);
  g_autoptr (GstEvent) mark = mark_new ();
  GstSegment segment;

  mock_scripts[0].delay = DELAY;
  feed (d, 55);
  push_event (d, gst_event_ref (mark));
  push_event (d, gst_event_new_flush_start ());
  fail_unless_equals_int (push_packet (d, FALSE), GST_FLOW_FLUSHING);
  push_event (d, gst_event_new_flush_stop (TRUE));

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.start = segment.time = 23 * PERIOD;
  push_event (d, gst_event_new_segment (&segment));
  d->next = 10;
  feed (d, 70);
  finish (d, 0, 0);
  expect_last_frames (d, 23, 70, 0);
  fail_unless_equals_int (count_frames_before (d, mark), -1);
}
GST_END_TEST;

/* Returns how many requests for a new connection have come since the last call.
 */
static guint
count_reconnects (Decoding *d)
{
  GstEvent *event;
  guint count = 0;

  while ((event = gst_harness_try_pull_upstream_event (d->harness))) {
    count += gst_event_has_name (event, "GstClReconnect");
    gst_event_unref (event);
  }
  return count;
}

/* A camera is asked once, after 10 seconds with no frame. A file is not. */
GST_START_TEST (test_reconnect)
{
  gboolean is_live = __i__;
  g_autoptr (Decoding) d = decoding_new ("cldecode", is_live);

  feed (d, 20);
  feed_damage (d, 120);
  fail_unless_equals_int (count_reconnects (d), 0);
  feed_damage (d, 121);
  fail_unless_equals_int (count_reconnects (d), is_live);
  feed_damage (d, 300);
  fail_unless_equals_int (count_reconnects (d), 0);
  feed (d, 310);
  finish (d, 0, 1);
  expect_loss (d, 20, 300);
}
GST_END_TEST;

GST_START_TEST (test_unknown_codec)
{
  g_autoptr (Decoding) d = decoding_new ("cldecode", __i__);

  gst_harness_set_src_caps_str (d->harness, "video/x-unknown");
  fail_unless_equals_int (push_packet (d, FALSE), GST_FLOW_ERROR);
  expect_count (d->trace, "error", 1);
  trace_expect_words (d->trace, "error", 0,
      "no decoder for its video, which is video/x-unknown");
}
GST_END_TEST;

GST_START_TEST (test_no_decoder_starts)
{
  g_autoptr (Decoding) d = decoding_new ("cldecode", FALSE);

  for (guint i = 0; i < MOCK_DECODERS; i++)
    mock_scripts[i].fault = MOCK_FAILS_TO_OPEN;
  fail_unless_equals_int (push_packet (d, FALSE), GST_FLOW_ERROR);
  expect_count (d->trace, "error", 1);
  trace_expect_words (d->trace, "error", 0, "mockdec0: No session is left");
}
GST_END_TEST;

GST_START_TEST (test_nothing_decodes)
{
  g_autoptr (Decoding) d = decoding_new ("cldecode", FALSE);

  feed_damage (d, 30);
  push_event (d, gst_event_new_eos ());
  expect_count (d->trace, "error", 1);
  trace_expect_words (d->trace, "error", 0, "no picture that can be decoded");
}
GST_END_TEST;

/* As our elements do, to learn whether to offer a GPU's memory. */
static GstPadProbeReturn
ask_back (GstPad *pad, GstPadProbeInfo *info, gpointer first_answer)
{
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY (info);

  if (query->type == GST_QUERY_CAPS && !*(GstCaps **) first_answer)
    *(GstCaps **) first_answer = gst_pad_peer_query_caps (pad, NULL);
  return GST_PAD_PROBE_OK;
}

/* decoder.c has the same with a real decoder, in a GPU's memory. */
GST_START_TEST (test_the_open_decoder_answers_for_caps)
{
  g_autoptr (GstCaps) own = gst_caps_from_string (MOCK_FRAME_CAPS);
  g_autoptr (GstCaps) open = NULL;
  g_autoptr (Decoding) d = decoding_new ("cldecode", FALSE);
  g_autoptr (GstCaps) closed =
      gst_pad_peer_query_caps (d->harness->sinkpad, NULL);

  fail_unless (gst_caps_is_any (closed));
  gst_pad_add_probe (d->harness->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
      ask_back, &open, NULL);
  feed (d, GOP);
  fail_unless (!gst_caps_is_any (open) && gst_caps_can_intersect (own, open));
}
GST_END_TEST;

static Suite *
decode_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_without_context (&suite, "decode");

  tcase_add_checked_fixture (tcase, mock_decoders_set_up, NULL);
  tcase_add_loop_test (tcase, test_best_decodes_everything, 0, 2);
  tcase_add_loop_test (tcase, test_passed_over, 0, 2 * G_N_ELEMENTS (faults));
  tcase_add_test (tcase, test_two_passed_over);
  tcase_add_loop_test (tcase, test_no_session_left, 0, 2);
  tcase_add_loop_test (tcase, test_damage_at_the_start, 0, MOCK_DECODERS + 1);
  tcase_add_test (tcase, test_long_damage_at_the_start);
  tcase_add_loop_test (tcase, test_damage_later, 0, 4);
  tcase_add_loop_test (tcase, test_damage_just_after_a_restart, 0, 2);
  tcase_add_loop_test (tcase, test_silence_after_a_restart, 0, 2);
  tcase_add_test (tcase, test_damage_at_the_end);
  tcase_add_loop_test (tcase, test_before_the_first_key_frame, 0, 2);
  tcase_add_loop_test (tcase, test_short_losses, 0, 2);
  tcase_add_loop_test (tcase, test_events_keep_their_places, 0, 2);
  tcase_add_loop_test (tcase, test_clock_time, 0, 2);
  tcase_add_test (tcase, test_max_rate);
  tcase_add_test (tcase, test_flush);
  tcase_add_loop_test (tcase, test_reconnect, 0, 2);
  tcase_add_loop_test (tcase, test_unknown_codec, 0, 2);
  tcase_add_test (tcase, test_no_decoder_starts);
  tcase_add_test (tcase, test_nothing_decodes);
  tcase_add_test (tcase, test_the_open_decoder_answers_for_caps);
  return suite;
}

GST_CHECK_MAIN (decode);
