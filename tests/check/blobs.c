/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "support/rig.h"
#include "support/shim.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

/* @data is the percentage that is on. 128 is off, and 129 on. */
static guint
paint_random (gint component, gint x, gint y, gconstpointer data)
{
  return 128 + (paint_noise (0, x, y, data) % 100 < GPOINTER_TO_UINT (data));
}

static guint
paint_checkerboard (gint component, gint x, gint y, gconstpointer data)
{
  return (x + y) % 2 * 255;
}

static guint
paint_dots (gint component, gint x, gint y, gconstpointer data)
{
  return x % 2 || y % 2 ? 0 : 255;
}

/* Rings one pixel wide, each cut open and joined to the next. */
static guint
paint_spiral (gint component, gint x, gint y, gconstpointer data)
{
  const GstVideoInfo *info = data;
  gint ring = MIN (MIN (x, y), MIN (info->width - 1 - x, info->height - 1 - y));

  return (ring % 2 == 0) != (x == ring && y == ring + 1) ? 255 : 0;
}

static void
check_meta (GstVideoRegionOfInterestMeta *meta, const RefRegion *r,
    const GstVideoInfo *info)
{
  GstStructure *detection =
      gst_video_region_of_interest_meta_get_param (meta, "detection");
  g_autoptr (GstStructure) wanted = gst_structure_new ("detection", "x_min",
      G_TYPE_DOUBLE, (gdouble) r->x / info->width, "x_max", G_TYPE_DOUBLE,
      (gdouble) (r->x + r->width) / info->width, "y_min", G_TYPE_DOUBLE,
      (gdouble) r->y / info->height, "y_max", G_TYPE_DOUBLE,
      (gdouble) (r->y + r->height) / info->height, "confidence", G_TYPE_DOUBLE,
      (gdouble) r->area / (r->width * r->height), "area", G_TYPE_UINT, r->area,
      NULL);

  if (meta->x != r->x || meta->y != r->y || meta->w != r->width ||
      meta->h != r->height ||
      meta->roi_type != g_quark_from_string ("motion") || !detection ||
      !gst_structure_is_equal (detection, wanted))
    fail ("region %d is %ux%u at (%u, %u), not %ux%u at (%u, %u) with area %u",
        meta->id, meta->w, meta->h, meta->x, meta->y, r->width, r->height, r->x,
        r->y, r->area);
}

