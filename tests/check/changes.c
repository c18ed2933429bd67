/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Properties that are set while playing. Each test gives two elements the same
 * frames, sets properties of one, and compares what they make of them. */

#include "support/rig.h"

/* Frames: those before anything moves, and those of one crossing. */
#define QUIET 4
#define CROSSING 8

/* Texture, with a bright box at the x in @data unless that is 0. */
static guint
paint_scene (gint component, gint x, gint y, gconstpointer data)
{
  const Box box = { GPOINTER_TO_INT (data), 16, 16, 24 };

  return box.x && box_holds (&box, x, y, 0) ?
      230 :
      70 + noise (1, 0, x / 6, y / 6) % 40;
}

static Rig *
start (const gchar *description)
{
  Rig *rig = rig_new ("%s", description);

  /* Going by time and by frames differ most at a low rate. */
  rig_set_input (rig, "GRAY8,framerate=2/1", 96, 64);
  return rig;
}

static GstBuffer *
next_frame (Rig *rig)
{
  gint x = rig->pushed < QUIET ? 0 : 4 + 9 * ((rig->pushed - QUIET) % CROSSING);
  GstBuffer *buffer = frame_new (
      &rig->in_info, PACKING_DEFAULT, NULL, paint_scene, GINT_TO_POINTER (x));

  GST_BUFFER_PTS (buffer) = rig->pushed++ * GST_SECOND / 2;
  if (x)
    gst_video_region_of_interest_meta_add_param (
        gst_buffer_add_video_region_of_interest_meta (
            buffer, "person", x, 16, 16, 24),
        gst_structure_new ("object_id", "id", G_TYPE_INT, 5, NULL));
  return buffer;
}

static void
describe_output (Rig *rig, GString *log)
{
  g_autoptr (GChecksum) sum = g_checksum_new (G_CHECKSUM_MD5);
  GstMapInfo map;

  if (rig->out.buffer) {
    FOR_EACH_PIXEL (x, y, &rig->out) {
      guchar level = ref_sample (&rig->out, 0, x, y);

      g_checksum_update (sum, &level, 1);
    }
  } else {
    fail_unless (gst_buffer_map (rig->output, &map, GST_MAP_READ));
    g_checksum_update (sum, map.data, map.size);
    gst_buffer_unmap (rig->output, &map);
  }
  g_string_append_printf (log, "%s with %u boxes\n",
      g_checksum_get_string (sum),
      gst_buffer_get_n_meta (
          rig->output, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE));
}

/* Plays @frames, adds the texts of warnings to @warnings, and describes
 * everything else that comes of them. */
static gchar *
play (Rig *rig, guint frames, GString *warnings)
{
  GString *log = g_string_new (NULL);

  for (guint i = 0; i < frames; i++) {
    rig_process (rig, next_frame (rig));
    describe_output (rig, log);
    for (GstMessage *message; (message = gst_bus_pop_filtered (rig->bus,
                                   GST_MESSAGE_ELEMENT | GST_MESSAGE_WARNING));
         gst_message_unref (message)) {
      g_autoptr (GError) error = NULL;
      g_autofree gchar *text = NULL;

      if (message->type == GST_MESSAGE_WARNING) {
        gst_message_parse_warning (message, &error, NULL);
        g_string_append_printf (warnings, "%s\n", error->message);
      } else {
        text = gst_structure_to_string (gst_message_get_structure (message));
        g_string_append_printf (log, "%s\n", text);
      }
    }
  }
  return g_string_free (log, FALSE);
}

/* Returns whether the two make the same of @frames. @changed must post one
 * warning for each line of the glob @pattern, and @plain none. */
static gboolean
agree (Rig *plain, Rig *changed, guint frames, const gchar *pattern)
{
  g_autoptr (GString) warnings = g_string_new (NULL);
  g_autofree gchar *wanted = play (plain, frames, warnings);

  fail_unless_equals_string (warnings->str, "");
  g_autofree gchar *got = play (changed, frames, warnings);
  g_auto (GStrv) lines = g_strsplit (g_strchomp (warnings->str), "\n", -1);
  g_auto (GStrv) patterns = g_strsplit (pattern, "\n", -1);

  fail_unless (g_strv_length (lines) == g_strv_length (patterns),
      "\"%s\" is not like \"%s\"", warnings->str, pattern);
  for (guint i = 0; lines[i]; i++)
    fail_unless (g_pattern_match_simple (patterns[i], lines[i]),
        "\"%s\" is not like \"%s\"", lines[i], patterns[i]);
  return g_str_equal (got, wanted);
}

