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
/* What the manual says that a backlog holds. */
#define BACKLOG_BYTES (256 << 20)
/* Long enough for the writing thread to do what it must not. */
#define SETTLING_US (50 * G_TIME_SPAN_MILLISECOND)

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
  /* Of the present segment. */
  GstSegment segment;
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
  gst_segment_init (&r->segment, GST_FORMAT_TIME);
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

/* A pad that is silent by now is not linked. */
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

    if (!sink || r->is_silent[i])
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
  guint64 time = gst_segment_to_running_time (
      &r->segment, GST_FORMAT_TIME, packet * PERIOD);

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
    if (!r->pads[i])
      continue;
    expect_count (r->trace, "eos", 0);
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

static void
push_to_all (Recording *r, GstEvent *event)
{
  for (guint i = 0; i < PADS; i++) {
    if (r->pads[i])
      push_event (r, i, gst_event_ref (event));
  }
  gst_event_unref (event);
}

/* Plays on from the next packet at @rate. In reverse, that is the last. */
static void
seek (Recording *r, gdouble rate, GstSeekFlags flags)
{
  if (flags & GST_SEEK_FLAG_FLUSH) {
    push_to_all (r, gst_event_new_flush_start ());
    push_to_all (r, gst_event_new_flush_stop (TRUE));
  }
  r->segment.position = r->next * PERIOD;
  fail_unless (gst_segment_do_seek (&r->segment, rate, GST_FORMAT_TIME, flags,
      GST_SEEK_TYPE_SET, rate > 0 ? r->next * PERIOD : 0, GST_SEEK_TYPE_SET,
      rate > 0 ? GST_CLOCK_TIME_NONE : (GstClockTime) (r->next * PERIOD),
      NULL));
  push_to_all (r, gst_event_new_segment (&r->segment));
}

/* The application's event dates from the newest packet. */
static void
signal_at (Recording *r, const gchar *signal, guint packet)
{
  feed (r, packet + 1);
  g_signal_emit_by_name (r->record, signal);
}

static void
expect_own_clip (Recording *r, guint index, guint last)
{
  expect_clip (r, index,
      (Clip){ .name = "event-00h00m10s",
          .part = 1,
          .first = 100 - BEFORE,
          .last = last,
          .lead = BEFORE + 5 });
}

/* With a trigger that keeps up, one that is unlinked, and one that is stuck. */
GST_START_TEST (test_start_and_stop)
{
  g_autoptr (Recording) r = recording_new (codecs, "clrecord");

  r->is_silent[TRIGGER] = __i__ == 1;
  start (r, FALSE);
  r->is_silent[TRIGGER] = __i__ > 0;
  signal_at (r, "stop", 50);
  signal_at (r, "start", 105);
  signal_at (r, "start", 130);
  signal_at (r, "stop", 1200);
  signal_at (r, "stop", 1210);
  feed (r, 1250);
  expect_own_clip (r, 0, 1200 + AFTER);
  finish (r, 1, 0);
}
GST_END_TEST;

/* Neither kind of event ends the other. */
GST_START_TEST (test_start_beside_the_trigger)
{
  g_autoptr (Recording) r = recording_new (codecs, "clrecord");

  start (r, FALSE);
  signal_at (r, "start", 105);
  begin (r, 120);
  end (r, 150);
  expect_clip (r, 0,
      (Clip){ .name = "event-00h00m12s",
          .event = 1,
          .part = 1,
          .first = 120 - BEFORE,
          .last = 150 + AFTER,
          .lead = BEFORE });
  begin (r, 200);
  signal_at (r, "stop", 220);
  feed (r, 260);
  expect_own_clip (r, 1, 220 + AFTER);
  end (r, 300);
  expect_clip (r, 2,
      (Clip){ .name = "event-00h00m20s",
          .event = 2,
          .part = 1,
          .first = 200 - BEFORE,
          .last = 300 + AFTER,
          .lead = BEFORE });
  finish (r, 3, 0);
}
GST_END_TEST;

/* With no `stop`, it goes on behind a seek, and ends with the video. */
GST_START_TEST (test_start_before_any_packet)
{
  g_autoptr (Recording) r = recording_new (codecs, "clrecord");

  r->is_silent[TRIGGER] = TRUE;
  g_signal_emit_by_name (r->record, "start");
  r->next = 20;
  start (r, FALSE);
  feed (r, 50);
  r->next = 500;
  seek (r, 1, GST_SEEK_FLAG_FLUSH);
  feed (r, 540);
  finish (r, 2, 0);
  expect_clip (r, 0,
      (Clip){ .name = "event-00h00m02s", .part = 1, .first = 20, .last = 49 });
  expect_clip (r, 1,
      (Clip){
          .name = "event-00h00m00s", .part = 1, .first = 500, .last = 539 });
  g_signal_emit_by_name (r->record, "start");
  trace_expect_words (r->trace, "warning", 0, "has ended");
}
GST_END_TEST;

