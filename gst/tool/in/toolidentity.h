/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Two ways to tell that files are the same recording. A fingerprint is of the
 * bytes, and needs no reading. Marks are of the video, and also hold where a
 * recorder has rewritten a header or an index as the file grew. */

#pragma once

#include "toolpacket.h"

#include <glib/gstdio.h>

/* When a file was last changed, in microseconds since 1970. */
static inline gint64
tool_get_modified (const GStatBuf *status)
{
  return status->st_mtim.tv_sec * G_USEC_PER_SEC +
      status->st_mtim.tv_nsec / GST_USECOND;
}

/* A checksum of the file's first @size bytes, from samples. Its first 16
 * characters are of the file's head alone. It is NULL if the file cannot be
 * read, or if @modified is not 0 and the file has been changed since then. */
gchar *tool_fingerprint (const gchar *path, goffset size, gint64 modified);

/* A checksum of each second of a file's video. It starts as zeros. Any thread
 * may use it. Times are the file's own. */
typedef struct {
  GArray *sums;
  GstClockTimeDiff first, last;
} ToolMarks;

void tool_marks_add (ToolMarks *self, const ToolPacket *packet);

/* Leaves out the seconds around damage, which another copy need not share. */
void tool_marks_forget (
    ToolMarks *self, GstClockTimeDiff start, GstClockTimeDiff end);

void tool_marks_clear (ToolMarks *self);

/* The marks of the seconds that were seen whole. Reports store this text. */
gchar *tool_marks_to_text (const ToolMarks *self);

/* Whether two such texts have a second in common, and differ in none. */
gboolean tool_marks_agree (const gchar *a, const gchar *b);
