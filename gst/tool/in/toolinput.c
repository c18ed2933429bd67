/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolinput.h"

#include "toolstop.h"

gint64
tool_get_date (const GstStructure *s, const gchar *field)
{
  guint64 date = 0;

  gst_structure_get_uint64 (s, field, &date);
  return date / GST_USECOND;
}

gboolean
tool_input_is_stopping (const ToolInput *input)
{
  return tool_is_stopping () || g_atomic_int_get (&input->is_dismissed);
}

ToolPiece *
tool_input_note_piece (ToolInput *input, const GstStructure *notice)
{
  guint index = 0;
  guint64 time = 0;

  gst_structure_get (notice, "index", G_TYPE_UINT, &index, "stream-time",
      G_TYPE_UINT64, &time, NULL);

  ToolPiece *piece = tool_input_get_piece (input, index);
  if (gst_structure_get_int64 (notice, "shift", &piece->shift)) {
    piece->date = tool_get_date (notice, "unix-time");
    if (!piece->own_date)
      piece->own_date = tool_get_date (notice, "own-unix-time");
    piece->end = TOOL_FOREVER;
    piece->start = time;
  } else {
    piece->end = time;
    gst_structure_get (notice, "reason", G_TYPE_STRING, &piece->reason,
        "failed", G_TYPE_BOOLEAN, &piece->has_failed, NULL);
  }
  return piece;
}

ToolPiece *
tool_input_find_piece (const ToolInput *input, GstClockTimeDiff time)
{
  guint i = 0;

  while (i + 1 < input->pieces->len &&
      tool_input_get_piece (input, i + 1)->start <= time)
    i++;
  return tool_input_get_piece (input, i);
}

gint64
tool_input_get_date (const ToolInput *input, GstClockTimeDiff time)
{
  const ToolPiece *piece = tool_input_find_piece (input, time);

  return piece->date ?
      piece->date + (time - piece->start) / (GstClockTimeDiff) GST_USECOND :
      0;
}
