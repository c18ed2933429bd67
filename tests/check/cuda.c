/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Frames in CUDA memory, against a stand-in for the driver and the decoder.
 * decoder.c has the real ones. */

#include <dlfcn.h>

#include "support/fakecuda.h"
#include "support/rig.h"

#define CUDA "video/x-raw(memory:CUDAMemory)"
#define GST_MAP_CUDA (GST_MAP_FLAG_LAST << 1)
#define DECODER_CAPS(formats) \
  CUDA ",format=" formats ",width=[48,4096],height=[16,4096];" \
       "video/x-raw,format=" formats ",width=[48,4096],height=[16,4096]"
#define CONVERTER_CAPS ";video/x-raw,format={I420,RGB}"

static FakeCuda *fake;
static GstAllocator *allocator;
static gint host_maps;

typedef struct {
  GstMemory parent;
  guint8 *bytes;
} Memory;

static gpointer
memory_map (GstMemory *memory, gsize maxsize, GstMapFlags flags)
{
  g_atomic_int_add (&host_maps, !(flags & GST_MAP_CUDA));
  return ((Memory *) memory)->bytes;
}

static void
memory_unmap (GstMemory *memory)
{
}

static void
memory_free (GstAllocator *unused, GstMemory *memory)
{
  g_free (((Memory *) memory)->bytes);
  g_free (memory);
}

typedef GstAllocator FakeAllocator;
typedef GstAllocatorClass FakeAllocatorClass;
GType fake_allocator_get_type (void);
G_DEFINE_TYPE (FakeAllocator, fake_allocator, GST_TYPE_ALLOCATOR);

static void
fake_allocator_class_init (FakeAllocatorClass *klass)
{
  klass->free = memory_free;
}

