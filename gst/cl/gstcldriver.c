/* SPDX-License-Identifier: LGPL-2.1-or-later */

#define _GNU_SOURCE
#include "gstcldriver.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Real-time signals, which no driver takes, follow these. */
#define STANDARD_SIGNALS 32
/* In bytes. LLVM ends the process if it cannot write a compiled kernel. */
#define LEAST_CACHE_ROOM (16 << 20)
/* Folders from the top of PoCL's cache down to a compiled kernel. */
#define CACHE_DEPTH 5

struct _GstClDriverCall {
  sigset_t mask;
  struct sigaction handlers[STANDARD_SIGNALS];
};

GstClDriverCall *
gst_cl_driver_enter (void)
{
  const gint from_outside[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
  GstClDriverCall *call = g_new0 (GstClDriverCall, 1);
  sigset_t blocked;

  sigemptyset (&blocked);
  for (guint i = 0; i < G_N_ELEMENTS (from_outside); i++)
    sigaddset (&blocked, from_outside[i]);
  pthread_sigmask (SIG_BLOCK, &blocked, &call->mask);

  for (gint i = 1; i < STANDARD_SIGNALS; i++)
    sigaction (i, NULL, &call->handlers[i]);
  return call;
}

/* Applications leave SIGSYS alone, and LLVM takes it with all the others. */
static gboolean
llvm_took_over (const GstClDriverCall *call)
{
  static GSList *llvms;
  void (*before) (int) = call->handlers[SIGSYS].sa_handler;
  struct sigaction now;

  sigaction (SIGSYS, NULL, &now);
  /* A call that began while another's LLVM had them has nothing to put back. */
  if (now.sa_handler == before || g_slist_find (llvms, before))
    return FALSE;
  llvms = g_slist_prepend (llvms, now.sa_handler);
  return TRUE;
}

void
gst_cl_driver_leave (GstClDriverCall *call)
{
  G_LOCK_DEFINE_STATIC (handlers);

  G_LOCK (handlers);
  gboolean restore = llvm_took_over (call);
  for (gint i = 1; restore && i < STANDARD_SIGNALS; i++) {
    /* A kernel may divide by zero, which PoCL survives by catching SIGFPE. */
    if (i != SIGFPE || call->handlers[i].sa_handler != SIG_DFL)
      sigaction (i, &call->handlers[i], NULL);
  }
  G_UNLOCK (handlers);
  pthread_sigmask (SIG_SETMASK, &call->mask, NULL);
  g_free (call);
}

static gboolean
can_write_to (const gchar *folder)
{
  g_autofree gchar *above = g_strdup (folder);
  struct statvfs disk;

  /* One that is missing can be made if its nearest ancestor is writable. */
  while (!g_file_test (above, G_FILE_TEST_EXISTS)) {
    g_autofree gchar *below = above;

    above = g_path_get_dirname (below);
  }
  return g_file_test (above, G_FILE_TEST_IS_DIR) &&
      g_access (above, W_OK) == 0 &&
      (statvfs (above, &disk) != 0 || disk.f_blocks == 0 ||
          (guint64) disk.f_bavail * disk.f_frsize >= LEAST_CACHE_ROOM);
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

static gpointer
find_cache_for_pocl (gpointer unused)
{
  const gchar *chosen = g_getenv ("POCL_CACHE_DIR");
  g_autofree gchar *usual = chosen ?
      g_strdup (chosen) :
      g_build_filename (g_get_user_cache_dir (), "pocl", NULL);
  g_autofree gchar *kernels =
      g_build_filename (usual, chosen ? NULL : "kcache", NULL);
  g_autofree gchar *spare =
      g_strdup_printf ("%s/gst-clvision-%u", g_get_tmp_dir (), geteuid ());
  GStatBuf about;

  remove_empty_kernels (kernels, CACHE_DEPTH);
  if (can_write_to (usual))
    return NULL;

  /* Code is loaded from it, so it must be this user's alone. */
  g_mkdir (spare, 0700);
  if (g_lstat (spare, &about) != 0 || !S_ISDIR (about.st_mode) ||
      about.st_uid != geteuid () || (about.st_mode & 077) != 0)
    return g_steal_pointer (&usual);

  g_setenv ("POCL_CACHE_DIR", spare, TRUE);
  return NULL;
}

const gchar *
gst_cl_driver_prepare (void)
{
  static GOnce once = G_ONCE_INIT;

  return g_once (&once, find_cache_for_pocl, NULL);
}

static struct {
  GMutex lock;
  GCond idle;
  guint working;
  gboolean exiting, guarded;
  pid_t process;
} gate;

gboolean
gst_cl_driver_begin_work (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&gate.lock);

  gate.process = getpid ();
  gate.working += !gate.exiting;
  return !gate.exiting;
}

void
gst_cl_driver_end_work (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&gate.lock);

  if (--gate.working == 0 && gate.exiting)
    g_cond_broadcast (&gate.idle);
}

static void
wait_for_work (gpointer unused)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&gate.lock);
  gate.exiting = TRUE;
  /* A forked child has the count, but none of the threads. */
  while (gate.working > 0 && gate.process == getpid ())
    g_cond_wait (&gate.idle, &gate.lock);
}

/* glibc's, for the destructors of C++'s thread_local objects. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern int __cxa_thread_atexit_impl (void (*function) (void *), void *data,
    void *in_library) __attribute__ ((weak));

/* Exit handlers run newest first, and a compiler adds its own as it goes, so
 * atexit() would come too late. The main thread's destructors precede them all.
 */
__attribute__ ((constructor)) void
gst_cl_driver_guard_exit (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&gate.lock);

  if (!gate.guarded && __cxa_thread_atexit_impl && gettid () == getpid ())
    gate.guarded = __cxa_thread_atexit_impl (wait_for_work, NULL, &gate) == 0;
}
