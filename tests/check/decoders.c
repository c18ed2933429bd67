/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* cldecode's `decoders`, and the spare decoders that streams take over. */

#include "support/mockdecoder.h"
#include "support/trace.h"

/* As in MOCK_CAPS. */
#define PERIOD SECONDS (0.1)
#define GOP 30
#define SEEDS (g_getenv ("CLVISION_FULL") ? 200U : 10U)
#define START_US 2000
#define HEADER MOCK_CAPS ",codec_data=(buffer)01"

typedef struct {
  GstHarness *harness;
  Trace *trace;
  guint next;
} Decoding;

static Decoding *
decoding_new (guint decoders, gboolean is_live, const gchar *caps)
{
  Decoding *d = g_new0 (Decoding, 1);
  g_autoptr (GstBus) bus = gst_bus_new ();
  g_autoptr (GstElement) decode = gst_object_ref_sink (
      gst_element_factory_make_full ("cldecode", "decoders", decoders, NULL));

  d->harness = gst_harness_new_with_element (decode, "sink", "src");
  d->trace = trace_new (d->harness->sinkpad, bus);
  gst_element_set_bus (decode, bus);
  gst_harness_set_live (d->harness, is_live);
  gst_harness_set_caps_str (d->harness, caps, MOCK_FRAME_CAPS);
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

static void
push_packet (Decoding *d, gboolean is_key, gboolean is_damaged)
{
  GstBuffer *packet = mock_packet_new (is_key, is_damaged);

  packet->pts = d->next++ * PERIOD;
  packet->duration = PERIOD;
  fail_unless_equals_int (gst_harness_push (d->harness, packet), GST_FLOW_OK);
}

static void
feed (Decoding *d, guint gops)
{
  for (guint i = 0; i < gops * GOP; i++)
    push_packet (d, i % GOP == 0, FALSE);
}

static void
push_event (Decoding *d, GstEvent *event)
{
  fail_unless (gst_harness_push_event (d->harness, event));
}

static void
end (Decoding *d, guint frames, guint warnings)
{
  push_event (d, gst_event_new_eos ());
  fail_unless_equals_int (d->trace->buffers->len, frames);
  expect_count (d->trace, "warning", warnings);
  expect_count (d->trace, "error", 0);
}

static guint
count_inside (Decoding *d)
{
  return d->next - d->trace->buffers->len;
}

static GstEvent *
custom_event_new (const gchar *name)
{
  return gst_event_new_custom (
      GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty (name));
}

static void
draw_mishap (Decoding *d, GRand *random)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (MOCK_CAPS);
  guint length = g_rand_int_range (random, 1, GOP);

  switch (g_rand_int_range (random, 0, 6)) {
    case 0:
      push_event (d, gst_event_new_gap (d->next * PERIOD, length * PERIOD));
      d->next += length;
      break;
    case 1:
      d->next += length;
      break;
    case 2:
      push_event (d, custom_event_new ("mark"));
      break;
    case 3:
      gst_caps_set_simple (caps, "width", G_TYPE_INT, 16 + length, NULL);
      push_event (d, gst_event_new_caps (caps));
      break;
    default:
      push_packet (d, length % 2, TRUE);
  }
}

/* All that comes out of a drawn recording, as text. */
static gchar *
play_drawn (guint seed, guint decoders, guint *most_inside)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  g_autoptr (Decoding) d = decoding_new (decoders, FALSE, MOCK_CAPS);
  GString *text = g_string_new (NULL);

  mock_scripts[0].delay = g_rand_int_range (random, 0, 5);
  mock_scripts[0].is_strict = g_rand_boolean (random);
  feed (d, 8);
  *most_inside = count_inside (d);
  for (guint gops = 0; gops < 40; gops++) {
    guint length = g_rand_int_range (random, 1, 2 * GOP);

    for (guint i = 0; i < length; i++) {
      if (g_rand_int_range (random, 0, 6 * GOP) == 0)
        draw_mishap (d, random);
      push_packet (d, i == 0, FALSE);
    }
  }
  push_event (d, gst_event_new_eos ());

  for (guint i = 0; i < d->trace->items->len; i++) {
    gpointer item = d->trace->items->pdata[i];

    if (GST_IS_BUFFER (item)) {
      g_string_append_printf (text, "%" G_GUINT64_FORMAT " %x\n",
          GST_BUFFER_PTS (item), GST_BUFFER_FLAGS (item));
    } else if (!GST_EVENT_IS_STICKY (item)) {
      g_autofree gchar *fields =
          gst_structure_to_string (gst_event_get_structure (item));

      g_string_append_printf (text, "%s\n", fields);
    }
  }
  return g_string_free (text, FALSE);
}

