/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "support/rig.h"

#define FILL "clredact method=fill color=0xffffffff "

/* Never white, which the fills are. */
static guint
paint_dim (gint component, gint x, gint y, gconstpointer seed)
{
  return paint_noise (component, x, y, seed) % 200;
}

/* Processes a frame at the next 30th of a second, with boxes of these types. */
static void
push (Rig *rig, const Box *boxes, const gchar *const *types, guint count)
{
  GstBuffer *frame = frame_new (&rig->in_info, rig->pushed % PACKING_COUNT,
      rig->pushed % 2 ? rig->allocator : NULL, paint_dim,
      GUINT_TO_POINTER (rig->pushed));

  for (guint i = 0; i < count; i++)
    gst_buffer_add_video_region_of_interest_meta (frame,
        types ? types[i] : "motion", boxes[i].x, boxes[i].y, boxes[i].width,
        boxes[i].height);
  GST_BUFFER_PTS (frame) = rig->pushed++ * GST_SECOND / 30;
  rig_process (rig, frame);
}

/* Fails unless grey is filled just where @hidden, and is else as it was. */
#define expect_filled(rig, x, y, hidden) \
  FOR_EACH_PIXEL (x, y, &(rig)->out) \
  expect_pixel (&(rig)->out, x, y, (hidden) ? 255 : ref_luma (&(rig)->in, x, y))

static gint
count_blocks (gint side, gint longer)
{
  return CLAMP ((gint) (side / MAX (longer / 8.0, 4) + 0.5), 1, 8);
}

static void
check_box (Rig *rig, Box b, guint method)
{
  const GstVideoFormatInfo *format = rig->in_info.finfo;
  const gint longer = MAX (b.width, b.height), stride = longer < 100 ? 1 : 2003;
  const gint box[] = { b.x, b.y, b.width, b.height },
             blocks[] = { count_blocks (b.width, longer),
               count_blocks (b.height, longer) };
  gdouble colour[] = { 0x20, 0xc0, 0x60, 0x80 };

  if (GST_VIDEO_INFO_IS_YUV (&rig->in_info))
    ref_encode (
        (gdouble[]){ 0x20, 0xc0, 0x60 }, &rig->in_info.colorimetry, colour);
  else if (GST_VIDEO_INFO_IS_GRAY (&rig->in_info))
    colour[0] = (77 * 0x20 + 150 * 0xc0 + 29 * 0x60 + 128) >> 8;
  g_object_set (rig->element, "method", method, NULL);
  push (rig, &b, NULL, 1);

  FOR_EACH_SAMPLE (c, x, y, &rig->out) {
    const gint left = x << format->w_sub[c], top = y << format->h_sub[c];

    /* Chroma that a hidden pixel shares is hidden. */
    if (left + (gint) format->w_sub[c] < b.x || left >= b.x + b.width ||
        top + (gint) format->h_sub[c] < b.y || top >= b.y + b.height)
      expect_sample (
          &rig->out, c, x, y, ref_sample (&rig->in, c, left, top), 0);
    else if (method == 2)
      expect_sample (&rig->out, c, x, y, colour[c], 0.5);
    else if ((x + 37 * y) % stride == 0)
      expect_sample (&rig->out, c, x, y,
          ref_redact (&rig->in, c, CLAMP (left, b.x, b.x + b.width),
              CLAMP (top, b.y, b.y + b.height), box, blocks, method == 1),
          method == 1 ? 1 : 0.5);
  }
}

GST_START_TEST (test_formats)
{
  g_autoptr (Rig) rig = rig_new ("clredact margin=0 hold=0 color=0x8020c060");

  FOR_EACH_AWKWARD_FRAME (rig, picture_formats[__i__]) {
    const gint width = rig->in_info.width, height = rig->in_info.height;
    Box box = { .x = width / 5 + (width > 9) * (rig->pushed % 2),
      .y = height / 6 };

    box.width = (width - box.x) * (2 + rig->pushed % 2) / 3 + (width == 1);
    box.width = MIN (box.width, width - box.x);
    box.height = (height + 1) / 2;
    check_box (rig, box, rig->pushed % 3);
  }
}
GST_END_TEST;

GST_START_TEST (test_methods)
{
  g_autoptr (Rig) rig = rig_new ("clredact margin=0 hold=0 color=0x8020c060");

  rig_set_input (rig, "NV12", 91, 67);
  for (guint turn = 0; turn < 12; turn++)
    check_box (rig,
        (Box){
            .x = turn, .y = 11 - turn, .width = 80 - 7 * turn, .height = 41 },
        turn % 3);
}
GST_END_TEST;

