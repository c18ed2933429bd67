/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclsettings.h"

#include <string.h>

/* The GstClField of a GParamSpec. */
#define FIELD_KEY g_quark_from_static_string ("gst-cl-field")

static GType
field_type_for (GType property)
{
  if (property == G_TYPE_BOOLEAN)
    return G_TYPE_INT;
  if (G_TYPE_IS_ENUM (property))
    return G_TYPE_UINT;
  if (property == GST_TYPE_STRUCTURE)
    return G_TYPE_POINTER;
  return property == GST_TYPE_ARRAY ? G_TYPE_BOXED : property;
}

void
gst_cl_settings_install (gpointer klass, GstClField field, GParamSpec *pspec)
{
  if (field.type != field_type_for (pspec->value_type))
    g_error ("%s:%s is a %s, but its field is a %s",
        G_OBJECT_CLASS_NAME (klass), pspec->name,
        g_type_name (pspec->value_type), g_type_name (field.type));

  G_OBJECT_CLASS (klass)->set_property = gst_cl_settings_set;
  G_OBJECT_CLASS (klass)->get_property = gst_cl_settings_get;
  g_param_spec_set_qdata_full (
      pspec, FIELD_KEY, g_memdup2 (&field, sizeof field), g_free);
  g_object_class_install_property (klass, field.offset, pspec);
}

/* The highest state in which a property may change. */
static GstState
mutable_until (const GParamSpec *pspec)
{
  if (pspec->flags & GST_PARAM_MUTABLE_PLAYING)
    return GST_STATE_PLAYING;
  return pspec->flags & GST_PARAM_MUTABLE_READY ? GST_STATE_READY :
                                                  GST_STATE_NULL;
}

static void
store (gpointer field, const GValue *value)
{
  if (G_VALUE_HOLDS_BOOLEAN (value)) {
    *(gboolean *) field = g_value_get_boolean (value);
  } else if (G_VALUE_HOLDS_INT (value)) {
    *(gint *) field = g_value_get_int (value);
  } else if (G_VALUE_HOLDS_UINT (value)) {
    *(guint *) field = g_value_get_uint (value);
  } else if (G_VALUE_HOLDS_DOUBLE (value)) {
    *(gdouble *) field = g_value_get_double (value);
  } else if (G_VALUE_HOLDS_ENUM (value)) {
    *(gint *) field = g_value_get_enum (value);
  } else if (G_VALUE_HOLDS_STRING (value)) {
    g_free (*(gchar **) field);
    *(gchar **) field = g_value_dup_string (value);
  } else if (GST_VALUE_HOLDS_STRUCTURE (value)) {
    gst_clear_structure ((GstStructure **) field);
    *(GstStructure **) field = g_value_dup_boxed (value);
  } else {
    g_value_unset (field);
    gst_value_init_and_copy (field, value);
  }
}

/* Stores the default of each writable field, or with @clear frees it. */
static void
reset_fields (gpointer element, gboolean clear)
{
  guint count;
  g_autofree GParamSpec **pspecs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &count);

  for (guint i = 0; i < count; i++) {
    const GstClField *field = g_param_spec_get_qdata (pspecs[i], FIELD_KEY);

    if (!field || !(pspecs[i]->flags & G_PARAM_WRITABLE))
      continue;

    gpointer place = G_STRUCT_MEMBER_P (element, field->offset);
    if (!clear)
      store (place, g_param_spec_get_default_value (pspecs[i]));
    else if (field->type == G_TYPE_STRING)
      g_clear_pointer ((gchar **) place, g_free);
    else if (field->type == G_TYPE_POINTER)
      gst_clear_structure ((GstStructure **) place);
    else if (field->type == G_TYPE_BOXED)
      g_value_unset (place);
  }
}

void
gst_cl_settings_init (gpointer element)
{
  reset_fields (element, FALSE);
}

void
gst_cl_settings_clear (gpointer element)
{
  reset_fields (element, TRUE);
}

static gboolean
has_value (
    GObject *object, guint offset, const GValue *value, GParamSpec *pspec)
{
  g_auto (GValue) present = G_VALUE_INIT;

  gst_cl_settings_get (
      object, offset, g_value_init (&present, pspec->value_type), pspec);
  return gst_value_compare (&present, value) == GST_VALUE_EQUAL;
}

