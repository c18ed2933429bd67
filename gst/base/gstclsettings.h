/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* Properties that are plain fields of an element. They are read and written
 * under its object lock, so copy them under it once per frame.
 */

/* Can change while playing. */
#define GST_CL_PARAM_LIVE \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)
/* Can follow a control source too. */
#define GST_CL_PARAM_NUMBER (GST_CL_PARAM_LIVE | GST_PARAM_CONTROLLABLE)
/* Affects caps. */
#define GST_CL_PARAM_CAPS \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)

/* Where a property is kept. Make it with GST_CL_FIELD(). */
typedef struct {
  gsize offset;
  /* The field's type, as far as C tells: a gboolean is G_TYPE_INT, an enum
   * G_TYPE_UINT, and a GValue, which holds a GstValueArray, G_TYPE_BOXED. */
  GType type;
  /* Of a gboolean that turns TRUE once the application sets it, or 0. */
  gsize is_set_offset;
} GstClField;

/* clang-format off */
/* A field of another type than these does not compile. */
#define GST_CL_FIELD_TYPE(Type, field) \
  _Generic (((Type *) NULL)->field, gint: G_TYPE_INT, guint: G_TYPE_UINT, \
      gdouble: G_TYPE_DOUBLE, gchar *: G_TYPE_STRING, GValue: G_TYPE_BOXED)
#define GST_CL_FIELD(Type, field) \
  ((GstClField) { .offset = offsetof (Type, field), \
      .type = GST_CL_FIELD_TYPE (Type, field) })
#define GST_CL_WATCHED_FIELD(Type, field, is_set) \
  ((GstClField) { .offset = offsetof (Type, field), \
      .type = GST_CL_FIELD_TYPE (Type, field), \
      .is_set_offset = offsetof (Type, is_set) })
/* clang-format on */

/* Installs @pspec, and sets @klass's accessors. It aborts if @field cannot hold
 * the property, so the plugin never loads with such a mistake. */
void gst_cl_settings_install (
    gpointer klass, GstClField field, GParamSpec *pspec);

/* Gives every field its default. Call it from the instance's init function:
 * G_PARAM_CONSTRUCT would leave a field at 0 if its first value is refused. */
void gst_cl_settings_init (gpointer element);

/* Frees the writable strings and the arrays. */
void gst_cl_settings_clear (gpointer element);

/* The accessors, for a class that wraps them. */
void gst_cl_settings_set (
    GObject *object, guint offset, const GValue *value, GParamSpec *pspec);
void gst_cl_settings_get (
    GObject *object, guint offset, GValue *value, GParamSpec *pspec);

/* Copies the struct @field of @element under its object lock. */
#define GST_CL_SNAPSHOT(element, field, copy) \
  G_STMT_START \
  { \
    GST_OBJECT_LOCK (element); \
    (copy) = (element)->field; \
    GST_OBJECT_UNLOCK (element); \
  } \
  G_STMT_END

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
