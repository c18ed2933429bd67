/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclsettings.h"

void
gst_cl_settings_install (gpointer klass, gsize offset, GParamSpec *pspec)
{
  G_OBJECT_CLASS (klass)->set_property = gst_cl_settings_set;
  G_OBJECT_CLASS (klass)->get_property = gst_cl_settings_get;
  g_object_class_install_property (klass, offset, pspec);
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
  } else if (G_VALUE_HOLDS_UINT (value)) {
    *(guint *) field = g_value_get_uint (value);
  } else if (G_VALUE_HOLDS_DOUBLE (value)) {
    *(gdouble *) field = g_value_get_double (value);
  } else if (G_VALUE_HOLDS_ENUM (value)) {
    *(gint *) field = g_value_get_enum (value);
  } else if (G_VALUE_HOLDS_STRING (value)) {
    g_free (*(gchar **) field);
    *(gchar **) field = g_value_dup_string (value);
  } else {
    g_value_unset (field);
    gst_value_init_and_copy (field, value);
  }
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

  if (!allowed) {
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
  else if (G_VALUE_HOLDS_UINT (value))
    g_value_set_uint (value, *(const guint *) field);
  else if (G_VALUE_HOLDS_DOUBLE (value))
    g_value_set_double (value, *(const gdouble *) field);
  else if (G_VALUE_HOLDS_ENUM (value))
    g_value_set_enum (value, *(const gint *) field);
  else if (G_VALUE_HOLDS_STRING (value))
    g_value_set_string (value, *(gchar *const *) field);
  else
    g_value_copy (field, value);
  GST_OBJECT_UNLOCK (object);
}

GType
gst_cl_settings_enum (const gchar *name, const GEnumValue *values)
{
  GType type = g_enum_register_static (name, values);

  gst_type_mark_as_plugin_api (type, 0);
  return type;
}
