/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Frames from NVIDIA's real decoder give what they give by way of the host. It
 * skips where there is none: cuda.c has a stand-in. */

#include <dlfcn.h>
#include <glib/gstdio.h>

#include "support/pipeline.h"
#include "support/shim.h"

#define ENCODE(width, height) \
  "videotestsrc pattern=ball num-buffers=60 ! video/x-raw,format=I420," \
  "width=" #width ",height=" #height " ! x264enc key-int-max=20 " \
  "speed-preset=ultrafast tune=zerolatency ! " \
  "video/x-h264,stream-format=byte-stream ! c. "
#define DECODE "filesrc name=file ! h264parse ! nvh264dec ! "
#define HOST "video/x-raw ! "

static gchar *clip;

/* The size changes twice, and no width is a whole pitch. */
static void
make_clip (void)
{
  g_close (g_file_open_tmp ("XXXXXX.h264", &clip, NULL), NULL);
  g_autoptr (Pipeline) pipeline = pipeline_new (ENCODE (330, 242) ENCODE (
      1920, 1080) ENCODE (640, 360) "concat name=c ! filesink name=file");

  g_object_set (pipeline_get (pipeline, "file"), "location", clip, NULL);
  pipeline_play (pipeline);
}

/* Twenty closed GOPs with B-frames, in MP4. */
static void
make_recording (void)
{
  g_close (g_file_open_tmp ("XXXXXX.mp4", &clip, NULL), NULL);
  g_autoptr (Pipeline) pipeline = pipeline_new (
      "videotestsrc pattern=ball num-buffers=600 ! video/x-raw,format=I420,"
      "width=330,height=242 ! x264enc key-int-max=30 speed-preset=veryfast ! "
      "mp4mux ! filesink name=file");

  g_object_set (pipeline_get (pipeline, "file"), "location", clip, NULL);
  pipeline_play (pipeline);
}

static void
remove_clip (void)
{
  g_remove (clip);
  g_clear_pointer (&clip, g_free);
}

static Pipeline *
open_clip (const gchar *front, const gchar *elements)
{
  Pipeline *pipeline = pipeline_new ("%s%s ! " SINK, front, elements);

  g_object_set (pipeline_get (pipeline, "file"), "location", clip, NULL);
  pipeline->skips_padding = TRUE;
  return pipeline;
}

static gboolean
takes_cuda (Pipeline *pipeline)
{
  g_autoptr (GstPad) pad =
      gst_element_get_static_pad (pipeline_get (pipeline, "a"), "sink");
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

  return gst_caps_features_contains (
      gst_caps_get_features (caps, 0), "memory:CUDAMemory");
}

static gchar *
pop_events (Pipeline *pipeline)
{
  GString *events = g_string_new (NULL);

  for (GstMessage *m; (m = gst_bus_pop (pipeline->bus));
       gst_message_unref (m)) {
    if (gst_message_has_name (m, "motion")) {
      g_autofree gchar *text =
          gst_structure_to_string (gst_message_get_structure (m));

      g_string_append (events, text);
    }
  }
  return g_string_free (events, FALSE);
}

static const gchar *const lines[] = {
  "clgmm name=a",
  "clgmm name=a method=robust ! clblobs",
  "clthreshold name=a",
  "clabsdiff name=a",
  "clhoggradient name=a",
  "clyuvnorm name=a color=rgb width=64 height=64",
  "clconvert name=a ! video/x-raw,format=BGRA,width=320,height=180",
  "clblur name=a ! clthreshold",
  "clredact name=a ! clthreshold",
  (CLKERNEL " name=a"),
  "clmotion name=a",
  "clmotion name=a ! clgmm",
  "clmotion name=a display=true ! videoconvert ! video/x-raw,format=I420",
  "videoconvert ! clmotion name=a ! clcount",
};

GST_START_TEST (test_same_as_by_the_host)
{
  g_autoptr (Pipeline) host = open_clip (DECODE HOST, lines[__i__]);
  g_autoptr (Pipeline) gpu = open_clip (DECODE, lines[__i__]);

  pipeline_play (host);
  shim_arm (NULL, 0);
  pipeline_play (gpu);
  fail_unless (takes_cuda (gpu) && !takes_cuda (host));
  fail_unless_equals_int (shim_calls ("clEnqueueWriteBuffer"), 0);
  /* The decoder itself drops a few frames at each change of size. */
  fail_unless (gpu->digests->len > 170);
  fail_unless (same_digests (host->digests, gpu->digests));
}
GST_END_TEST;

