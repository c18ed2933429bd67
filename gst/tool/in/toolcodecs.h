/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>
#include <libavformat/avformat.h>

/* The caps of a track of libavformat's, or NULL if its codec is not one that
 * cameras use. */
GstCaps *tool_codec_get_caps (const AVStream *stream);

/* If @packet shows that its track has turned to another codec, which
 * libavformat does not tell, this changes @stream to say so. */
void tool_codec_follow (AVStream *stream, const AVPacket *packet);

/* Parameter sets that must go before the track's first packet, or NULL. */
GstBuffer *tool_codec_get_preamble (const AVStream *stream);
