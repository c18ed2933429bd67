/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcldate.h"

#include <string.h>

#define DAY "(?<!\\d)(?<Y>\\d{4})[-_./]?(?<M>\\d\\d)[-_./]?(?<D>\\d\\d)"
/* Fractions of a second may follow with no mark. A zone's offset must be one
 * that exists, since -0001 is a counter and -1930 the time of an end. */
#define TIME(mark) \
  "(?<h>\\d\\d)" mark "(?<m>\\d\\d)" mark \
  "(?<s>\\d\\d)(?:[.,]?\\d{3})?(?!\\d)" \
  "(?:\\W{0,3}(?<half>[AP])M(?![a-z]))?" \
  "(?:[-_ " \
  "]?(?<zone>Z|UTC|GMT|[ECMP][SD]T|[CEW]ES?T|[BIJ]ST|AE[SD]T)(?![a-z]))?" \
  "(?:[_ ]?(?<offset>\\+(?:0\\d|1[0-4]):?(?:00|30|45)|" \
  "-(?:0[1-9]|1[0-2]):?00|-0[239]:?30)(?![\\d.:_-]\\d|\\d))?"
#define IN_NAME DAY "(?:[-_T .]{0,3}| at )" TIME ("[-_.:hm]?")
/* The day of the nearest folder that has one, and a time in the name. Six
 * digits with no marks that start with 00 are a counter. */
#define IN_FOLDER \
  DAY "(?![-_T .]?\\d)(?:(?!\\d{4}[-_./]?\\d\\d[-_./]?\\d\\d).)*/" \
      "(?:[^/]*?[^a-z0-9/" \
      "])?\?(?!00\\d{4})(?=\\d{6}|\\d\\d\\D\\d\\d\\D)" TIME ( \
          "[-_.:hm]?") "[^/]*$"
/* Seconds since 1970, from 2014 on, perhaps with their fraction. */
#define EPOCH "(?<![a-z0-9])(?:1[4-9]|2\\d)\\d{8}(?![a-z0-9])"
/* What tells one piece of a camera's from the next. */
#define ANY_TIME \
  "\\d{4}[-_./]?\\d\\d[-_./]?\\d\\d(?:\\D{0,4}(?:\\d\\d\\D?){2}\\d\\d+)?|" \
  "(?<!\\d)\\d\\d[-_.:h]\\d\\d[-_.:m]\\d\\d(?!\\d)|\\d{6,}"
#define CLIP ".-\\d{2,}h\\d\\dm\\d\\ds(?:-\\d+|-part\\d+)*\\.m(?:p4|kv)$"

/* Other years are serial numbers, or clocks that count from 1904 or 1970. */
#define FIRST_YEAR 1990
#define LAST_YEAR 2099
/* Where Matroska's dates count from, in seconds since 1970. */
#define MATROSKA_EPOCH 978307200
/* Minutes by which a camera's timecode may differ from its clock. Timecode at
 * 29.97 frames a second loses a minute and a half in a day. */
#define TIMECODE_DRIFT 5

