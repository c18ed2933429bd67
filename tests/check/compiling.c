/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What waits for the compiler, and what does not. */

#include <glib/gstdio.h>

#include "support/pipeline.h"
#include "support/shim.h"

#define LINE \
  "videotestsrc pattern=ball num-buffers=3 ! " \
  "video/x-raw,format=GRAY8,width=48,height=32 ! clthreshold ! " SINK

static GAsyncQueue *permits;

static void
wait_for_permit (void)
{
  g_async_queue_pop (permits);
}

static void
expect_progress (Pipeline *pipeline, GstProgressType wanted, const gchar *start)
{
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (pipeline->bus,
      100 * GST_SECOND, GST_MESSAGE_PROGRESS | GST_MESSAGE_ERROR);
  g_autofree gchar *code = NULL, *text = NULL;
  GstProgressType type;

  fail_unless (message && GST_MESSAGE_TYPE (message) == GST_MESSAGE_PROGRESS);
  gst_message_parse_progress (message, &type, &code, &text);
  fail_unless (type == wanted && g_str_equal (code, "compile") &&
          g_str_has_prefix (text, start),
      "%s", text);
}

/* The compiler is held up until the pipeline has stopped. */
GST_START_TEST (test_stopping_does_not_wait)
{
  g_autoptr (GstClContext) context = gst_cl_context_new (NULL, NULL);
  g_autoptr (Pipeline) pipeline = pipeline_new (LINE);

  permits = g_async_queue_new ();
  shim_hook ("clBuildProgram", wait_for_permit);
  shim_arm (NULL, 0);
  gst_element_set_state (pipeline->bin, GST_STATE_PLAYING);
  expect_progress (pipeline, GST_PROGRESS_TYPE_START, "compiling for ");
  pipeline_reach (pipeline, GST_STATE_READY);
  expect_progress (pipeline, GST_PROGRESS_TYPE_CANCELED, "");
  pipeline_reach (pipeline, GST_STATE_NULL);

  gst_element_set_state (pipeline->bin, GST_STATE_PLAYING);
  expect_progress (pipeline, GST_PROGRESS_TYPE_START, "compiling for ");
  g_async_queue_push (permits, permits);
  expect_progress (pipeline, GST_PROGRESS_TYPE_COMPLETE, "");
  pipeline_play (pipeline);
  fail_unless_equals_int (pipeline->digests->len, 3);
  fail_unless (shim_calls ("clBuildProgram") == 1);
  g_async_queue_unref (permits);
}
GST_END_TEST;

/* An element, its input, and the properties that are passed over: a gate lets
 * no frame out, and the others bring other kernels, as the manual says. */
static const gchar *const streams[][3] = {
  { "clgmm", "NV12", "method" },
  { "clgmm method=robust", "NV12", "method" },
  { "clmotion", "NV12", "gate" },
  { "clthreshold", "GRAY8", "" },
  { "clabsdiff", "GRAY16_LE", "" },
  { "clhoggradient", "NV12", "" },
  { "clyuvnorm color=rgb width=21 height=13", "NV12", "" },
  { "clmorph", "GRAY8", "" },
  { "clblobs", "GRAY8", "" },
  { "clconvert", "GRAY16_LE", "" },
  { "clblur", "NV12", "" },
  { "clredact", "NV12", "" },
};

/* Values to try, which contradict no default. */
static GPtrArray *
list_values (GParamSpec *spec)
{
  GPtrArray *values = g_ptr_array_new ();

  if (G_IS_PARAM_SPEC_BOOLEAN (spec)) {
    g_ptr_array_add (values, "true");
    g_ptr_array_add (values, "false");
  } else if (G_IS_PARAM_SPEC_ENUM (spec)) {
    const GEnumClass *choices = G_PARAM_SPEC_ENUM (spec)->enum_class;

    for (guint i = 0; i < choices->n_values; i++)
      g_ptr_array_add (values, (gpointer) choices->values[i].value_nick);
  } else if (G_IS_PARAM_SPEC_UINT (spec) &&
      !g_str_equal (spec->name, "upper")) {
    g_ptr_array_add (values, "2");
    g_ptr_array_add (
        values, G_PARAM_SPEC_UINT (spec)->maximum > 8 ? "15" : "7");
  } else if (G_IS_PARAM_SPEC_DOUBLE (spec)) {
    g_ptr_array_add (
        values, G_PARAM_SPEC_DOUBLE (spec)->maximum > 5 ? "5" : "0.7");
  } else if (G_IS_PARAM_SPEC_STRING (spec)) {
    g_ptr_array_add (values, "0,0,0.5,0.5");
  }
  return values;
}

