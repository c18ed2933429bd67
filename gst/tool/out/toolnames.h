/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Remembers each object's last label, to say "2 people, 1 car" of an event. */

#pragma once

#include <gst/gst.h>

/* It starts as { 0 }. */
typedef struct {
  GHashTable *labels;
} ToolNames;

void tool_names_see (ToolNames *self, GstSample *frame);

/* The words for a GstValueArray of ids, with the commonest kind first. */
gchar *tool_names_describe (const ToolNames *self, const GValue *ids);

void tool_names_forget (ToolNames *self);