static GRegex *
compile (const gchar *pattern)
{
  return g_regex_new (pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
}

static gint64
to_date (GDateTime *time, gint first_year)
{
  return time && g_date_time_get_year (time) >= first_year &&
          g_date_time_get_year (time) <= LAST_YEAR ?
      SECONDS (g_date_time_to_unix (time)) +
          g_date_time_get_microsecond (time) * (gint64) GST_USECOND :
      0;
}

static GDateTime *
parse (const gchar *text)
{
  g_autoptr (GTimeZone) local = g_time_zone_new_local ();
  g_autofree gchar *upper = g_strstrip (g_ascii_strup (text ? text : "", -1));
  /* ISO 8601 may leave out the seconds, and GLib may not. */
  g_autoptr (GRegex) minutes = compile ("([T ]\\d\\d:\\d\\d)(?![:\\d])");
  g_autofree gchar *whole =
      g_regex_replace (minutes, upper, -1, 0, "\\1:00", 0, NULL);

  return g_date_time_new_from_iso8601 (whole, local);
}

gint64
gst_cl_date_parse (const gchar *text)
{
  g_autoptr (GDateTime) time = parse (text);

  return MAX (to_date (time, 0), 0);
}

static gchar *
fetch (const GMatchInfo *match, const gchar *group)
{
  g_autofree gchar *text = g_match_info_fetch_named (match, group);

  return g_ascii_strup (text ? text : "", -1);
}

static gint64
read_match (const GMatchInfo *match)
{
  static const gchar *const groups[] = { "Y", "M", "D", "h", "m", "s" };
  g_autofree gchar *half = fetch (match, "half"), *name = fetch (match, "zone"),
                   *offset = fetch (match, "offset");
  gboolean is_utc = *name && strstr ("Z UTC GMT", name);
  g_autoptr (GTimeZone) zone = *offset ? g_time_zone_new_identifier (offset) :
      is_utc                           ? g_time_zone_new_utc () :
                                         g_time_zone_new_local ();
  gint n[G_N_ELEMENTS (groups)];

  for (guint i = 0; i < G_N_ELEMENTS (groups); i++) {
    g_autofree gchar *digits = fetch (match, groups[i]);

    n[i] = g_ascii_strtoll (digits, NULL, 10);
  }
  if (*half)
    n[3] = n[3] % 12 + (*half == 'P' ? 12 : 0);

  /* An abbreviation can stand for several zones, so only the local one counts.
   */
  g_autoptr (GDateTime) time =
      g_date_time_new (zone, n[0], n[1], n[2], n[3], n[4], n[5]);
  return time &&
          (!*name || is_utc || *offset ||
              g_str_equal (
                  name, g_date_time_get_timezone_abbreviation (time))) ?
      to_date (time, FIRST_YEAR) :
      0;
}

/* A number before the date may look like its start, so each place is tried. */
static gint64
find (const gchar *pattern, const gchar *text)
{
  g_autoptr (GRegex) regex = compile (pattern);
  gint64 date = 0;

  for (gsize from = 0; !date && from < strlen (text); from++) {
    g_autoptr (GMatchInfo) match = NULL;

    if (g_regex_match_full (
            regex, text, -1, from, G_REGEX_MATCH_ANCHORED, &match, NULL))
      date = read_match (match);
  }
  return date;
}

/* A number that would be a time in the future is something else. */
static gint64
find_epoch (const gchar *name)
{
  g_autoptr (GRegex) regex = compile (EPOCH);
  g_autoptr (GMatchInfo) match = NULL;
  g_autofree gchar *digits = g_regex_match (regex, name, 0, &match) ?
      g_match_info_fetch (match, 0) :
      NULL;
  gint64 seconds = digits ? g_ascii_strtoll (digits, NULL, 10) : 0;

  return seconds * G_USEC_PER_SEC < g_get_real_time () + G_TIME_SPAN_DAY ?
      SECONDS (seconds) :
      0;
}

gboolean
gst_cl_date_is_clip (const gchar *path)
{
  return g_regex_match_simple (CLIP, path, G_REGEX_RAW, 0);
}

gint64
gst_cl_date_from_path (const gchar *path, gchar **rest)
{
  g_autofree gchar *name = g_path_get_basename (path);
  gint64 date = find (IN_NAME, name);

  if (rest) {
    g_autoptr (GRegex) times = compile (ANY_TIME);

    *rest = g_regex_replace (times, path, -1, 0, "", 0, NULL);
  }
  date = date ? date : find_epoch (name);
  date = date ? date : find (IN_FOLDER, path);
  return gst_cl_date_is_clip (name) ? 0 : date;
}

gint64
gst_cl_date_from_container (const gchar *creation, const gchar *timecode)
{
  g_autoptr (GDateTime) time = parse (creation);
  g_auto (GStrv) fields = g_strsplit (timecode ? timecode : "", ":", 3);

  if (!time || g_date_time_to_unix (time) == MATROSKA_EPOCH)
    return 0;
  if (g_strv_length (fields) < 3 || g_date_time_get_utc_offset (time) != 0)
    return to_date (time, FIRST_YEAR);

  /* Timecode follows the camera's clock, which shows local time. If the date
   * agrees with it, the camera has written its local time and called it UTC. */
  gint64 minutes = 60 * g_ascii_strtoll (fields[0], NULL, 10) +
      g_ascii_strtoll (fields[1], NULL, 10);
  gint64 apart = ABS (minutes - 60 * g_date_time_get_hour (time) -
      g_date_time_get_minute (time));
  g_autofree gchar *wall = g_date_time_format (time, "%FT%T");
  g_autoptr (GDateTime) local = parse (wall);
  return to_date (MIN (apart, 24 * 60 - apart) <= TIMECODE_DRIFT ? local : time,
      FIRST_YEAR);
}

gint64
gst_cl_date_from_comment (const gchar *comment)
{
  return comment && g_str_has_prefix (comment, GST_CL_CLIP_COMMENT) ?
      gst_cl_date_parse (comment + strlen (GST_CL_CLIP_COMMENT)) :
      0;
}

GstClockTimeDiff
gst_cl_date_get_offset (gint64 date)
{
  g_autoptr (GDateTime) time =
      g_date_time_new_from_unix_local (date / SECONDS (1));

  return time ? g_date_time_get_utc_offset (time) * (gint64) GST_USECOND : 0;
}
