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
   * G_TYPE_UINT, a GValue, which holds a GstValueArray, G_TYPE_BOXED, and a
   * GstStructure G_TYPE_POINTER. */
  GType type;
} GstClField;

/* clang-format off */
/* A field of another type than these does not compile. */
#define GST_CL_FIELD_TYPE(Type, field) \
  _Generic (((Type *) NULL)->field, gint: G_TYPE_INT, guint: G_TYPE_UINT, \
      gdouble: G_TYPE_DOUBLE, gchar *: G_TYPE_STRING, GValue: G_TYPE_BOXED, \
      GstStructure *: G_TYPE_POINTER)
#define GST_CL_FIELD(Type, field) \
  ((GstClField) { .offset = offsetof (Type, field), \
      .type = GST_CL_FIELD_TYPE (Type, field) })
/* clang-format on */

/* Installs @pspec, and sets @klass's accessors. It aborts if @field cannot hold
 * the property, so the plugin never loads with such a mistake. */
void gst_cl_settings_install (
    gpointer klass, GstClField field, GParamSpec *pspec);

/* Gives every field its default. Call it from the instance's init function:
 * G_PARAM_CONSTRUCT would leave a field at 0 if its first value is refused. */
void gst_cl_settings_init (gpointer element);

/* Frees the writable strings, arrays and structures. */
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

/* Keeps a stream going on its last good settings while the properties are
 * wrong. It starts as { 0 }, and is the streaming thread's. For each frame:
 *
 *   GST_OBJECT_LOCK (self);
 *   if (self->settings.low > self->settings.high)
 *     gst_cl_judge_fault (&self->judge, "low=%u is above high=%u", ...);
 *   if (gst_cl_judge_approves (&self->judge))
 *     self->current = self->settings;
 *   GST_OBJECT_UNLOCK (self);
 *   if (gst_cl_judge_report (&self->judge, self, error))
 *     ... use self->current ...
 */
typedef struct {
  /* A frame has had good settings. */
  gboolean has_good;
  /* What is wrong for this frame, and what was for the last. NULL: nothing. */
  GPtrArray *faults, *told;
} GstClJudge;

/* Notes one wrong setting. Texts that are alike up to their first = are the
 * same fault, so a number that follows a control source gets one warning. */
void gst_cl_judge_fault (GstClJudge *judge, const gchar *format, ...)
    G_GNUC_PRINTF (2, 3);

/* Whether no fault has been noted for this frame. */
gboolean gst_cl_judge_approves (const GstClJudge *judge);

/* Posts a warning for each new fault, so do not hold the object lock. FALSE,
 * with @error, if there is a fault and no frame has had good settings. */
gboolean gst_cl_judge_report (
    GstClJudge *judge, gpointer element, GError **error);

/* Forgets that there were good settings. Call it from stop(), and for caps that
 * they may not suit. */
void gst_cl_judge_clear (GstClJudge *judge);

/* Sets the error for a bad setting. */
#define gst_cl_settings_error(error, ...) \
  g_set_error ( \
      error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, __VA_ARGS__)

/* @value as a launch line has it, whatever the locale. Valid in this block. */
#define GST_CL_NUMBER(value) \
  g_ascii_formatd ((gchar[G_ASCII_DTOSTR_BUF_SIZE]){ 0 }, \
      G_ASCII_DTOSTR_BUF_SIZE, "%.10g", value)
