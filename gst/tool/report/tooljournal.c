/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tooljournal.h"

#include "gst/record/gstclhidden.h"
#include "toolerror.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <json-glib/json-glib.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define JOURNAL_VERSION 1
#define HEADER \
  "{\"type\":\"report\",\"version\":" G_STRINGIFY (JOURNAL_VERSION) "}\n"
/* Bytes of a first line, which a later version may make longer. */
#define LONGEST_HEADER 4096

struct _ToolJournal {
  gchar *path;
  gint fd;
  /* The bytes of its whole lines, and the lines that are not yet among them. */
  goffset size;
  GString *waiting;
};

static gboolean
read_value (JsonNode *node, GValue *value)
{
  if (!JSON_NODE_HOLDS_VALUE (node))
    return FALSE;
  json_node_get_value (node, value);
  return !G_VALUE_HOLDS_DOUBLE (value) || isfinite (g_value_get_double (value));
}

static void
read_member (
    JsonObject *object, const gchar *name, JsonNode *node, gpointer record)
{
  JsonArray *array =
      JSON_NODE_HOLDS_ARRAY (node) ? json_node_get_array (node) : NULL;
  GValue value = G_VALUE_INIT;

  if (g_str_equal (name, "type") || (!array && !read_value (node, &value)))
    return;
  if (array)
    gst_value_array_init (&value, 0);
  for (guint i = 0; array && i < json_array_get_length (array); i++) {
    g_auto (GValue) item = G_VALUE_INIT;

    if (read_value (json_array_get_element (array, i), &item) &&
        (gst_value_array_get_size (&value) == 0 ||
            item.g_type == gst_value_array_get_value (&value, 0)->g_type))
      gst_value_array_append_value (&value, &item);
  }
  gst_structure_take_value (record, name, &value);
}

GstStructure *
tool_journal_parse (const gchar *line)
{
  g_autoptr (JsonNode) node = json_from_string (line, NULL);
  JsonNode *member = node && JSON_NODE_HOLDS_OBJECT (node) ?
      json_object_get_member (json_node_get_object (node), "type") :
      NULL;
  const gchar *type = member && JSON_NODE_HOLDS_VALUE (member) ?
      json_node_get_string (member) :
      NULL;

  if (!type || !*type || type[strspn (type, G_CSET_a_2_z)])
    return NULL;

  GstStructure *record = gst_structure_new_empty (type);
  json_object_foreach_member (json_node_get_object (node), read_member, record);
  return record;
}

gdouble
tool_journal_get_number (const GstStructure *record, const gchar *field)
{
  const GValue *value = gst_structure_get_value (record, field);
  GValue number = G_VALUE_INIT;

  return value &&
          g_value_transform (value, g_value_init (&number, G_TYPE_DOUBLE)) ?
      g_value_get_double (&number) :
      0;
}

/* The version of the journal in @file, or 0 if that is no journal. */
static gdouble
read_version (FILE *file)
{
  gchar line[LONGEST_HEADER];
  g_autoptr (GstStructure) header =
      fgets (line, sizeof line, file) ? tool_journal_parse (line) : NULL;

  return header && gst_structure_has_name (header, "report") ?
      tool_journal_get_number (header, "version") :
      0;
}

gboolean
tool_journal_exists (const gchar *folder)
{
  g_autofree gchar *path = g_build_filename (folder, TOOL_JOURNAL_NAME, NULL);
  FILE *file =
      g_file_test (path, G_FILE_TEST_IS_REGULAR) ? g_fopen (path, "re") : NULL;
  gboolean exists = file && read_version (file) > 0;

  if (file)
    fclose (file);
  return exists;
}

static gboolean
write_all (gint fd, const gchar *text, gsize length)
{
  for (gssize written; length > 0; text += written, length -= written) {
    if ((written = write (fd, text, length)) < 0)
      return FALSE;
  }
  return TRUE;
}

