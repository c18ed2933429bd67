/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclreferencepad.h"

/* The base of elements with a second input: a request pad whose frames are
 * paired with the main input's. */

#define GST_TYPE_CL_PAIRING (gst_cl_pairing_get_type ())
#define GST_CL_PAIRING(object) \
  G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CL_PAIRING, GstClPairing)
#define GST_CL_PAIRING_CLASS(klass) \
  G_TYPE_CHECK_CLASS_CAST (klass, GST_TYPE_CL_PAIRING, GstClPairingClass)

typedef struct {
  GstClTransform parent;

  /* The streaming thread's, for the present frame: whether the pad has been
   * requested, whether it is linked or has given a frame, and that frame. */
  gboolean has_pad, paired;
  GstClReference reference;
} GstClPairing;

typedef struct {
  GstClTransformClass parent_class;

  /* Set by gst_cl_pairing_class_add_pad(). */
  const gchar *pad_name;
  /* It is no error if the second input ends without a frame. */
  gboolean allows_empty;

  /* Optional: called once a frame is paired, and before caps are negotiated. */
  void (*paired) (GstClPairing *self);
} GstClPairingClass;

GType gst_cl_pairing_get_type (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClPairing, gst_object_unref)

/* Adds the request pad, with the static @name. */
void gst_cl_pairing_class_add_pad (
    gpointer klass, const gchar *name, const gchar *caps);

/* Binds the paired frame, or fails @job unless that has the input's size. */
GstClImage gst_cl_pairing_bind_alike (
    GstClPairing *self, GstClJob *job, GstClImageUse use);
