/* SPDX-License-Identifier: LGPL-2.1-or-later */

#define _GNU_SOURCE
#include "gstcldriver.h"

#include <dlfcn.h>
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
#define POCL_CACHE_VARIABLE "POCL_CACHE_DIR"

struct _GstClDriverCall {
  sigset_t mask;
  struct sigaction handlers[STANDARD_SIGNALS];
};

static gpointer
read_hands_off (gpointer unused)
{
  static const GDebugKey keys[] = {
    { .key = "signals", .value = GST_CL_TOUCH_SIGNALS },
    { .key = "exit", .value = GST_CL_TOUCH_EXIT },
    { .key = "cuda", .value = GST_CL_TOUCH_CUDA },
    { .key = "cache", .value = GST_CL_TOUCH_CACHE },
    { .key = "cores", .value = GST_CL_TOUCH_CORES },
  };

  return GUINT_TO_POINTER (g_parse_debug_string (
      g_getenv ("GST_CL_HANDS_OFF"), keys, G_N_ELEMENTS (keys)));
}

gboolean
gst_cl_driver_may (GstClTouch touch)
{
  static GOnce once = G_ONCE_INIT;

  return !(GPOINTER_TO_UINT (g_once (&once, read_hands_off, NULL)) & touch);
}

GstClDriverCall *
gst_cl_driver_enter (void)
{
  const gint from_outside[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
  sigset_t blocked;

  if (!gst_cl_driver_may (GST_CL_TOUCH_SIGNALS))
    return NULL;

  GstClDriverCall *call = g_new0 (GstClDriverCall, 1);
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

  if (!call)
    return;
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

/* What keeps PoCL from compiling into @folder and loading from it, or NULL. */
static const gchar *
find_fault (const gchar *folder)
{
  g_autofree gchar *above = g_strdup (folder);
  struct statvfs disk;

  if (!*folder)
    return "has no name";

  /* One that is missing can be made if its nearest ancestor is writable. */
  while (!g_file_test (above, G_FILE_TEST_EXISTS)) {
    g_autofree gchar *below = above;

    above = g_path_get_dirname (below);
    if (g_str_equal (above, below))
      break;
  }
  if (!g_file_test (above, G_FILE_TEST_IS_DIR) ||
      g_access (above, W_OK | X_OK) != 0)
    return "cannot be written";
  if (statvfs (above, &disk) != 0)
    return NULL;
  if (disk.f_flag & ST_NOEXEC)
    return "is on a file system that is mounted noexec";
  if (disk.f_blocks > 0 &&
      (guint64) disk.f_bavail * disk.f_frsize < LEAST_CACHE_ROOM)
    return "is on a full disk";
  return NULL;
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

/* This follows PoCL. Unlike GLib, it looks up no home folder if $HOME is unset.
 */
static gchar *
get_pocl_cache (void)
{
  const gchar *chosen = g_getenv (POCL_CACHE_VARIABLE);
  const gchar *caches = g_getenv ("XDG_CACHE_HOME"), *home = g_getenv ("HOME");

  if (chosen)
    return g_strdup (chosen);
  if (caches && *caches)
    return g_strconcat (caches, "/pocl/kcache", NULL);
  return g_strconcat (
      home ? home : "/tmp", home ? "/.cache" : "", "/pocl/kcache", NULL);
}

/* PoCL reads its variable once, which the application may have had it do. */
static gboolean
pocl_has_started (void)
{
  gpointer library = dlopen ("libpocl.so.2", RTLD_LAZY | RTLD_NOLOAD);

  if (library)
    dlclose (library);
  return library != NULL;
}

/* PoCL has no other way to be told. setenv() would free the list of variables
 * under any thread that is in getenv(). So the process gets a new list in one
 * step, and the old one stays as it is for those who are reading it. */
static void
move_pocl_cache (const gchar *folder)
{
  static GPtrArray *variables;

  variables = g_ptr_array_new ();
  for (gchar **entry = environ; entry && *entry; entry++) {
    if (!g_str_has_prefix (*entry, POCL_CACHE_VARIABLE "="))
      g_ptr_array_add (variables, *entry);
  }
  g_ptr_array_add (
      variables, g_strconcat (POCL_CACHE_VARIABLE "=", folder, NULL));
  g_ptr_array_add (variables, NULL);
  g_atomic_pointer_set (&environ, (gchar **) variables->pdata);
}

static gboolean
use_spare_cache_in (const gchar *parent)
{
  if (!parent || !g_path_is_absolute (parent))
    return FALSE;

  g_autofree gchar *spare =
      g_strdup_printf ("%s/gst-clvision-%u", parent, geteuid ());
  GStatBuf about;

  if (find_fault (spare))
    return FALSE;
  /* Code is loaded from it, so it must be this user's alone. */
  g_mkdir (spare, 0700);
  if (g_lstat (spare, &about) != 0 || !S_ISDIR (about.st_mode) ||
      about.st_uid != geteuid () || (about.st_mode & 077) != 0)
    return FALSE;

  remove_empty_kernels (spare, CACHE_DEPTH);
  move_pocl_cache (spare);
  return TRUE;
}

static gpointer
find_cache_for_pocl (gpointer unused)
{
  g_autofree gchar *usual = get_pocl_cache ();
  const gchar *fault = find_fault (usual);
  gboolean may_touch = gst_cl_driver_may (GST_CL_TOUCH_CACHE);

  if (!fault && may_touch)
    remove_empty_kernels (usual, CACHE_DEPTH);
  if (!fault ||
      (may_touch && !pocl_has_started () &&
          (use_spare_cache_in (g_get_tmp_dir ()) ||
              use_spare_cache_in (g_getenv ("XDG_RUNTIME_DIR")))))
    return NULL;

  g_autofree gchar *name = g_utf8_make_valid (usual, -1);
  return g_strdup_printf (
      "PoCL's cache folder %s %s. Set " POCL_CACHE_VARIABLE
      " to a writable folder with %d MB free, on a file system that lets "
      "programs run",
      name, fault, LEAST_CACHE_ROOM >> 20);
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
  while (gate.working > 0 && gate.process == getpid () &&
      gst_cl_driver_may (GST_CL_TOUCH_EXIT))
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
