/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

typedef enum {
  TOOL_FORMAT_TEXT,
  TOOL_FORMAT_JSON,
  TOOL_FORMAT_CSV,
} ToolFormat;

/* The end of a range that has none, with room to add a margin. */
#define TOOL_FOREVER (G_MAXINT64 / 2)

/* What the options say about an input. It does not change once it is checked,
 * and lasts as long as the program. */
typedef struct {
  ToolFormat format;
  /* Paths, or NULL. */
  gchar *clips, *snapshots, *annotate, *overlay, *heatmap, *tracks, *report;
  /* The first two as they were given, since a report has folders for both. */
  gchar *given_clips, *given_snapshots;
  /* The report's limits and the minutes in a row of its counts, or 0. */
  goffset keep_size;
  gdouble keep_days, interval;
  /* The part of a file to read, and the date of --start. */
  GstClockTimeDiff from, to;
  gint64 start;
  gboolean join, skim, run_objects;
  /* The rate of a stream that states none, or 0. */
  gdouble fps;
  /* As they were written, or NULL. */
  gchar *record, *user, *password;
  /* Certificates' fingerprints, between commas, or NULL. */
  gchar *trust;
  /* The command's words, or NULL. */
  gchar **run;
  /* Seconds. */
  gdouble before, after;
  /* Frames to analyse each second. 0: all. Negative: as the scene needs. */
  gdouble rate;
  /* The properties that were given, and no others, since some of them change
   * their meaning when they are set. */
  GstStructure *properties;
  /* Its fields name the shapes that were given here, and not inherited. */
  GstStructure *own_shapes;
  /* Arrays of GstClShape, from the properties of these names. */
  GPtrArray *ignore, *watch, *lines, *zones;
  /* A clmotion and a clcount that have them. They see no video, but keep the
   * device open, and its compiled programs, from one file to the next. */
  GstElement *motion, *count;
  /* Likewise, and it keeps a GPU's spare decoders. */
  GstElement *decode;
  /* Likewise, and it keeps the model loaded. NULL if its plugin is missing. */
  GstElement *classify;
  /* A clrecord, which only tells which properties it has, and a clsrc, which
   * only tells what an input is. */
  GstElement *recorder, *source;
  /* The text of its key file's group, or NULL. */
  gchar *group_text;
  gboolean has_model;
  /* The filter on labels, or NULL. */
  GStrv only;
} ToolSettings;

/* The long options that are also keys of a key file, up to one with no name.
 * One with no description of its argument takes none on the command line. */
extern const GOptionEntry tool_settings_entries[];

/* Whether the option @name takes a path. */
gboolean tool_settings_is_path (const gchar *name);

/* @text, with the home folder for a leading ~/. */
gchar *tool_settings_expand (const gchar *text);

/* A copy of @defaults, or the program's own defaults if that is NULL. */
ToolSettings *tool_settings_new (const ToolSettings *defaults, GError **error);

/* @name is one of tool_settings_entries. */
gboolean tool_settings_set (
    ToolSettings *self, const gchar *name, const gchar *text, GError **error);

/* Lets go of the device and the model. */
void tool_settings_release (const ToolSettings *self);

gboolean tool_settings_check_shapes (ToolSettings *self, GError **error);

/* Checks the zones, and opens the device and the model. */
gboolean tool_settings_check (ToolSettings *self, GError **error);

/* Whether it has a model if it needs one. A key file's groups may give what the
 * command line lacks, so this is for an input's own settings. */
gboolean tool_settings_check_model (const ToolSettings *self, GError **error);

/* Gives an element those of the properties that it has. */
void tool_settings_apply (const ToolSettings *self, GstElement *element);
