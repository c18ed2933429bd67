/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The rules that hold for every element. */

#include <gst/allocators/allocators.h>
#include <gst/controller/controller.h>

#include "support/rig.h"

static const gchar *const elements[] = { "clgmm", "clthreshold", "clabsdiff",
  "clhoggradient", "clyuvnorm", "clmorph", "clconvert video-direction=vert",
  "clblur", "clredact", (CLKERNEL), "clblobs", "clmotion" };
#define FIRST_IN_PLACE (G_N_ELEMENTS (elements) - 2)

static gboolean
is_in_place (guint index)
{
  return index >= FIRST_IN_PLACE;
}

GST_START_TEST (test_metadata)
{
  g_autoptr (Rig) rig = rig_new ("%s", elements[__i__]);
  g_autoptr (GstCaps) clock = gst_caps_new_empty_simple ("timestamp/x-test");

  rig_set_input (rig, "GRAY8", 9, 7);
  GstBuffer *in =
      frame_new (&rig->in_info, PACKING_PADDED, NULL, paint_flat, NULL);
  GST_BUFFER_PTS (in) = 11;
  GST_BUFFER_DTS (in) = 7;
  GST_BUFFER_DURATION (in) = 5;
  GST_BUFFER_FLAG_SET (in,
      GST_BUFFER_FLAG_GAP | GST_BUFFER_FLAG_MARKER | GST_VIDEO_BUFFER_FLAG_TFF);
  gst_buffer_add_video_region_of_interest_meta (in, "face", 1, 2, 3, 4);
  gst_buffer_add_reference_timestamp_meta (in, clock, 99, 1);
  gst_buffer_add_video_crop_meta (in);
  rig_process (rig, in);

  GstBuffer *out = rig->output;
  fail_unless (GST_BUFFER_PTS (out) == 11 && GST_BUFFER_DTS (out) == 7 &&
      GST_BUFFER_DURATION (out) == 5);
  fail_unless (GST_BUFFER_FLAG_IS_SET (
      out, GST_BUFFER_FLAG_MARKER | GST_VIDEO_BUFFER_FLAG_TFF));
  fail_if (GST_BUFFER_FLAG_IS_SET (out, GST_BUFFER_FLAG_GAP));
  fail_unless (
      gst_buffer_get_video_region_of_interest_meta_id (out, 0)->h == 4);
  fail_unless (
      gst_buffer_get_reference_timestamp_meta (out, clock)->timestamp == 99);
  fail_unless (is_in_place (__i__) || !gst_buffer_get_video_crop_meta (out));
  fail_unless (gst_buffer_get_n_meta (out, GST_VIDEO_META_API_TYPE) <= 1);
}
GST_END_TEST;

GST_START_TEST (test_buffers_that_lie)
{
  static const gchar *const patterns[] = {
    "The buffer is too short: it has 63 bytes, and its caps need 64",
    "The buffer is too short: it has 0 bytes*",
    "The buffer is too short: it has 64 bytes, and its GstVideoMeta needs 65",
    "The buffer is too short*",
    "*stride of 7, which cannot hold its rows of 8 bytes",
    "*stride of -8*",
    "*GstVideoMeta says GRAY8 8x4, but its caps say GRAY8 8x8",
  };
  static const gsize sizes[] = { 63, 0, 64, 64, 64, 64, 64 };
  static const gsize offsets[] = { 0, 0, 1, G_MAXSIZE - 3, 0, 0, 0 };
  static const gint strides[] = { 0, 0, 8, 8, 7, -8, 8 };
  g_autoptr (Rig) rig = rig_new ("%s", elements[__i__]);

  rig_set_input (rig, "GRAY8", 8, 8);
  for (guint i = 0; i < G_N_ELEMENTS (patterns); i++) {
    GstBuffer *buffer = gst_buffer_new_allocate (NULL, sizes[i], NULL);

    if (strides[i]) {
      gst_buffer_add_video_meta_full (buffer, 0, GST_VIDEO_FORMAT_GRAY8, 8,
          i == 6 ? 4 : 8, 1, (gsize[GST_VIDEO_MAX_PLANES]){ offsets[i] },
          (gint[GST_VIDEO_MAX_PLANES]){ strides[i] });
    }
    rig_expect_error (rig, buffer, patterns[i]);
  }
}
GST_END_TEST;

/* A pattern that repeats along the long side, and changes if @frame is set. */
#define PERIOD 64
#define SHORT_SIDE 16

static guint
paint_repeats (gint component, gint x, gint y, gconstpointer frame)
{
  gint along = (x + y) % PERIOD;

  return frame && along < PERIOD / 2 ? 230 + along % 9 : 20 + along % 7;
}

/* clmotion would take a change of half the picture for one of light. */
static guint
paint_far_end (gint component, gint x, gint y, gconstpointer frame)
{
  return paint_repeats (
      component, x, y, x + y >= 16384 - PERIOD ? frame : NULL);
}