/* The triangle has x + y < 32, so its edge goes through corners of pixels. */
GST_START_TEST (test_zones)
{
  g_autoptr (Rig) rig =
      rig_new (FILL "zones=\"0,0,0.5,0,0,1; "
                    "thin: 0.7,0.25,0.701,0.5; 0.75,0.5,1,1\"");

  rig_set_input (rig, "GRAY8", 64, 32);
  push (rig, NULL, NULL, 0);
  expect_filled (rig, x, y,
      x + y < 32 || (x == 44 && y >= 8 && y < 16) || (x >= 48 && y >= 16));

  g_object_set (rig->element, "invert", TRUE, NULL);
  push (rig, NULL, NULL, 0);
  expect_filled (rig, x, y, x + y >= 31 && (x < 48 || y < 16));

  g_object_set (rig->element, "zones", "0,0,1.01,1", NULL);
  push (rig, NULL, NULL, 0);
  rig_expect_warning (rig, "zones*");
  expect_filled (rig, x, y, x + y >= 31 && (x < 48 || y < 16));
}
GST_END_TEST;

GST_START_TEST (test_margin_and_hold)
{
  g_autoptr (Rig) rig = rig_new (FILL);
  const Box first = { .x = -5, .y = 10, .width = 10, .height = 10 },
            second = { .x = 30, .y = 4, .width = 15, .height = 15 };

  rig_set_input (rig, "GRAY8", 64, 32);
  push (rig, &first, NULL, 1);
  for (guint i = 0; i < 20; i++) {
    push (rig, &second, NULL, 1);
    expect_filled (rig, x, y,
        box_holds (&second, x, y, 2) ||
            (i < 15 && box_holds (&first, x, y, 1)));
  }

  g_object_set (rig->element, "invert", TRUE, NULL);
  push (rig, &first, NULL, 1);
  expect_filled (rig, x, y, !box_holds (&first, x, y, 0));

  g_object_set (rig->element, "invert", FALSE, "boxes", FALSE, NULL);
  push (rig, &first, NULL, 1);
  expect_filled (rig, x, y, FALSE);
}
GST_END_TEST;

GST_START_TEST (test_a_skipped_frame_has_the_last_boxes)
{
  g_autoptr (Rig) rig = rig_new (FILL "margin=0 hold=0");
  const Box box = { .x = 3, .y = 4, .width = 9, .height = 5 };

  rig_set_input (rig, "GRAY8", 16, 16);
  push (rig, &box, NULL, 1);
  GstBuffer *frame = frame_new (&rig->in_info, 0, NULL, paint_dim, NULL);
  gst_buffer_add_custom_meta (frame, "GstClSkippedMeta");
  rig_process (rig, frame);
  expect_filled (rig, x, y, box_holds (&box, x, y, 0));
  push (rig, NULL, NULL, 0);
  expect_filled (rig, x, y, FALSE);
}
GST_END_TEST;

GST_START_TEST (test_only)
{
  static const gchar *const types[] = { "car", "person", "motion" };
  const Box boxes[] = { { .width = 4, .height = 4 },
    { .x = 4, .width = 4, .height = 4 }, { .x = 8, .width = 4, .height = 4 } };
  g_autoptr (Rig) rig = rig_new (FILL "margin=0 only=Vehicle");

  rig_set_input (rig, "GRAY8", 16, 4);
  push (rig, boxes, types, 3);
  expect_filled (rig, x, y, x / 4 == 0 || x / 4 == 2);
  g_object_set (rig->element, "invert", TRUE, NULL);
  push (rig, boxes, types, 3);
  expect_filled (rig, x, y, x / 4 != 0);
}
GST_END_TEST;

/* More than are kept apart. */
GST_START_TEST (test_many_boxes)
{
  g_autoptr (Rig) rig = rig_new (FILL "margin=0");
  Box boxes[40 * 40];

  for (guint i = 0; i < G_N_ELEMENTS (boxes); i++)
    boxes[i] =
        (Box){ .x = i % 40 * 2, .y = i / 40 * 2, .width = 1, .height = 1 };
  rig_set_input (rig, "GRAY8", 80, 80);
  push (rig, boxes, NULL, G_N_ELEMENTS (boxes));
  for (guint i = 0; i < G_N_ELEMENTS (boxes); i++)
    expect_pixel (&rig->out, boxes[i].x, boxes[i].y, 255);
  expect_pixel (&rig->out, 79, 79, ref_luma (&rig->in, 79, 79));
}
GST_END_TEST;

GST_START_TEST (test_a_small_box_shows_nothing_of_a_large_one)
{
  const Box boxes[] = { { .width = 64, .height = 64 },
    { .x = 8, .y = 8, .width = 16, .height = 70 },
    { .x = 40, .y = 40, .width = 24, .height = 30 } };
  g_autoptr (Rig) rig = rig_new ("clredact margin=0");

  rig_set_input (rig, "GRAY8", 64, 80);
  push (rig, boxes, NULL, G_N_ELEMENTS (boxes));
  for (gint y = 40; y < 64; y++) {
    for (gint x = 40; x < 64; x++)
      expect_pixel (&rig->out, x, y, ref_luma (&rig->out, x & ~7, y & ~7));
  }
}
GST_END_TEST;

