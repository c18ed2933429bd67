/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "tooltrust.h"

#include <gst/gst.h>

/* What is asked of an RTSP camera, and what it turned out to offer. */
typedef struct {
  gboolean wants_sound, over_udp;
  /* Atomic: the tracks of each kind in its description. */
  gint videos, sounds;
  /* Atomic: the pads so far, and one more once that is all of them. */
  gint pads;
} ToolRtsp;

void tool_rtsp_set_up (ToolRtsp *self, GstElement *rtspsrc, const gchar *uri);

/* Whether the camera has offered sound, and it has been asked for. */
gboolean tool_rtsp_expects_sound (ToolRtsp *self);

/* Whether @error says that the camera took none of the transports offered. */
gboolean tool_rtsp_lacks_transport (const GError *error);

/* Asks the camera how to log in, with no password, and returns whether it wants
 * a digest that is not MD5. */
gboolean tool_rtsp_wants_sha (const gchar *uri, ToolTrust *trust);
