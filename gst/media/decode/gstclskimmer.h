/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* cldecode's `skim`. A scout decodes the key frames alone, and looks at each.
 * The video from one to the next is decoded only if either shows something, or
 * if the clmotion downstream is following something. Otherwise that gets just
 * the key frame, which keeps its background fresh.
 *
 *   packets -+-> scout: queue ! cldecode ! queue ! clmotion
 *            |              | key frames, and what they show
 *            +-> groups ----+-> decoder -> downstream
 *
 * A recording's scout works many key frames ahead. A camera's judges each as it
 * comes, so only the packets since the last one are held, and none while the
 * video is sure to be decoded.
 */

#pragma once

#include "gstcldecoder.h"

typedef struct _GstClSkimmer GstClSkimmer;

/* Returns NULL if there is no clmotion downstream. */
GstClSkimmer *gst_cl_skimmer_new (GstClDecoder *decoder);
void gst_cl_skimmer_free (GstClSkimmer *self);

/* As gst_cl_decoder_push(). */
GstFlowReturn gst_cl_skimmer_push (GstClSkimmer *self, gpointer item);

/* Takes @message, from any thread, if it is from a scout in @bin. */
gboolean gst_cl_skimmer_take_message (GstBin *bin, GstMessage *message);
