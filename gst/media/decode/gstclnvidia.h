/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What cldecode knows of NVIDIA's decoders. */

#pragma once

#include "gstclmedia.h"

#define GST_CL_CUDA_CONTEXT "gst.cuda.context"

typedef struct {
  /* The GPU's NVDEC engines, and its memory in bytes. */
  guint engines;
  gsize memory;
} GstClCapacity;

gboolean gst_cl_nvidia_is_decoder (const gchar *name);

/* The name that the decoder @name has for CUDA's device number @gpu. */
gchar *gst_cl_nvidia_name_for_gpu (const gchar *name, gint gpu);

/* Has all of a GPU's decoders share one CUDA context, since each of their own
 * would take hundreds of megabytes. An application's own context comes first.
 */
void gst_cl_nvidia_share_context (GstElement *decoder);

/* A decoder takes the GPU's resources in several steps. Hundreds that start
 * together each get some, and most then fail. So they start in turn. This waits
 * for the turn, and returns FALSE without it if @pad is flushing. */
gboolean gst_cl_nvidia_take_turn (GstPad *pad);
void gst_cl_nvidia_end_turn (void);

/* Of the GPU that @decoder uses. It is zeros if the driver does not say. */
GstClCapacity gst_cl_nvidia_get_capacity (GstElement *decoder);
