/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* clyuvnorm source=regions. */

#include <string.h>

#include "support/shim.h"
#include "support/tensorrig.h"

/* Region i has the id 10 + i. The odd ones are object 100 + i. */
static GstBuffer *
frame_with (Rig *rig, const Box *boxes, gint count)
{
  GstBuffer *frame = frame_new (&rig->in_info, rig->pushed % PACKING_COUNT,
      rig->pushed % 2 ? rig->allocator : NULL, paint_noise,
      GUINT_TO_POINTER (rig->pushed));

  GST_BUFFER_PTS (frame) = ++rig->pushed * GST_SECOND;
  GST_BUFFER_DURATION (frame) = GST_SECOND;
  GST_BUFFER_FLAG_SET (frame, GST_BUFFER_FLAG_DISCONT);
  for (gint i = 0; i < count; i++) {
    GstVideoRegionOfInterestMeta *region =
        gst_buffer_add_video_region_of_interest_meta (frame, "thing",
            boxes[i].x, boxes[i].y, boxes[i].width, boxes[i].height);

    region->id = 10 + i;
    if (i % 2)
      gst_video_region_of_interest_meta_add_param (region,
          gst_structure_new ("object_id", "id", G_TYPE_INT, 100 + i, NULL));
  }
  return frame;
}

static void
expect_zeros_from (GstBuffer *tensor, gsize start)
{
  gsize size = gst_buffer_get_size (tensor) - start;
  g_autofree guint8 *zeros = g_malloc0 (size + 1);

  fail_unless (
      size == 0 || gst_buffer_memcmp (tensor, start, zeros, size) == 0);
}

/* Each of @boxes must give the picture of that in @cuts, or none if that is 0.
 */
static void
check (Rig *rig, TensorCase c, guint batch, const Box *boxes, const Box *cuts,
    gint count)
{
  g_autoptr (GstBuffer) tensor = NULL;
  const GValue *regions = NULL;
  guint pictures = 0;

  /* The first frame may launch once more, to have the kernel compiled. */
  gboolean warm = rig->pushed > 0;
  shim_arm (NULL, 0);
  rig_process (rig, frame_with (rig, boxes, count));
  for (gint i = 0; i < count; i++) {
    gint id, object = 0;

    if (cuts[i].width == 0)
      continue;

    if (pictures % batch == 0) {
      fail_unless (!regions || gst_value_array_get_size (regions) == batch);
      gst_clear_buffer (&tensor);
      tensor = pictures ? gst_harness_try_pull (rig->harness) :
                          gst_buffer_ref (rig->output);
      fail_unless (tensor != NULL);
      fail_unless_equals_uint64 (
          GST_BUFFER_PTS (tensor), rig->pushed * GST_SECOND);
      fail_unless_equals_int (GST_BUFFER_IS_DISCONT (tensor), pictures == 0);
      expect_tensor_size (rig, &c, tensor, batch);
      regions = gst_structure_get_value (tensor_meta (tensor), "regions");
    }

    const GstStructure *region = gst_value_get_structure (
        gst_value_array_get_value (regions, pictures % batch));
    fail_unless (gst_structure_get_int (region, "id", &id) && id == 10 + i);
    fail_unless_equals_int (
        gst_structure_get_int (region, "object-id", &object), i % 2);
    fail_unless_equals_int (object, i % 2 ? 100 + i : 0);
    memcpy (c.ref.box, &cuts[i], sizeof c.ref.box);
    expect_picture (rig, &c, tensor, pictures++ % batch, region);
  }

  guint last = (pictures - 1) % batch + 1;
  fail_unless_equals_int (gst_value_array_get_size (regions), last);
  expect_zeros_from (tensor, gst_buffer_get_size (tensor) / batch * last);
  fail_unless_equals_int (gst_harness_buffers_in_queue (rig->harness), 0);
  if (warm)
    fail_unless_equals_int (
        shim_calls ("clEnqueueNDRangeKernel"), (pictures + batch - 1) / batch);
}

/* The count of boxes falls, so the pool's tensors come back with old pictures.
 */