GST_START_TEST (test_any_number_gives_the_same)
{
  for (guint seed = 0; seed < SEEDS; seed++) {
    guint alone, together;
    g_autofree gchar *wanted = play_drawn (seed, 0, &alone);
    g_autofree gchar *got = play_drawn (seed, 1 + seed % 5, &together);

    fail_unless (alone < GOP && together >= GOP);
    fail_unless (g_str_equal (got, wanted), "seed %u differs", seed);
  }
}
GST_END_TEST;

GST_START_TEST (test_it_holds_a_gop_for_each_decoder)
{
  g_autoptr (Decoding) d = decoding_new (4, FALSE, MOCK_CAPS);
  g_autoptr (GstQuery) drain = gst_query_new_drain ();

  feed (d, 50);
  fail_unless (count_inside (d) >= 3 * GOP && count_inside (d) <= 5 * GOP);
  gst_pad_peer_query (d->harness->srcpad, drain);
  fail_unless_equals_int (count_inside (d), 0);
}
GST_END_TEST;

GST_START_TEST (test_a_gop_that_is_too_large_is_not_held)
{
  g_autoptr (Decoding) d = decoding_new (4, FALSE, MOCK_CAPS);
  g_autoptr (GstMemory) megabyte = gst_allocator_alloc (NULL, 1 << 20, NULL);

  feed (d, 5);
  for (guint i = 0; i < 2 * GOP; i++) {
    GstBuffer *packet = mock_packet_new (FALSE, FALSE);

    packet->pts = d->next++ * PERIOD;
    gst_buffer_append_memory (packet, gst_memory_ref (megabyte));
    gst_harness_push (d->harness, packet);
  }
  fail_unless_equals_int (count_inside (d), 0);
  feed (d, 5);
  fail_unless (count_inside (d) > GOP);
  end (d, d->next, 0);
}
GST_END_TEST;

/* A camera with several decoders, and a CPU's decoder at the default. */
GST_START_TEST (test_nothing_is_held)
{
  g_autoptr (Decoding) d = decoding_new (__i__ ? 4 : 0, __i__, MOCK_CAPS);

  feed (d, 8);
  fail_unless_equals_int (count_inside (d), 0);
}
GST_END_TEST;

GST_START_TEST (test_it_goes_on_after_downstream_was_unlinked)
{
  g_autoptr (Decoding) d = decoding_new (4, FALSE, MOCK_CAPS);
  g_autoptr (GstPad) src = gst_pad_get_peer (d->harness->sinkpad);
  GstBuffer *packet = mock_packet_new (TRUE, FALSE);

  feed (d, 8);
  gst_pad_unlink (src, d->harness->sinkpad);
  packet->pts = d->next++ * PERIOD;
  fail_unless_equals_int (
      gst_harness_push (d->harness, packet), GST_FLOW_NOT_LINKED);
  gst_pad_link (src, d->harness->sinkpad);
  feed (d, 8);
  end (d, d->next - 1, 0);
  gst_pad_unlink (src, d->harness->sinkpad);
}
GST_END_TEST;

GST_START_TEST (test_a_flush_and_a_stop_amid_gops)
{
  g_autoptr (Decoding) d = decoding_new (4, FALSE, MOCK_CAPS);
  GstSegment segment;

  feed (d, 8);
  gst_segment_init (&segment, GST_FORMAT_TIME);
  push_event (d, gst_event_new_flush_start ());
  push_event (d, gst_event_new_flush_stop (TRUE));
  push_event (d, gst_event_new_segment (&segment));
  d->next = 0;
  feed (d, 8);
  fail_unless (d->trace->buffers->len > GOP);
  for (guint i = 0; i < d->trace->buffers->len; i++)
    fail_unless_equals_int64 (
        GST_BUFFER_PTS (d->trace->buffers->pdata[i]), i * PERIOD);
}
GST_END_TEST;

