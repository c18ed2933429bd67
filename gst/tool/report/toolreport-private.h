/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "tooljournal.h"
#include "toolpages.h"
#include "toolreport.h"
#include "toolstore.h"

struct _ToolReport {
  const gchar *folder;
  /* As in ToolSettings. */
  goffset keep_size;
  gdouble keep_days, interval;
  /* Of ToolInput. */
  GPtrArray *inputs;
  ToolStore store;
  /* The records that resuming has for the run's start. */
  GPtrArray *warnings;

  GMutex lock;
  GCond cond;
  ToolJournal *journal;
  /* Lines that are in the journal and not yet in the catalog. */
  GQueue news;
  /* The paths that events list, which no other may claim. */
  GHashTable *listed;
  gboolean is_closing;
  /* Atomic: how often a file has been lost to a full disk. */
  gint times_full;

  /* The keeper's, once that thread has started. */
  GThread *keeper;
  ToolCatalog catalog;
  ToolPages pages;
  /* The bytes of the files of all events that have been measured. */
  goffset bytes;
  gboolean is_stale, has_failed;
};

/* Writes @record, and takes it. Any thread may call this. */
void tool_report_write (ToolReport *self, guint reading, GstStructure *record);

/* The rest is for the keeper. This brings the catalog up to date, and withdraws
 * what a reading that has succeeded replaces. */
void tool_report_catch_up (ToolReport *self);

/* toolresuming.c: completes what a crash has left, and gives each input its
 * entry. It adds `warning` records, each with its `reading`, to @warnings. */
void tool_report_resume (ToolReport *self, GPtrArray *warnings);

/* toolkeeping.c */
void tool_report_withdraw (ToolReport *self, ToolEntry *entry);
void tool_report_withdraw_replaced (ToolReport *self, const gchar *source);

/* Removes the oldest events, as far as the limits ask. */
void tool_report_keep_limits (ToolReport *self);
