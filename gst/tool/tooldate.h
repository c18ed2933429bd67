/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Dates are microseconds since 1970, and 0 if they are not known. */

#pragma once

#include <gst/gst.h>

static inline GstClockTimeDiff
tool_from_seconds (gdouble seconds)
{
  return seconds * GST_SECOND;
}

static inline gdouble
tool_to_seconds (GstClockTimeDiff time)
{
  return (gdouble) time / GST_SECOND;
}

/* In ISO 8601, to the millisecond, by the local clock. */
gchar *tool_date_format (gint64 date);

/* Reads ISO 8601, which is local time unless it names a zone. */
gint64 tool_date_parse (const gchar *text);

/* The start of the interval of this @length that @date is in, by the local
 * clock, and the end of the one that starts at @date. Intervals of more than an
 * hour keep to the clock's hours when summer time moves those. */
gint64 tool_date_round_down (gint64 date, GTimeSpan length);
gint64 tool_date_add (gint64 date, GTimeSpan length);
