/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* clsrc, on a camera that misbehaves in simulated time, and on small files. */

#include "support/mockcamera.h"
#include "support/pipeline.h"

/* The manual's times. */
#define CONNECT_TIMEOUT SECONDS (15)
#define STALL_TIMEOUT SECONDS (6)
#define FIRST_PAUSE SECONDS (1)
#define LONGEST_PAUSE SECONDS (30)
#define LOGIN_PAUSE SECONDS (600)
#define MAX_DELAY SECONDS (60)
#define LEAST_LOSS SECONDS (1)
/* How late a timeout may be seen: clsrc's tick, rounded up to whole steps. */
#define TICK (2 * CAMERA_PERIOD)
/* Long enough for a camera that is up to be tried again and to give video. */
#define RECOVERY (LONGEST_PAUSE + SECONDS (5))

/* The files' frames a second, and each one's length in seconds. A seek into a
 * piece saves reading only if that is well over 20 seconds long. */
#define FILE_RATE 5
#define FILE_LENGTH 40
#define FILE_PERIOD (SECONDS (1) / FILE_RATE)

typedef struct {
  Pipeline *pipeline;
  GstElement *src;
  GstPad *pad;
  Trace *trace;
  /* Downstream is not taking packets. */
  gboolean is_stuck;
} Input;

static Input *
input_new (const gchar *uri)
{
  Input *in = g_new0 (Input, 1);

  in->pipeline = pipeline_new ("clsrc name=src ! fakesink name=end sync=false");
  in->src = pipeline_get (in->pipeline, "src");
  in->pad = in->src->srcpads->data;
  in->trace = trace_new (GST_PAD_PEER (in->pad), in->pipeline->bus);
  g_object_set (in->src, "uri", uri, NULL);
  return in;
}

static void
input_free (Input *in)
{
  pipeline_free (in->pipeline);
  trace_free (in->trace);
  g_free (in);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Input, input_free)

static void
set_state (Input *in, GstState state)
{
  fail_if (gst_element_set_state (in->pipeline->bin, state) ==
      GST_STATE_CHANGE_FAILURE);
}

static GstClockTimeDiff
get_delay (Input *in)
{
  guint64 delay;

  g_object_get (in->src, "delay", &delay, NULL);
  return delay;
}

/* Simulated time must not run away from the thread that pushes the packets. */
static void
catch_up (Input *in)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&in->trace->lock);

  while (!in->is_stuck && get_delay (in) > MAX_DELAY / 2)
    trace_wait (in->trace);
}

static void
pass (Input *in, CameraMood mood, GstClockTimeDiff length)
{
  camera.mood = mood;
  for (; length > 0; length -= CAMERA_PERIOD) {
    camera_step ();
    catch_up (in);
  }
}

static Input *
watch (CameraMood mood)
{
  Input *in = input_new (CAMERA_URI);

  /* The state must change at once, though no packet has come. */
  g_object_set (pipeline_get (in->pipeline, "end"), "async", FALSE, NULL);
  camera.mood = mood;
  set_state (in, GST_STATE_PLAYING);
  camera_settle ();
  return in;
}

static void
pause_for (Input *in, CameraMood mood, GstClockTimeDiff length)
{
  set_state (in, GST_STATE_PAUSED);
  camera_settle ();
  in->is_stuck = TRUE;
  pass (in, mood, length);
  in->is_stuck = FALSE;
  set_state (in, GST_STATE_PLAYING);
  camera_settle ();
}

static void
send_eos (Input *in)
{
  expect_count (in->trace, "eos", 0);
  fail_unless (
      gst_element_send_event (in->pipeline->bin, gst_event_new_eos ()));
  trace_await (in->trace, "eos", 0);
  expect_count (in->trace, "error", 0);
}

/* Fails unless `offline` and `online` take turns downstream, with no packet
 * between them, as often as they were posted. Returns how often that is. */
