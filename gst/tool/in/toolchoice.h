/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolpacket.h"

/* The choice of a decoder, and of what must stand before and behind it. */

/* Puts NVIDIA's decoders ahead of the CPU's, where they are present, unless the
 * user has ranked them. Returns CUDA's number for the OpenCL @device, or 0 if
 * it has none. Call it before any decoder is added. */
gint tool_choice_prefer_hardware (const gchar *device);

/* Adds to @pipeline a bin that makes packets like @packet into upright frames
 * that clmotion takes. NVIDIA's decoders are those of the @gpu. */
GstElement *tool_choice_add_decoder (
    GstBin *pipeline, const ToolPacket *packet, gint gpu, GError **error);

/* Whether the bin for packets with the caps @a will do for @b. */
gboolean tool_choice_is_same (const GstCaps *a, const GstCaps *b);
