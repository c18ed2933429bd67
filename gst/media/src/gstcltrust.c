/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcltrust.h"

#include <string.h>

struct _GstClTrust {
  GTlsDatabase parent;

  const gchar *fingerprints;
  /* Atomic, and interned. */
  gpointer refused;
};

G_DEFINE_TYPE (GstClTrust, gst_cl_trust, G_TYPE_TLS_DATABASE);

static gchar *
take_fingerprint (GTlsCertificate *certificate)
{
  g_autoptr (GByteArray) der = NULL;

  g_object_get (certificate, "certificate", &der, NULL);
  return g_compute_checksum_for_data (G_CHECKSUM_SHA256, der->data, der->len);
}

gboolean
gst_cl_trust_knows (GstClTrust *self, GTlsCertificate *certificate)
{
  g_autofree gchar *fingerprint = take_fingerprint (certificate);

  return self->fingerprints && strstr (self->fingerprints, fingerprint);
}

static GTlsCertificateFlags
gst_cl_trust_verify_chain (GTlsDatabase *database, GTlsCertificate *chain,
    const gchar *purpose, GSocketConnectable *identity,
    GTlsInteraction *interaction, GTlsDatabaseVerifyFlags flags,
    GCancellable *cancellable, GError **error)
{
  GstClTrust *self = GST_CL_TRUST (database);

  if (gst_cl_trust_knows (self, chain))
    return 0;

  g_autoptr (GTlsDatabase) system =
      g_tls_backend_get_default_database (g_tls_backend_get_default ());
  GTlsCertificateFlags faults = system ?
      g_tls_database_verify_chain (system, chain, purpose, identity,
          interaction, flags, cancellable, error) :
      G_TLS_CERTIFICATE_UNKNOWN_CA;
  g_autofree gchar *fingerprint = take_fingerprint (chain);
  if (faults)
    g_atomic_pointer_set (
        &self->refused, (gpointer) g_intern_string (fingerprint));
  return faults;
}

static void
gst_cl_trust_class_init (GstClTrustClass *klass)
{
  G_TLS_DATABASE_CLASS (klass)->verify_chain = gst_cl_trust_verify_chain;
}

static void
gst_cl_trust_init (GstClTrust *self)
{
}

GstClTrust *
gst_cl_trust_new (const gchar *fingerprints)
{
  GstClTrust *self = g_object_new (gst_cl_trust_get_type (), NULL);

  self->fingerprints = fingerprints;
  return self;
}

const gchar *
gst_cl_trust_get_refused (GstClTrust *self)
{
  return g_atomic_pointer_get (&self->refused);
}