static guint
count_outages (Input *in)
{
  gboolean is_offline = FALSE;
  guint count = 0;

  for (guint i = 0; i < in->trace->items->len; i++) {
    gpointer item = in->trace->items->pdata[i];

    if (GST_IS_BUFFER (item)) {
      g_assert_false (is_offline);
    } else if (gst_event_has_name (item, "offline")) {
      fail_if (is_offline);
      is_offline = TRUE;
      count++;
    } else if (gst_event_has_name (item, "online")) {
      fail_unless (is_offline);
      is_offline = FALSE;
    }
  }
  expect_count (in->trace, "offline", count);
  expect_count (in->trace, "online", count);
  return count;
}

/* Ends the stream of a camera that is up, and checks what holds for any.
 * Returns the length of its gaps. */
static GstClockTimeDiff
finish (Input *in)
{
  GstClockTimeDiff now =
      gst_element_get_current_running_time (in->pipeline->bin);

  send_eos (in);
  count_outages (in);
  return trace_expect_covered (in->trace, 0, now, LEAST_LOSS);
}

/* Fails unless each packet's PTS and date are this near to when it was taken.
 */
static void
expect_on_time (Input *in, GstClockTimeDiff error)
{
  g_autoptr (GstCaps) caps = gst_caps_new_empty_simple ("timestamp/x-unix");

  fail_unless (in->trace->buffers->len > 0);
  for (guint i = 0; i < in->trace->buffers->len; i++) {
    GstBuffer *packet = in->trace->buffers->pdata[i];
    const GstReferenceTimestampMeta *date =
        gst_buffer_get_reference_timestamp_meta (packet, caps);

    g_assert_nonnull (date);
    expect_between (packet->pts - packet->offset, -error, error);
    expect_between (
        date->timestamp - CLOCK_START - packet->offset, -error, error);
  }
}

static GstBuffer *
last_packet (Input *in)
{
  fail_unless (in->trace->buffers->len > 0);
  return in->trace->buffers->pdata[in->trace->buffers->len - 1];
}

static GstClockTimeDiff
try_time (guint index)
{
  fail_unless (index < camera.tries->len, "there is no try %u", index);
  return g_array_index (camera.tries, GstClockTimeDiff, index);
}

GST_START_TEST (test_steady_camera)
{
  g_autoptr (Input) in = watch (CAMERA_UP);

  pass (in, CAMERA_UP, SECONDS (20));
  fail_unless_equals_int64 (finish (in), CAMERA_PERIOD);
  fail_unless_equals_int (in->trace->buffers->len, camera.frames);
  fail_unless_equals_int (camera.tries->len, 1);
  fail_unless_equals_int (count_outages (in), 0);
  expect_count (in->trace, "lost", 0);
  expect_count (in->trace, "warning", 0);
  expect_on_time (in, 0);
}
GST_END_TEST;

GST_START_TEST (test_down_at_the_start)
{
  static const gint pauses[] = { 1, 2, 4, 8, 16, 30, 30, 30 };
  g_autoptr (Input) in = watch (CAMERA_DOWN);

  pass (in, CAMERA_DOWN, SECONDS (100));
  pass (in, CAMERA_UP, RECOVERY);
  GstClockTimeDiff gaps = finish (in);

  fail_unless_equals_int (camera.tries->len, G_N_ELEMENTS (pauses) + 1);
  for (guint i = 0; i < G_N_ELEMENTS (pauses); i++)
    fail_unless_equals_int64 (
        try_time (i + 1) - try_time (i), SECONDS (pauses[i]));
  fail_unless_equals_int (count_outages (in), 1);
  trace_expect_words (in->trace, "offline", 0, "No route");
  fail_unless_equals_int64 (
      trace_get_time (in->trace, "offline", 0, "running-time"), 0);
  fail_unless_equals_int64 (
      trace_get_time (in->trace, "online", 0, "running-time"), gaps);
  fail_unless_equals_int64 (gaps, try_time (G_N_ELEMENTS (pauses)));
  expect_on_time (in, 0);
}
GST_END_TEST;

/* The pause starts afresh after a long connection, and not after a short one.
 */
