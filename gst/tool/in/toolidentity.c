/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reports store what these give, so a change here needs a migration. */

#include "toolidentity.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* The bytes of a sample. One is taken at the start, the middle and the end. */
#define SAMPLE_SIZE (16 << 10)
#define SAMPLES 3
/* Bytes at a file's start that its head leaves out, since a recorder rewrites
 * sizes and durations there. */
#define HEADER_SIZE (4 << 10)

gchar *
tool_fingerprint (const gchar *path, goffset size, gint64 modified)
{
  gint fd = path ? g_open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK, 0) : -1;
  gssize length = CLAMP (size, 0, SAMPLE_SIZE);
  guint64 head = 0, whole = size;
  guint8 sample[SAMPLE_SIZE];
  GStatBuf status;

  if (fd < 0)
    return NULL;

  gboolean ok = fstat (fd, &status) == 0 && S_ISREG (status.st_mode) &&
      (!modified || modified == tool_get_modified (&status));
  for (guint i = 0; ok && i < SAMPLES; i++) {
    ok = pread (fd, sample, length, (size - length) * i / (SAMPLES - 1)) ==
        length;
    if (ok && i == 0)
      head = length == SAMPLE_SIZE ?
          tool_checksum (0, sample + HEADER_SIZE, length - HEADER_SIZE) :
          tool_checksum (0, sample, length);
    whole = ok ? tool_checksum (whole, sample, length) : 0;
  }
  close (fd);
  return ok ?
      g_strdup_printf (
          "%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x", head, whole) :
      NULL;
}

gchar *
tool_identify_span (const ToolInput *input)
{
  const ToolSettings *s = input->settings;
  GString *text = g_string_new (NULL);

  if (input->size >= 0)
    g_string_printf (text, "%" G_GINT64_FORMAT "-", s->from);
  if (input->size >= 0 && s->to != TOOL_FOREVER)
    g_string_append_printf (text, "%" G_GINT64_FORMAT, s->to);
  return g_string_free (text, FALSE);
}

gchar *
tool_identify_piece (const ToolPiece *piece)
{
  return piece->path ? g_filename_to_uri (piece->path, NULL, NULL) :
                       g_strdup (piece->label);
}

gchar *
tool_identify_source (const ToolInput *input)
{
  if (input->size < 0)
    return input->problem ?
        tool_identify_piece (tool_input_get_piece (input, 0)) :
        g_strdup (input->label);

  GString *text = g_string_new (NULL);
  for (guint i = 0; i < input->pieces->len; i++) {
    const ToolPiece *piece = tool_input_get_piece (input, i);
    g_autofree gchar *uri = tool_identify_piece (piece);

    g_string_append_printf (text,
        "%s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " ", uri, piece->size,
        piece->modified);
  }
  return g_string_free (text, FALSE);
}

gchar *
tool_identify_content (const ToolInput *input)
{
  g_autoptr (GString) text = g_string_new (input->subfolder);

  g_string_append_printf (text, "/%s", input->stem);
  for (guint i = 0; i < input->pieces->len; i++) {
    ToolPiece *piece = tool_input_get_piece (input, i);

    if (!piece->fingerprint)
      piece->fingerprint = tool_fingerprint (piece->path, piece->size, 0);
    g_string_append_printf (text, "/%s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT,
        piece->fingerprint ? piece->fingerprint : piece->label, piece->modified,
        piece->own_date);
  }
  return g_compute_checksum_for_string (G_CHECKSUM_MD5, text->str, -1);
}

static gint
compare_lines (gconstpointer a, gconstpointer b)
{
  return strcmp (*(const gchar **) a, *(const gchar **) b);
}

/* A file that a property names counts by its size and date, wherever it is. */
static gchar *
describe_property (const gchar *name, const GValue *value)
{
  g_autofree gchar *text = NULL;
  GStatBuf status;

  if (G_VALUE_HOLDS_STRING (value) && tool_settings_is_path (name) &&
      g_stat (g_value_get_string (value), &status) == 0)
    return g_strdup_printf ("%s=%" G_GINT64_FORMAT " %" G_GINT64_FORMAT "\n",
        name, (gint64) status.st_size, (gint64) status.st_mtime);
  text = gst_value_serialize (value);
  return g_strdup_printf ("%s=%s\n", name, text);
}

gchar *
tool_identify_settings (
    const ToolSettings *s, const gchar *clips, const gchar *snapshots)
{
  static const gchar *const of_speed[] = { "device", "provider", "decoders",
    NULL };
  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (g_free);

  for (gint i = 0; i < gst_structure_n_fields (s->properties); i++) {
    const gchar *name = gst_structure_nth_field_name (s->properties, i);

    if (!g_strv_contains (of_speed, name))
      g_ptr_array_add (lines,
          describe_property (
              name, gst_structure_get_value (s->properties, name)));
  }
  g_ptr_array_sort (lines, compare_lines);
  g_ptr_array_add (lines,
      g_strdup_printf ("%g %g %g %d %" G_GINT64_FORMAT "\n", s->before,
          s->after, s->rate, s->skim, s->start));
  if (s->fps > 0)
    g_ptr_array_add (lines, g_strdup_printf ("fps=%g\n", s->fps));
  g_ptr_array_add (lines, g_strconcat (clips, snapshots, NULL));
  g_ptr_array_add (lines, NULL);

  g_autofree gchar *text = g_strjoinv ("", (gchar **) lines->pdata);
  return g_compute_checksum_for_string (G_CHECKSUM_SHA256, text, -1);
}