void
gst_cl_settings_set (
    GObject *object, guint offset, const GValue *value, GParamSpec *pspec)
{
  GST_OBJECT_LOCK (object);
  gboolean allowed = MAX (GST_STATE (object), GST_STATE_NEXT (object)) <=
      mutable_until (pspec);
  if (allowed)
    store (G_STRUCT_MEMBER_P (object, offset), value);
  GST_OBJECT_UNLOCK (object);

  if (!allowed && !has_value (object, offset, value, pspec)) {
    GST_ELEMENT_WARNING (object, RESOURCE, SETTINGS,
        ("%s was not changed: it can only be set up to the %s state",
            pspec->name,
            mutable_until (pspec) == GST_STATE_NULL ? "NULL" : "READY"),
        (NULL));
  }
}

void
gst_cl_settings_get (
    GObject *object, guint offset, GValue *value, GParamSpec *pspec)
{
  gconstpointer field = G_STRUCT_MEMBER_P (object, offset);

  GST_OBJECT_LOCK (object);
  if (G_VALUE_HOLDS_BOOLEAN (value))
    g_value_set_boolean (value, *(const gboolean *) field);
  else if (G_VALUE_HOLDS_INT (value))
    g_value_set_int (value, *(const gint *) field);
  else if (G_VALUE_HOLDS_UINT (value))
    g_value_set_uint (value, *(const guint *) field);
  else if (G_VALUE_HOLDS_DOUBLE (value))
    g_value_set_double (value, *(const gdouble *) field);
  else if (G_VALUE_HOLDS_ENUM (value))
    g_value_set_enum (value, *(const gint *) field);
  else if (G_VALUE_HOLDS_STRING (value))
    g_value_set_string (value, *(gchar *const *) field);
  else if (GST_VALUE_HOLDS_STRUCTURE (value))
    g_value_set_boxed (value, *(GstStructure *const *) field);
  else
    g_value_copy (field, value);
  GST_OBJECT_UNLOCK (object);
}

void
gst_cl_judge_fault (GstClJudge *self, const gchar *format, ...)
{
  va_list args;

  if (!self->faults)
    self->faults = g_ptr_array_new_with_free_func (g_free);
  va_start (args, format);
  g_ptr_array_add (self->faults, g_strdup_vprintf (format, args));
  va_end (args);
}

gboolean
gst_cl_judge_approves (const GstClJudge *self)
{
  return self->faults == NULL;
}

static gboolean
is_same_fault (gconstpointer one, gconstpointer other)
{
  return strncmp (one, other, strcspn (one, "=") + 1) == 0;
}

gboolean
gst_cl_judge_report (GstClJudge *self, gpointer element, GError **error)
{
  g_autoptr (GPtrArray) faults = g_steal_pointer (&self->faults);
  g_autoptr (GPtrArray) told = g_steal_pointer (&self->told);

  if (!faults) {
    self->has_good = TRUE;
    return TRUE;
  }
  if (!self->has_good) {
    gst_cl_settings_error (error, "%s", (const gchar *) faults->pdata[0]);
    return FALSE;
  }

  self->told = g_ptr_array_ref (faults);
  for (guint i = 0; i < faults->len; i++) {
    const gchar *fault = faults->pdata[i];

    if (!told ||
        !g_ptr_array_find_with_equal_func (told, fault, is_same_fault, NULL))
      GST_ELEMENT_WARNING (element, RESOURCE, SETTINGS,
          ("%s. Until that is put right, no change of a property takes effect.",
              fault),
          (NULL));
  }
  return TRUE;
}

void
gst_cl_judge_clear (GstClJudge *self)
{
  self->has_good = FALSE;
  g_clear_pointer (&self->faults, g_ptr_array_unref);
  g_clear_pointer (&self->told, g_ptr_array_unref);
}

GType
gst_cl_settings_enum (const gchar *name, const GEnumValue *values)
{
  GType type = g_enum_register_static (name, values);

  gst_type_mark_as_plugin_api (type, 0);
  return type;
}
