/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Many H.264 streams behind NVIDIA's decoder, in one pipeline:
 *
 *   decode race|RATE STREAMS FILE ELEMENTS
 *
 * ELEMENTS start with the decoder. Each stream plays FILE, which has no
 * reordered frames, over and over. In a race it goes as fast as it can, and
 * live it has RATE frames a second. It prints findings as measure.h describes:
 * `rate` in frames a second, `cores`, the share of frames with `boxes`, the
 * number of `warnings`, the streams whose frames are `on-gpu`, the `fewest`
 * frames that a stream gave, and when live a `sample` of each frame's delay.
 */

#include <gst/video/video.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

/* What a race's timestamps say. */
#define USUAL_RATE 30
#define WARM_US (2 * G_USEC_PER_SEC)
#define TIMED_US (5 * G_USEC_PER_SEC)

typedef struct {
  GstPad *pad;
  GThread *thread;
  /* How long after the start its first live frame is due. */
  gint64 phase;
  GArray *delays;
} Stream;

static struct {
  gboolean live;
  GstElement *pipeline;
  GstCaps *caps;
  GPtrArray *units;
  gint64 start, period;
  GMutex lock;
  /* Atomic. */
  gint ready, timing, done, frames, with_boxes, warnings;
} run;

static void
fail_on (GError *error)
{
  if (error) {
    g_printerr ("%s\n", error->message);
    _Exit (1);
  }
}

static void
wait_for (GstElement *pipeline, GstMessageType type, GstClockTime timeout)
{
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (pipeline), timeout, GST_MESSAGE_ERROR | type);
  GError *error = NULL;

  if (message && GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, &error, NULL);
  fail_on (error);
}

static void
keep_unit (GstElement *sink, GstBuffer *buffer, GstPad *pad, gpointer unused)
{
  if (!run.caps)
    run.caps = gst_pad_get_current_caps (pad);
  g_ptr_array_add (run.units, gst_buffer_ref (buffer));
}

static void
load_units (const gchar *path)
{
  GError *error = NULL;
  g_autoptr (GstElement) reader =
      gst_parse_launch ("filesrc name=file ! h264parse ! "
                        "video/x-h264,stream-format=byte-stream,alignment=au ! "
                        "fakesink name=sink signal-handoffs=true",
          &error);

  fail_on (error);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (reader), "sink");
  gst_child_proxy_set (GST_CHILD_PROXY (reader), "file::location", path, NULL);
  g_signal_connect (sink, "handoff", G_CALLBACK (keep_unit), NULL);
  run.units = g_ptr_array_new ();
  gst_element_set_state (reader, GST_STATE_PLAYING);
  wait_for (reader, GST_MESSAGE_EOS, GST_CLOCK_TIME_NONE);
  gst_element_set_state (reader, GST_STATE_NULL);
}

/* A frame's timestamp is how long after the start it was due. */
static void
push (Stream *stream, guint index)
{
  GstBuffer *unit = gst_buffer_copy (run.units->pdata[index % run.units->len]);

  GST_BUFFER_PTS (unit) = GST_BUFFER_DTS (unit) =
      (stream->phase + (gint64) index * run.period) * GST_USECOND;

  /* A decoder that cannot start posts nothing. */
  GstFlowReturn flow = gst_pad_push (stream->pad, unit);
  if (flow != GST_FLOW_OK)
    fail_on (g_error_new (GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
        "A stream stopped at its frame %u: %s", index,
        gst_flow_get_name (flow)));
}

static gpointer
run_stream (gpointer data)
{
  Stream *stream = data;
  GstSegment segment;
  guint index = 0;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_pad_push_event (stream->pad, gst_event_new_stream_start ("camera"));
  gst_pad_push_event (stream->pad, gst_event_new_caps (run.caps));
  gst_pad_push_event (stream->pad, gst_event_new_segment (&segment));

  /* The decoder and the kernels are set up before the clock starts. */
  while (index < 10)
    push (stream, index++);
  g_atomic_int_inc (&run.ready);
  g_mutex_lock (&run.lock);
  g_mutex_unlock (&run.lock);

  for (; !g_atomic_int_get (&run.done); index++) {
    gint64 early = run.start + stream->phase + (gint64) index * run.period -
        g_get_monotonic_time ();

    if (run.live && early > 0)
      g_usleep (early);
    push (stream, index);
  }
  return NULL;
}

static void
take_frame (GstElement *sink, GstBuffer *buffer, GstPad *pad, Stream *stream)
{
  if (!g_atomic_int_get (&run.timing))
    return;

  gint64 delay = g_get_monotonic_time () - run.start -
      (gint64) GST_TIME_AS_USECONDS (GST_BUFFER_PTS (buffer));
  g_array_append_val (stream->delays, delay);
  g_atomic_int_inc (&run.frames);
  if (gst_buffer_get_video_region_of_interest_meta_id (buffer, 0))
    g_atomic_int_inc (&run.with_boxes);
}