static void
fake_allocator_init (FakeAllocator *self)
{
  self->mem_type = "gst.cuda.memory";
  self->mem_map = memory_map;
  self->mem_unmap = memory_unmap;
  GST_OBJECT_FLAG_SET (self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
}

/* The stand-in has the real library's soname, so it is found once loaded. */
static void
set_up (void)
{
  g_autofree gchar *program = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree gchar *folder = g_path_get_dirname (program);
  g_autofree gchar *path = g_build_filename (folder, "libfakecuda.so", NULL);

  fake = dlsym (dlopen (path, RTLD_NOW), "fake_cuda");
  fail_unless (fake != NULL);
  shim_pretend_imports (TRUE);
  allocator =
      gst_object_ref_sink (g_object_new (fake_allocator_get_type (), NULL));
}

static void
tear_down (void)
{
  gst_clear_object (&allocator);
  fail_unless_equals_int (fake->held, 0);
}

/* Noise that stays, but for a block that moves. */
static guint
paint (gint component, gint x, gint y, gconstpointer frame)
{
  Box block = { 3 * (GPOINTER_TO_INT (frame) - 5), 10, 14, 20 };

  return box_holds (&block, x, y, 0) && block.x >= 0 ?
      250 :
      noise (1, component, x, y) % 100;
}

static GstBuffer *
make_frame (Rig *rig, gboolean in_cuda)
{
  GstBuffer *frame =
      frame_new (&rig->in_info, in_cuda ? PACKING_PADDED : PACKING_DEFAULT,
          NULL, paint, GUINT_TO_POINTER (rig->pushed));

  if (in_cuda) {
    Memory *memory = g_new (Memory, 1);
    gsize size;

    gst_buffer_extract_dup (frame, 0, -1, (gpointer *) &memory->bytes, &size);
    gst_memory_init (&memory->parent, 0, allocator, NULL, size, 0, 0, size);
    gst_buffer_replace_all_memory (frame, &memory->parent);
  }
  GST_BUFFER_PTS (frame) = rig->pushed++ * GST_SECOND / 30;
  return frame;
}

static void
set_input (
    Rig *rig, const gchar *format, gint width, gint height, gboolean in_cuda)
{
  rig->unguarded = TRUE;
  rig->in_info = video_info (format, width, height);
  GstCaps *caps = gst_video_info_to_caps (&rig->in_info);
  if (in_cuda)
    gst_caps_set_features (
        caps, 0, gst_caps_features_from_string ("memory:CUDAMemory"));
  gst_harness_set_src_caps (rig->harness, caps);
}

static GstBuffer *
push (Rig *rig, gboolean in_cuda)
{
  if (gst_harness_push (rig->harness, make_frame (rig, in_cuda)) != GST_FLOW_OK)
    expect_error (rig->bus, "no error");
  return gst_harness_pull (rig->harness);
}

/* Adds a buffer's bytes and boxes to @sum. */
static void
digest (GChecksum *sum, GstBuffer *buffer)
{
  GstVideoRegionOfInterestMeta *box;
  GstMapInfo map;

  fail_unless (gst_buffer_map (buffer, &map, GST_MAP_READ));
  g_checksum_update (sum, map.data, map.size);
  gst_buffer_unmap (buffer, &map);
  for (gint id = 0;
       (box = gst_buffer_get_video_region_of_interest_meta_id (buffer, id));
       id++)
    g_checksum_update (sum,
        (const guchar *) (guint[]){ box->x, box->y, box->w, box->h },
        4 * sizeof (guint));
}

#define FRAMES 30

/* Through a larger size, a smaller one, and a flush. No row has padding in
 * plain memory. */
static gchar *
play (const gchar *element, const gchar *format, gboolean in_cuda,
    gboolean *touched_host)
{
  g_autoptr (Rig) rig = rig_new ("%s", element);
  g_autoptr (GChecksum) sum = g_checksum_new (G_CHECKSUM_MD5);

  *touched_host = FALSE;
  for (guint i = 0; i < FRAMES; i++) {
    if (i == 0 || i == 3 || i == 6)
      set_input (rig, format, i == 3 ? 200 : 96, i == 3 ? 100 : 48, in_cuda);
    if (i == 8)
      flush_harness (rig->harness);

    host_maps = 0;
    g_autoptr (GstBuffer) output = push (rig, in_cuda);
    *touched_host |= host_maps > 0;
    digest (sum, output);
  }
  return g_strdup (g_checksum_get_string (sum));
}

static const gchar *const elements[][2] = {
  { "clgmm", "NV12" },
  { "clthreshold", "NV12" },
  { "clabsdiff", "NV12" },
  { "clhoggradient", "NV12" },
  { "clyuvnorm color=rgb", "NV12" },
  { "clmorph", "GRAY8" },
  { "clconvert left=4 right=4", "NV12" },
  { "clconvert", "P010_10LE" },
  { "clblur", "NV12" },
  { "clredact zones=0,0,0.5,0.5", "NV12" },
  { CLKERNEL, "NV12" },
  { "clblobs", "GRAY8" },
  { "clmotion", "NV12" },
  { "clmotion display=true", "NV12" },
  { "owninvert", "NV12" },
};

GST_START_TEST (test_same_as_by_the_host)
{
  const gchar *const *row = elements[__i__];
  g_autoptr (GstClContext) context = gst_cl_context_new (NULL, NULL);
  gboolean touched_host;
  g_autofree gchar *wanted = play (row[0], row[1], FALSE, &touched_host);
  g_autofree gchar *got = play (row[0], row[1], TRUE, &touched_host);

  fail_unless_equals_string (got, wanted);
  fail_unless_equals_int (fake->copies, FRAMES);
  fail_unless_equals_int (touched_host, strstr (row[0], "display") != NULL);
  /* One to try the driver, and one for each of the growing sizes. */
  fail_unless (fake->blocks <= 3, "%d blocks", fake->blocks);
}
GST_END_TEST;

static const gchar *const failures[] = { "cuInit", "cuDeviceGetCount",
  "cuDeviceGet", "cuDeviceGetUuid_v2", "cuMemGetAllocationGranularity",
  "cuMemCreate", "cuMemAddressReserve", "cuMemMap", "cuMemSetAccess",
  "cuMemExportToShareableHandle", "cuPointerGetAttribute",
  "cuCtxPushCurrent_v2", "cuMemcpyDtoDAsync_v2", "cuStreamQuery",
  "cuMemcpyHtoDAsync_v2", "clCreateBufferWithProperties" };

/* At the first call, and in mid-stream. */
GST_START_TEST (test_a_failure_falls_back_to_the_host)
{
  gboolean touched_host;
  g_autofree gchar *wanted = play ("clthreshold", "NV12", FALSE, &touched_host);
  gint objects = shim_objects ();

  for (guint i = 0; i < G_N_ELEMENTS (failures); i++) {
    for (guint spared = 0;
         spared <= (i < 4 || strstr (failures[i], "HtoD") ? 0 : 2);
         spared += 2) {
      *fake = (FakeCuda){
        .failing = failures[i],
        .spared = spared,
        .owner = FAKE_CUDA_DEVICE,
      };
      shim_arm (g_str_has_prefix (failures[i], "cl") ? failures[i] : NULL,
          spared + 1);
      g_autofree gchar *got = play ("clthreshold", "NV12", TRUE, &touched_host);

      fail_unless (fake->fired || shim_fired (), "%s", failures[i]);
      fail_unless (
          touched_host && g_str_equal (got, wanted), "%s", failures[i]);
      fail_unless (
          fake->held == 0 && shim_objects () == objects, "%s", failures[i]);
    }
  }

  *fake = (FakeCuda){ .owner = !FAKE_CUDA_DEVICE };
  g_autofree gchar *got = play ("clthreshold", "NV12", TRUE, &touched_host);
  fail_unless (fake->copies == 0 && g_str_equal (got, wanted));
}
GST_END_TEST;

/* At once, or only once the memory has been read. */
GST_START_TEST (test_a_wrong_pattern_falls_back_to_the_host)
{
  gboolean touched_host;
  g_autofree gchar *wanted = play ("clthreshold", "NV12", FALSE, &touched_host);

  *fake = (FakeCuda){
    .spared = __i__, .loses_writes = TRUE, .owner = FAKE_CUDA_DEVICE
  };
  g_autofree gchar *got = play ("clthreshold", "NV12", TRUE, &touched_host);
  fail_unless (touched_host && fake->copies == 0);
  fail_unless_equals_string (got, wanted);
}
GST_END_TEST;

static const struct {
  const gchar *upstream, *downstream;
  gboolean offered;
  /* What stands in the way, if anything. */
  enum {
    NOTHING,
    OTHER_GPU,
    NO_EXTENSION,
    NO_DRIVER
  } obstacle;
} offers[] = {
  { .upstream = DECODER_CAPS ("NV12"), .downstream = "ANY", .offered = TRUE },
  {
      .upstream = DECODER_CAPS ("NV12"),
      .downstream = "video/x-raw",
      .offered = TRUE,
  },
  {
      .upstream = DECODER_CAPS ("{NV12,P010_10LE}"),
      .downstream = "ANY",
      .offered = TRUE,
  },
  {
      .upstream = DECODER_CAPS ("NV12") CONVERTER_CAPS,
      .downstream = "ANY",
      .offered = TRUE,
  },
  {
      .upstream = DECODER_CAPS ("{NV12,P010_10LE}") CONVERTER_CAPS,
      .downstream = "ANY",
      .offered = FALSE,
  },
  {
      .upstream = DECODER_CAPS ("NV12") CONVERTER_CAPS,
      .downstream = "video/x-raw,width=640",
      .offered = FALSE,
  },
  { .upstream = "video/x-raw", .downstream = "ANY", .offered = FALSE },
  {
      .upstream = DECODER_CAPS ("NV12"),
      .downstream = "ANY",
      .offered = FALSE,
      .obstacle = OTHER_GPU,
  },
  {
      .upstream = DECODER_CAPS ("NV12"),
      .downstream = "ANY",
      .offered = FALSE,
      .obstacle = NO_EXTENSION,
  },
  {
      .upstream = DECODER_CAPS ("NV12"),
      .downstream = "ANY",
      .offered = FALSE,
      .obstacle = NO_DRIVER,
  },
  {
      .upstream = CUDA,
      .downstream = "ANY",
      .offered = TRUE,
      .obstacle = NO_DRIVER,
  },
};

static GstPadProbeReturn
answer_as_decoder (GstPad *pad, GstPadProbeInfo *info, gpointer index)
{
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY (info);
  guint row = GPOINTER_TO_UINT (index);

  if (GST_QUERY_TYPE (query) == GST_QUERY_CAPS) {
    g_autoptr (GstCaps) caps = gst_caps_from_string (offers[row].upstream);

    gst_query_set_caps_result (query, caps);
  } else if (GST_QUERY_TYPE (query) == GST_QUERY_CONTEXT) {
    g_autoptr (GstContext) context = gst_context_new ("gst.cuda.context", TRUE);

    gst_structure_set (gst_context_writable_structure (context),
        "cuda-device-id", G_TYPE_UINT,
        FAKE_CUDA_DEVICE - (offers[row].obstacle == OTHER_GPU), NULL);
    gst_query_set_context (query, context);
  } else {
    return GST_PAD_PROBE_OK;
  }
  return GST_PAD_PROBE_HANDLED;
}

GST_START_TEST (test_what_is_offered)
{
  shim_pretend_imports (offers[__i__].obstacle != NO_EXTENSION);
  fake->failing = offers[__i__].obstacle == NO_DRIVER ? "cuInit" : NULL;
  g_autoptr (Rig) rig = rig_new ("clmotion");
  g_autoptr (GstCaps) cuda = gst_caps_from_string (CUDA);

  gst_harness_set_sink_caps_str (rig->harness, offers[__i__].downstream);
  gst_pad_add_probe (rig->harness->srcpad,
      GST_PAD_PROBE_TYPE_QUERY_UPSTREAM | GST_PAD_PROBE_TYPE_PUSH,
      answer_as_decoder, GUINT_TO_POINTER (__i__), NULL);
  g_autoptr (GstCaps) caps =
      gst_pad_peer_query_caps (rig->harness->srcpad, NULL);

  fail_unless_equals_int (
      gst_caps_can_intersect (caps, cuda), offers[__i__].offered);
  /* A source that takes the first choice stays in plain memory. */
  fail_unless (gst_caps_features_contains (
      gst_caps_get_features (caps, 0), GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY));
}
GST_END_TEST;

GST_START_TEST (test_what_goes_downstream)
{
  static const gchar *const takers[] = { ("video/x-raw;" CUDA), CUDA, "ANY",
    "video/x-raw(ANY)", "video/x-raw" };
  gboolean names_cuda = __i__ < 2;
  g_autoptr (Rig) rig = rig_new ("clblobs");
  g_autoptr (GstCaps) cuda = gst_caps_from_string (CUDA);

  gst_harness_set_sink_caps_str (rig->harness, takers[__i__]);
  set_input (rig, "GRAY8", 96, 48, TRUE);
  g_autoptr (GstCaps) input = gst_pad_get_current_caps (rig->harness->srcpad);
  g_autoptr (GstQuery) query = gst_query_new_allocation (input, TRUE);
  fail_unless (gst_pad_peer_query (rig->harness->srcpad, query));
  fail_unless_equals_int (gst_query_get_n_allocation_pools (query), 0);

  rig->pushed = 9;
  g_autoptr (GstBuffer) output = push (rig, TRUE);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (rig->harness->sinkpad);
  g_autoptr (GstBuffer) copy = gst_buffer_copy (output);

  fail_unless_equals_int (gst_caps_can_intersect (caps, cuda), names_cuda);
  fail_unless_equals_int (
      gst_buffer_peek_memory (output, 0)->allocator == allocator, names_cuda);
  fail_unless_equals_int (
      gst_buffer_get_video_meta (output) != NULL, names_cuda);
  fail_unless (gst_buffer_get_video_region_of_interest_meta_id (output, 0));
  fail_unless_equals_int (host_maps, 0);

  if (!names_cuda) {
    g_autoptr (GstBuffer) row =
        gst_buffer_copy_region (copy, GST_BUFFER_COPY_MEMORY, 96 * 10, 96);
    guint8 level = 0;

    gst_buffer_extract (row, 12, &level, 1);
    fail_unless_equals_int (level, 250);
  }
}
GST_END_TEST;

/* Only a decoder that has made no choice is told to sleep while it waits. */
GST_START_TEST (test_how_the_decoder_waits)
{
  const guint spin = 1, sleep = 4, other = 8;
  const struct {
    const gchar *hands_off;
    guint chosen, wanted;
  } rows[] = {
    { .hands_off = "", .chosen = 0, .wanted = sleep },
    { .hands_off = "", .chosen = spin, .wanted = spin },
    { .hands_off = "cuda", .chosen = 0, .wanted = 0 },
  };
  gboolean touched_host;

  /* The library reads this once, and each test is a process of its own. */
  g_setenv ("GST_CL_HANDS_OFF", rows[__i__].hands_off, TRUE);
  fake->flags = other | rows[__i__].chosen;
  g_free (play ("clthreshold", "NV12", TRUE, &touched_host));
  fail_unless_equals_int (fake->flags, other | rows[__i__].wanted);
}
GST_END_TEST;

static gpointer
play_in_cuda (gpointer unused)
{
  gboolean touched_host;

  return play ("clgmm", "NV12", TRUE, &touched_host);
}

GST_START_TEST (test_streams_at_once)
{
  g_autoptr (Rig) stalled = rig_new ("clgmm");
  gboolean touched_host;
  g_autofree gchar *wanted = play ("clgmm", "NV12", FALSE, &touched_host);
  GThread *threads[6];

  set_input (stalled, "NV12", 96, 48, TRUE);
  gst_buffer_unref (push (stalled, TRUE));
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new ("stream", play_in_cuda, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++) {
    g_autofree gchar *got = g_thread_join (threads[i]);

    fail_unless_equals_string (got, wanted);
  }
  fail_unless_equals_int (fake->copies, 1 + G_N_ELEMENTS (threads) * FRAMES);
}
GST_END_TEST;

static Suite *
cuda_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_without_context (&suite, "cuda");

  if (g_file_test ("/dev/nvidiactl", G_FILE_TEST_EXISTS)) {
    note_skip ("cuda", "the stand-in cannot run beside NVIDIA's driver");
    return suite;
  }

  /* Its blocks are shared as only a CPU can share them. */
  g_setenv ("GST_CL_DEVICE", "cpu", TRUE);
  tcase_add_checked_fixture (tcase, set_up, tear_down);
  tcase_add_loop_test (
      tcase, test_same_as_by_the_host, 0, G_N_ELEMENTS (elements));
  tcase_add_test (tcase, test_a_failure_falls_back_to_the_host);
  tcase_add_loop_test (
      tcase, test_a_wrong_pattern_falls_back_to_the_host, 0, 2);
  tcase_add_loop_test (tcase, test_what_is_offered, 0, G_N_ELEMENTS (offers));
  tcase_add_loop_test (tcase, test_what_goes_downstream, 0, 5);
  tcase_add_loop_test (tcase, test_how_the_decoder_waits, 0, 3);
  tcase_add_test (tcase, test_streams_at_once);
  return suite;
}

GST_CHECK_MAIN (cuda);
