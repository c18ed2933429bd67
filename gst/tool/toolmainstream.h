/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolclips.h"
#include "toolfeed.h"

/* The stream of --record. It is connected, and tried again, on a thread of its
 * own, so neither it nor the input depends on the other. */
typedef struct _ToolMainStream ToolMainStream;

ToolMainStream *tool_main_stream_new (ToolInput *input);
void tool_main_stream_free (ToolMainStream *self);

/* Its packets now go to @clips, on the times of @feed. Both may be NULL. */
void tool_main_stream_connect (
    ToolMainStream *self, ToolClips *clips, ToolFeed *feed);