GST_START_TEST (test_decodebin)
{
  g_autoptr (GstPluginFeature) decoder =
      gst_registry_lookup_feature (gst_registry_get (), "nvh264dec");

  gst_plugin_feature_set_rank (decoder, GST_RANK_PRIMARY + 10);
  g_autoptr (Pipeline) pipeline =
      open_clip (__i__ ? "filesrc name=file ! decodebin ! videoconvert ! " :
                         "filesrc name=file ! decodebin ! ",
          "clmotion name=a");
  pipeline_play (pipeline);
  fail_unless (takes_cuda (pipeline));
}
GST_END_TEST;

static const gchar *const through_cldecode[] = {
  "cldecode ! ",
  "cldecode ! queue ! videoconvert ! ",
  "cldecode skim=true ! queue ! ",
};

GST_START_TEST (test_cldecode)
{
  g_autofree gchar *front = g_strconcat (
      "filesrc name=file ! h264parse ! ", through_cldecode[__i__], NULL);
  g_autoptr (Pipeline) pipeline = open_clip (front, "clmotion name=a");

  pipeline_play (pipeline);
  fail_unless (takes_cuda (pipeline));
  fail_unless_equals_int (pipeline->digests->len, 180);
}
GST_END_TEST;

/* Notes each decoder that cldecode opens or takes over. */
static void
note_decoder (GstBin *pipeline, GstBin *bin, GstElement *added, GHashTable *set)
{
  static GMutex lock;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if (g_str_equal (GST_OBJECT_NAME (added), "decoder"))
    g_hash_table_add (set, gst_object_ref (added));
}

static Pipeline *
play_recording (const gchar *elements, guint count, GHashTable *decoders)
{
  g_autofree gchar *front = g_strdup_printf (
      "filesrc name=file ! qtdemux ! h264parse ! cldecode decoders=%u ! ",
      count);
  Pipeline *pipeline = open_clip (front, elements);

  g_signal_connect (
      pipeline->bin, "deep-element-added", G_CALLBACK (note_decoder), decoders);
  pipeline_play (pipeline);
  fail_unless_equals_int (pipeline->digests->len, 600);
  fail_if (gst_bus_pop_filtered (pipeline->bus, GST_MESSAGE_WARNING));
  return pipeline;
}

GST_START_TEST (test_several_decoders_and_spares)
{
  const gchar *line =
      __i__ ? HOST "clmotion name=a" : "queue ! clmotion name=a";
  g_autoptr (GHashTable) decoders =
      g_hash_table_new_full (NULL, NULL, gst_object_unref, NULL);
  g_autoptr (Pipeline) one = play_recording (line, 1, decoders);
  g_autoptr (Pipeline) again = play_recording (line, 1, decoders);

  fail_unless_equals_int (g_hash_table_size (decoders), 1);
  fail_unless (same_digests (one->digests, again->digests));

  g_autoptr (Pipeline) four = play_recording (line, 4, decoders);
  fail_unless (g_hash_table_size (decoders) >= 4);
  fail_unless (g_hash_table_size (decoders) <= 5);
  fail_unless (same_digests (one->digests, four->digests));
  fail_unless_equals_int (takes_cuda (four), !__i__);
}
GST_END_TEST;

static GstPadProbeReturn
forget_digests (GstPad *pad, GstPadProbeInfo *info, gpointer pipeline)
{
  if (GST_EVENT_TYPE (GST_PAD_PROBE_INFO_EVENT (info)) == GST_EVENT_FLUSH_STOP)
    g_array_set_size (((Pipeline *) pipeline)->digests, 0);
  return GST_PAD_PROBE_OK;
}

/* Plays to the end, and then again from the start. */
static gchar *
play_twice (Pipeline *pipeline)
{
  g_autoptr (GstBus) bus = gst_bus_new ();
  GstBus *own = pipeline->bus;

  gst_pad_add_probe (pipeline_get (pipeline, "sink")->sinkpads->data,
      GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
      forget_digests, pipeline, NULL);
  gst_element_set_bus (pipeline_get (pipeline, "a"), bus);
  pipeline_play (pipeline);
  fail_unless (gst_element_seek_simple (
      pipeline->bin, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0));
  pipeline_play (pipeline);

  pipeline->bus = bus;
  gchar *events = pop_events (pipeline);
  pipeline->bus = own;
  gst_bus_set_flushing (bus, TRUE);
  return events;
}

