/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* The property called @name, if it is the plugin's own and can be set. */
GParamSpec *tool_property_find (GstElement *element, const gchar *name);

/* Adds the names of all those to @names, with ", " before each that is new. */
void tool_property_list (GstElement *element, GString *names);

/* Reads @text into the empty @value. An error names what @spec allows. */
gboolean tool_property_parse (
    GParamSpec *spec, const gchar *text, GValue *value, GError **error);
