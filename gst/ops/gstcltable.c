/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcltable.h"

#include <string.h>

static void
fill_next (GstClJob *job, GstClTable *table, gconstpointer data, gsize size)
{
  table->turn = (table->turn + 1) % G_N_ELEMENTS (table->turns);
  g_clear_pointer (&table->contents, g_bytes_unref);

  GstClStorage **storage = &table->turns[table->turn];
  if (*storage && _gst_cl_storage_get_size (*storage) != size)
    g_clear_pointer (storage, _gst_cl_storage_free);
  if (!*storage)
    *storage = _gst_cl_storage_new (_gst_cl_job_get_context (job), size);

  gpointer host =
      _gst_cl_storage_map (*storage, GST_MAP_WRITE, _gst_cl_job_error (job));
  if (!host)
    return;
  memcpy (host, data, size);
  if (_gst_cl_storage_unmap (*storage, _gst_cl_job_error (job)))
    table->contents = g_bytes_new (data, size);
}

cl_mem
gst_cl_table_bind (
    GstClJob *job, GstClTable *table, gconstpointer data, gsize size)
{
  g_autoptr (GBytes) wanted = g_bytes_new_static (data, size);

  if (!table->contents || !g_bytes_equal (wanted, table->contents)) {
    if (table->first.mem) {
      fill_next (job, table, data, size);
    } else {
      _gst_cl_job_store (job, &table->first, data, size);
      table->contents = table->first.mem ? g_bytes_new (data, size) : NULL;
    }
  }
  if (!table->turns[table->turn])
    return table->first.mem;
  return _gst_cl_job_bind_storage (
      job, table->turns[table->turn], GST_MAP_READ);
}

void
gst_cl_table_clear (GstClTable *table)
{
  _gst_cl_scratch_clear (&table->first);
  for (guint i = 0; i < G_N_ELEMENTS (table->turns); i++)
    g_clear_pointer (&table->turns[i], _gst_cl_storage_free);
  g_clear_pointer (&table->contents, g_bytes_unref);
}
