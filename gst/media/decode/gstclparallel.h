/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* cldecode's `decoders`. Workers decode a recording's closed GOPs ahead, each
 * with a decoder of its own, and their frames go out in order.
 *
 * A damaged key frame is patched from the picture before it, which a worker
 * does not have. So each worker also decodes the next GOP's key frame, and that
 * must come out the same as it does for the next worker. Wherever it does not,
 * or anything else is unusual, the packets go to the main decoder, as they all
 * do where there are no workers. */

#pragma once

#include "gstcldecoder.h"

typedef struct _GstClParallel GstClParallel;

/* With @decoders 0, it takes as many as pay. */
GstClParallel *gst_cl_parallel_new (GstClDecoder *decoder, guint decoders);
void gst_cl_parallel_free (GstClParallel *self);

/* As gst_cl_decoder_push(). */
GstFlowReturn gst_cl_parallel_push (GstClParallel *self, gpointer item);

/* Passes on all that it holds. */
void gst_cl_parallel_finish (GstClParallel *self);