/* A camera's outage does not end it, and the trigger's gaps cost it nothing. */
GST_START_TEST (test_start_outlasts_an_outage)
{
  g_autoptr (Recording) r = recording_new (codecs, "clrecord");

  start (r, FALSE);
  signal_at (r, "start", 105);
  feed (r, 150);
  push_event (r, VIDEO, offline_event_new ());
  r->is_silent[VIDEO] = TRUE;
  feed (r, 2000);
  expect_count (r->trace, "clip", 0);
  g_signal_emit_by_name (r->record, "stop");
  expect_own_clip (r, 0, 149);
}
GST_END_TEST;

static void
expect_empty_folder (Recording *r)
{
  g_usleep (SETTLING_US);
  g_autoptr (GDir) dir = g_dir_open (r->folder, 0, NULL);
  fail_unless (g_dir_read_name (dir) == NULL);
}

/* What comes in PAUSED is written once it plays, however long ago that was. */
GST_START_TEST (test_paused)
{
  g_autoptr (Recording) r = recording_new (codecs, "clrecord");

  start (r, FALSE);
  gst_element_set_state (r->record, GST_STATE_PAUSED);
  begin (r, 105);
  end (r, 150);
  feed (r, 2000);
  expect_empty_folder (r);
  if (__i__ == 0) {
    gst_element_set_state (r->record, GST_STATE_PLAYING);
    expect_usual_clip (r, VIDEO, 150 + AFTER);
    finish (r, 1, 0);
    return;
  }
  if (__i__ == 1)
    seek (r, 1, GST_SEEK_FLAG_FLUSH);
  else
    gst_element_set_state (r->record, GST_STATE_READY);
  trace_expect_words (r->trace, "warning", 0, "never played");
  expect_count (r->trace, "clip", 0);
}
GST_END_TEST;

/* A push that has to wait, on a thread of its own. */
typedef struct {
  GstPad *pad;
  GstBuffer *buffer;
  GThread *thread;
  gint has_returned;
} Push;

static gpointer
run_push (gpointer data)
{
  Push *push = data;
  GstFlowReturn flow = gst_pad_push (push->pad, push->buffer);

  g_atomic_int_set (&push->has_returned, TRUE);
  return GINT_TO_POINTER (flow);
}

static void
expect_to_wait (Push *push)
{
  push->thread = g_thread_new ("push", run_push, push);
  g_usleep (SETTLING_US);
  fail_if (g_atomic_int_get (&push->has_returned));
}

static void
expect_flow (Push *push, GstFlowReturn flow)
{
  for (guint i = 0; !g_atomic_int_get (&push->has_returned); i++) {
    fail_unless (i < PATIENCE * 1000, "it still waits");
    g_usleep (G_TIME_SPAN_MILLISECOND);
  }
  fail_unless_equals_int (GPOINTER_TO_INT (g_thread_join (push->thread)), flow);
}

/* Key frames that are ten seconds apart fill the backlog, with no trigger. */
GST_START_TEST (test_a_full_backlog_waits_in_paused)
{
  const guint fitting = 16;
  g_autoptr (Recording) r = recording_new (codecs, "clrecord");
  g_autoptr (GstBuffer) large =
      gst_buffer_new_allocate (NULL, BACKLOG_BYTES / fitting, NULL);
  Push push = { 0 };

  r->is_silent[TRIGGER] = TRUE;
  start (r, FALSE);
  gst_element_set_state (r->record, GST_STATE_PAUSED);
  for (guint i = 0; i <= fitting; i++) {
    push = (Push){ .pad = r->pads[VIDEO], .buffer = gst_buffer_copy (large) };
    push.buffer->pts = SECONDS (10 * i);
    if (i < fitting)
      fail_unless_equals_int (
          gst_pad_push (push.pad, push.buffer), GST_FLOW_OK);
  }
  expect_to_wait (&push);
  if (__i__ == 2)
    push_event (r, VIDEO, gst_event_new_flush_start ());
  else
    gst_element_set_state (
        r->record, __i__ ? GST_STATE_READY : GST_STATE_PLAYING);
  expect_flow (&push, __i__ ? GST_FLOW_FLUSHING : GST_FLOW_OK);
  expect_count (r->trace, "warning", 0);
}
GST_END_TEST;

/* The trace's lock holds up the writing thread, as a disk that hangs would. */
GST_START_TEST (test_a_flush_ends_the_wait_for_the_disk)
{
  g_autoptr (Recording) r = recording_new (codecs, "clrecord");

  start (r, FALSE);
  begin (r, 105);
  feed (r, 180);
  g_mutex_lock (&r->trace->lock);
  tell (r, "motion_finished", 150);
  Push push = { .pad = r->pads[TRIGGER], .buffer = gst_buffer_new () };
  push.buffer->pts = SECONDS (60);
  expect_to_wait (&push);
  push_event (r, TRIGGER, gst_event_new_flush_start ());
  expect_flow (&push, GST_FLOW_FLUSHING);
  g_mutex_unlock (&r->trace->lock);
  expect_usual_clip (r, VIDEO, 150 + AFTER);
}
GST_END_TEST;

/* The clip has the footage's own speed and margins. Only its name, which has
 * the running time, changes with the rate. */
