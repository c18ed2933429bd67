/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tooltrust.h"

#include <string.h>

struct _ToolTrust {
  GTlsDatabase parent;

  const gchar *fingerprints;
  /* Atomic, and interned. */
  gpointer refused;
};

G_DEFINE_TYPE (ToolTrust, tool_trust, G_TYPE_TLS_DATABASE);

static gchar *
take_fingerprint (GTlsCertificate *certificate)
{
  g_autoptr (GByteArray) der = NULL;

  g_object_get (certificate, "certificate", &der, NULL);
  return g_compute_checksum_for_data (G_CHECKSUM_SHA256, der->data, der->len);
}

gboolean
tool_trust_knows (ToolTrust *self, GTlsCertificate *certificate)
{
  g_autofree gchar *fingerprint = take_fingerprint (certificate);

  return self->fingerprints && strstr (self->fingerprints, fingerprint);
}

static GTlsCertificateFlags
tool_trust_verify_chain (GTlsDatabase *database, GTlsCertificate *chain,
    const gchar *purpose, GSocketConnectable *identity,
    GTlsInteraction *interaction, GTlsDatabaseVerifyFlags flags,
    GCancellable *cancellable, GError **error)
{
  ToolTrust *self = TOOL_TRUST (database);

  if (tool_trust_knows (self, chain))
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
tool_trust_class_init (ToolTrustClass *klass)
{
  G_TLS_DATABASE_CLASS (klass)->verify_chain = tool_trust_verify_chain;
}

static void
tool_trust_init (ToolTrust *self)
{
}

ToolTrust *
tool_trust_new (const gchar *fingerprints)
{
  ToolTrust *self = g_object_new (tool_trust_get_type (), NULL);

  self->fingerprints = fingerprints;
  return self;
}

const gchar *
tool_trust_get_refused (ToolTrust *self)
{
  return g_atomic_pointer_get (&self->refused);
}
