/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What libavcodec knows of codecs. It decodes nothing here. */

#pragma once

#include "gstclmedia.h"

typedef struct _GstClRanker GstClRanker;

#ifdef HAVE_LIBAV

#include <libavformat/avformat.h>

/* The caps of a track of libavformat's, or NULL if its codec is not one that
 * cameras use. */
GstCaps *gst_cl_codec_get_caps (const AVStream *stream);

/* If @packet shows that its track has turned to another codec, which
 * libavformat does not tell, this changes @stream to say so. */
void gst_cl_codec_follow (AVStream *stream, const AVPacket *packet);

/* Parameter sets that must go before the track's first packet, or NULL. */
GstBuffer *gst_cl_codec_get_preamble (const AVStream *stream);

/* Gives a picture a @rank that rises in the order of showing. Returns FALSE if
 * its codec does not reorder. @ranker starts as NULL. */
gboolean gst_cl_codec_rank (
    GstClRanker **ranker, const GstClPacket *packet, gint64 *rank);
void gst_cl_ranker_free (GstClRanker *self);

#else

#define gst_cl_codec_rank(ranker, packet, rank) FALSE
#define gst_cl_ranker_free g_free

#endif
