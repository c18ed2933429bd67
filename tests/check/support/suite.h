/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/check/check.h>
#include <gst/cl/gstcl.h>

/* A suite with one case, whose tests keep the context and its programs alive
 * from one element to the next. */
TCase *suite_with_context (Suite **suite, const gchar *name);
TCase *suite_without_context (Suite **suite, const gchar *name);

/* Ends a test that cannot run here, which then counts as skipped. */
#define SKIP_TEST(reason) \
  G_STMT_START \
  { \
    note_skip (G_STRFUNC, reason); \
    return; \
  } \
  G_STMT_END

/* A program that can run no test here calls this, and adds none to its suite.
 */
void note_skip (const gchar *name, const gchar *reason);

/* Runs the suite that @make gives, and prints its tally for tests/tally.py.
 * Returns the exit status, which is 77 if no test ran. */
int run_suite (Suite *(*make) (void) );

/* GStreamer's own takes an empty suite for a pass. */
#undef GST_CHECK_MAIN
#define GST_CHECK_MAIN(name) \
  int main (int argc, char **argv) \
  { \
    gst_check_init (&argc, &argv); \
    return run_suite (name##_suite); \
  }

/* Whether frames move between the host and the default device. */
gboolean is_discrete (void);

/* How many OpenCL devices there are. */
guint count_devices (void);

/* The clock time, in nanoseconds since 1970, at which a test's stream starts.
 */
#define CLOCK_START (1704067200 * GST_SECOND)

/* Gives the writable @buffer the clock time of CLOCK_START plus its timestamp.
 */
void add_clock_time (GstBuffer *buffer);

/* Fails the test unless the last field but one of @message is the `unix-time`
 * that add_clock_time() gives for its `running-time`. */
void expect_clock_time (const GstStructure *message);

/* The event with which clsrc tells of a lost camera. */
GstEvent *offline_event_new (void);

/* A thread's function, which completes the user event @gate after a while. */
gpointer release_later (gpointer gate);