gboolean
tool_journal_replace_file (
    const gchar *path, const gchar *head, const GString *body, GError **error)
{
  GError *cause = NULL;
  g_autoptr (GstClHidden) file = gst_cl_hidden_new (path, &cause);

  if (file && write_all (file->fd, head, strlen (head)) &&
      write_all (file->fd, body->str, body->len))
    g_free (gst_cl_hidden_publish (file, TRUE, &cause));
  else if (file)
    gst_cl_hidden_fail (file, g_strerror (errno), &cause);
  return tool_check_output (cause, error);
}

static gboolean
fail (const gchar *path, GError **error)
{
  return tool_fail (error, TOOL_ERROR_OUTPUT, "Cannot write %s: %s", path,
      g_strerror (errno));
}

static gboolean
reopen (ToolJournal *self, GError **error)
{
  if (self->fd >= 0)
    close (self->fd);
  self->fd =
      g_open (self->path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0);
  return (self->fd >= 0 && ftruncate (self->fd, self->size) == 0) ||
      fail (self->path, error);
}

gboolean
tool_journal_rewrite (ToolJournal *self, const GString *lines, GError **error)
{
  if (!tool_journal_replace_file (self->path, HEADER, lines, error))
    return FALSE;
  self->size = strlen (HEADER) + lines->len;
  g_string_truncate (self->waiting, 0);
  return reopen (self, error);
}

static gboolean
read_lines (
    ToolJournal *self, FILE *file, GFunc func, gpointer data, GError **error)
{
  gdouble version = read_version (file);
  gchar *line = NULL;
  gsize room = 0;
  gssize length;

  if (version <= 0)
    return tool_fail (error, TOOL_ERROR_USAGE,
        "%s is not a report's journal, and would be overwritten. Name another "
        "folder.",
        self->path);
  if (version > JOURNAL_VERSION)
    return tool_fail (error, TOOL_ERROR_USAGE,
        "%s is of version %g, from a later release, and is left alone. Use "
        "that "
        "release, or name another folder.",
        self->path, version);

  self->size = ftello (file);
  while (
      (length = getline (&line, &room, file)) > 0 && line[length - 1] == '\n') {
    /* A power cut can leave zeros before what was written after it. */
    const gchar *start = line + length - 1;

    while (start > line && start[-1])
      start--;
    func ((gpointer) start, data);
    self->size += length;
  }
  free (line);
  return ferror (file) ? fail (self->path, error) : reopen (self, error);
}

/* The lock lasts as long as the process. */
static gboolean
lock_folder (const gchar *folder, GError **error)
{
  gint fd = g_mkdir_with_parents (folder, 0777) == 0 ?
      g_open (folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0) :
      -1;

  if (fd < 0)
    return fail (folder, error);
  return flock (fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
      tool_fail (error, TOOL_ERROR_USAGE,
          "Another program is using the report %s. Stop it, or name another "
          "folder.",
          folder);
}

ToolJournal *
tool_journal_open (
    const gchar *folder, GFunc func, gpointer data, GError **error)
{
  if (!lock_folder (folder, error))
    return NULL;

  ToolJournal self = { g_build_filename (folder, TOOL_JOURNAL_NAME, NULL), -1,
    0, g_string_new (NULL) };
  FILE *file = g_fopen (self.path, "re");
  gboolean ok = file  ? read_lines (&self, file, func, data, error) :
      errno == ENOENT ? tool_journal_rewrite (&self, self.waiting, error) :
                        fail (self.path, error);

  if (file)
    fclose (file);
  if (ok)
    return g_memdup2 (&self, sizeof self);
  g_free (self.path);
  g_string_free (self.waiting, TRUE);
  return NULL;
}

gint
tool_journal_flush (ToolJournal *self, GError **error)
{
  if (!write_all (self->fd, self->waiting->str, self->waiting->len)) {
    fail (self->path, error);
    reopen (self, NULL);
    return -1;
  }
  self->size += self->waiting->len;
  g_string_truncate (self->waiting, 0);
  return self->fd;
}

void
tool_journal_append (ToolJournal *self, const gchar *line)
{
  g_string_append (self->waiting, line);
  tool_journal_flush (self, NULL);
}