/* @assignments are NAME=VALUE, between spaces. */
static void
set (Rig *rig, const gchar *assignments)
{
  g_auto (GStrv) words = g_strsplit_set (assignments, " =", -1);

  for (guint i = 0; words[i]; i += 2)
    gst_util_set_object_arg (G_OBJECT (rig->element), words[i], words[i + 1]);
}

/* Each mistake comes with a right change, which shows once it is put right. */
static const struct {
  const gchar *element, *wrong, *warnings, *right;
} mistakes[] = {
  { "clthreshold type=range upper=200", "threshold=201 false-value=9",
      "threshold=201 is above upper=200*", "threshold=128" },
  { "clgmm", "variance-min=60 background-threshold=100000",
      "variance-min=60 is above variance-max=55*", "variance-min=4" },
  { "clyuvnorm", "std=<0> mean=<9>", "std=<0> is not*", "std=<1>" },
  { "clyuvnorm", "mean=<1,2> color=rgb", "mean=<1,2> is not*", "mean=<0>" },
  { "clyuvnorm type=uint8", "quant-scale=0 zero-point=9", "quant-scale=0 *",
      "quant-scale=1" },
  { "clmotion report=regions ignore=0,0,0.3,1",
      "ignore=0,0,1.01,1 post-all-motion=true", "ignore: \"1.01\"*",
      "ignore=0,0,0.3,1" },
  { "clmotion report=regions", "watch=-0.01,0,1,1 ignore=0,0,1,1",
      "watch: \"-0.01\"*", "watch=" },
  { "clmotion report=regions max-area-ratio=0.5",
      "min-area-ratio=0.6 watch=0,0 display=true",
      "min-area-ratio=0.6 is above max-area-ratio=0.5*\nwatch: *",
      "min-area-ratio=0.0005 watch=" },
  { "clconvert", "left=96 top=1", "left=96 and right=0 leave nothing*",
      "left=0" },
  { "clblur radius=3", "method=median sigma=9", "radius=3 is too large*",
      "method=gaussian" },
  { "clredact zones=0,0,0.5,1", "zones=0,0,1.01,1 method=fill",
      "zones: \"1.01\"*", "zones=0,0,0.5,1" },
  { "clevents post-all-motion=true watch=0,0,0.5,1",
      "watch=0,0,1.01,1 only=cat", "watch: \"1.01\"*", "watch=0,0,0.5,1" },
  { "clcount lines=0.5,0,0.5,1", "lines=0.5,0,0.5,1.01 zones=0,0,1,1",
      "lines: \"1.01\"*", "lines=0.5,0,0.5,1" },
  { "clcount zones=0,0,0.5,1", "zones=0,0,1.01,1 display=true",
      "zones: \"1.01\"*", "zones=0,0,0.5,1" },
};

GST_START_TEST (test_frames_go_on_with_the_last_good_settings)
{
  g_autoptr (Rig) plain = start (mistakes[__i__].element);
  g_autoptr (Rig) changed = start (mistakes[__i__].element);

  fail_unless (agree (plain, changed, QUIET, ""));
  set (changed, mistakes[__i__].wrong);
  fail_unless (agree (plain, changed, CROSSING, mistakes[__i__].warnings));
  set (changed, mistakes[__i__].right);
  fail_if (agree (plain, changed, CROSSING, ""));

  /* What is wrong only between two frames was never wrong. */
  set (changed, mistakes[__i__].wrong);
  set (changed, mistakes[__i__].right);
  agree (plain, changed, 1, "");
  set (changed, mistakes[__i__].wrong);
  agree (plain, changed, 1, mistakes[__i__].warnings);

  /* A new stream has no good settings to go on with. */
  gst_element_set_state (changed->element, GST_STATE_READY);
  gst_element_set_state (changed->element, GST_STATE_PLAYING);
  flush_harness (changed->harness);
  rig_set_input (changed, "GRAY8", 8, 8);
  g_auto (GStrv) faults = g_strsplit (mistakes[__i__].warnings, "\n", -1);
  rig_expect_error (changed, NULL, faults[0]);
}
GST_END_TEST;