GST_START_TEST (test_pause_after_a_connection)
{
  gboolean is_long = __i__;
  g_autoptr (Input) in = watch (CAMERA_DOWN);

  /* The fourth try, at 7 seconds, works. */
  pass (in, CAMERA_DOWN, SECONDS (5));
  pass (in, CAMERA_UP, is_long ? SECONDS (40) : SECONDS (10));
  fail_unless_equals_int (camera.tries->len, 4);
  camera.mood = CAMERA_DOWN;
  while (trace_count (in->trace, "offline") < 2)
    camera_step ();

  GstClockTimeDiff lost = camera_now ();
  pass (in, CAMERA_UP, RECOVERY);
  finish (in);
  fail_unless_equals_int64 (
      try_time (4) - lost, is_long ? FIRST_PAUSE : SECONDS (8));
  fail_unless_equals_int (count_outages (in), 2);
}
GST_END_TEST;

/* It is told even if the camera was already offline for another reason. */
GST_START_TEST (test_refused_login)
{
  guint was_down = __i__;
  g_autoptr (Input) in = watch (was_down ? CAMERA_DOWN : CAMERA_REFUSING);

  pass (in, CAMERA_REFUSING, LOGIN_PAUSE + SECONDS (10));
  pass (in, CAMERA_UP, LOGIN_PAUSE);
  finish (in);
  fail_unless_equals_int (camera.tries->len, was_down + 3);
  for (guint i = was_down; i < was_down + 2; i++)
    fail_unless_equals_int64 (try_time (i + 1) - try_time (i), LOGIN_PAUSE);
  fail_unless_equals_int (count_outages (in), 1);
  expect_count (in->trace, "warning", was_down);
  trace_expect_words (
      in->trace, was_down ? "warning" : "offline", 0, "Unauthorized");
}
GST_END_TEST;

GST_START_TEST (test_timeouts)
{
  gboolean had_video = __i__;
  GstClockTimeDiff timeout = had_video ? STALL_TIMEOUT : CONNECT_TIMEOUT;
  g_autoptr (Input) in = watch (CAMERA_SILENT);

  pass (in, CAMERA_UP, had_video * SECONDS (10));
  pass (in, CAMERA_SILENT, timeout);
  expect_count (in->trace, "offline", 0);
  pass (in, CAMERA_SILENT, TICK);
  expect_count (in->trace, "offline", 1);
  trace_expect_words (in->trace, "offline", 0,
      had_video ? "No video for 6 seconds" : "No video for 15 seconds");
  pass (in, CAMERA_UP, RECOVERY);
  finish (in);
  fail_unless_equals_int (camera.tries->len, 2);
}
GST_END_TEST;

static const CameraMood outages[] = { CAMERA_DOWN, CAMERA_SILENT,
  CAMERA_ENDING };

GST_START_TEST (test_outages)
{
  g_autoptr (Input) in = watch (CAMERA_UP);
  GstClockTimeDiff starts[2], offline = 0;

  pass (in, CAMERA_UP, RECOVERY);
  for (guint i = 0; i < G_N_ELEMENTS (starts); i++) {
    starts[i] = camera_now ();
    pass (in, outages[__i__], SECONDS (100));
    pass (in, CAMERA_UP, RECOVERY);
  }
  GstClockTimeDiff gaps = finish (in);

  fail_unless_equals_int (count_outages (in), G_N_ELEMENTS (starts));
  for (guint i = 0; i < G_N_ELEMENTS (starts); i++) {
    GstClockTimeDiff since =
        trace_get_time (in->trace, "offline", i, "running-time");

    expect_between (since, starts[i], starts[i] + TICK);
    offline += trace_get_time (in->trace, "online", i, "running-time") - since;
  }
  fail_unless_equals_int64 (gaps, CAMERA_PERIOD + offline);
  expect_count (in->trace, "lost", 0);
  expect_on_time (in, 0);
}
GST_END_TEST;

/* Downstream's time goes on during an outage, and not only after it. */
GST_START_TEST (test_eos_while_offline)
{
  g_autoptr (Input) in = watch (CAMERA_UP);

  pass (in, CAMERA_UP, SECONDS (10));
  pass (in, CAMERA_DOWN, SECONDS (100));
  send_eos (in);
  trace_expect_covered (in->trace, 0, camera_now () - SECONDS (3), 1);
  expect_count (in->trace, "online", 0);
}
GST_END_TEST;

