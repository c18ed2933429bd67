/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstcl-private.h"

/* TRUE for CL_SUCCESS. Otherwise sets an error that names @call and @status. */
gboolean gst_cl_check (cl_int status, const gchar *call, GError **error);

/* Calls an OpenCL @function that returns its status. */
#define GST_CL_CALL(error, function, ...) \
  gst_cl_check (function (__VA_ARGS__), #function, error)

/* Releases and clears *@pointer. A failure is only logged. */
#define GST_CL_RELEASE(function, pointer) \
  G_STMT_START \
  { \
    if (*(pointer)) \
      gst_cl_check (function (*(pointer)), #function, NULL); \
    *(pointer) = NULL; \
  } \
  G_STMT_END

/* The error of work that was dropped because its element or the process is
 * stopping. It is no failure, and is never posted. */
#define gst_cl_set_interruption(error) \
  g_set_error_literal ( \
      error, GST_CORE_ERROR, GST_CORE_ERROR_STATE_CHANGE, "Stopping")
#define gst_cl_error_is_interruption(error) \
  g_error_matches (error, GST_CORE_ERROR, GST_CORE_ERROR_STATE_CHANGE)

/* Posts @error on @element's bus, with its text as the main message. */
GST_CL_PRIVATE_API
void _gst_cl_post_error (GstElement *element, const GError *error);

/* The debug category of this library, made on first use. */
GstDebugCategory *gst_cl_debug_category (void);