GST_START_TEST (test_random_boxes)
{
  static const gchar *const fits[] = { "stretch", "letterbox", "crop" };
  static const struct {
    const gchar *format, *type;
    gboolean interleaved;
    guint batch;
  } rows[] = {
    { "NV12", "float32", FALSE, 1 },
    { "NV12", "float16", TRUE, 4 },
    { "NV12,pixel-aspect-ratio=3/2", "int8", TRUE, 3 },
    { "I420", "float32", FALSE, 256 },
    { "YUY2", "float32", FALSE, 5 },
    { "RGB", "float32", FALSE, 5 },
  };
  guint row = __i__ / 2;
  g_autofree gchar *more =
      g_strdup_printf ("source=regions batch=%u", rows[row].batch);
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);

  for (guint f = 0; f < G_N_ELEMENTS (fits); f++) {
    TensorCase c = {
      .type = rows[row].type,
      .interleaved = rows[row].interleaved,
      .ref = { .color = "bgr",
          .fit = fits[f],
          .width = 21,
          .height = 14,
          .pad_value = 114,
          .antialias = __i__ % 2,
          .use_pixel_aspect = TRUE,
          .crop_ratio = 0.875 },
    };
    g_autoptr (Rig) rig = tensor_rig_new (&c, more);
    Box boxes[2 * PACKING_COUNT];

    rig_set_input (rig, rows[row].format, 97, 61);
    for (gint count = G_N_ELEMENTS (boxes); count > 0; count--) {
      for (Box *b = boxes; b < boxes + count; b++) {
        b->x = g_rand_int_range (random, 0, 97);
        b->y = g_rand_int_range (random, 0, 61);
        b->width = g_rand_int_range (random, 0, 97 - b->x) + 1;
        b->height = g_rand_int_range (random, 0, 61 - b->y) + 1;
      }
      check (rig, c, rows[row].batch, boxes, boxes, count);
    }
  }
}
GST_END_TEST;

/* It has more rows of groups than one of NVIDIA's native grids. */
GST_START_TEST (test_a_full_and_tall_batch)
{
  TensorCase c = {
    .ref = { .color = "rgb", .fit = "stretch", .width = 1, .height = 1100 },
    .type = "float32",
  };
  g_autoptr (Rig) rig = tensor_rig_new (&c, "source=regions batch=256");
  Box boxes[256];

  for (gint i = 0; i < 256; i++)
    boxes[i] = (Box){ i % 16, i / 16, 3, 5 };
  rig_set_input (rig, "I420", 20, 20);
  check (rig, c, 256, boxes, boxes, 256);
}
GST_END_TEST;

GST_START_TEST (test_growing_and_cutting)
{
  static const struct {
    const gchar *settings;
    Box box, cut;
  } rows[] = {
    { .settings = "", .box = { 0, 0, 100, 60 }, .cut = { 0, 0, 100, 60 } },
    { .settings = "", .box = { 99, 59, 1, 1 }, .cut = { 99, 59, 1, 1 } },
    {
        .settings = "margin=0.25",
        .box = { 41, 21, 20, 8 },
        .cut = { 36, 19, 30, 12 },
    },
    {
        .settings = "min-size=15",
        .box = { 41, 21, 20, 8 },
        .cut = { 41, 18, 20, 15 },
    },
    {
        .settings = "margin=0.25 min-size=20",
        .box = { 41, 21, 20, 8 },
        .cut = { 36, 15, 30, 20 },
    },
    {
        .settings = "min-size=30",
        .box = { 1, 55, 4, 4 },
        .cut = { 0, 30, 30, 30 },
    },
    {
        .settings = "min-size=80",
        .box = { 90, 10, 4, 4 },
        .cut = { 20, 0, 80, 60 },
    },
    {
        .settings = "margin=100",
        .box = { 41, 21, 20, 8 },
        .cut = { 0, 0, 100, 60 },
    },
    { .settings = "", .box = { 90, 50, 20, 20 }, .cut = { 80, 40, 20, 20 } },
    { .settings = "", .box = { -5, -5, 20, 20 }, .cut = { 0, 0, 20, 20 } },
    {
        .settings = "margin=100",
        .box = { 5, 5, -1, G_MAXINT },
        .cut = { 0, 0, 100, 60 },
    },
    /* These have no pixel in the frame. */
    { .settings = "min-size=30", .box = { 100, 10, 5, 5 } },
    { .settings = "", .box = { 10, G_MAXINT, 5, G_MAXINT } },
    { .settings = "", .box = { -20, 10, 20, 5 } },
    { .settings = "min-size=30", .box = { 10, 10, 0, 5 } },
    { .settings = "", .box = { 10, 10, 5, 0 } },
  };
  TensorCase c = {
    .type = "float32",
    .ref = { .color = "rgb",
        .fit = "letterbox",
        .width = 16,
        .height = 16,
        .pad_value = 114,
        .antialias = __i__ },
  };

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++) {
    g_autofree gchar *more =
        g_strconcat ("source=regions batch=2 ", rows[i].settings, NULL);
    g_autoptr (Rig) rig = tensor_rig_new (&c, more);
    const Box whole = { 0, 0, 100, 60 };

    rig_set_input (rig, "I420", whole.width, whole.height);
    check (rig, c, 2, (Box[]){ rows[i].box, whole },
        (Box[]){ rows[i].cut, whole }, 2);
  }
}
GST_END_TEST;

