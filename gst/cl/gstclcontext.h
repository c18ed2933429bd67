/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copyright (C) 2026 The gst-clvision contributors */

#pragma once

#include <gst/cl/gstcl-prelude.h>

G_BEGIN_DECLS

/**
 * GST_CL_CONTEXT_TYPE:
 *
 * The type of the #GstContext through which elements share a #GstClContext.
 */
#define GST_CL_CONTEXT_TYPE "gst.cl.context"

/**
 * GstClContext:
 *
 * An OpenCL context on one device, with its queues and compiled programs. It
 * may be used from any thread.
 */
#define GST_TYPE_CL_CONTEXT (gst_cl_context_get_type ())
GST_CL_API
G_DECLARE_FINAL_TYPE (GstClContext, gst_cl_context, GST, CL_CONTEXT, GstObject)

GST_CL_API
GList *gst_cl_list_devices (GError **error);

GST_CL_API
GstClContext *gst_cl_context_new (const gchar *device, GError **error);

GST_CL_API
GstClContext *gst_cl_context_new_wrapped (
    cl_context handle, cl_device_id device, GError **error);

GST_CL_API
cl_context gst_cl_context_get_handle (GstClContext *context);

GST_CL_API
cl_device_id gst_cl_context_get_device (GstClContext *context);

GST_CL_API
GstContext *gst_cl_context_to_gst_context (
    GstClContext *context, gboolean persistent);

GST_CL_API
GstClContext *gst_cl_context_from_gst_context (GstContext *context);

G_END_DECLS
