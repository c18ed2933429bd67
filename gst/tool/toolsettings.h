/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

typedef enum {
  TOOL_FORMAT_TEXT,
  TOOL_FORMAT_JSON,
  TOOL_FORMAT_CSV,
} ToolFormat;

/* What the options say about an input. It does not change once it is checked,
 * and lasts as long as the program. */
typedef struct {
  ToolFormat format;
  /* Paths, or NULL. */
  gchar *clips, *snapshots, *annotate, *heatmap;
  /* Seconds. */
  gdouble before, after;
  /* Frames to analyse each second. 0: all. Negative: as the scene needs. */
  gdouble rate;
  /* The properties that were given, and no others, since some of them change
   * their meaning when they are set. */
  GstStructure *properties;
  /* Arrays of GstClShape, from the properties of these names. */
  GPtrArray *ignore, *watch, *lines, *zones;
  /* A clmotion and a clcount that have them. They see no video, but keep the
   * device open, and its compiled programs, from one file to the next. */
  GstElement *motion, *count;
} ToolSettings;

/* The long options that are also keys of a key file, up to one with no name. */
extern const GOptionEntry tool_settings_entries[];

/* A copy of @defaults, or the program's own defaults if that is NULL. */
ToolSettings *tool_settings_new (const ToolSettings *defaults, GError **error);

/* @name is one of tool_settings_entries. */
gboolean tool_settings_set (
    ToolSettings *self, const gchar *name, const gchar *text, GError **error);

/* Checks the zones, and opens the device. */
gboolean tool_settings_check (ToolSettings *self, GError **error);

/* Gives a clmotion or a clcount its properties. */
void tool_settings_apply (const ToolSettings *self, GstElement *element);
