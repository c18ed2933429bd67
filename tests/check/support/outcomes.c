/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A test with each outcome, for test_tally.py to count. */

#include "suite.h"

GST_START_TEST (test_passes)
{
  fail_unless (gst_is_initialized ());
}
GST_END_TEST;

GST_START_TEST (test_fails)
{
  fail_if (gst_is_initialized ());
}
GST_END_TEST;

GST_START_TEST (test_skips)
{
  SKIP_TEST ("it is meant to");
}
GST_END_TEST;

static Suite *
outcomes_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_without_context (&suite, "outcomes");

  tcase_add_test (tcase, test_passes);
  tcase_add_test (tcase, test_fails);
  tcase_add_test (tcase, test_skips);
  return suite;
}

GST_CHECK_MAIN (outcomes);
