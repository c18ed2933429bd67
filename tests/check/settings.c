/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Every property of every element, found by introspection. */

#include <unistd.h>

#include "gst/base/gstclsettings.h"
#include "support/suite.h"

#define CAUGHT 42

static gint refusals;

/* GLib's refusal of a value is a warning, which would fail the test. */
static void
count_refusal (
    const gchar *domain, GLogLevelFlags level, const gchar *text, gpointer data)
{
  refusals++;
}

static void
expect_defaults (GstElement *element, const gchar *launched)
{
  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &count);

  for (guint i = 0; i < count; i++) {
    g_auto (GValue) value = G_VALUE_INIT;

    if (!g_str_has_prefix (g_type_name (specs[i]->owner_type), "GstCl") ||
        !(specs[i]->flags & G_PARAM_WRITABLE) ||
        GST_IS_PARAM_SPEC_ARRAY_LIST (specs[i]))
      continue;
    g_object_get_property (G_OBJECT (element), specs[i]->name, &value);
    fail_unless (g_param_value_defaults (specs[i], &value),
        "after \"%s\", %s is not its default", launched, specs[i]->name);
  }
}

/* FALSE unless @spec is a number. */
static gboolean
get_range (GParamSpec *spec, gdouble range[2], gdouble type_range[2])
{
#define RANGE_OF(cast, least, most) \
  (range[0] = cast (spec)->minimum, range[1] = cast (spec)->maximum, \
      type_range[0] = (least), type_range[1] = (most), TRUE)

  if (G_IS_PARAM_SPEC_UINT (spec))
    return RANGE_OF (G_PARAM_SPEC_UINT, 0, G_MAXUINT);
  if (G_IS_PARAM_SPEC_INT (spec))
    return RANGE_OF (G_PARAM_SPEC_INT, G_MININT, G_MAXINT);
  return G_IS_PARAM_SPEC_DOUBLE (spec) &&
      RANGE_OF (G_PARAM_SPEC_DOUBLE, -G_MAXDOUBLE, G_MAXDOUBLE);
}

static GstElement *
launch (const gchar *factory, GParamSpec *spec, gdouble number, gchar **line)
{
  gchar text[G_ASCII_DTOSTR_BUF_SIZE];

  *line = g_strdup_printf ("%s %s=%s", factory, spec->name,
      g_ascii_dtostr (text, sizeof text, number));
  return gst_object_ref_sink (gst_parse_launch (*line, NULL));
}

/* Returns how many values were refused. */
static guint
check_number (const gchar *factory, GParamSpec *spec)
{
  gdouble range[2], type_range[2];
  guint refused = 0;

  for (guint end = 0; end < 2 && get_range (spec, range, type_range); end++) {
    g_autofree gchar *line = NULL, *bad_line = NULL;
    g_autoptr (GstElement) element = launch (factory, spec, range[end], &line);
    g_auto (GValue) value = G_VALUE_INIT;

    g_value_init (&value, G_TYPE_DOUBLE);
    g_object_get_property (G_OBJECT (element), spec->name, &value);
    fail_unless (g_value_get_double (&value) == range[end], "%s", line);

    gdouble step = G_IS_PARAM_SPEC_DOUBLE (spec) ? 1 + ABS (range[end]) : 1;
    if (range[end] == type_range[end])
      continue;

    refusals = 0;
    g_autoptr (GstElement) other =
        launch (factory, spec, range[end] + (end ? step : -step), &bad_line);
    fail_unless (refusals > 0, "\"%s\" is not refused", bad_line);
    expect_defaults (other, bad_line);
    refused++;
  }
  return refused;
}

GST_START_TEST (test_a_refused_value_leaves_the_default)
{
  GList *factories =
      gst_registry_get_feature_list_by_plugin (gst_registry_get (), "clvision");
  guint refused = 0;

  g_log_set_handler ("GLib-GObject", G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL,
      count_refusal, NULL);
  for (GList *link = factories; link; link = link->next) {
    const gchar *name = GST_OBJECT_NAME (link->data);
    g_autoptr (GstElement) element = gst_element_factory_make (name, NULL);
    guint count;
    g_autofree GParamSpec **specs =
        g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &count);

    expect_defaults (element, name);
    for (guint i = 0; i < count; i++) {
      if (specs[i]->flags & G_PARAM_WRITABLE)
        refused += check_number (name, specs[i]);
    }
  }
  gst_plugin_feature_list_free (factories);
  fail_unless (refused > 40, "only %u values were tried", refused);
}
GST_END_TEST;

