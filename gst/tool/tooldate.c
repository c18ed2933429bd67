/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tooldate.h"

#include <string.h>

/* Year, month and day, then hour, minute and second, and Z for UTC. Fractions
 * of a second may follow with no mark. */
#define IN_NAME \
  "(?<!\\d)(\\d{4})[-_.]?(\\d\\d)[-_.]?(\\d\\d)(?:[-_T .]{0,3}| at )" \
  "(\\d\\d)[-_.:h]?(\\d\\d)[-_.:m]?(\\d\\d)(?:\\d{3})?(?!\\d)(Z(?![a-z]))?"
/* Other years are serial numbers, or clocks that count from 1904 or 1970. */
#define FIRST_YEAR 1990
#define LAST_YEAR 2099
/* Where Matroska's dates count from, in seconds since 1970. */
#define MATROSKA_EPOCH 978307200

static gint64
to_date (GDateTime *time)
{
  return time ? g_date_time_to_unix (time) * G_USEC_PER_SEC +
          g_date_time_get_microsecond (time) :
                0;
}

static gboolean
is_plausible (GDateTime *time)
{
  return time && g_date_time_get_year (time) >= FIRST_YEAR &&
      g_date_time_get_year (time) <= LAST_YEAR;
}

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

  return MAX (to_date (time), 0);
}

gint64
tool_date_from_name (const gchar *name)
{
  g_autoptr (GRegex) regex =
      g_regex_new (IN_NAME, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);

  /* A number before the date may look like its start. */
  for (gsize from = 0; from < strlen (name); from++) {
    g_autoptr (GMatchInfo) match = NULL;
    gint n[6];

    if (!g_regex_match_full (
            regex, name, -1, from, G_REGEX_MATCH_ANCHORED, &match, NULL))
      continue;

    g_auto (GStrv) parts = g_match_info_fetch_all (match);
    for (guint i = 0; i < G_N_ELEMENTS (n); i++)
      n[i] = g_ascii_strtoll (parts[i + 1], NULL, 10);
    g_autoptr (GTimeZone) zone = parts[G_N_ELEMENTS (n) + 1] ?
        g_time_zone_new_utc () :
        g_time_zone_new_local ();
    g_autoptr (GDateTime) time =
        g_date_time_new (zone, n[0], n[1], n[2], n[3], n[4], n[5]);
    if (is_plausible (time))
      return to_date (time);
  }
  return 0;
}

gint64
tool_date_from_container (GDateTime *date)
{
  return is_plausible (date) && g_date_time_to_unix (date) != MATROSKA_EPOCH ?
      to_date (date) :
      0;
}

GTimeSpan
tool_date_get_offset (gint64 date)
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
      date + tool_date_get_offset (like) - tool_date_get_offset (date);
}

gint64
tool_date_round_down (gint64 date, GTimeSpan length)
{
  gint64 start = date - (date + tool_date_get_offset (date)) % length;

  return MIN (keep_to_the_clock (start, date, length), date);
}

gint64
tool_date_add (gint64 date, GTimeSpan length)
{
  return keep_to_the_clock (date + length, date, length);
}
