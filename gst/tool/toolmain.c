/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* gst-clvision-1.0: events, clips and pictures from recordings and cameras. */

#include <gst/cl/gstcl.h>

#include "toolconsole.h"
#include "toolerror.h"

#include "toolrun.h"
#include "toolstop.h"

#include <locale.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define EXIT_USAGE 2
/* Enough for thousands of cameras. A command's start may try to close each. */
#define MOST_DESCRIPTORS 65536

/* A camera takes about ten, and the usual limit is 1024. */
static void
allow_more_descriptors (void)
{
  struct rlimit limit;

  if (getrlimit (RLIMIT_NOFILE, &limit) != 0)
    return;
  limit.rlim_cur = MAX (limit.rlim_cur, MIN (limit.rlim_max, MOST_DESCRIPTORS));
  setrlimit (RLIMIT_NOFILE, &limit);
}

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
  tool_console_print (out->str);
  return !*error;
}

/* Finds a plugin that was built or installed with this program, so that a
 * prefix needs no GST_PLUGIN_PATH. */
static void
find_plugin (const gchar *name, const gchar *build_folder)
{
  g_autofree gchar *program = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree gchar *folder = g_path_get_dirname (program ? program : ".");
  const gchar *const places[] = { PLUGINS_FROM_BINDIR, build_folder };

  for (guint i = 0; program && i < G_N_ELEMENTS (places); i++) {
    g_autofree gchar *file =
        g_strdup_printf ("%s/libgst%s.so", places[i], name);
    g_autofree gchar *path = g_canonicalize_filename (file, folder);
    g_autoptr (GstPlugin) plugin =
        gst_registry_find_plugin (gst_registry_get (), name);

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
  find_plugin ("clvision", "../elements");
  find_plugin ("clvisionmedia", "../media");
  find_plugin ("clvisiononnx", "../onnx");
  if (!tool_options_parse (&options, argv, error))
    return FALSE;
  if (options.version) {
    tool_console_print ("gst-clvision-1.0 " VERSION "\n");
    return TRUE;
  }
  if (options.list_devices)
    return list_devices (error);

  allow_more_descriptors ();
  return tool_run (&options, error);
}

int
main (int argc, char **argv)
{
  GError *error = NULL;
  gboolean has_key_file = FALSE;

  for (gint i = 1; i < argc; i++)
    has_key_file |= g_str_has_prefix (argv[i], "--config");
#ifdef M_ARENA_MAX
  /* glibc gives threads up to eight heaps for each core, and each keeps what
   * was freed in it. As cameras come and go, every one would grow to the most
   * that it has ever held. One for each core is enough. */
  mallopt (M_ARENA_MAX, g_get_num_processors ());
#endif

  /* NVIDIA's driver can corrupt the heap if a thread that has used it ends
   * during exit(), so idle threads are kept. */
  g_thread_pool_set_max_unused_threads (-1);
  g_thread_pool_set_max_idle_time (0);

  tool_stop_init (has_key_file);
  g_set_prgname ("gst-clvision-1.0");
  /* Messages are in English, and numbers have a decimal point. */
  setlocale (LC_CTYPE, "");

  gint status = act (argv, &error) ? EXIT_SUCCESS : EXIT_FAILURE;
  if (error)
    tool_console_say ("%s", error->message);
  if (g_error_matches (error, TOOL_ERROR, TOOL_ERROR_USAGE))
    status = EXIT_USAGE;
  g_clear_error (&error);
  if (!tool_console_flush () && status == EXIT_SUCCESS)
    status = EXIT_FAILURE;

  /* exit() would wait for a kernel that is still being compiled. */
  if (tool_is_stopping ())
    _exit (status);
  return status;
}
