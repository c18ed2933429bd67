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

/* How far the local clock is ahead of UTC at @date. */
GTimeSpan tool_date_get_offset (gint64 date);

/* In ISO 8601, to the millisecond, by the local clock or by that of @zone. */
gchar *tool_date_format (gint64 date);
gchar *tool_date_format_in (GTimeZone *zone, gint64 date);

/* Reads ISO 8601, which is local time unless it has an offset. @zone, unless
 * NULL, becomes the zone in which that was written: the local one if it agrees,
 * and else one with that offset all year. */
gint64 tool_date_parse (const gchar *text, GTimeZone **zone);

/* The start of the interval of this @length that @date is in, by the clock of
 * @zone, and the end of the one that starts at @date. Intervals of more than an
 * hour keep to the clock's hours when summer time moves those. */
gint64 tool_date_round_down (GTimeZone *zone, gint64 date, GTimeSpan length);
gint64 tool_date_add (GTimeZone *zone, gint64 date, GTimeSpan length);