/* The elements of all our plugins that have been built. */
static GList *
list_our_factories (void)
{
  static const gchar *const plugins[] = { "clvision", "clvisionmedia",
    "clvisiononnx" };
  GList *factories = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (plugins); i++)
    factories = g_list_concat (factories,
        gst_registry_get_feature_list_by_plugin (
            gst_registry_get (), plugins[i]));
  fail_unless (factories != NULL);
  return factories;
}

GST_START_TEST (test_default_names)
{
  GList *factories = list_our_factories ();

  for (GList *link = factories; link; link = link->next) {
    g_autoptr (GstElement) element =
        gst_element_factory_create (link->data, NULL);
    g_autofree gchar *stem = g_strdup (GST_OBJECT_NAME (element));

    fail_unless_equals_string (
        g_strchomp (g_strdelimit (stem, "0123456789", ' ')),
        GST_OBJECT_NAME (link->data));
  }
  gst_plugin_feature_list_free (factories);
}
GST_END_TEST;

/* changes.c shows that frames stay the same too. */
GST_START_TEST (test_writing_back_is_no_late_change)
{
  GList *factories = list_our_factories ();

  for (GList *link = factories; link; link = link->next) {
    g_autoptr (GstElement) element =
        gst_element_factory_create (link->data, NULL);
    g_autoptr (GstBus) bus = gst_bus_new ();
    guint count;
    g_autofree GParamSpec **specs =
        g_object_class_list_properties (G_OBJECT_GET_CLASS (element), &count);

    gst_element_set_bus (element, bus);
    /* To get there in earnest, it would need a device, a model or a file. */
    GST_STATE (element) = GST_STATE_PLAYING;
    for (guint i = 0; i < count; i++) {
      g_auto (GValue) value = G_VALUE_INIT;

      if (specs[i]->owner_type == GST_TYPE_OBJECT ||
          (specs[i]->flags & G_PARAM_READWRITE) != G_PARAM_READWRITE)
        continue;
      g_object_get_property (G_OBJECT (element), specs[i]->name, &value);
      g_object_set_property (G_OBJECT (element), specs[i]->name, &value);
      fail_if (gst_bus_have_pending (bus), "%s:%s", GST_OBJECT_NAME (element),
          specs[i]->name);
    }
    GST_STATE (element) = GST_STATE_NULL;
  }
  gst_plugin_feature_list_free (factories);
}
GST_END_TEST;

typedef struct {
  GstElement parent;
  gint whole;
  guint count;
  gdouble real;
  gchar *text;
  GValue array;
} Fields;

static void
leave (
    const gchar *domain, GLogLevelFlags level, const gchar *text, gpointer data)
{
  _exit (strstr (text, "but its field is") ? CAUGHT : 1);
}

GST_START_TEST (test_a_field_of_the_wrong_type)
{
  const GstClField fields[] = { GST_CL_FIELD (Fields, array),
    GST_CL_FIELD (Fields, array), GST_CL_FIELD (Fields, real),
    GST_CL_FIELD (Fields, whole), GST_CL_FIELD (Fields, count),
    GST_CL_FIELD (Fields, text) };
  GParamSpec *specs[] = {
    g_param_spec_int ("a", NULL, NULL, 0, 1, 0, G_PARAM_READWRITE),
    g_param_spec_float ("a", NULL, NULL, 0, 1, 0, G_PARAM_READWRITE),
    g_param_spec_float ("a", NULL, NULL, 0, 1, 0, G_PARAM_READWRITE),
    g_param_spec_uint ("a", NULL, NULL, 0, 1, 0, G_PARAM_READWRITE),
    g_param_spec_uint64 ("a", NULL, NULL, 0, 1, 0, G_PARAM_READWRITE),
    g_param_spec_double ("a", NULL, NULL, 0, 1, 0, G_PARAM_READWRITE),
  };

  g_log_set_handler (NULL, G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, leave, NULL);
  gst_cl_settings_install (
      g_type_class_ref (GST_TYPE_ELEMENT), fields[__i__], specs[__i__]);
}
GST_END_TEST;

static Suite *
settings_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_without_context (&suite, "settings");

  tcase_add_test (tcase, test_a_refused_value_leaves_the_default);
  tcase_add_test (tcase, test_default_names);
  tcase_add_test (tcase, test_writing_back_is_no_late_change);
  tcase_add_loop_exit_test (
      tcase, test_a_field_of_the_wrong_type, CAUGHT, 0, 6);
  return suite;
}

GST_CHECK_MAIN (settings);
