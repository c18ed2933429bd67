/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclhidden.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* A hidden name is this, six random characters, and then PART or -NAME.draft.
 */
#define PREFIX ".gst-clvision-"
#define PART ".part"
#define PATTERN \
  "^\\" PREFIX "[A-Za-z0-9]{6}(?:\\" PART "|-(.+\\.m(?:p4|kv))\\.draft)$"

/* A recording is read far faster than it plays, and must not wait for the disk
 * all the time. */
#define SYNC_INTERVAL G_TIME_SPAN_SECOND

gboolean
gst_cl_hidden_fail (
    const GstClHidden *self, const gchar *reason, GError **error)
{
  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE,
      "Cannot write %s: %s", self->path, reason);
  return FALSE;
}

/* Leaves the cause of a failure in errno. */
static gboolean
create (GstClHidden *self, const gchar *folder)
{
  GStatBuf status;

  /* Someone may have tidied the folder away since the last event. */
  if (g_mkdir_with_parents (folder, 0777) != 0)
    return FALSE;
  for (;;) {
    g_free (self->hidden);
    self->hidden = g_build_filename (folder, PREFIX "XXXXXX" PART, NULL);
    self->fd = g_mkstemp_full (self->hidden, O_RDWR | O_CLOEXEC, 0666);
    if (self->fd < 0)
      return FALSE;
    flock (self->fd, LOCK_EX);
    /* Until it was locked, a recovery could remove it. */
    if (fstat (self->fd, &status) != 0 || status.st_nlink > 0)
      return TRUE;
    close (self->fd);
  }
}

GstClHidden *
gst_cl_hidden_new (const gchar *path, GError **error)
{
  g_autoptr (GstClHidden) self = g_new (GstClHidden, 1);
  g_autofree gchar *folder = g_path_get_dirname (path);

  *self = (GstClHidden){ g_strdup (path), NULL, -1, g_get_monotonic_time () };
  if (create (self, folder))
    return g_steal_pointer (&self);
  gst_cl_hidden_fail (self, g_strerror (errno), error);
  return NULL;
}

gboolean
gst_cl_hidden_check_folder (const gchar *folder, GError **error)
{
  g_autoptr (GstClHidden) self = g_new (GstClHidden, 1);

  *self = (GstClHidden){ .fd = -1 };
  if (create (self, folder))
    return TRUE;
  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_WRITE,
      "Cannot write in the folder %s: %s", folder, g_strerror (errno));
  return FALSE;
}

gboolean
gst_cl_hidden_secure (GstClHidden *self, GError **error)
{
  if (g_str_has_suffix (self->hidden, PART)) {
    g_autofree gchar *name = g_path_get_basename (self->path);
    g_autofree gchar *draft = g_strdup_printf ("%.*s-%s.draft",
        (gint) (strlen (self->hidden) - strlen (PART)), self->hidden, name);

    if (g_rename (self->hidden, draft) != 0)
      return gst_cl_hidden_fail (self, g_strerror (errno), error);
    g_free (self->hidden);
    self->hidden = g_steal_pointer (&draft);
  }
  if (g_get_monotonic_time () - self->synced < SYNC_INTERVAL)
    return TRUE;
  self->synced = g_get_monotonic_time ();
  return g_fsync (self->fd) == 0 ||
      gst_cl_hidden_fail (self, g_strerror (errno), error);
}

/* NAME.EXT, then NAME-2.EXT, and so on. */
static gchar *
numbered (const gchar *path, guint number)
{
  const gchar *dot = strrchr (path, '.');

  if (number == 1)
    return g_strdup (path);
  return g_strdup_printf ("%.*s-%u%s", (gint) (dot - path), path, number, dot);
}

gchar *
gst_cl_hidden_publish (GstClHidden *self, gboolean replace, GError **error)
{
  /* GIO looks before it renames, so two threads could pick one name. */
  static GMutex lock;

  /* Some file systems only now say that they are full. */
  if (g_fsync (self->fd) != 0) {
    gst_cl_hidden_fail (self, g_strerror (errno), error);
    return NULL;
  }

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  g_autoptr (GFile) from = g_file_new_for_path (self->hidden);
  for (guint number = 1;; number++) {
    g_autofree gchar *path = numbered (self->path, number);
    g_autoptr (GFile) to = g_file_new_for_path (path);
    g_autoptr (GError) cause = NULL;

    if (g_file_move (from, to, replace ? G_FILE_COPY_OVERWRITE : 0, NULL, NULL,
            NULL, &cause))
      return g_steal_pointer (&path);
    if (replace || !g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_EXISTS)) {
      gst_cl_hidden_fail (self, cause->message, error);
      return NULL;
    }
  }
}

void
gst_cl_hidden_free (GstClHidden *self)
{
  if (self->fd >= 0) {
    g_unlink (self->hidden);
    close (self->fd);
  }
  g_free (self->hidden);
  g_free (self->path);
  g_free (self);
}

/* @name is what a secured file is to be called, and is empty for any other. */
static void
recover (const gchar *folder, const gchar *entry, const gchar *name,
    GPtrArray *recovered)
{
  g_autofree gchar *hidden = g_build_filename (folder, entry, NULL);
  g_autofree gchar *path = g_build_filename (folder, name, NULL);
  GstClHidden file = { path, hidden,
    g_open (hidden, O_RDWR | O_CLOEXEC | O_NOFOLLOW, 0) };
  GStatBuf status;
  gchar *published;

  if (file.fd < 0)
    return;
  if (flock (file.fd, LOCK_EX | LOCK_NB) == 0 &&
      fstat (file.fd, &status) == 0) {
    if (!*name || status.st_size == 0)
      g_unlink (hidden);
    else if (recovered &&
        (published = gst_cl_hidden_publish (&file, FALSE, NULL)))
      g_ptr_array_add (recovered, published);
  }
  close (file.fd);
}

void
gst_cl_hidden_recover (const gchar *folder, GPtrArray *recovered)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  g_autoptr (GRegex) ours =
      g_regex_new (PATTERN, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
  const gchar *entry;

  while (dir && (entry = g_dir_read_name (dir))) {
    g_autoptr (GMatchInfo) match = NULL;

    if (*entry == '.' && g_regex_match (ours, entry, 0, &match)) {
      g_autofree gchar *name = g_match_info_fetch (match, 1);

      recover (folder, entry, name ? name : "", recovered);
    }
  }
}