GST_START_TEST (test_eos_before_any_video)
{
  g_autoptr (Input) in = watch (__i__ ? CAMERA_REFUSING : CAMERA_SILENT);

  send_eos (in);
  fail_unless_equals_int (in->trace->buffers->len, 0);
  fail_unless_equals_int (camera.tries->len, 1);
}
GST_END_TEST;

GST_START_TEST (test_short_silences)
{
  g_autoptr (Input) in = watch (CAMERA_UP);

  pass (in, CAMERA_UP, SECONDS (10));
  pass (in, CAMERA_SILENT, SECONDS (3));
  pass (in, CAMERA_UP, SECONDS (10));
  pass (in, CAMERA_SILENT, LEAST_LOSS - CAMERA_PERIOD);
  pass (in, CAMERA_UP, SECONDS (10));
  fail_unless_equals_int64 (finish (in), CAMERA_PERIOD + SECONDS (3));
  fail_unless_equals_int (count_outages (in), 0);
  expect_count (in->trace, "lost", 1);
  fail_unless_equals_int64 (
      trace_get_time (in->trace, "lost", 0, "running-time"),
      SECONDS (10) + CAMERA_PERIOD);
  fail_unless_equals_int64 (
      trace_get_time (in->trace, "lost", 0, "duration"), SECONDS (3));
  expect_on_time (in, 0);
}
GST_END_TEST;

static void
ask_to_reconnect (Input *in, guint64 time)
{
  fail_unless (gst_pad_send_event (in->pad,
      gst_event_new_custom (GST_EVENT_CUSTOM_UPSTREAM,
          gst_structure_new ("GstClReconnect", "reason", G_TYPE_STRING,
              "No frames", "running-time", G_TYPE_UINT64, time, NULL))));
  camera_settle ();
}

/* The second request is about a connection that has already been closed. */
GST_START_TEST (test_asked_to_reconnect)
{
  g_autoptr (Input) in = watch (CAMERA_UP);

  pass (in, CAMERA_UP, SECONDS (10));
  for (guint i = 0; i < 2; i++) {
    ask_to_reconnect (in, SECONDS (9));
    pass (in, CAMERA_UP, SECONDS (10));
    fail_unless_equals_int (camera.tries->len, 2);
  }
  finish (in);
  fail_unless_equals_int (count_outages (in), 1);
  trace_expect_words (in->trace, "offline", 0, "No frames");
}
GST_END_TEST;

/* Seconds. */
static const gint leaps[] = { 3600, -3600, 5, -5 };

/* First the clock is set, and then a single timestamp is wrong. */
GST_START_TEST (test_timestamps_leap)
{
  g_autoptr (Input) in = watch (CAMERA_UP);

  pass (in, CAMERA_UP, SECONDS (10));
  camera.offset += SECONDS (leaps[__i__]);
  pass (in, CAMERA_UP, SECONDS (10));
  camera.offset += SECONDS (leaps[__i__]);
  pass (in, CAMERA_UP, CAMERA_PERIOD);
  camera.offset -= SECONDS (leaps[__i__]);
  pass (in, CAMERA_UP, SECONDS (10));
  fail_unless_equals_int64 (finish (in), CAMERA_PERIOD);
  fail_unless_equals_int (in->trace->buffers->len, camera.frames);
  expect_count (in->trace, "lost", 0);
  expect_on_time (in, 0);
}
GST_END_TEST;

/* One part in 200 is far worse than any crystal, and is 3 seconds by the end.
 */
GST_START_TEST (test_clock_drifts)
{
  g_autoptr (Input) in = watch (CAMERA_UP);

  camera.drift = (__i__ ? 1 : -1) * CAMERA_PERIOD / 200;
  pass (in, CAMERA_UP, SECONDS (600));
  /* The only gap is that before the first frame. */
  expect_between (finish (in), 0, CAMERA_PERIOD);
  fail_unless_equals_int (in->trace->buffers->len, camera.frames);
  expect_on_time (in, CAMERA_PERIOD);
}
GST_END_TEST;

