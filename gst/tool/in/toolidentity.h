/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What tells an input from others before it is read. */

#pragma once

#include "toolinput.h"

/* A checksum of the file's first @size bytes, from samples. Its first 16
 * characters are of the file's head alone. It is NULL if the file cannot be
 * read, or if @modified is not 0 and the file has been changed since then. */
gchar *tool_fingerprint (const gchar *path, goffset size, gint64 modified);

/* A piece's path as a URI, which is ASCII, or else its name. */
gchar *tool_identify_piece (const ToolPiece *piece);

/* Each piece's URI, size and date of change. A missing file has only its URI,
 * and a stream its name. */
gchar *tool_identify_source (const ToolInput *input);

/* A file's --from and --to, in nanoseconds, as FROM-TO. */
gchar *tool_identify_span (const ToolInput *input);

/* A checksum that stays the same when the files' folder is moved. It has what
 * the clips are named after, so it does change with a file's name. It gives the
 * pieces their fingerprints. */
gchar *tool_identify_content (const ToolInput *input);

/* A checksum of all that changes a file's results. @clips and @snapshots stand
 * for those two folders. */
gchar *tool_identify_settings (
    const ToolSettings *s, const gchar *clips, const gchar *snapshots);