GST_START_TEST (test_events_through_a_seek)
{
  const gchar *line = "clmotion name=a post-all-motion=true";
  g_autoptr (Pipeline) host = open_clip (DECODE HOST, line);
  g_autoptr (Pipeline) gpu = open_clip (DECODE, line);
  g_autofree gchar *wanted = play_twice (host), *got = play_twice (gpu);

  fail_unless (takes_cuda (gpu) && strstr (wanted, "motion_begin"));
  fail_unless (g_str_equal (got, wanted));
  fail_unless (same_digests (host->digests, gpu->digests));
}
GST_END_TEST;

static guint
count_descriptors (void)
{
  g_autoptr (GDir) folder = g_dir_open ("/proc/self/fd", 0, NULL);
  guint count = 0;

  while (g_dir_read_name (folder))
    count++;
  return count;
}

/* Of the whole GPU, in bytes. */
static gsize
get_free_memory (void)
{
  gpointer library = dlopen ("libcuda.so.1", RTLD_NOW), context;
  gint (*retain) (gpointer *, gint), (*use) (gpointer),
      (*ask) (gsize *, gsize *);
  gsize left = 0, total;

  *(gpointer *) &retain = dlsym (library, "cuDevicePrimaryCtxRetain");
  *(gpointer *) &use = dlsym (library, "cuCtxSetCurrent");
  *(gpointer *) &ask = dlsym (library, "cuMemGetInfo_v2");
  fail_if (retain (&context, 0) || use (context) || ask (&left, &total));
  use (NULL);
  return left;
}

GST_START_TEST (test_streams_come_and_go)
{
  g_autoptr (Pipeline) host = open_clip (DECODE HOST, "clgmm");
  guint descriptors = 0;
  gsize left = 0;

  pipeline_play (host);
  for (guint round = 0; round < 4; round++) {
    Pipeline *steady = open_clip (DECODE, "clgmm");

    gst_element_set_state (steady->bin, GST_STATE_PLAYING);
    for (guint i = 0; i < 2; i++) {
      g_autoptr (Pipeline) brief = open_clip (DECODE, "clmotion");

      pipeline_reach (brief, GST_STATE_PLAYING);
    }
    pipeline_play (steady);
    fail_unless (same_digests (host->digests, steady->digests));
    pipeline_free (steady);

    if (round == 1) {
      left = get_free_memory ();
      descriptors = count_descriptors ();
    }
  }
  fail_unless_equals_int (count_descriptors (), descriptors);
  /* Other processes may use the GPU. */
  if (g_getenv ("CLVISION_FULL"))
    fail_unless (get_free_memory () >= left);
}
GST_END_TEST;

static Suite *
decoder_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "decoder");

  if (!gst_registry_check_feature_version (
          gst_registry_get (), "nvh264dec", 1, 22, 0) ||
      !gst_registry_check_feature_version (
          gst_registry_get (), "x264enc", 1, 22, 0)) {
    note_skip ("decoder", "it needs nvh264dec and x264enc");
    return suite;
  }

  tcase_add_checked_fixture (tcase, make_clip, remove_clip);
  tcase_add_loop_test (
      tcase, test_same_as_by_the_host, 0, G_N_ELEMENTS (lines));
  tcase_add_loop_test (tcase, test_decodebin, 0, 2);
  tcase_add_loop_test (
      tcase, test_cldecode, 0, G_N_ELEMENTS (through_cldecode));
  tcase_add_test (tcase, test_events_through_a_seek);
  tcase_add_test (tcase, test_streams_come_and_go);

  tcase = tcase_create ("recording");
  suite_add_tcase (suite, tcase);
  tcase_set_timeout (tcase, 600);
  tcase_add_checked_fixture (tcase, make_recording, remove_clip);
  tcase_add_loop_test (tcase, test_several_decoders_and_spares, 0, 2);
  return suite;
}

GST_CHECK_MAIN (decoder);