/* What each element makes of the pattern must repeat to the far end. */
static void
expect_repeats (Rig *rig, gboolean wide)
{
  GstVideoRegionOfInterestMeta *box;
  guint varying = 0, reach = 0;
  GstMapInfo map;

  if (gst_base_transform_is_in_place (GST_BASE_TRANSFORM (rig->element))) {
    for (gint id = 0; (box = gst_buffer_get_video_region_of_interest_meta_id (
                           rig->output, id));
         id++)
      reach = MAX (reach, wide ? box->x + box->w : box->y + box->h);
    fail_unless (reach >= 16384 - PERIOD, "the boxes reach only to %u", reach);
    return;
  }

  /* Three planes of floats, or one of pixels. */
  gboolean tensor = !rig->out.buffer;
  fail_unless (gst_buffer_map (rig->output, &map, GST_MAP_READ));
  const guint8 *first = tensor ? map.data : rig->out.data[0];
  gsize size = tensor ? 4 : GST_VIDEO_FRAME_COMP_PSTRIDE (&rig->out, 0);
  gsize step = wide ? size :
      tensor        ? SHORT_SIDE * size :
                      (gsize) rig->out.info.stride[0];

  for (gsize at = 2 * PERIOD; at < 16384 - 8; at++) {
    if (memcmp (first + at * step, first + (at - PERIOD) * step, size) != 0)
      fail ("pixel %" G_GSIZE_FORMAT " breaks the pattern", at);
    varying += memcmp (first + at * step, first + (at - 1) * step, size) != 0;
  }
  gst_buffer_unmap (rig->output, &map);
  fail_unless (varying > 16384 / PERIOD);
}

GST_START_TEST (test_longest_sides)
{
  static const gchar *const boxing[] = { "clblobs max-blobs=999",
    "clmotion report=regions analysis-width=0 min-area-ratio=0" };
  GstVideoInfo too_wide = video_info ("GRAY8", 16385, 1);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&too_wide);

  for (guint wide = 0; wide < 2; wide++) {
    g_autoptr (Rig) rig = rig_new ("%s",
        is_in_place (__i__) ? boxing[__i__ - FIRST_IN_PLACE] : elements[__i__]);
    gboolean far_end_only = g_str_equal (elements[__i__], "clmotion");

    fail_if (gst_pad_peer_query_accept_caps (rig->harness->srcpad, caps));
    rig_set_input (
        rig, "GRAY8", wide ? 16384 : SHORT_SIDE, wide ? SHORT_SIDE : 16384);
    for (guint i = 0; i < 12; i++)
      rig_paint (rig, paint_repeats, NULL);
    rig_paint (rig, far_end_only ? paint_far_end : paint_repeats, rig);
    expect_repeats (rig, wide);
  }
}
GST_END_TEST;

static GstPadProbeReturn
offer_allocator (GstPad *pad, GstPadProbeInfo *info, gpointer allocator)
{
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY (info);

  if (GST_QUERY_TYPE (query) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  gst_query_add_allocation_param (query, allocator, NULL);
  return GST_PAD_PROBE_HANDLED;
}

/* As shmsink offers its own, with no pool. */
GST_START_TEST (test_downstreams_allocator_stays)
{
  g_autoptr (Rig) rig = rig_new ("%s", elements[__i__]);
  g_autoptr (GstAllocator) theirs = gst_fd_allocator_new (), chosen = NULL;

  rig->unguarded = TRUE;
  gst_pad_add_probe (rig->harness->sinkpad,
      GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
      offer_allocator, theirs, NULL);
  rig_set_input (rig, "GRAY8", 8, 8);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&rig->in_info);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  fail_unless (gst_pad_peer_query (rig->harness->srcpad, query));

  gst_query_parse_nth_allocation_param (query, 0, &chosen, NULL);
  fail_unless (chosen == theirs);
  fail_unless_equals_int (gst_query_get_n_allocation_pools (query), 0);
}
GST_END_TEST;

GST_START_TEST (test_allocation_query)
{
  g_autoptr (Rig) rig = rig_new ("%s", elements[__i__]);
  g_autoptr (GstBufferPool) pool = NULL;
  g_autoptr (GstAllocator) allocator = NULL;
  guint most;

  rig->unguarded = TRUE;
  gst_harness_add_propose_allocation_meta (
      rig->harness, GST_VIDEO_CROP_META_API_TYPE, NULL);
  rig_set_input (rig, "GRAY8", 8, 8);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&rig->in_info);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  fail_unless (gst_pad_peer_query (rig->harness->srcpad, query));

  gst_query_parse_nth_allocation_pool (query, 0, &pool, NULL, NULL, &most);
  gst_query_parse_nth_allocation_param (query, 0, &allocator, NULL);
  fail_unless (pool && most == 0 && GST_IS_CL_ALLOCATOR (allocator));
  fail_if (gst_query_find_allocation_meta (
      query, GST_VIDEO_CROP_META_API_TYPE, NULL));
  fail_unless_equals_int (
      gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL),
      !is_in_place (__i__));
}
GST_END_TEST;

