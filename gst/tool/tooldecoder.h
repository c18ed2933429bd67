/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "toolanalysis.h"
#include "toolbacklog.h"

/* Puts NVIDIA's decoders ahead of the CPU's, where they are present, unless the
 * user has ranked them. Call it once. */
void tool_decoder_prefer_hardware (void);

/* Adds to @pipeline what decodes parsed video into @analysis, and returns its
 * pad. It tells @backlog, which may be NULL, when each packet is shown. A
 * camera cannot wait, so with @is_camera its packets do. */
GstPad *tool_decoder_add (GstBin *pipeline, ToolAnalysis *analysis,
    ToolBacklog *backlog, gboolean is_camera, GError **error);
