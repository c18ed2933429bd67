/* SPDX-License-Identifier: LGPL-2.1-or-later */

#define _DEFAULT_SOURCE

#include "suite.h"

#include <sys/mman.h>

#include "shim.h"

/* The exit status that Meson takes for a skip. */
#define EXIT_SKIPPED 77

static GstClContext *held;

/* It is in shared memory, since each test runs in a process of its own. */
static gint *skips;

void
note_skip (const gchar *name, const gchar *reason)
{
  g_print ("SKIP %s: %s\n", name, reason);
  ++*skips;
}

int
run_suite (Suite *(*make) (void) )
{
  skips = mmap (NULL, sizeof *skips, PROT_READ | PROT_WRITE,
      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  g_assert_true (skips != MAP_FAILED);

  SRunner *runner = srunner_create (make ());
  srunner_run_all (runner, CK_NORMAL);
  gint started = srunner_ntests_run (runner);
  gint failed = srunner_ntests_failed (runner);
  gint passed = MAX (started - failed - *skips, 0);
  srunner_free (runner);
  g_thread_pool_stop_unused_threads ();

  if (started == 0 && *skips == 0)
    note_skip (g_get_prgname (), "no test was selected");
  g_print ("TALLY passed=%d failed=%d skipped=%d\n", passed, failed, *skips);
  if (failed > 0)
    return EXIT_FAILURE;
  return passed > 0 ? EXIT_SUCCESS : EXIT_SKIPPED;
}

static void
hold_context (void)
{
  held = gst_cl_context_new (NULL, NULL);
}

static void
release_context (void)
{
  gst_clear_object (&held);
}

TCase *
suite_without_context (Suite **suite, const gchar *name)
{
  TCase *tcase = tcase_create ("general");

  /* The linker would leave the shim out of a program that never calls it. */
  shim_arm (NULL, 0);
  *suite = suite_create (name);
  suite_add_tcase (*suite, tcase);
  tcase_set_timeout (tcase, 600);
  return tcase;
}

TCase *
suite_with_context (Suite **suite, const gchar *name)
{
  TCase *tcase = suite_without_context (suite, name);

  tcase_add_checked_fixture (tcase, hold_context, release_context);
  return tcase;
}

guint
count_devices (void)
{
  for (guint count = 0;; count++) {
    g_autofree gchar *index = g_strdup_printf ("%u", count);
    g_autoptr (GstClContext) context = gst_cl_context_new (index, NULL);

    if (!context)
      return count;
  }
}

gpointer
release_later (gpointer gate)
{
  g_usleep (100000);
  clSetUserEventStatus (gate, CL_COMPLETE);
  return NULL;
}

void
add_clock_time (GstBuffer *buffer)
{
  g_autoptr (GstCaps) caps = gst_caps_new_empty_simple ("timestamp/x-unix");

  gst_buffer_add_reference_timestamp_meta (
      buffer, caps, CLOCK_START + GST_BUFFER_PTS (buffer), GST_CLOCK_TIME_NONE);
}

void
expect_clock_time (const GstStructure *message)
{
  guint64 running_time, unix_time;

  fail_unless_equals_string (gst_structure_nth_field_name (
                                 message, gst_structure_n_fields (message) - 2),
      "unix-time");
  fail_unless (gst_structure_get (message, "running-time", G_TYPE_UINT64,
      &running_time, "unix-time", G_TYPE_UINT64, &unix_time, NULL));
  fail_unless_equals_uint64 (unix_time, CLOCK_START + running_time);
}

GstEvent *
offline_event_new (void)
{
  return gst_event_new_custom (
      GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty ("offline"));
}

gboolean
is_discrete (void)
{
  g_autoptr (GstClContext) context = gst_cl_context_new (NULL, NULL);
  const gchar *path = g_getenv ("GST_CL_MEMORY");
  cl_bool shared;

  clGetDeviceInfo (gst_cl_context_get_device (context),
      CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof shared, &shared, NULL);
  return path ? g_str_equal (path, "discrete") : !shared;
}
