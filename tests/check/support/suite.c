/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "suite.h"

#include "shim.h"

static GstClContext *held;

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
