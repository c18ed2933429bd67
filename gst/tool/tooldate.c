/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tooldate.h"

/* What a clock in @zone shows at @date, or NULL. */
static GDateTime *
read_clock (GTimeZone *zone, gint64 date)
{
  g_autoptr (GDateTime) utc =
      g_date_time_new_from_unix_utc (date / G_USEC_PER_SEC);

  return utc ? g_date_time_to_timezone (utc, zone) : NULL;
}

static GTimeSpan
get_offset (GTimeZone *zone, gint64 date)
{
  g_autoptr (GDateTime) time = read_clock (zone, date);

  return time ? g_date_time_get_utc_offset (time) : 0;
}

GTimeSpan
tool_date_get_offset (gint64 date)
{
  g_autoptr (GTimeZone) local = g_time_zone_new_local ();

  return get_offset (local, date);
}

gchar *
tool_date_format_in (GTimeZone *zone, gint64 date)
{
  date += G_TIME_SPAN_MILLISECOND / 2;

  g_autoptr (GDateTime) time = read_clock (zone, date);

  if (!time)
    return g_strdup ("");

  g_autofree gchar *clock = g_date_time_format (time, "%FT%T");
  g_autofree gchar *offset = g_date_time_format (time, "%:z");
  return g_strdup_printf (
      "%s.%03d%s", clock, (gint) (date % G_USEC_PER_SEC / 1000), offset);
}

gchar *
tool_date_format (gint64 date)
{
  g_autoptr (GTimeZone) local = g_time_zone_new_local ();

  return tool_date_format_in (local, date);
}

gint64
tool_date_parse (const gchar *text, GTimeZone **zone)
{
  g_autoptr (GTimeZone) local = g_time_zone_new_local ();
  g_autoptr (GDateTime) time =
      text ? g_date_time_new_from_iso8601 (text, local) : NULL;
  gint64 date = time ? g_date_time_to_unix (time) * G_USEC_PER_SEC +
          g_date_time_get_microsecond (time) :
                       0;

  if (zone)
    *zone = g_time_zone_ref (
        time && g_date_time_get_utc_offset (time) != get_offset (local, date) ?
            g_date_time_get_timezone (time) :
            local);
  return MAX (date, 0);
}

/* Moves @date by as much as summer time has moved the clock since @like. */
static gint64
keep_to_the_clock (GTimeZone *zone, gint64 date, gint64 like, GTimeSpan length)
{
  return length <= G_TIME_SPAN_HOUR ?
      date :
      date + get_offset (zone, like) - get_offset (zone, date);
}

gint64
tool_date_round_down (GTimeZone *zone, gint64 date, GTimeSpan length)
{
  gint64 start = date - (date + get_offset (zone, date)) % length;

  return MIN (keep_to_the_clock (zone, start, date, length), date);
}

gint64
tool_date_add (GTimeZone *zone, gint64 date, GTimeSpan length)
{
  return keep_to_the_clock (zone, date + length, date, length);
}
