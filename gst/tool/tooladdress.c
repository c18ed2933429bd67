/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tooladdress.h"

#include <string.h>

/* Finds "://user:", the password, and "@". A password may hold any character,
 * so it runs to the last @, unless what precedes the path is a host and port.
 */
#define USER_PASSWORD "(://(?![^/@:]*:\\d+/|\\[)[^/:]*:)(.*)@"
/* Many cameras take it in the path or the query. */
#define NAMED_PASSWORD \
  "((?:pass(?:word|wd|phrase)?|pwd|pas|token|secret)=)[^&\\n]*"

static gchar *
replace (const gchar *pattern, const gchar *text, const gchar *replacement)
{
  g_autoptr (GRegex) regex =
      g_regex_new (pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);

  return g_regex_replace (regex, text, -1, 0, replacement, 0, NULL);
}

gboolean
tool_address_is_uri (const gchar *text)
{
  return g_regex_match_simple ("^([a-z][a-z0-9+.-]*://|file:/)", text,
      G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

gboolean
tool_address_is_camera (const gchar *uri)
{
  return g_regex_match_simple ("^(rtsp|rtmp|rtp|rist|srt|udp|v4l2)[a-z]*:", uri,
      G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

gchar *
tool_address_escape (const gchar *uri)
{
  g_autoptr (GRegex) regex = g_regex_new (USER_PASSWORD, G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  gint start, end;

  if (!g_regex_match (regex, uri, 0, &match))
    return g_strdup (uri);

  g_match_info_fetch_pos (match, 2, &start, &end);
  g_autofree gchar *typed = g_match_info_fetch (match, 2);
  g_autofree gchar *plain = g_uri_unescape_string (typed, NULL);
  g_autofree gchar *escaped =
      g_uri_escape_string (plain ? plain : typed, NULL, FALSE);
  return g_strdup_printf ("%.*s%s%s", start, uri, escaped, uri + end);
}

gchar *
tool_address_hide (const gchar *text)
{
  if (!strstr (text, "://"))
    return g_utf8_make_valid (text, -1);

  g_autofree gchar *half = replace (USER_PASSWORD, text, "\\1***@");
  g_autofree gchar *hidden = replace (NAMED_PASSWORD, half, "\\1***");
  return g_utf8_make_valid (hidden, -1);
}

gchar *
tool_address_stem (const gchar *uri)
{
  g_autofree gchar *hidden = tool_address_hide (uri);
  g_autofree gchar *place = replace ("^[^/]*/+([^/]*@)?|\\?.*", hidden, "");

  return replace ("[/:*=&]+", place, "-");
}
