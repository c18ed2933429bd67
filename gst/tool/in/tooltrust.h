/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

/* The system's certificate authorities, and the certificates of --trust. */
G_DECLARE_FINAL_TYPE (ToolTrust, tool_trust, TOOL, TRUST, GTlsDatabase)

/* @fingerprints is NULL, or has SHA-256 sums in lower case. It is not copied.
 */
ToolTrust *tool_trust_new (const gchar *fingerprints);

/* The fingerprint of the last certificate that was refused, or NULL. */
const gchar *tool_trust_get_refused (ToolTrust *self);

/* Whether @certificate has one of the fingerprints. */
gboolean tool_trust_knows (ToolTrust *self, GTlsCertificate *certificate);
