/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gio/gio.h>

/* The system's certificate authorities, and the certificates of `trust`. */
G_DECLARE_FINAL_TYPE (GstClTrust, gst_cl_trust, GST_CL, TRUST, GTlsDatabase)

/* @fingerprints is NULL, or has SHA-256 sums in lower case. It is not copied.
 */
GstClTrust *gst_cl_trust_new (const gchar *fingerprints);

/* The fingerprint of the last certificate that was refused, or NULL. */
const gchar *gst_cl_trust_get_refused (GstClTrust *self);

/* Whether @certificate has one of the fingerprints. */
gboolean gst_cl_trust_knows (GstClTrust *self, GTlsCertificate *certificate);
