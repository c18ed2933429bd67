/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Dates are microseconds since 1970, and 0 if they are not known. */

#pragma once

#include <glib.h>

/* In ISO 8601, to the millisecond, by the local clock. */
gchar *tool_date_format (gint64 date);

/* Reads ISO 8601, which is local time unless it names a zone. */
gint64 tool_date_parse (const gchar *text);

/* The first date and time in a file's @name, as recorders write them. */
gint64 tool_date_from_name (const gchar *name);

/* A container's @date, unless it shows that the recorder's clock was not set.
 */
gint64 tool_date_from_container (GDateTime *date);

/* How far the local clock is ahead of UTC at @date. */
GTimeSpan tool_date_get_offset (gint64 date);

/* The start of the interval of this @length that @date is in, by the local
 * clock, and the end of the one that starts at @date. Intervals of more than an
 * hour keep to the clock's hours when summer time moves those. */
gint64 tool_date_round_down (gint64 date, GTimeSpan length);
gint64 tool_date_add (gint64 date, GTimeSpan length);
