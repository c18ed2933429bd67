/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gst/record/gstclwriter.h"

/* A coded picture, or a piece of sound, on its way from a source. */
typedef struct {
  GstClMedium medium;
  /* The buffer's own timestamps say only which of the two it had. */
  GstBuffer *buffer;
  GstCaps *caps;
  /* An interned image-orientation tag, or NULL for upright. */
  const gchar *orientation;
  /* Its place in its track, from 0. */
  guint64 number;
  gboolean is_key;
  /* The running time when it is shown, or failing that, decoded. */
  GstClockTimeDiff time, duration;
  /* On the monotonic clock if it is from a camera, else GST_CLOCK_STIME_NONE.
   */
  GstClockTimeDiff arrival;
  /* There are no packets for a while before it. */
  gboolean follows_hole;
} ToolPacket;

/* The packet is valid during the call only. */
typedef void (*ToolPacketFunc) (const ToolPacket *packet, gpointer data);

static inline ToolPacket *
tool_packet_copy (const ToolPacket *packet)
{
  gst_buffer_ref (packet->buffer);
  gst_caps_ref (packet->caps);
  return g_memdup2 (packet, sizeof *packet);
}

static inline void
tool_packet_free (gpointer data)
{
  ToolPacket *packet = data;

  gst_buffer_unref (packet->buffer);
  gst_caps_unref (packet->caps);
  g_free (packet);
}

static inline gboolean
tool_caps_are_raw (const GstCaps *caps)
{
  return gst_structure_has_name (
      gst_caps_get_structure (caps, 0), "video/x-raw");
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ToolPacket, tool_packet_free)
