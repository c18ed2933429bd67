/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* gst-clvision-1.0: events, clips and pictures from recordings and cameras. */

#include <gst/cl/gstcl.h>

#include "toolconsole.h"
#include "tooldecoder.h"
#include "toolerror.h"
#include "tooloptions.h"
#include "toolrun.h"
#include "toolstop.h"

#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#define EXIT_USAGE 2

static gboolean
list_devices (GError **error)
{
  GList *devices = gst_cl_list_devices (error);
  g_autoptr (GString) out = g_string_new (NULL);

  for (GList *link = devices; link; link = link->next) {
    const GstStructure *device = link->data;
    const gchar *problem = gst_structure_get_string (device, "problem");
    gboolean is_default = FALSE;
    guint index = 0;

    gst_structure_get_uint (device, "index", &index);
    gst_structure_get_boolean (device, "default", &is_default);
    g_string_append_printf (out, "%u: %s (%s%s)%s%s\n", index,
        gst_structure_get_string (device, "name"),
        gst_structure_get_string (device, "kind"),
        is_default ? ", default" : "", problem ? " cannot be used: " : "",
        problem ? problem : "");
  }
  g_list_free_full (devices, (GDestroyNotify) gst_structure_free);
  return !*error && tool_console_print (out->str, error);
}

static gboolean
check_folder (const gchar *folder, GHashTable *checked, GError **error)
{
  return !folder || !g_hash_table_add (checked, g_strdup (folder)) ||
      tool_writer_check_folder (folder, error);
}

static gboolean
check_parent (const gchar *path, GHashTable *checked, GError **error)
{
  g_autofree gchar *folder = path ? g_path_get_dirname (path) : NULL;

  return check_folder (folder, checked, error);
}

/* Finds now, and not at the first event, what cannot be written. */
static gboolean
check_folders (GPtrArray *inputs, GError **error)
{
  g_autoptr (GHashTable) checked =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < inputs->len; i++) {
    const ToolSettings *s = ((ToolInput *) inputs->pdata[i])->settings;

    if (!check_folder (s->clips, checked, error) ||
        !check_folder (s->snapshots, checked, error) ||
        !check_parent (s->annotate, checked, error) ||
        !check_parent (s->heatmap, checked, error))
      return FALSE;
  }
  return TRUE;
}

/* Finds the plugin that was built or installed with this program, so that a
 * prefix needs no GST_PLUGIN_PATH. */
static void
find_plugin (void)
{
  g_autofree gchar *program = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree gchar *folder = g_path_get_dirname (program ? program : ".");
  static const gchar *const places[] = { PLUGIN_FROM_BINDIR,
    PLUGIN_FROM_BUILD };

  for (guint i = 0; program && i < G_N_ELEMENTS (places); i++) {
    g_autofree gchar *path = g_canonicalize_filename (places[i], folder);
    g_autoptr (GstPlugin) plugin =
        gst_registry_find_plugin (gst_registry_get (), "clvision");

    if (!plugin)
      plugin = gst_plugin_load_file (path, NULL);
  }
}

static gboolean
act (gchar **argv, GError **error)
{
  static ToolOptions options;

  if (!gst_init_check (NULL, NULL, error))
    return FALSE;
  find_plugin ();
  if (!tool_options_parse (&options, argv, error))
    return FALSE;
  if (options.version)
    return tool_console_print ("gst-clvision-1.0 " VERSION "\n", error);
  if (options.list_devices)
    return list_devices (error);

  tool_decoder_prefer_hardware ();
  return check_folders (options.inputs, error) && tool_run (options.inputs);
}

int
main (int argc, char **argv)
{
  GError *error = NULL;

  tool_stop_init ();
  g_set_prgname ("gst-clvision-1.0");
  /* Messages are in English, and numbers have a decimal point. */
  setlocale (LC_CTYPE, "");

  gint status = act (argv, &error) ? EXIT_SUCCESS : EXIT_FAILURE;
  if (error)
    tool_console_say ("%s", error->message);
  if (g_error_matches (error, TOOL_ERROR, TOOL_ERROR_USAGE))
    status = EXIT_USAGE;
  g_clear_error (&error);

  /* exit() would wait for a kernel that is still being compiled. */
  if (tool_is_stopping ())
    _exit (status);
  return status;
}
