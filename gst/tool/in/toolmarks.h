/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* Goes on from the checksum @sum over more bytes. */
guint64 tool_checksum (guint64 sum, const guint8 *bytes, gsize size);

/* A checksum of each second of a file's video. They tell that two files are one
 * recording even where a recorder has rewritten a header or an index as the
 * file grew. It starts as zeros. Any thread may use it. Times are the file's
 * own. */
typedef struct {
  GArray *sums;
  GstClockTimeDiff first, last;
} ToolMarks;

void tool_marks_add (ToolMarks *self, GstBuffer *packet, GstClockTimeDiff time);

/* Leaves out the seconds around damage, which another copy need not share. */
void tool_marks_forget (
    ToolMarks *self, GstClockTimeDiff start, GstClockTimeDiff end);

/* The marks of the seconds that were seen whole. Reports store this text. */
gchar *tool_marks_to_text (const ToolMarks *self);

/* Whether two such texts have a second in common, and differ in none. */
gboolean tool_marks_agree (const gchar *a, const gchar *b);