GST_START_TEST (test_gaps_and_caps)
{
  g_autoptr (Rig) rig =
      rig_new ("clyuvnorm source=regions width=8 height=6 batch=5");
  const Box outside = { 20, 0, 5, 5 };
  GstClockTime time, duration;
  guint gaps = 0;
  GstEvent *event;

  rig_set_input (rig, "I420", 20, 10);
  for (gint count = 0; count < 2; count++)
    fail_unless_equals_int (
        gst_harness_push (rig->harness, frame_with (rig, &outside, count)),
        GST_FLOW_OK);

  while ((event = gst_harness_try_pull_event (rig->harness))) {
    if (GST_EVENT_TYPE (event) == GST_EVENT_GAP) {
      gst_event_parse_gap (event, &time, &duration);
      fail_unless (time == ++gaps * GST_SECOND && duration == GST_SECOND);
    }
    gst_event_unref (event);
  }
  fail_unless_equals_int (gaps, 2);

  GstBuffer *untimed = frame_with (rig, NULL, 0);
  GST_BUFFER_PTS (untimed) = GST_CLOCK_TIME_NONE;
  fail_unless_equals_int (
      gst_harness_push (rig->harness, untimed), GST_FLOW_OK);
  fail_unless_equals_int (gst_harness_buffers_received (rig->harness), 0);

  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (rig->harness->sinkpad);
  fail_unless_equals_string (
      gst_structure_get_string (gst_caps_get_structure (caps, 0), "dimensions"),
      "8:6:3:5");
}
GST_END_TEST;

/* What is left of a frame must not go out after a flush, nor leak at the end.
 */
GST_START_TEST (test_flush_between_tensors)
{
  TensorCase c = {
    .ref = { .color = "rgb", .fit = "stretch", .width = 8, .height = 8 },
    .type = "float32",
  };
  g_autoptr (Rig) rig = tensor_rig_new (&c, "source=regions");
  const Box boxes[] = { { 0, 0, 5, 5 }, { 3, 3, 9, 4 }, { 1, 2, 3, 4 } };

  rig_set_input (rig, "I420", 20, 10);
  for (gint i = 0; i < 2; i++) {
    check (rig, c, 1, boxes, boxes, 2);
    gst_pad_push_event (GST_BASE_TRANSFORM_SRC_PAD (rig->element),
        gst_event_new_flush_start ());
    fail_unless_equals_int (
        gst_harness_push (rig->harness, frame_with (rig, boxes, 3)),
        GST_FLOW_FLUSHING);
    gst_harness_push_event (rig->harness, gst_event_new_flush_stop (TRUE));
    flush_harness (rig->harness);
  }
}
GST_END_TEST;

static Suite *
tensorbatch_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "clyuvnorm-regions");

  tcase_add_loop_test (tcase, test_random_boxes, 0, 12);
  tcase_add_test (tcase, test_a_full_and_tall_batch);
  tcase_add_loop_test (tcase, test_growing_and_cutting, 0, 2);
  tcase_add_test (tcase, test_gaps_and_caps);
  tcase_add_test (tcase, test_flush_between_tensors);
  return suite;
}

GST_CHECK_MAIN (tensorbatch);
