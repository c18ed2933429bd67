/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The choice of a decoder, and of what must stand before and behind it. */

#pragma once

#include <gst/video/video.h>

#include "gstclmedia.h"

/* The names of the decoders that may take @caps, best first. They are interned.
 */
GQueue gst_cl_choice_list (const GstCaps *caps);

typedef struct {
  const gchar *name;
  GstCaps *caps;
  GstVideoOrientationMethod turn;
  /* Its frames are converted even if they are of a usual format. */
  gboolean converts;
  gboolean is_live;
  /* libav's threads patch damage differently from run to run. */
  gboolean has_one_thread;
} GstClChoice;

/* Adds to @parent a bin, still in NULL, that makes packets into upright frames.
 * @src is the pad by which to ask for the GPU that downstream uses. */
GstElement *gst_cl_choice_add (
    GstBin *parent, GstPad *src, const GstClChoice *choice, GError **error);

/* A text that differs if gst_cl_choice_add() would make another bin. */
gchar *gst_cl_choice_describe (GstPad *src, const GstClChoice *choice);

/* Whether the bin for packets with the caps @a will do for @b. */
gboolean gst_cl_choice_is_same (const GstCaps *a, const GstCaps *b);