static GstPadProbeReturn
note_stuck (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Input *in = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&in->trace->lock);

  in->is_stuck = TRUE;
  g_cond_broadcast (&in->trace->cond);
  return GST_PAD_PROBE_OK;
}

/* Blocks downstream at the next packet. */
static gulong
block (Input *in)
{
  gulong probe = gst_pad_add_probe (in->pad,
      GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, note_stuck, in,
      NULL);

  pass (in, CAMERA_UP, SECONDS (2));

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&in->trace->lock);
  while (!in->is_stuck)
    trace_wait (in->trace);
  return probe;
}

GST_START_TEST (test_blocked_downstream)
{
  g_autoptr (Input) in = watch (CAMERA_UP);
  gulong probe = block (in);

  pass (in, CAMERA_UP, SECONDS (99));
  expect_between (get_delay (in), MAX_DELAY, MAX_DELAY + CAMERA_PERIOD);
  gst_pad_remove_probe (in->pad, probe);
  in->is_stuck = FALSE;
  catch_up (in);
  pass (in, CAMERA_UP, SECONDS (10));
  GstClockTimeDiff gaps = finish (in);

  fail_unless_equals_int (count_outages (in), 0);
  expect_count (in->trace, "lost", 1);
  trace_expect_words (in->trace, "lost", 0, "downstream is far behind");

  GstClockTimeDiff start =
      trace_get_time (in->trace, "lost", 0, "running-time");
  GstClockTimeDiff length = trace_get_time (in->trace, "lost", 0, "duration");
  expect_between (start, MAX_DELAY, MAX_DELAY + LEAST_LOSS);
  /* It goes on from the next key frame. */
  fail_unless_equals_int64 (start + length, SECONDS (102) + CAMERA_PERIOD);
  fail_unless_equals_int64 (gaps, CAMERA_PERIOD + length);
  expect_on_time (in, 0);
}
GST_END_TEST;

/* What the camera does for 10 seconds before a pause, and during it. */
static const struct {
  CameraMood before, during;
  gdouble seconds;
  /* The wait for a key frame is long enough to be told. */
  gboolean loses;
} pauses[] = {
  { .before = CAMERA_UP, .during = CAMERA_UP, .seconds = 100.4, .loses = TRUE },
  { .before = CAMERA_UP, .during = CAMERA_SILENT, .seconds = 4 },
  { .before = CAMERA_UP, .during = CAMERA_DOWN, .seconds = 100 },
  { .before = CAMERA_DOWN, .during = CAMERA_UP, .seconds = 100 },
  { .before = CAMERA_SILENT, .during = CAMERA_UP, .seconds = 100 },
};

/* Running time stands still in PAUSED, so what is taken then is left out. */
GST_START_TEST (test_paused_and_back)
{
  g_autoptr (Input) in = watch (CAMERA_UP);
  GstClockTimeDiff length = SECONDS (pauses[__i__].seconds);

  pass (in, CAMERA_UP, SECONDS (10));
  pass (in, pauses[__i__].before, SECONDS (10));
  pause_for (in, pauses[__i__].during, length);
  GstClockTimeDiff back = camera_now ();
  pass (in, CAMERA_UP, RECOVERY);
  finish (in);

  expect_count (in->trace, "lost", pauses[__i__].loses);
  fail_unless_equals_int64 (last_packet (in)->offset, camera_now ());
  for (guint i = 0; i < in->trace->buffers->len; i++) {
    const GstBuffer *packet = in->trace->buffers->pdata[i];
    GstClockTimeDiff taken = packet->offset;

    fail_if (taken > SECONDS (20) && taken <= back);
    expect_between (
        taken - (taken > back ? length : 0) - packet->pts, -CAMERA_PERIOD, 0);
  }
}
GST_END_TEST;