/* mockdec0 under the name of a decoder of NVIDIA's. Like that, it takes one of
 * the GPU's decoders for each format, and fails in silence if none is left. */
static struct {
  GstVideoDecoderClass *parent;
  /* Atomic. */
  gint opened, living, starting, overlaps;
  gint limit;
} gpu;

static void
give_back (gpointer unused)
{
  g_atomic_int_add (&gpu.living, -1);
}

static gboolean
set_format (GstVideoDecoder *decoder, GstVideoCodecState *input)
{
  if (g_atomic_int_add (&gpu.starting, 1) > 0)
    g_atomic_int_inc (&gpu.overlaps);
  g_usleep (START_US);
  g_atomic_int_add (&gpu.starting, -1);

  if (g_atomic_int_get (&gpu.living) < gpu.limit) {
    g_atomic_int_inc (&gpu.opened);
    g_atomic_int_inc (&gpu.living);
    g_object_set_data_full (G_OBJECT (decoder), "taken", &gpu, give_back);
  }
  return gpu.parent->set_format (decoder, input);
}

static GstFlowReturn
handle_frame (GstVideoDecoder *decoder, GstVideoCodecFrame *frame)
{
  if (g_object_get_data (G_OBJECT (decoder), "taken"))
    return gpu.parent->handle_frame (decoder, frame);
  gst_video_codec_frame_unref (frame);
  return GST_FLOW_ERROR;
}

static void
init_class (gpointer klass, gpointer unused)
{
  gpu.parent = g_type_class_peek_parent (klass);
  GST_VIDEO_DECODER_CLASS (klass)->set_format = set_format;
  GST_VIDEO_DECODER_CLASS (klass)->handle_frame = handle_frame;
}

static void
add_gpu (void)
{
  GTypeQuery parent;

  mock_decoders_set_up ();
  g_type_query (g_type_from_name ("mockdec0"), &parent);
  gpu.opened = gpu.overlaps = 0;
  gpu.limit = G_MAXINT;
  if (!g_type_from_name ("mockgpu"))
    gst_element_register (NULL, "nvh265dec", GST_RANK_PRIMARY,
        g_type_register_static_simple (parent.type, "mockgpu",
            parent.class_size, init_class, parent.instance_size, NULL, 0));
}

static void
read_file (const gchar *caps, guint decoders, guint gops)
{
  g_autoptr (Decoding) d = decoding_new (decoders, FALSE, caps);
  g_autoptr (GstCaps) given = gst_caps_from_string (caps);

  feed (d, gops);
  end (d, gops * GOP, 0);

  g_autoptr (GstCaps) got = gst_pad_get_current_caps (d->harness->sinkpad);
  fail_unless_equals_int (
      gst_value_compare (gst_structure_get_value (
                             gst_caps_get_structure (given, 0), "framerate"),
          gst_structure_get_value (
              gst_caps_get_structure (got, 0), "framerate")),
      GST_VALUE_EQUAL);
  fail_unless_equals_int64 (GST_BUFFER_PTS (d->trace->buffers->pdata[0]), 0);
}

GST_START_TEST (test_files_that_are_alike_share_a_decoder)
{
  Decoding *holder = decoding_new (0, FALSE, HEADER);

  read_file (HEADER, 0, 2);
  read_file (HEADER, 0, 2);
  read_file (HEADER ",framerate=999/100", 0, 2);
  read_file (HEADER, 0, 2);
  fail_unless_equals_int (gpu.opened, 1);
  read_file (MOCK_CAPS ",codec_data=(buffer)02", 0, 2);
  fail_unless (gpu.opened == 2 && gpu.living == 1);
  decoding_free (holder);
  fail_unless_equals_int (gpu.living, 0);
}
GST_END_TEST;

GST_START_TEST (test_a_stream_with_no_header_shares_none)
{
  g_autoptr (Decoding) holder = decoding_new (0, FALSE, HEADER);

  read_file (MOCK_CAPS, 0, 2);
  fail_unless_equals_int (gpu.living, 0);
}
GST_END_TEST;

GST_START_TEST (test_workers_keep_their_decoders)
{
  read_file (HEADER, 4, 50);
  fail_unless (gpu.opened > 1 && gpu.opened <= 4 + 2, "%d opened", gpu.opened);
}
GST_END_TEST;

