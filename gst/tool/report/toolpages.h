/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The files that are made from a report's journal: the page and the tables. */

#pragma once

#include "toolcatalog.h"

typedef enum {
  TOOL_PAGES_INPUTS,
  TOOL_PAGES_EVENTS,
  TOOL_PAGES_CROSSINGS,
  TOOL_PAGES_COUNTS,
  TOOL_PAGES_RESULTS,
  TOOL_PAGES_INDEX,
  TOOL_PAGES_COUNT
} ToolPagesFile;

extern const gchar *const tool_pages_names[TOOL_PAGES_COUNT];

/* It starts as zeros, but for the first two. */
typedef struct {
  const gchar *folder;
  GTimeSpan interval;

  /* What each file was last written with, and the bytes of all. */
  gchar *checksums[TOOL_PAGES_COUNT];
  goffset bytes;
} ToolPages;

/* Replaces each file that has changed, at once. */
gboolean tool_pages_write (
    ToolPages *self, const ToolCatalog *catalog, GError **error);