/* An outage that begins in PAUSED begins where the video has ended. */
GST_START_TEST (test_lost_while_paused)
{
  g_autoptr (Input) in = watch (CAMERA_UP);

  pass (in, CAMERA_UP, SECONDS (10));
  set_state (in, GST_STATE_PAUSED);
  camera_settle ();
  pass (in, CAMERA_UP, SECONDS (5));
  pause_for (in, CAMERA_DOWN, SECONDS (5));
  pass (in, CAMERA_UP, RECOVERY);
  finish (in);
  fail_unless_equals_int (count_outages (in), 1);
  expect_between (trace_get_time (in->trace, "offline", 0, "running-time"),
      SECONDS (10), SECONDS (10) + CAMERA_PERIOD);
}
GST_END_TEST;

/* In each mood, and with a packet held up on its pad. */
GST_START_TEST (test_stop_a_camera)
{
  g_autoptr (Input) in = watch (CAMERA_UP);

  for (CameraMood mood = CAMERA_UP; mood <= CAMERA_ENDING; mood++) {
    gulong probe = block (in);

    pass (in, mood, SECONDS (3));
    pipeline_reach (in->pipeline, GST_STATE_READY);
    gst_pad_remove_probe (in->pad, probe);
    in->is_stuck = FALSE;
    fail_unless (camera.pad == NULL);

    guint tries = camera.tries->len;
    camera.mood = CAMERA_UP;
    set_state (in, GST_STATE_PLAYING);
    camera_settle ();
    fail_unless_equals_int (camera.tries->len, tries + 1);
  }
  expect_count (in->trace, "error", 0);
}
GST_END_TEST;

/* Each seed has an hour. */
GST_START_TEST (test_any_mishaps)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  g_autoptr (Input) in = watch (CAMERA_UP);

  while (camera_now () < SECONDS (3600)) {
    /* Most are brief, so that they fall within each other's aftermath. */
    GstClockTimeDiff length = CAMERA_PERIOD *
        g_rand_int_range (
            random, 1, g_rand_int_range (random, 0, 3) ? 30 : 400);
    CameraMood mood =
        outages[g_rand_int_range (random, 0, G_N_ELEMENTS (outages))];

    switch (g_rand_int_range (random, 0, 8)) {
      case 0:
      case 1:
        pass (in, mood, length);
        break;
      case 2:
        pause_for (in, g_rand_boolean (random) ? mood : CAMERA_UP, length);
        break;
      case 3:
        camera.offset += SECONDS (g_rand_int_range (random, -1000, 1000));
        break;
      case 4:
        camera.drift =
            g_rand_int_range (random, -200, 200) * (gint64) GST_USECOND;
        break;
      default:
        pass (in, CAMERA_UP, length);
    }
  }
  pass (in, CAMERA_UP, RECOVERY);

  GstClockTimeDiff now =
      gst_element_get_current_running_time (in->pipeline->bin);
  finish (in);
  fail_unless (count_outages (in) > 10);
  expect_between (last_packet (in)->pts, now - LEAST_LOSS, now + LEAST_LOSS);
}
GST_END_TEST;

static gchar *folder;

static void
make_folder (void)
{
  folder = g_dir_make_tmp ("clsrc-XXXXXX", NULL);
}

static void
drop_folder (void)
{
  remove_folder (folder);
  g_free (folder);
}

/* libavformat reads the first, if the build has it, and GStreamer the second.
 */
static const gchar *const muxers[] = { "matroskamux", "qtmux" };

static gchar *
make_file (const gchar *muxer, const gchar *pattern)
{
  gchar *path = g_build_filename (folder, pattern, NULL);
  g_autoptr (Pipeline) pipeline =
      pipeline_new ("videotestsrc pattern=%s num-buffers=%d ! video/x-raw,"
                    "format=I420,width=16,height=16,framerate=%d/1 ! jpegenc ! "
                    "%s ! filesink name=file",
          pattern, FILE_LENGTH * FILE_RATE, FILE_RATE, muxer);

  g_object_set (pipeline_get (pipeline, "file"), "location", path, NULL);
  pipeline_play (pipeline);
  return path;
}

static void
add_piece (Input *in, const gchar *path)
{
  g_auto (GValue) pieces = G_VALUE_INIT, piece = G_VALUE_INIT;

  g_object_get_property (
      G_OBJECT (in->src), "pieces", g_value_init (&pieces, GST_TYPE_ARRAY));
  g_value_set_string (g_value_init (&piece, G_TYPE_STRING), path);
  gst_value_array_append_value (&pieces, &piece);
  g_object_set_property (G_OBJECT (in->src), "pieces", &pieces);
}

