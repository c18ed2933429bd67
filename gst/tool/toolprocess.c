/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolprocess.h"

#include <glib/gstdio.h>
#include <malloc.h>
#include <sys/resource.h>

/* Enough for thousands of cameras. A command's start may try to close each. */
#define MOST_DESCRIPTORS 65536
/* Folders from the top of PoCL's cache down to a compiled kernel. */
#define CACHE_DEPTH 5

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

/* A power cut can empty the files that PoCL has just written. It aborts on such
 * a one, and compiles again if there is none. */
static void
remove_empty_kernels (const gchar *folder, guint depth)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  const gchar *name;

  while (dir && (name = g_dir_read_name (dir))) {
    g_autofree gchar *path = g_build_filename (folder, name, NULL);
    GStatBuf status;

    if (g_str_has_prefix (name, "tempfile") || g_lstat (path, &status) != 0)
      continue;
    if (S_ISDIR (status.st_mode) && depth > 0)
      remove_empty_kernels (path, depth - 1);
    else if (status.st_size == 0 && depth < CACHE_DEPTH - 1 &&
        (g_str_has_suffix (name, ".so") || g_str_has_suffix (name, ".bc")))
      g_unlink (path);
  }
}

/* glibc gives threads up to eight heaps for each core, and each keeps what was
 * freed in it. As cameras come and go, every one would grow to the most that it
 * has ever held. One for each core is enough. */
void
tool_process_limit_heaps (void)
{
#ifdef M_ARENA_MAX
  mallopt (M_ARENA_MAX, g_get_num_processors ());
#endif
}

void
tool_process_prepare (void)
{
  const gchar *chosen = g_getenv ("POCL_CACHE_DIR");
  g_autofree gchar *cache = chosen ?
      g_strdup (chosen) :
      g_build_filename (g_get_user_cache_dir (), "pocl", "kcache", NULL);

  allow_more_descriptors ();
  remove_empty_kernels (cache, CACHE_DEPTH);
}
