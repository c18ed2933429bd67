/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <glib.h>

/* Threads for gst_cl_copy(), borrowed from GLib only while they have work. Free
 * it with g_thread_pool_free(), letting its tasks finish. */
GThreadPool *gst_cl_copy_pool_new (void);

/* memcpy() on several cores. One core copies at a tenth of the rate of an
 * upload from pinned memory, and a driver's own path for ordinary memory uses
 * one. */
void gst_cl_copy (
    GThreadPool *pool, gpointer to, gconstpointer from, gsize size);
