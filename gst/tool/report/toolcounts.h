/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Adds up an entry's crossings in each interval that was watched. */

#pragma once

#include "toolcatalog.h"

/* Gets a record with the members of a row of counts.csv, but for `input`. */
typedef void (*ToolCountFunc) (GstStructure *count, gpointer data);

/* Intervals follow the local clock where it is known, and else count seconds
 * from the start. */
void tool_counts_for_each (const ToolEntry *entry, GTimeSpan interval,
    ToolCountFunc func, gpointer data);