GST_START_TEST (test_workers_that_get_no_decoder)
{
  gpu.limit = 1;
  read_file (HEADER, 4, 20);
}
GST_END_TEST;

GST_START_TEST (test_no_decoder_is_left_after_damage)
{
  g_autoptr (Decoding) d = decoding_new (0, TRUE, HEADER);

  mock_scripts[0].is_strict = TRUE;
  feed (d, 1);
  push_packet (d, FALSE, TRUE);
  gpu.limit = 0;
  feed (d, 2);
  end (d, 3 * GOP, 1);
  trace_expect_words (d->trace, "warning", 0, "no decoder left");
}
GST_END_TEST;

GST_START_TEST (test_a_spare_expires)
{
  g_autoptr (GstClock) clock = gst_test_clock_new ();

  gst_system_clock_set_default (clock);
  g_autoptr (Decoding) camera = decoding_new (0, TRUE, HEADER);
  feed (camera, 1);
  read_file (HEADER, 0, 1);
  feed (camera, 1);
  fail_unless_equals_int (gpu.living, 2);
  gst_test_clock_advance_time (GST_TEST_CLOCK (clock), SECONDS (11));
  feed (camera, 1);
  fail_unless_equals_int (gpu.living, 1);
  gst_system_clock_set_default (NULL);
}
GST_END_TEST;

static gpointer
watch_camera (gpointer camera)
{
  feed (camera, 2);
  return NULL;
}

GST_START_TEST (test_more_cameras_than_decoders)
{
  Decoding *cameras[8];
  GThread *threads[G_N_ELEMENTS (cameras)];
  gint warned = 0;

  gpu.limit = 3;
  for (guint i = 0; i < G_N_ELEMENTS (cameras); i++)
    cameras[i] = decoding_new (0, TRUE, HEADER);
  for (guint i = 0; i < G_N_ELEMENTS (cameras); i++)
    threads[i] = g_thread_new ("camera", watch_camera, cameras[i]);
  for (guint i = 0; i < G_N_ELEMENTS (cameras); i++)
    g_thread_join (threads[i]);

  for (guint i = 0; i < G_N_ELEMENTS (cameras); i++) {
    gboolean has_warned = trace_count (cameras[i]->trace, "warning") > 0;

    warned += has_warned;
    end (cameras[i], 2 * GOP, has_warned);
    if (has_warned)
      trace_expect_words (cameras[i]->trace, "warning", 0, "no decoder left");
    decoding_free (cameras[i]);
  }
  fail_unless_equals_int (warned, G_N_ELEMENTS (cameras) - gpu.limit);
  fail_unless_equals_int (gpu.overlaps, 0);
}
GST_END_TEST;

static Suite *
decoders_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_without_context (&suite, "decoders");

  tcase_add_checked_fixture (tcase, mock_decoders_set_up, NULL);
  tcase_add_test (tcase, test_any_number_gives_the_same);
  tcase_add_test (tcase, test_it_holds_a_gop_for_each_decoder);
  tcase_add_test (tcase, test_a_gop_that_is_too_large_is_not_held);
  tcase_add_loop_test (tcase, test_nothing_is_held, 0, 2);
  tcase_add_test (tcase, test_it_goes_on_after_downstream_was_unlinked);
  tcase_add_test (tcase, test_a_flush_and_a_stop_amid_gops);

  tcase = tcase_create ("spares");
  suite_add_tcase (suite, tcase);
  tcase_set_timeout (tcase, PATIENCE);
  tcase_add_checked_fixture (tcase, add_gpu, NULL);
  tcase_add_test (tcase, test_files_that_are_alike_share_a_decoder);
  tcase_add_test (tcase, test_a_stream_with_no_header_shares_none);
  tcase_add_test (tcase, test_workers_keep_their_decoders);
  tcase_add_test (tcase, test_workers_that_get_no_decoder);
  tcase_add_test (tcase, test_no_decoder_is_left_after_damage);
  tcase_add_test (tcase, test_a_spare_expires);
  tcase_add_test (tcase, test_more_cameras_than_decoders);
  return suite;
}

GST_CHECK_MAIN (decoders);
