/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclhidden.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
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
/* Bytes of a trial write: more than a block, so that it needs a new one. */
#define TRIAL_SIZE (64 << 10)

gboolean
gst_cl_hidden_fail (
    const GstClHidden *self, gint code, const gchar *reason, GError **error)
{
  g_autofree gchar *path = g_utf8_make_valid (self->path, -1);

  g_set_error (error, GST_RESOURCE_ERROR,
      code == ENOSPC || code == EDQUOT ? GST_RESOURCE_ERROR_NO_SPACE_LEFT :
                                         GST_RESOURCE_ERROR_WRITE,
      "Cannot write %s: %s", path, code ? g_strerror (code) : reason);
  return FALSE;
}

gint
gst_cl_hidden_try_writing (GstClHidden *self)
{
  static const gchar zeros[TRIAL_SIZE];
  off_t size = lseek (self->fd, 0, SEEK_END);
  gssize written = 0;

  for (gsize left = sizeof zeros; left > 0 && written >= 0; left -= written)
    written = write (self->fd, zeros, left);

  gint code = written < 0 || g_fsync (self->fd) != 0 ? errno : 0;
  return ftruncate (self->fd, size) != 0 && !code ? errno : code;
}

/* If the group cannot be kept, it gets no more than others. */
static void
copy_permissions (const gchar *model, gint fd)
{
  GStatBuf status;

  if (g_stat (model, &status) != 0 || !S_ISREG (status.st_mode))
    return;
  /* Only root can give a file away, but a member of the group can keep that. */
  if (fchown (fd, status.st_uid, status.st_gid) != 0 &&
      fchown (fd, -1, status.st_gid) != 0)
    status.st_mode &= ~S_IRWXG | (status.st_mode & S_IRWXO) << 3;
  fchmod (fd, status.st_mode & ACCESSPERMS);
}

gboolean
gst_cl_rename_exclusive (const gchar *from, const gchar *to)
{
  if (renameat2 (AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
    return TRUE;
  if (errno != EINVAL && errno != ENOSYS)
    return FALSE;

  /* NFS has no such rename. There, an empty file takes the name first. */
  gint fd = g_open (to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (fd < 0)
    return FALSE;
  close (fd);
  if (g_rename (from, to) == 0)
    return TRUE;

  gint code = errno;
  g_unlink (to);
  errno = code;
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
gst_cl_hidden_new (const gchar *path, const gchar *model, GError **error)
{
  GstClHidden *self = g_new (GstClHidden, 1);
  g_autofree gchar *folder = g_path_get_dirname (path);

  *self = (GstClHidden){
    .path = g_strdup (path), .fd = -1, .synced = g_get_monotonic_time ()
  };
  if (create (self, folder)) {
    if (model)
      copy_permissions (model, self->fd);
    return self;
  }

  gint code = errno;
  gst_cl_hidden_fail (self, code, NULL, error);
  gst_cl_hidden_close (self, GST_CL_DISCARD, NULL);
  errno = code;
  return NULL;
}

gboolean
gst_cl_hidden_secure (GstClHidden *self, GError **error)
{
  if (g_str_has_suffix (self->hidden, PART)) {
    g_autofree gchar *name = g_path_get_basename (self->path);
    g_autofree gchar *draft = g_strdup_printf ("%.*s-%s.draft",
        (gint) (strlen (self->hidden) - strlen (PART)), self->hidden, name);

    /* A draft whose folder has been moved away needs no name. */
    if (g_rename (self->hidden, draft) != 0)
      return errno == ENOENT || gst_cl_hidden_fail (self, errno, NULL, error);
    g_free (self->hidden);
    self->hidden = g_steal_pointer (&draft);
  }
  if (g_get_monotonic_time () - self->synced < SYNC_INTERVAL)
    return TRUE;
  self->synced = g_get_monotonic_time ();
  return g_fsync (self->fd) == 0 ||
      gst_cl_hidden_fail (self, errno, NULL, error);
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

/* Leaves the cause of a failure in errno. */
static gchar *
give_name (GstClHidden *self, gboolean replace)
{
  if (replace) {
    copy_permissions (self->path, self->fd);
    return g_rename (self->hidden, self->path) == 0 ? g_strdup (self->path) :
                                                      NULL;
  }
  for (guint number = 1;; number++) {
    g_autofree gchar *path = numbered (self->path, number);

    if (gst_cl_rename_exclusive (self->hidden, path))
      return g_steal_pointer (&path);
    if (errno != EEXIST)
      return NULL;
  }
}

/* For a file whose folder was moved or deleted while it was open: copies it to
 * where it is to be. Leaves the cause of a failure in errno. */
static gboolean
copy_back (GstClHidden *self)
{
  g_autofree gchar *folder = g_path_get_dirname (self->path);
  gint original = self->fd;
  gssize copied = -1;
  off_t offset = 0;

  self->fd = -1;
  if (create (self, folder)) {
    while ((copied = sendfile (self->fd, original, &offset, G_MAXINT32)) > 0)
      continue;
  }
  close (original);
  return copied == 0 && g_fsync (self->fd) == 0;
}

static gchar *
publish (GstClHidden *self, gboolean replace, GError **error)
{
  /* Some file systems only now say that they are full. */
  gchar *path = self->skips_sync || g_fsync (self->fd) == 0 ?
      give_name (self, replace) :
      NULL;

  if (!path && errno == ENOENT && copy_back (self))
    path = give_name (self, replace);
  if (!path)
    gst_cl_hidden_fail (self, errno, NULL, error);
  return path;
}

gchar *
gst_cl_hidden_salvage (GstClHidden *self)
{
  if (g_str_has_suffix (self->hidden, PART))
    return NULL;

  gchar *path = give_name (self, FALSE);
  /* If even that has failed, the draft stays for the next start. */
  close (self->fd);
  self->fd = -1;
  return path;
}

gchar *
gst_cl_hidden_close (GstClHidden *self, GstClFate fate, GError **error)
{
  gchar *path = fate == GST_CL_DISCARD ?
      NULL :
      publish (self, fate == GST_CL_REPLACE, error);

  if (self->fd >= 0) {
    g_unlink (self->hidden);
    close (self->fd);
  }
  g_free (self->hidden);
  g_free (self->path);
  g_free (self);
  return path;
}

/* @name is what a secured file is to be called, and is empty for any other. */
static void
recover (const gchar *folder, const gchar *entry, const gchar *name,
    GPtrArray *recovered)
{
  g_autofree gchar *hidden = g_build_filename (folder, entry, NULL);
  g_autofree gchar *path = g_build_filename (folder, name, NULL);
  GstClHidden file = { .path = path,
    .hidden = hidden,
    .fd = g_open (hidden, O_RDWR | O_CLOEXEC | O_NOFOLLOW, 0) };
  GStatBuf status;
  gchar *published;

  if (file.fd < 0)
    return;
  if (flock (file.fd, LOCK_EX | LOCK_NB) == 0 &&
      fstat (file.fd, &status) == 0) {
    if (!*name || status.st_size == 0)
      g_unlink (hidden);
    else if (recovered && (published = give_name (&file, FALSE)))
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
