/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One open decoder, as a child of cldecode. NVIDIA's take as long to open and
 * close as to decode seconds of video. So those are kept as spares, which the
 * process's next stream with the same parameters takes over. */

#pragma once

#include "gstclchoice.h"

/* Whom an instance works for. The functions get @data, from any thread. */
typedef struct {
  GstBin *bin;
  /* The bin's pads, by which queries go on. */
  GstPad *sink, *src;
  /* If set, frames must have these caps, and take no pool from downstream. */
  GstCaps *frame_caps;
  gboolean (*take_caps) (gpointer data, GstCaps *caps);
  GstFlowReturn (*take_frame) (gpointer data, GstBuffer *frame);
  gpointer data;
} GstClOwner;

typedef struct _GstClInstance GstClInstance;

/* Opens a decoder for the stream that starts with the packet @first. */
GstClInstance *gst_cl_instance_open (const GstClOwner *owner,
    const GstClChoice *choice, GstBuffer *first, GError **error);

/* The bin with the decoder. */
GstElement *gst_cl_instance_get_bin (GstClInstance *self);

/* Only the first packet's @segment is read. */
GstFlowReturn gst_cl_instance_feed (GstClInstance *self, GstBuffer *packet,
    GstCaps *caps, const GstSegment *segment);

/* Has the decoder ask again for downstream's caps and pool. */
void gst_cl_instance_reconfigure (GstClInstance *self);

/* Lets out all frames. No packet may follow. */
void gst_cl_instance_drain (GstClInstance *self);

gboolean gst_cl_instance_has_caps (GstClInstance *self);

/* The text of its first error or warning, or NULL. */
gchar *gst_cl_instance_get_complaint (GstClInstance *self);

void gst_cl_instance_close (GstClInstance *self);

/* Takes an error or a warning of a child of @bin, from any thread. */
void gst_cl_instance_take_message (GstBin *bin, GstMessage *message);

/* Spares are kept while there are more holds than releases. */
void gst_cl_spares_hold (void);
void gst_cl_spares_release (void);

/* Closes a spare that nobody has wanted for a while, if there is one. */
void gst_cl_spares_expire (void);
