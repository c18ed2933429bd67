/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads the values of options. An error says what the option @name takes. */

#pragma once

#include <gst/gst.h>

/* The property called @name, if it is the plugin's own and can be set. */
GParamSpec *tool_property_find (GstElement *element, const gchar *name);

/* Adds the names of all those to @names, with ", " before each that is new. */
void tool_property_list (GstElement *element, GString *names);

/* Reads @text into the empty @value. An error names what @spec allows. */
gboolean tool_property_parse (
    GParamSpec *spec, const gchar *text, GValue *value, GError **error);

gboolean tool_value_parse_number (gdouble *number, const gchar *name,
    gdouble minimum, gdouble maximum, const gchar *text, GError **error);

gboolean tool_value_parse_flag (
    gboolean *flag, const gchar *name, const gchar *text, GError **error);

/* Such as 500M or 1.5G. */
gboolean tool_value_parse_size (
    goffset *bytes, const gchar *name, const gchar *text, GError **error);

/* Seconds, M:SS or H:MM:SS. */
gboolean tool_value_parse_time (GstClockTimeDiff *time, const gchar *name,
    const gchar *text, GError **error);

gboolean tool_value_parse_date (
    gint64 *date, const gchar *name, const gchar *text, GError **error);