GST_START_TEST (test_no_property_compiles_while_playing)
{
  g_autoptr (Rig) rig = rig_new ("%s", streams[__i__][0]);
  GObject *element = G_OBJECT (rig->element);
  g_auto (GStrv) excepted = g_strsplit (streams[__i__][2], " ", -1);
  g_autoptr (GString) slow = g_string_new (NULL);
  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &count);

  rig_set_input (rig, streams[__i__][1], 50, 34);
  for (guint i = 0; i < 3; i++)
    rig_paint (rig, paint_noise, NULL);

  for (guint i = 0; i < count; i++) {
    g_autoptr (GPtrArray) values = list_values (specs[i]);
    g_auto (GValue) before = G_VALUE_INIT;

    if (!(specs[i]->flags & GST_PARAM_MUTABLE_PLAYING) ||
        g_strv_contains ((const gchar *const *) excepted, specs[i]->name))
      continue;

    g_object_get_property (element, specs[i]->name, &before);
    for (guint v = 0; v < values->len; v++) {
      shim_arm (NULL, 0);
      gst_util_set_object_arg (element, specs[i]->name, values->pdata[v]);
      for (guint frame = 0; frame < 2; frame++)
        rig_paint (rig, paint_noise, NULL);
      if (shim_calls ("clCreateKernel") > 0)
        g_string_append_printf (
            slow, " %s=%s", specs[i]->name, (gchar *) values->pdata[v]);
    }
    g_object_set_property (element, specs[i]->name, &before);
  }
  fail_unless (
      slow->len == 0, "%s compiles for%s", streams[__i__][0], slow->str);
}
GST_END_TEST;

/* Returns how many programs were compiled from their source. */
static guint
play_afresh (const GArray *wanted)
{
  g_autoptr (Pipeline) pipeline = pipeline_new (LINE);
  guint before = shim_calls ("clCreateProgramWithSource");

  pipeline_play (pipeline);
  fail_unless (same_digests (pipeline->digests, wanted));
  return shim_calls ("clCreateProgramWithSource") - before;
}

/* The path of the one file in @folder. */
static gchar *
find_only_file (const gchar *folder)
{
  g_autoptr (GDir) listing = g_dir_open (folder, 0, NULL);
  gchar *path = g_build_filename (folder, g_dir_read_name (listing), NULL);

  fail_unless (g_dir_read_name (listing) == NULL);
  return path;
}

GST_START_TEST (test_the_cache)
{
  g_autoptr (Pipeline) plain = pipeline_new (LINE);
  g_autofree gchar *home = g_dir_make_tmp (NULL, NULL);
  g_autofree gchar *folder = g_build_filename (home, "gst-clvision", NULL);
  g_autofree gchar *contents = NULL;
  const cl_uint vendor = 0;
  gsize size;

  pipeline_play (plain);
  pipeline_reach (plain, GST_STATE_NULL);

  /* A driver that keeps no programs itself. */
  g_setenv ("GST_CL_CACHE_DIR", folder, TRUE);
  shim_rename_platform ("Forgetful");
  shim_override (NULL, CL_DEVICE_VENDOR_ID, &vendor, sizeof vendor);

  /* A folder that cannot be made. */
  g_file_set_contents (folder, "", 0, NULL);
  fail_unless_equals_int (play_afresh (plain->digests), 1);
  g_remove (folder);

  fail_unless_equals_int (play_afresh (plain->digests), 1);
  fail_unless_equals_int (play_afresh (plain->digests), 0);

  /* Damaged, cut off and refused: each is compiled again, and replaced. */
  g_autofree gchar *path = find_only_file (folder);
  for (guint i = 0; i < 3; i++) {
    g_free (contents);
    fail_unless (g_file_get_contents (path, &contents, &size, NULL));
    contents[size / 2] ^= i == 0;
    g_file_set_contents (path, contents, i == 1 ? 10 : size, NULL);
    shim_arm (i == 2 ? "clCreateProgramWithBinary" : NULL, 1);
    fail_unless_equals_int (play_afresh (plain->digests), 1);
    fail_unless_equals_int (play_afresh (plain->digests), 0);
  }

  shim_override (NULL, CL_DRIVER_VERSION, "newer", sizeof "newer");
  fail_unless_equals_int (play_afresh (plain->digests), 1);

  g_remove (path);
  g_autofree gchar *newer = find_only_file (folder);
  fail_if (g_remove (newer) || g_rmdir (folder) || g_rmdir (home));
}
GST_END_TEST;

static Suite *
compiling_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_without_context (&suite, "compiling");

  tcase_add_test (tcase, test_stopping_does_not_wait);
  tcase_add_loop_test (tcase, test_no_property_compiles_while_playing, 0,
      G_N_ELEMENTS (streams));
  tcase_add_test (tcase, test_the_cache);
  return suite;
}

GST_CHECK_MAIN (compiling);