static guint
paint_mask (gint component, gint x, gint y, gconstpointer data)
{
  return 128 + (x < 40 ? noise (3, 0, x, y) % 2 : y % 4 < 2);
}

static void
push_mask (Rig *rig, gint width, gint height, GstClockTime time)
{
  GstVideoInfo info = video_info ("GRAY8", width, height);
  GstBuffer *mask = frame_new (&info, PACKING_PADDED, NULL, paint_mask, NULL);

  GST_BUFFER_PTS (mask) = time;
  gst_harness_set_src_caps (rig->side, gst_video_info_to_caps (&info));
  fail_unless_equals_int (gst_harness_push (rig->side, mask), GST_FLOW_OK);
}

/* Whether some pixel of a mask of @size that is over @x, @y has this @value. */
static gboolean
mask_has (Size size, gint x, gint y, guint value)
{
  gboolean found = FALSE;

  for (gint j = y * size.height / 10; j * 10 < (y + 1) * size.height; j++) {
    for (gint i = x * size.width / 150; i * 150 < (x + 1) * size.width; i++)
      found |= paint_mask (0, i, j, NULL) == value;
  }
  return found;
}

GST_START_TEST (test_masks_of_any_size)
{
  static const Size sizes[] = { { 150, 10 }, { 75, 5 }, { 1, 1 }, { 101, 7 },
    { 400, 23 } };
  g_autoptr (Rig) rig = rig_new (FILL);

  rig_request_pad (rig, "mask");
  rig_set_input (rig, "GRAY8", 150, 10);
  for (guint i = 0; i < 2 * G_N_ELEMENTS (sizes); i++) {
    const Size size = sizes[i / 2];

    g_object_set (rig->element, "invert", i % 2, NULL);
    push_mask (rig, size.width, size.height, rig->pushed * GST_SECOND / 30);
    push (rig, NULL, NULL, 0);
    expect_filled (rig, x, y, mask_has (size, x, y, i % 2 ? 128 : 129));
  }
  rig_expect_warning (rig, NULL);
}
GST_END_TEST;

GST_START_TEST (test_an_old_mask_hides_everything)
{
  g_autoptr (Rig) rig = rig_new (FILL "invert=%d", __i__ % 2);

  rig_request_pad (rig, "mask");
  rig_set_input (rig, "GRAY8", 150, 10);
  push_mask (rig, 150, 10, __i__ / 2 ? GST_CLOCK_TIME_NONE : 0);
  gst_harness_push_event (rig->side, gst_event_new_eos ());
  for (guint i = 0; i < 34; i++) {
    push (rig, NULL, NULL, 0);
    expect_filled (
        rig, x, y, i > 30 || (paint_mask (0, x, y, NULL) > 128) != __i__ % 2);
  }
  rig_expect_warning (rig, "The latest mask is over a second old*");
  rig_expect_warning (rig, NULL);
}
GST_END_TEST;

/* The pad is not linked, or its stream ends with no frame. */
GST_START_TEST (test_no_mask_hides_everything)
{
  g_autoptr (Rig) rig = rig_new (FILL);
  g_autoptr (GstPad) pad = NULL;

  if (__i__)
    gst_harness_push_event (
        rig_request_pad (rig, "mask"), gst_event_new_eos ());
  else
    pad = gst_element_request_pad_simple (rig->element, "mask");
  rig_set_input (rig, "GRAY8", 9, 9);
  push (rig, NULL, NULL, 0);
  expect_filled (rig, x, y, TRUE);
  rig_expect_warning (rig, "There is no mask*");
}
GST_END_TEST;

static Suite *
redact_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "clredact");

  tcase_add_loop_test (tcase, test_formats, 0, count_formats ());
  tcase_add_test (tcase, test_methods);
  tcase_add_test (tcase, test_zones);
  tcase_add_test (tcase, test_margin_and_hold);
  tcase_add_test (tcase, test_a_skipped_frame_has_the_last_boxes);
  tcase_add_test (tcase, test_only);
  tcase_add_test (tcase, test_many_boxes);
  tcase_add_test (tcase, test_a_small_box_shows_nothing_of_a_large_one);
  tcase_add_test (tcase, test_masks_of_any_size);
  tcase_add_loop_test (tcase, test_an_old_mask_hides_everything, 0, 4);
  tcase_add_loop_test (tcase, test_no_mask_hides_everything, 0, 2);
  return suite;
}

GST_CHECK_MAIN (redact);
