/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* The launch line that brings a track with @caps into the form that MP4 and
 * Matroska both hold, or NULL if the demuxer's or decodebin's will do. */
const gchar *tool_parser_find (const GstCaps *caps);
