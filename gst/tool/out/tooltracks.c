/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tooltracks.h"

#include "tooldate.h"
#include "toolerror.h"
#include "toolformat.h"
#include "toolpicture.h"

#include <errno.h>
#include <glib/gstdio.h>

#define HEADER "input,id,at,time,x,y,width,height,score,label\n"

/* stdio writes each call's text whole, whichever threads share a file. */
static gboolean
put (const gchar *text, FILE *file, const gchar *path, GError **error)
{
  return (file && fputs (text, file) >= 0 && fflush (file) == 0) ||
      tool_fail (error, TOOL_ERROR_OUTPUT, "Cannot write %s: %s", path,
          g_strerror (errno));
}

gboolean
tool_tracks_open (GPtrArray *inputs, GError **error)
{
  static GHashTable *files;

  if (!files)
    files = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < inputs->len; i++) {
    ToolInput *input = inputs->pdata[i];
    const gchar *path = input->settings->tracks;
    g_autofree gchar *key = path ? g_canonicalize_filename (path, NULL) : NULL;

    if (!path || (input->tracks = g_hash_table_lookup (files, key)))
      continue;
    input->tracks = g_fopen (path, "we");
    if (!put (HEADER, input->tracks, path, error))
      return FALSE;
    g_hash_table_insert (files, g_steal_pointer (&key), input->tracks);
  }
  return TRUE;
}

void
tool_tracks_add (
    const ToolInput *input, const ToolFrame *frame, gint64 date, GError **error)
{
  if (!input->tracks || frame->objects->len == 0)
    return;

  g_autoptr (GString) rows = g_string_new (NULL);
  g_autofree gchar *time = date ? tool_date_format (date) : g_strdup ("");
  for (guint i = 0; i < frame->objects->len; i++) {
    const ToolObject *o = &g_array_index (frame->objects, ToolObject, i);
    GstVideoRectangle box =
        tool_picture_box (gst_sample_get_caps (frame->plain), o->box);

    /* A plain region is no object. */
    if (o->id == 0)
      continue;
    tool_format_cell (input->label, rows);
    g_string_append_printf (rows, ",%d,", o->id);
    tool_format_seconds (MAX (tool_to_seconds (frame->time), 0), rows);
    g_string_append_printf (rows, ",%s,%d,%d,%d,%d,%.3f,", time, box.x, box.y,
        box.w, box.h, o->score);
    tool_format_cell (input->settings->has_model ? o->label : "", rows);
    g_string_append_c (rows, '\n');
  }
  put (rows->str, input->tracks, input->settings->tracks, error);
}