GST_START_TEST (test_a_number_that_stays_wrong_gets_one_warning)
{
  g_autoptr (Rig) plain = start ("clthreshold type=range upper=200");
  g_autoptr (Rig) changed = start ("clthreshold type=range upper=200");

  agree (plain, changed, 1, "");
  for (guint threshold = 201; threshold < 205; threshold++) {
    g_object_set (changed->element, "threshold", threshold, NULL);
    agree (plain, changed, 1, threshold == 201 ? "threshold=201 *" : "");
  }
}
GST_END_TEST;

GST_START_TEST (test_the_mask_keeps_its_last_good_size)
{
  g_autoptr (Rig) rig = rig_new ("clmotion");
  GstHarness *side = rig_request_pad (rig, "mask");
  static const gchar *const changes[] = { "gap=1",
    "analysis-width=48 ignore=wrong", "ignore=" };
  static const gint widths[] = { 96, 96, 48 };

  rig_set_input (rig, "GRAY8", 96, 64);
  for (guint i = 0; i < G_N_ELEMENTS (changes); i++) {
    GstVideoInfo info;

    set (rig, changes[i]);
    rig_process (rig, next_frame (rig));
    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (side->sinkpad);
    fail_unless (gst_video_info_from_caps (&info, caps));
    fail_unless_equals_int (info.width, widths[i]);
  }
}
GST_END_TEST;

GST_START_TEST (test_good_settings_for_other_caps_are_none)
{
  g_autoptr (Rig) rig = start ("clyuvnorm mean=\"<1,2,3>\"");

  rig_process (rig, next_frame (rig));
  gst_harness_set_src_caps_str (rig->harness,
      "other/tensors,format=static,num_tensors=1,framerate=0/1,types=uint8,"
      "dimensions=3:2:4");
  rig_expect_error (
      rig, gst_buffer_new_wrapped (g_malloc0 (24), 24), "mean=<1,2,3> is not*");
}
GST_END_TEST;

static void
write_back (GstElement *element)
{
  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &count);

  for (guint i = 0; i < count; i++) {
    g_auto (GValue) value = G_VALUE_INIT;

    if (specs[i]->owner_type == GST_TYPE_OBJECT ||
        (specs[i]->flags & G_PARAM_READWRITE) != G_PARAM_READWRITE)
      continue;
    g_object_get_property (G_OBJECT (element), specs[i]->name, &value);
    g_object_set_property (G_OBJECT (element), specs[i]->name, &value);
  }
}

static void
check_writing_back (const gchar *description)
{
  g_autoptr (Rig) plain = start (description);
  g_autoptr (Rig) changed = start (description);

  for (guint i = 0; i < QUIET + CROSSING; i++) {
    write_back (changed->element);
    fail_unless (agree (plain, changed, 1, ""), "%s", description);
  }
}

GST_START_TEST (test_writing_back_changes_nothing)
{
  GList *factories =
      gst_registry_get_feature_list_by_plugin (gst_registry_get (), "clvision");

  fail_unless (factories != NULL);
  for (GList *link = factories; link; link = link->next) {
    const gchar *name = GST_OBJECT_NAME (link->data);

    check_writing_back (g_str_equal (name, "clkernel") ?
            "clkernel source=\"float4 pixel (const Frame *in, int x, int y) "
            "{ return rgba (in, x, y); }\"" :
            name);
  }
  gst_plugin_feature_list_free (factories);
  check_writing_back ("clmotion report=regions");
}
GST_END_TEST;

static Suite *
changes_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "changes");

  tcase_add_loop_test (tcase, test_frames_go_on_with_the_last_good_settings, 0,
      G_N_ELEMENTS (mistakes));
  tcase_add_test (tcase, test_a_number_that_stays_wrong_gets_one_warning);
  tcase_add_test (tcase, test_the_mask_keeps_its_last_good_size);
  tcase_add_test (tcase, test_good_settings_for_other_caps_are_none);
  tcase_add_test (tcase, test_writing_back_changes_nothing);
  return suite;
}

GST_CHECK_MAIN (changes);
