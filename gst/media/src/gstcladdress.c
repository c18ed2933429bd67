/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcladdress.h"

#include <string.h>

/* A numeric host, which must not be read as a user name. */
#define NUMERIC_HOST "(?:\\d+(?:\\.\\d+){3}:\\d+[/?]|\\[[0-9a-f:.]+[]%])"
/* Finds "://user:", the password, and "@". A password may hold any character,
 * so it runs to the last @, even if that hides too much. */
#define USER_PASSWORD "(://(?!" NUMERIC_HOST ")[^/:]*:)(.*)@"
/* With no colon before the @, any of it may be the password. */
#define USER_ALONE "(://)[^/:?#]+@(?=[^/@]*(?:[/?#]|$))"
/* A host, a port or both, up to the path. */
#define HOST \
  "^(?=[^/?#])(?:\\[[0-9a-f:.]+(?:%[\\w.-]+)?\\]|[^]\\[/" \
  "?#@:\\s]*)(?::\\d+|(?<=.):)?(?:[/?#]|$)"
/* What may stand before the @: only a password can have a path's marks. */
#define USER_INFO "^(?!" NUMERIC_HOST ")[^/?#:]*(?::|$)"
/* An escaped letter or digit, which needs no escape and so may be meant as it
 * is written. */
#define NEEDLESS_ESCAPE "%(?:3[0-9]|[46][1-9a-f]|[57][0-9a])"
/* Many cameras take it in the path or the query. Some have no & there, so the
 * password also ends before the number of a channel or a stream. */
#define SECRET_NAME \
  "(?:(?:pass|pw|secret|token|auth|cred|apikey|signature)[\\w-]{0,12}?|" \
  "(?<![a-z])(?:pas|p|key|sig|pin)|(?<=[a-z_-])key)"
#define NAMED_PASSWORD \
  "(" SECRET_NAME "=)(?:(?![_;/](?:channel|stream|subtype)=\\d)[^&\\n])*"
/* The next line of a key file, or the next word of a command, that has run on.
 */
#define RUN_ON "\\s[\\w-]+\\s*[=:]"
#define GARBLED \
  "[^/]@|:/|^\\W*(?:rtsp|rtmp|http)\\w?[:;/ ]|" SECRET_NAME "\\s*[=:]"

static gchar *
replace (const gchar *pattern, const gchar *text, const gchar *replacement)
{
  g_autoptr (GRegex) regex =
      g_regex_new (pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);

  return g_regex_replace (regex, text, -1, 0, replacement, 0, NULL);
}

static gboolean
matches (const gchar *pattern, const gchar *text)
{
  return g_regex_match_simple (
      pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

gboolean
gst_cl_address_is_uri (const gchar *text)
{
  return matches ("^([a-z][a-z0-9+.-]*://|file:/)", text);
}

gboolean
gst_cl_address_is_camera (const gchar *uri)
{
  return matches ("^(rtsp|rtmp|rtp|rist|srt|udp|v4l2)[a-z]*:", uri);
}

/* Where the host starts in @rest, which follows "://". NULL if that is unclear.
 */
static const gchar *
find_host (const gchar *rest)
{
  const gchar *host = rest;
  guint readings = matches (HOST, rest);

  if (*rest == '/')
    return rest;
  for (const gchar *at = strchr (rest, '@'); at; at = strchr (at + 1, '@')) {
    g_autofree gchar *user_info = g_strndup (rest, at - rest);

    if (matches (USER_INFO, user_info) && matches (HOST, at + 1)) {
      host = at + 1;
      readings++;
    }
  }
  return readings == 1 ? host : NULL;
}

/* A user name or a password, from @given or else as it was @typed in a URI. */
static gchar *
escape (const gchar *given, const gchar *typed)
{
  g_autofree gchar *plain =
      given ? g_strdup (given) : g_uri_unescape_string (typed, NULL);

  return g_uri_escape_string (plain ? plain : typed ? typed : "", NULL, FALSE);
}

gchar *
gst_cl_address_escape (
    const gchar *uri, const gchar *user, const gchar *password, GError **error)
{
  const gchar *slashes = strstr (uri, "://");
  g_autofree gchar *scheme = g_ascii_strdown (uri, strcspn (uri, ":"));

  if (!slashes)
    return g_strdup (uri);

  /* The message leaves the URI out, since its password cannot be found. */
  const gchar *rest = slashes + strlen ("://"), *host = find_host (rest);
  if ((!host && !strchr (rest, '@')) || (host && matches (RUN_ON, host)) ||
      (host && *host == '/' && matches ("^(rt|http)", uri))) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "The URI is not of the form %s://USER:PASSWORD@HOST:PORT/PATH", scheme);
    return NULL;
  }
  if (!host) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "It is not clear which @ of an %s URI ends the password. Write any "
        "other @ as %%40, and in a password / as %%2F, ? as %%3F and # as "
        "%%23. Or give user and password in a key file.",
        scheme);
    return NULL;
  }

  g_autofree gchar *user_info = g_strndup (rest, MAX (host - rest - 1, 0));
  g_autofree gchar *unescaped = g_uri_unescape_string (user_info, NULL);
  if (unescaped && matches (NEEDLESS_ESCAPE, user_info)) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "A %% in the user name or password of an %s URI may be an escape, or "
        "itself. Write a real %% as %%25, and letters and digits as they are. "
        "Or give user and password in a key file.",
        scheme);
    return NULL;
  }
  if (!*user_info && !user && !password)
    return g_strconcat (scheme, slashes, NULL);

  g_auto (GStrv) typed = g_strsplit (*user_info ? user_info : ":", ":", 2);
  g_autofree gchar *name = escape (user, typed[0]);
  g_autofree gchar *secret = escape (password, typed[1]);
  return g_strconcat (scheme, "://", name, password || typed[1] ? ":" : "",
      secret, "@", host, NULL);
}

gchar *
gst_cl_address_hide (const gchar *text)
{
  if (!strstr (text, "://"))
    return g_utf8_make_valid (text, -1);

  g_autofree gchar *half = replace (USER_PASSWORD, text, "\\1***@");
  g_autofree gchar *most = replace (USER_ALONE, half, "\\1***@");
  g_autofree gchar *hidden = replace (NAMED_PASSWORD, most, "\\1***");
  return g_utf8_make_valid (hidden, -1);
}

gboolean
gst_cl_address_is_garbled (const gchar *text)
{
  return matches (GARBLED, text);
}
