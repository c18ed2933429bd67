/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstcltrust.h"

#include <gst/gst.h>

/* What is asked of an RTSP camera, and what it turned out to offer. */
typedef struct {
  gboolean wants_audio, over_udp;
  /* Atomic: the tracks of each kind in its description. */
  gint videos, audios;
  /* Atomic: the pads so far, and one more once that is all of them. */
  gint pads;
} GstClRtsp;

void gst_cl_rtsp_set_up (
    GstClRtsp *self, GstElement *rtspsrc, const gchar *uri);

/* Whether the camera has offered audio, and it has been asked for. */
gboolean gst_cl_rtsp_expects_audio (GstClRtsp *self);

/* Whether @error says that the camera took none of the transports offered. */
gboolean gst_cl_rtsp_lacks_transport (const GError *error);

/* Asks the camera how to log in, with no password, and returns whether it wants
 * a digest that is not MD5. */
gboolean gst_cl_rtsp_wants_sha (const gchar *uri, GstClTrust *trust);
