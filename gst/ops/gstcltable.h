/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gst/cl/gstcljob.h"

/* Numbers from the host that kernels read, and that may change with every
 * frame. A new buffer for each would cost NVIDIA's driver 80 µs. It starts as
 * { 0 }. */
typedef struct {
  /* The first contents, which for most settings are the last too. They need no
   * memory on the host, and no transfer. */
  GstClScratch first;
  /* One being filled and three in flight, so that filling waits for no kernel.
   */
  GstClStorage *turns[4];
  guint turn;
  /* What is in use, or NULL. */
  GBytes *contents;
} GstClTable;

/* Gives this frame's launches @size bytes of @data, which go to the device only
 * if they have changed. They may change once between submits. */
cl_mem gst_cl_table_bind (
    GstClJob *job, GstClTable *table, gconstpointer data, gsize size);

/* Waits for the launches that use it. */
void gst_cl_table_clear (GstClTable *table);
