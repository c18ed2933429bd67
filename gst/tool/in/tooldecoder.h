/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolpacket.h"

/* Decodes video packets, on a thread of its own, and changes decoders as the
 * codec does. A file's packets wait for it. A camera's cannot, so they pile up,
 * and are dropped if there are too many. Any thread may call these. */
typedef struct _ToolDecoder ToolDecoder;

/* Tells of a sound frame. @number is that of its packet, if that or an earlier
 * one had no PTS, and otherwise G_MAXUINT64. */
typedef void (*ToolDecodedFunc) (
    GstClockTimeDiff time, guint64 number, gpointer data);

/* Frames go to @sink, in @pipeline. If there is no decoder, that is posted.
 * @gpu is as for tool_choice_add_decoder(). */
ToolDecoder *tool_decoder_new (GstElement *pipeline, GstPad *sink, gint gpu,
    ToolDecodedFunc func, gpointer data);

/* Call it once nothing behind @sink can block. */
void tool_decoder_free (ToolDecoder *self);

/* The thread that made the decoder never waits here, since it must take the
 * frames. */
void tool_decoder_push (ToolDecoder *self, const ToolPacket *packet);

/* Waits until the packets so far have been decoded, and their frames have gone
 * through all behind the sink. The next packet must be a key frame. */
void tool_decoder_drain (ToolDecoder *self);

/* From now on, no packet waits. With @discard, none is decoded either. */
void tool_decoder_release (ToolDecoder *self, gboolean discard);

/* Ends the stream, after the packets that have come. */
void tool_decoder_end (ToolDecoder *self);

/* How much video has piled up. */
GstClockTimeDiff tool_decoder_get_delay (ToolDecoder *self);

/* Whether packets have long been giving no frames. */
gboolean tool_decoder_is_stuck (ToolDecoder *self);
