/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Whether an input is written as a URI, and not as a path. */
gboolean tool_address_is_uri (const gchar *text);

/* Whether @uri's protocol is one for streams that do not end. */
gboolean tool_address_is_camera (const gchar *uri);

/* @uri with what people type into a user name or a password, such as @ and #,
 * escaped. @user and @password are plain text, and replace its own unless they
 * are NULL. A URI that can be read in two ways is refused. */
gchar *tool_address_escape (
    const gchar *uri, const gchar *user, const gchar *password, GError **error);

/* @text, with *** for the password of any URI in it. It becomes valid UTF-8. */
gchar *tool_address_hide (const gchar *text);

/* What tells @uri from others in a file's name: never a user or a password. */
gchar *tool_address_stem (const gchar *uri);