static gboolean
answer (GstPad *pad, GstObject *parent, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) != GST_QUERY_LATENCY)
    return gst_pad_query_default (pad, parent, query);
  gst_query_set_latency (query, run.live, 0, GST_CLOCK_TIME_NONE);
  return TRUE;
}

static GstBusSyncReply
count_warning (GstBus *bus, GstMessage *message, gpointer unused)
{
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_WARNING)
    g_atomic_int_inc (&run.warnings);
  return GST_BUS_PASS;
}

static void
add_stream (Stream *stream, const gchar *elements)
{
  g_autofree gchar *description =
      g_strdup_printf ("%s ! fakesink name=sink async=false "
                       "signal-handoffs=true enable-last-sample=false",
          elements);
  GError *error = NULL;
  GstElement *bin = gst_parse_bin_from_description (description, TRUE, &error);

  fail_on (error);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (bin), "sink");
  g_signal_connect (sink, "handoff", G_CALLBACK (take_frame), stream);
  gst_bin_add (GST_BIN (run.pipeline), bin);
  stream->delays = g_array_new (FALSE, FALSE, sizeof (gint64));
  stream->pad = gst_pad_new ("src", GST_PAD_SRC);
  gst_pad_set_query_function (stream->pad, answer);
  gst_pad_link (stream->pad, bin->sinkpads->data);
  gst_pad_set_active (stream->pad, TRUE);
}

static gboolean
is_on_gpu (const Stream *stream)
{
  g_autoptr (GstPad) sink = gst_pad_get_peer (stream->pad);
  g_autoptr (GstPad) target = gst_ghost_pad_get_target (GST_GHOST_PAD (sink));
  g_autoptr (GstCaps) caps =
      gst_pad_get_current_caps (GST_PAD_PARENT (target)->srcpads->data);

  return caps &&
      gst_caps_features_contains (
          gst_caps_get_features (caps, 0), "memory:CUDAMemory");
}

static void
time_streams (gint64 duration)
{
  gint64 start = g_get_monotonic_time ();
  clock_t processor_time = clock ();

  g_atomic_int_set (&run.timing, TRUE);
  wait_for (run.pipeline, 0, duration * GST_USECOND);
  g_atomic_int_set (&run.timing, FALSE);

  gdouble seconds = (g_get_monotonic_time () - start) / 1e6;
  gint frames = g_atomic_int_get (&run.frames);
  g_print ("rate %f\ncores %f\nboxes %f\n", frames / seconds,
      (gdouble) (clock () - processor_time) / CLOCKS_PER_SEC / seconds,
      (gdouble) g_atomic_int_get (&run.with_boxes) / frames);
}

int
main (int argc, char **argv)
{
  gst_init (NULL, NULL);
  if (argc != 5) {
    g_printerr ("usage: decode race|RATE STREAMS FILE ELEMENTS\n");
    return 2;
  }

  gint count = atoi (argv[2]);
  g_autofree Stream *streams = g_new0 (Stream, count);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  /* Hundreds of streams may need more than the usual thousand descriptors. */
  struct rlimit limit;
  getrlimit (RLIMIT_NOFILE, &limit);
  setrlimit (RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });

  run.live = atoi (argv[1]) > 0;
  run.period = G_USEC_PER_SEC / (run.live ? atoi (argv[1]) : USUAL_RATE);
  load_units (argv[3]);
  run.pipeline = gst_pipeline_new (NULL);
  gst_bus_set_sync_handler (
      GST_ELEMENT_BUS (run.pipeline), count_warning, NULL, NULL);
  for (gint i = 0; i < count; i++)
    add_stream (&streams[i], argv[4]);
  gst_element_set_state (run.pipeline, GST_STATE_PLAYING);

  /* Cameras are not in step with each other. */
  g_mutex_lock (&run.lock);
  for (gint i = 0; i < count; i++) {
    streams[i].phase = g_rand_int_range (random, 0, run.period);
    streams[i].thread = g_thread_new ("camera", run_stream, &streams[i]);
  }
  while (g_atomic_int_get (&run.ready) < count)
    wait_for (run.pipeline, 0, 10 * GST_MSECOND);
  run.start = g_get_monotonic_time () - 10 * run.period;
  g_mutex_unlock (&run.lock);

  wait_for (run.pipeline, 0, WARM_US * GST_USECOND);
  time_streams (TIMED_US);
  g_atomic_int_set (&run.done, TRUE);

  guint fewest = G_MAXUINT, on_gpu = 0;
  for (gint i = 0; i < count; i++) {
    g_thread_join (streams[i].thread);
    fewest = MIN (fewest, streams[i].delays->len);
    on_gpu += is_on_gpu (&streams[i]);
    for (guint j = 0; run.live && j < streams[i].delays->len; j++)
      g_print ("sample %" G_GINT64_FORMAT "\n",
          g_array_index (streams[i].delays, gint64, j));
  }
  g_print ("warnings %d\non-gpu %u\nfewest %u\n", run.warnings, on_gpu, fewest);
  /* Taking the decoders down one by one would take longer than the race. */
  _Exit (0);
}
