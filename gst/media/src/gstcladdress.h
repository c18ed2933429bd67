/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* Whether an input is written as a URI, and not as a path. */
gboolean gst_cl_address_is_uri (const gchar *text);

/* Whether @uri's protocol is one for streams that do not end. */
gboolean gst_cl_address_is_camera (const gchar *uri);

/* @uri with what people type into a user name or a password, such as @ and #,
 * escaped. @user and @password are plain text, and replace its own unless they
 * are NULL. A URI that can be read in two ways, or in none, is refused, and the
 * error shows nothing of it. */
gchar *gst_cl_address_escape (
    const gchar *uri, const gchar *user, const gchar *password, GError **error);

/* @text, with *** for the password of any URI in it. It becomes valid UTF-8. */
gchar *gst_cl_address_hide (const gchar *text);

/* Whether @text, which names no file, may be a URI with a slip in it. Nothing
 * can be shown of that, since its password cannot be found. */
gboolean gst_cl_address_is_garbled (const gchar *text);