/* Returns how many regions the mask has in all. */
static guint
check (Rig *rig, Painter paint, gconstpointer data, guint min_area, guint most)
{
  gpointer state = NULL;
  GstMeta *meta;
  guint found = 0, wanted = 0;

  g_object_set (rig->element, "min-area", min_area, "max-blobs", most, NULL);
  rig_paint (rig, paint, data);
  fail_unless (gst_buffer_peek_memory (rig->output, 0) ==
      gst_buffer_peek_memory (rig->in.buffer, 0));

  g_autoptr (GArray) regions = ref_regions (&rig->in);
  while (wanted < MIN (regions->len, most) &&
      g_array_index (regions, RefRegion, wanted).area >= min_area)
    wanted++;

  while ((meta = gst_buffer_iterate_meta_filtered (rig->output, &state,
              GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
    GstVideoRegionOfInterestMeta *box = (GstVideoRegionOfInterestMeta *) meta;

    if (found >= wanted || box->id != (gint) found)
      fail ("region %u of %u has id %d", found, wanted, box->id);
    check_meta (
        box, &g_array_index (regions, RefRegion, found++), &rig->in_info);
  }
  fail_unless_equals_int (found, wanted);
  return regions->len;
}

GST_START_TEST (test_random)
{
  g_autoptr (Rig) rig = rig_new ("clblobs");

  for (guint percent = 5; percent < 100; percent += 18) {
    FOR_EACH_AWKWARD_FRAME (rig, "GRAY8")
      check (rig, paint_random, GUINT_TO_POINTER (percent + rig->pushed % 3),
          1 + rig->pushed % 4, rig->pushed % 2 ? 5000 : 1 + rig->pushed % 70);
  }
}
GST_END_TEST;

GST_START_TEST (test_hard_masks)
{
  static const Size sizes[] = { { 1, 1 }, { 65, 33 }, { 3840, 2160 } };
  g_autoptr (Rig) rig = rig_new ("clblobs");
  Size size = sizes[__i__];

  rig_set_input (rig, "GRAY8", size.width, size.height);
  fail_unless_equals_int (check (rig, paint_spiral, &rig->in_info, 1, 64), 1);
  fail_unless_equals_int (
      check (rig, paint_checkerboard, NULL, 1, 64), size.width > 1);
  fail_unless_equals_int (
      check (rig, paint_flat, GUINT_TO_POINTER (255), 1, 64), 1);
  fail_unless_equals_int (
      check (rig, paint_flat, GUINT_TO_POINTER (0), 0, 64), 0);
  fail_unless_equals_int (check (rig, paint_dots, NULL, 1, 300),
      (size.width + 1) / 2 * ((size.height + 1) / 2));
  check (rig, paint_random, GUINT_TO_POINTER (41), 16, 64);
}
GST_END_TEST;

/* Under another name llvmpipe gets the CPU's form, whose loops it cuts short.
 */
GST_START_TEST (test_a_kernel_that_is_cut_short)
{
  g_autoptr (GstClContext) context = gst_cl_context_new (NULL, NULL);
  cl_device_id device = gst_cl_context_get_device (context);
  gchar name[256] = "";

  clGetDeviceInfo (device, CL_DEVICE_NAME, sizeof name, name, NULL);
  gst_clear_object (&context);
  if (!g_str_has_prefix (name, "llvmpipe"))
    SKIP_TEST ("the device is not llvmpipe");

  shim_override (device, CL_DEVICE_NAME, "other", sizeof "other");
  g_autoptr (Rig) rig = rig_new ("clblobs min-area=1");
  rig_set_input (rig, "GRAY8", 640, 480);
  GstFlowReturn ret = gst_harness_push (rig->harness,
      frame_new (&rig->in_info, PACKING_DEFAULT, NULL, paint_dots, NULL));

  /* A later Mesa may have no such limit. */
  if (ret == GST_FLOW_OK) {
    fail_unless_equals_int (check (rig, paint_dots, NULL, 1, 64), 320 * 240);
  } else {
    expect_error (rig->bus, "*cut the search for regions short*");
  }
}
GST_END_TEST;

GST_START_TEST (test_dense_noise)
{
  g_autoptr (Rig) rig = rig_new ("clblobs");

  rig_set_input (rig, "GRAY8", 1920, 1080);
  check (rig, paint_random, GUINT_TO_POINTER (15), 1, 64);
  check (rig, paint_random, GUINT_TO_POINTER (41), 16, 64);
}
GST_END_TEST;

GST_START_TEST (test_joins_other_metas)
{
  g_autoptr (Rig) rig = rig_new ("clblobs");

  rig_set_input (rig, "GRAY8", 8, 6);
  GstBuffer *buffer =
      frame_new (&rig->in_info, PACKING_DEFAULT, NULL, NULL, NULL);
  gst_buffer_add_video_region_of_interest_meta (buffer, "face", 1, 1, 2, 2)
      ->id = 6;
  rig_process (rig, buffer);

  fail_unless (
      gst_buffer_get_video_region_of_interest_meta_id (rig->output, 6)->w == 2);
  fail_unless (
      gst_buffer_get_video_region_of_interest_meta_id (rig->output, 7)->w == 8);
  /* The input is shared, as behind a tee, and must not gain a meta. */
  fail_unless (gst_buffer_get_video_region_of_interest_meta_id (
                   rig->in.buffer, 7) == NULL);

#ifdef HAVE_ANALYTICS
  GstAnalyticsRelationMeta *analytics =
      gst_buffer_get_analytics_relation_meta (rig->output);
  GstAnalyticsODMtd detection;
  gint x, y, width, height;
  gfloat confidence;

  fail_unless (analytics && gst_analytics_relation_get_length (analytics) == 1);
  fail_unless (
      gst_analytics_relation_meta_get_od_mtd (analytics, 0, &detection));
  fail_unless (gst_analytics_od_mtd_get_location (
      &detection, &x, &y, &width, &height, &confidence));
  fail_unless (
      x == 0 && y == 0 && width == 8 && height == 6 && confidence == 1);
  fail_unless_equals_string (
      g_quark_to_string (gst_analytics_od_mtd_get_obj_type (&detection)),
      "motion");
#endif
}
GST_END_TEST;

static Suite *
blobs_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "clblobs");

  tcase_add_test (tcase, test_random);
  tcase_add_loop_test (tcase, test_hard_masks, 0, 3);
  tcase_add_test (tcase, test_joins_other_metas);
  tcase_add_test (tcase, test_dense_noise);

  TCase *alone = tcase_create ("without a context");
  suite_add_tcase (suite, alone);
  tcase_set_timeout (alone, 600);
  tcase_add_test (alone, test_a_kernel_that_is_cut_short);
  return suite;
}

GST_CHECK_MAIN (blobs);