/* After an error, a pipeline goes to NULL one element at a time, so upstream
 * still streams. Unlike buffers, queries pass a pad that is not active. */
GST_START_TEST (test_queries_after_stopping)
{
  g_autoptr (Rig) rig = rig_new ("%s", elements[__i__]);

  if (gst_element_get_pad_template (rig->element, "reference"))
    rig_request_pad (rig, "reference");
  else if (g_str_equal (elements[__i__], "clredact"))
    rig_request_pad (rig, "mask");
  rig_set_input (rig, "GRAY8", 8, 8);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&rig->in_info);

  gst_element_set_state (rig->element, GST_STATE_NULL);
  for (GList *pad = rig->element->sinkpads; pad; pad = pad->next) {
    g_autoptr (GstQuery) allocation = gst_query_new_allocation (caps, TRUE);
    g_autoptr (GstQuery) context = gst_query_new_context (GST_CL_CONTEXT_TYPE);

    fail_if (gst_pad_query (pad->data, allocation));
    fail_if (gst_pad_query (pad->data, context));
    fail_unless (gst_pad_query_accept_caps (pad->data, caps));
  }
}
GST_END_TEST;

/* A source that can give any format gives the one that goes out. */
GST_START_TEST (test_the_preferred_input)
{
  g_autoptr (Rig) rig = rig_new ("clthreshold");
  g_autoptr (GstCaps) filter =
      gst_caps_from_string ("video/x-raw,format={ABGR,GRAY8}");
  g_autoptr (GstCaps) caps =
      gst_caps_fixate (gst_pad_peer_query_caps (rig->harness->srcpad, filter));

  fail_unless_equals_string (
      gst_structure_get_string (gst_caps_get_structure (caps, 0), "format"),
      "GRAY8");
}
GST_END_TEST;

GST_START_TEST (test_controlled_property)
{
  g_autoptr (Rig) rig = rig_new ("clthreshold");
  g_autoptr (GstControlSource) source = gst_interpolation_control_source_new ();

  gst_timed_value_control_source_set (
      GST_TIMED_VALUE_CONTROL_SOURCE (source), 0, 10);
  gst_timed_value_control_source_set (
      GST_TIMED_VALUE_CONTROL_SOURCE (source), GST_SECOND / 20, 20);
  gst_object_add_control_binding (GST_OBJECT (rig->element),
      gst_direct_control_binding_new_absolute (
          GST_OBJECT (rig->element), "false-value", source));

  rig_set_input (rig, "GRAY8", 1, 1);
  for (guint i = 0; i < 4; i++) {
    rig_paint (rig, paint_flat, NULL);
    expect_pixel (&rig->out, 0, 0, i < 2 ? 10 : 20);
  }
}
GST_END_TEST;

GST_START_TEST (test_properties_that_come_too_late)
{
  g_autoptr (Rig) rig = rig_new ("clyuvnorm width=5");
  g_autofree gchar *device = NULL;
  guint width;

  g_object_set (rig->element, "width", 9, "device", "cpu", NULL);
  g_object_get (rig->element, "width", &width, "device", &device, NULL);
  fail_unless (width == 5 && device == NULL);
  for (guint i = 0; i < 2; i++) {
    g_autoptr (GstMessage) warning =
        gst_bus_pop_filtered (rig->bus, GST_MESSAGE_WARNING);

    fail_unless (warning != NULL);
  }

  gst_element_set_state (rig->element, GST_STATE_READY);
  g_object_set (rig->element, "width", 9, NULL);
  g_object_get (rig->element, "width", &width, NULL);
  fail_unless_equals_int (width, 9);
}
GST_END_TEST;

static Suite *
transform_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "transform");

  tcase_add_loop_test (tcase, test_metadata, 0, G_N_ELEMENTS (elements));
  tcase_add_loop_test (
      tcase, test_buffers_that_lie, 0, G_N_ELEMENTS (elements));
  tcase_add_loop_test (tcase, test_longest_sides, 0, G_N_ELEMENTS (elements));
  tcase_add_loop_test (
      tcase, test_allocation_query, 0, G_N_ELEMENTS (elements));
  tcase_add_loop_test (
      tcase, test_queries_after_stopping, 0, G_N_ELEMENTS (elements));
  tcase_add_loop_test (tcase, test_downstreams_allocator_stays, FIRST_IN_PLACE,
      G_N_ELEMENTS (elements));
  tcase_add_test (tcase, test_the_preferred_input);
  tcase_add_test (tcase, test_controlled_property);
  tcase_add_test (tcase, test_properties_that_come_too_late);
  return suite;
}

GST_CHECK_MAIN (transform);
