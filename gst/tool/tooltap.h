/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolbacklog.h"

/* Sees one track's packets before they are decoded: it gives them times if they
 * have none, and keeps them for clips. */
typedef struct {
  ToolTrack track;
  /* NULL if there are no clips. */
  ToolBacklog *backlog;
  /* Atomic. Packets without times then take those of their arrival. */
  const gint *is_camera;

  /* From the first packet on: the image-orientation tag, or NULL for upright.
   */
  const gchar *orientation;
  /* Under the lock: the moment of running time 0, in microseconds since 1970,
   * going by the latest packet. */
  GMutex lock;
  gint64 epoch;

  /* The streaming thread's. */
  gint64 first_arrival;
  GstClockTime next;
} ToolTap;

/* @self starts as zeros, but for the first three fields. */
void tool_tap_attach (ToolTap *self, GstPad *pad);

gint64 tool_tap_get_epoch (ToolTap *self);
