/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tooldate.h"

gchar *
tool_date_format (gint64 date)
{
  date += G_TIME_SPAN_MILLISECOND / 2;

  g_autoptr (GDateTime) time =
      g_date_time_new_from_unix_local (date / G_USEC_PER_SEC);

  if (!time)
    return g_strdup ("");

  g_autofree gchar *clock = g_date_time_format (time, "%FT%T");
  g_autofree gchar *zone = g_date_time_format (time, "%:z");
  return g_strdup_printf (
      "%s.%03d%s", clock, (gint) (date % G_USEC_PER_SEC / 1000), zone);
}

gint64
tool_date_parse (const gchar *text)
{
  g_autoptr (GTimeZone) local = g_time_zone_new_local ();
  g_autoptr (GDateTime) time =
      text ? g_date_time_new_from_iso8601 (text, local) : NULL;

  return time ? MAX (g_date_time_to_unix (time) * G_USEC_PER_SEC +
                        g_date_time_get_microsecond (time),
                    0) :
                0;
}

/* How far the local clock is ahead of UTC at @date. */
static GTimeSpan
get_offset (gint64 date)
{
  g_autoptr (GDateTime) time =
      g_date_time_new_from_unix_local (date / G_USEC_PER_SEC);

  return time ? g_date_time_get_utc_offset (time) : 0;
}

/* Moves @date by as much as summer time has moved the clock since @like. */
static gint64
keep_to_the_clock (gint64 date, gint64 like, GTimeSpan length)
{
  return length <= G_TIME_SPAN_HOUR ?
      date :
      date + get_offset (like) - get_offset (date);
}

gint64
tool_date_round_down (gint64 date, GTimeSpan length)
{
  gint64 start = date - (date + get_offset (date)) % length;

  return MIN (keep_to_the_clock (start, date, length), date);
}

gint64
tool_date_add (gint64 date, GTimeSpan length)
{
  return keep_to_the_clock (date + length, date, length);
}