GST_START_TEST (test_rates)
{
  static const struct {
    gdouble first, then;
    const gchar *name;
  } rows[] = {
    { .first = 4, .then = 4, .name = "event-00h00m02s" },
    { .first = 0.5, .then = 0.5, .name = "event-00h00m21s" },
    { .first = 1, .then = 4, .name = "event-00h00m10s" },
    { .first = 4, .then = 0.5, .name = "event-00h00m02s" },
  };
  g_autoptr (Recording) r = recording_new (codecs, "clrecord");

  start (r, FALSE);
  seek (r, rows[__i__].first, GST_SEEK_FLAG_FLUSH);
  begin (r, 105);
  feed (r, 130);
  seek (r, rows[__i__].then, GST_SEEK_FLAG_NONE);
  end (r, 150);
  expect_clip (r, 0,
      (Clip){ .name = rows[__i__].name,
          .event = 1,
          .part = 1,
          .first = 100 - BEFORE,
          .last = 150 + AFTER,
          .lead = BEFORE + 5 });
  finish (r, 1, 0);
}
GST_END_TEST;

GST_START_TEST (test_reverse)
{
  g_autoptr (Recording) r = recording_new (codecs, "clrecord");

  start (r, FALSE);
  r->next = 200;
  seek (r, -1, GST_SEEK_FLAG_FLUSH);
  trace_expect_words (r->trace, "warning", 0, "reverse");
  g_signal_emit_by_name (r->record, "start");
  tell (r, "motion_begin", 190);
  for (guint gop = 20; gop-- > 0;) {
    r->next = gop * GOP;
    feed (r, r->next + GOP);
  }
  g_signal_emit_by_name (r->record, "stop");

  r->next = 0;
  seek (r, 1, GST_SEEK_FLAG_FLUSH);
  expect_count (r->trace, "clip", 0);
  begin (r, 105);
  end (r, 150);
  expect_usual_clip (r, VIDEO, 150 + AFTER);
  expect_count (r->trace, "warning", 1);
}
GST_END_TEST;

/* The last clip, of an event from packet 200 to 209, has both its margins. */
static void
expect_next_segments_clip (Recording *r)
{
  expect_clip (r, 1,
      (Clip){ .name = "event-00h00m20s",
          .event = r->event,
          .part = 1,
          .first = 200 - BEFORE,
          .last = 209 + AFTER,
          .lead = BEFORE });
  finish (r, 2, 0);
}

/* It completes either kind of event, and the stream goes on. */
GST_START_TEST (test_segment_done)
{
  g_autoptr (Recording) r = recording_new (codecs, "clrecord");

  start (r, FALSE);
  if (__i__)
    signal_at (r, "start", 105);
  else
    begin (r, 105);
  feed (r, 150);
  push_to_all (r, gst_event_new_segment_done (GST_FORMAT_TIME, 150 * PERIOD));
  if (__i__)
    expect_own_clip (r, 0, 149);
  else
    expect_usual_clip (r, VIDEO, 149);
  g_signal_emit_by_name (r->record, "stop");

  /* The next clip waits for its margin again. */
  seek (r, 1, GST_SEEK_FLAG_NONE);
  begin (r, 200);
  tell (r, "motion_finished", 209);
  g_usleep (SETTLING_US);
  feed (r, 250);
  expect_next_segments_clip (r);
}
GST_END_TEST;

/* The trace's lock holds up the writing thread at the first segment's clip. */
GST_START_TEST (test_next_segment_while_writing)
{
  g_autoptr (Recording) r = recording_new (codecs, "clrecord");

  start (r, FALSE);
  begin (r, 105);
  feed (r, 150);
  g_usleep (SETTLING_US);
  g_mutex_lock (&r->trace->lock);
  push_to_all (r, gst_event_new_segment_done (GST_FORMAT_TIME, 150 * PERIOD));
  g_usleep (SETTLING_US);

  /* A buffer on the trigger would wait for the writing thread. */
  r->is_silent[TRIGGER] = TRUE;
  seek (r, 1, GST_SEEK_FLAG_NONE);
  begin (r, 200);
  tell (r, "motion_finished", 209);
  g_mutex_unlock (&r->trace->lock);
  expect_usual_clip (r, VIDEO, 149);
  g_usleep (SETTLING_US);

  r->is_silent[TRIGGER] = FALSE;
  feed (r, 250);
  expect_next_segments_clip (r);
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
  tcase_add_loop_test (tcase, test_start_and_stop, 0, 3);
  tcase_add_test (tcase, test_start_beside_the_trigger);
  tcase_add_test (tcase, test_start_before_any_packet);
  tcase_add_test (tcase, test_start_outlasts_an_outage);
  tcase_add_loop_test (tcase, test_paused, 0, 3);
  tcase_add_loop_test (tcase, test_a_full_backlog_waits_in_paused, 0, 3);
  tcase_add_test (tcase, test_a_flush_ends_the_wait_for_the_disk);
  tcase_add_loop_test (tcase, test_rates, 0, 4);
  tcase_add_test (tcase, test_reverse);
  tcase_add_loop_test (tcase, test_segment_done, 0, 2);
  tcase_add_test (tcase, test_next_segment_while_writing);
  return suite;
}

GST_CHECK_MAIN (record);