static void
play_to_the_end (Input *in)
{
  guint ends = trace_count (in->trace, "eos");

  set_state (in, GST_STATE_PLAYING);
  trace_await (in->trace, "eos", ends);
  expect_count (in->trace, "error", 0);
}

static void
seek (Input *in, gint start, gint stop)
{
  pipeline_reach (in->pipeline, GST_STATE_PAUSED);
  fail_unless (gst_element_seek (in->pipeline->bin, 1, GST_FORMAT_TIME,
      GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET, SECONDS (start),
      GST_SEEK_TYPE_SET, SECONDS (stop)));
}

static void
expect_whole (Input *in, guint files)
{
  fail_unless_equals_int (
      in->trace->buffers->len, files * FILE_LENGTH * FILE_RATE);
  fail_unless_equals_int64 (
      trace_expect_covered (in->trace, 0, files * SECONDS (FILE_LENGTH), 1), 0);
}

/* Fails unless the segment is from @start to @stop seconds, and the packets
 * cover that and its @margin, and little more. */
static void
expect_stretch (Input *in, gint start, gint stop, gint margin)
{
  g_autoptr (GstEvent) event =
      gst_pad_get_sticky_event (in->pad, GST_EVENT_SEGMENT, 0);
  GstClockTimeDiff from = SECONDS (start - margin),
                   to = SECONDS (stop + margin);
  const GstSegment *segment;

  gst_event_parse_segment (event, &segment);
  fail_unless_equals_int64 (segment->start, SECONDS (start));
  fail_unless_equals_int64 (segment->stop, SECONDS (stop));
  expect_between (last_packet (in)->pts, to - FILE_PERIOD, to + SECONDS (2));
  expect_between (
      GST_BUFFER_PTS (in->trace->buffers->pdata[0]), from - SECONDS (2), from);
  fail_unless_equals_int64 (trace_expect_covered (in->trace, from, to, 1), 0);
}

GST_START_TEST (test_seek)
{
  gint margin = __i__ / G_N_ELEMENTS (muxers) * 5;
  g_autofree gchar *path =
      make_file (muxers[__i__ % G_N_ELEMENTS (muxers)], "snow");
  g_autoptr (Input) in = input_new (path);
  gint64 duration;

  g_object_set (in->src, "margin", (gdouble) margin, NULL);
  play_to_the_end (in);
  expect_whole (in, 1);
  fail_unless (gst_element_query_duration (
      in->pipeline->bin, GST_FORMAT_TIME, &duration));
  fail_unless_equals_int64 (duration, SECONDS (FILE_LENGTH));

  /* After the end, and then while another seek is still being served. */
  seek (in, 20, 25);
  play_to_the_end (in);
  expect_stretch (in, 20, 25, margin);
  seek (in, 30, 35);
  seek (in, 10, 12);
  play_to_the_end (in);
  expect_stretch (in, 10, 12, margin);
  expect_count (in->trace, "warning", 0);
}
GST_END_TEST;

GST_START_TEST (test_pieces)
{
  g_autofree gchar *head = make_file (muxers[__i__], "snow");
  g_autofree gchar *tail = make_file (muxers[__i__], "smpte");
  g_autoptr (Input) in = input_new (head);

  add_piece (in, tail);
  play_to_the_end (in);
  expect_whole (in, 2);
  expect_count (in->trace, "piece", 2);
  fail_unless_equals_int64 (
      trace_get_time (in->trace, "piece", 1, "stream-time"),
      SECONDS (FILE_LENGTH));

  seek (in, 25, FILE_LENGTH + 5);
  play_to_the_end (in);
  expect_stretch (in, 25, FILE_LENGTH + 5, 0);
}
GST_END_TEST;

