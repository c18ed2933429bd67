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
} GstClChoice;

/* Adds to @parent a bin, still in NULL, that makes packets into upright frames.
 * @src is the pad by which to ask for the GPU that downstream uses. */
GstElement *gst_cl_choice_add (
    GstBin *parent, GstPad *src, const GstClChoice *choice, GError **error);

/* Whether the bin for packets with the caps @a will do for @b. */
gboolean gst_cl_choice_is_same (const GstCaps *a, const GstCaps *b);
