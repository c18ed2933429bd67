/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* Properties that are plain fields of an element. They are read and written
 * under its object lock, so copy them under it once per frame.
 *
 * Fields are gboolean, guint, gdouble, an enum, a gchar * or, for a
 * GstValueArray, a GValue. The element frees the last two. */

/* Can change while playing. */
#define GST_CL_PARAM_LIVE \
  (G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS | \
      GST_PARAM_MUTABLE_PLAYING)
/* Can follow a control source too. */
#define GST_CL_PARAM_NUMBER (GST_CL_PARAM_LIVE | GST_PARAM_CONTROLLABLE)
/* Affects caps. */
#define GST_CL_PARAM_CAPS \
  (G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS | \
      GST_PARAM_MUTABLE_READY)

/* Installs @pspec with @offset as its id, and sets @klass's accessors. */
void gst_cl_settings_install (gpointer klass, gsize offset, GParamSpec *pspec);

/* The accessors, for a class that wraps them. */
void gst_cl_settings_set (
    GObject *object, guint offset, const GValue *value, GParamSpec *pspec);
void gst_cl_settings_get (
    GObject *object, guint offset, GValue *value, GParamSpec *pspec);

/* Registers an enum for a property. @values must be static. */
GType gst_cl_settings_enum (const gchar *name, const GEnumValue *values);

/* Sets the error for a bad setting. */
#define gst_cl_settings_error(error, ...) \
  g_set_error ( \
      error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, __VA_ARGS__)

/* @value as a launch line has it, whatever the locale. Valid in this block. */
#define GST_CL_NUMBER(value) \
  g_ascii_formatd ((gchar[G_ASCII_DTOSTR_BUF_SIZE]){ 0 }, \
      G_ASCII_DTOSTR_BUF_SIZE, "%.10g", value)