GST_START_TEST (test_missing_piece)
{
  g_autofree gchar *head = make_file (muxers[0], "snow");
  g_autofree gchar *missing = g_build_filename (folder, "missing", NULL);
  g_autofree gchar *tail = make_file (muxers[0], "smpte");
  g_autoptr (Input) in = input_new (head);

  add_piece (in, missing);
  add_piece (in, tail);
  play_to_the_end (in);
  expect_whole (in, 2);
  expect_count (in->trace, "warning", 1);
  trace_expect_words (in->trace, "warning", 0, missing);
}
GST_END_TEST;

GST_START_TEST (test_missing_file)
{
  g_autofree gchar *path = g_build_filename (folder, "missing", NULL);
  g_autoptr (Input) in = input_new (path);

  gst_element_set_state (in->pipeline->bin, GST_STATE_PLAYING);
  trace_expect_words (in->trace, "error", 0, g_strerror (ENOENT));
  pipeline_reach (in->pipeline, GST_STATE_NULL);
  expect_count (in->trace, "error", 1);
  fail_unless_equals_int (in->trace->buffers->len, 0);
}
GST_END_TEST;

/* Both on the way to each state and once it is there. */
GST_START_TEST (test_stop_a_file)
{
  g_autofree gchar *path = make_file (muxers[__i__], "snow");
  g_autoptr (Input) in = input_new (path);

  for (GstState state = GST_STATE_READY; state <= GST_STATE_PLAYING; state++) {
    set_state (in, state);
    pipeline_reach (in->pipeline, GST_STATE_NULL);
    pipeline_reach (in->pipeline, state);
    pipeline_reach (in->pipeline, GST_STATE_NULL);
  }
  seek (in, 20, 25);
  pipeline_reach (in->pipeline, GST_STATE_READY);

  /* Nothing of all that is left, not even the seek. */
  g_ptr_array_set_size (in->trace->buffers, 0);
  g_ptr_array_set_size (in->trace->items, 0);
  play_to_the_end (in);
  expect_whole (in, 1);
  expect_count (in->trace, "warning", 0);
}
GST_END_TEST;

static Suite *
src_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_without_context (&suite, "src");

  tcase_add_checked_fixture (tcase, camera_set_up, camera_tear_down);
  tcase_add_test (tcase, test_steady_camera);
  tcase_add_test (tcase, test_down_at_the_start);
  tcase_add_loop_test (tcase, test_pause_after_a_connection, 0, 2);
  tcase_add_loop_test (tcase, test_refused_login, 0, 2);
  tcase_add_loop_test (tcase, test_timeouts, 0, 2);
  tcase_add_loop_test (tcase, test_outages, 0, G_N_ELEMENTS (outages));
  tcase_add_test (tcase, test_eos_while_offline);
  tcase_add_loop_test (tcase, test_eos_before_any_video, 0, 2);
  tcase_add_test (tcase, test_short_silences);
  tcase_add_test (tcase, test_asked_to_reconnect);
  tcase_add_loop_test (tcase, test_timestamps_leap, 0, G_N_ELEMENTS (leaps));
  tcase_add_loop_test (tcase, test_clock_drifts, 0, 2);
  tcase_add_test (tcase, test_blocked_downstream);
  tcase_add_loop_test (tcase, test_paused_and_back, 0, G_N_ELEMENTS (pauses));
  tcase_add_test (tcase, test_lost_while_paused);
  tcase_add_test (tcase, test_stop_a_camera);
  tcase_add_loop_test (
      tcase, test_any_mishaps, 0, g_getenv ("CLVISION_FULL") ? 48 : 2);

  tcase = tcase_create ("files");
  suite_add_tcase (suite, tcase);
  tcase_set_timeout (tcase, 2 * PATIENCE);
  tcase_add_checked_fixture (tcase, make_folder, drop_folder);
  tcase_add_loop_test (tcase, test_seek, 0, 2 * G_N_ELEMENTS (muxers));
  tcase_add_loop_test (tcase, test_pieces, 0, G_N_ELEMENTS (muxers));
  tcase_add_test (tcase, test_missing_piece);
  tcase_add_test (tcase, test_missing_file);
  tcase_add_loop_test (tcase, test_stop_a_file, 0, G_N_ELEMENTS (muxers));
  return suite;
}

GST_CHECK_MAIN (src);
