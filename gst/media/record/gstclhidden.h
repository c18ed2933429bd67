/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* A file that is hidden until it is complete. It is locked while it is open,
 * which is how a later start tells what a crash has left from what another
 * process is still writing. */
typedef struct {
  /* The name that it is to have, and the one that it has. */
  gchar *path, *hidden;
  gint fd;
  /* When it was last put on the disk, on the monotonic clock. */
  gint64 synced;
  /* Its owner may set this, if the file is not worth a wait for the disk. */
  gboolean skips_sync;
} GstClHidden;

typedef enum {
  GST_CL_DISCARD,
  /* If there is a file of that name already, the new one gets a number. */
  GST_CL_ADD,
  /* The file of that name is replaced, and keeps its permissions. */
  GST_CL_REPLACE,
} GstClFate;

/* Makes the folder too. The file gets the owner and the mode of the one at
 * @model, unless that is NULL or missing. An error leaves its cause in errno.
 */
GstClHidden *gst_cl_hidden_new (
    const gchar *path, const gchar *model, GError **error);

/* Frees it. Returns the name that the file has been given, or NULL. */
gchar *gst_cl_hidden_close (GstClHidden *self, GstClFate fate, GError **error);

/* Sets @error to say that the file cannot be written, for the errno @code, or
 * for @reason if that is 0. A full disk or quota gives
 * GST_RESOURCE_ERROR_NO_SPACE_LEFT. Returns FALSE. */
gboolean gst_cl_hidden_fail (
    const GstClHidden *self, gint code, const gchar *reason, GError **error);

/* The errno with which a write at the file's end fails, or 0. The file is left
 * as it was. */
gint gst_cl_hidden_try_writing (GstClHidden *self);

/* Puts what is written so far on the disk, and marks the file as worth
 * recovering. */
gboolean gst_cl_hidden_secure (GstClHidden *self, GError **error);

/* After a write error: gives a secured file its name, as the next start would
 * after a crash. Returns that name, or NULL. */
gchar *gst_cl_hidden_salvage (GstClHidden *self);

/* Removes the files that a crash has left in @folder, but for those that were
 * secured. Unless @recovered is NULL, they are published and added to it. */
void gst_cl_hidden_recover (const gchar *folder, GPtrArray *recovered);

/* Renames a file, unless @to exists, even if another process makes it at the
 * same moment. Leaves the cause of a failure in errno. */
gboolean gst_cl_rename_exclusive (const gchar *from, const gchar *to);
