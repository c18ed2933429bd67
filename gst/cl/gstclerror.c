/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclerror.h"

#include <CL/cl_ext.h>

#define GST_CAT_DEFAULT gst_cl_debug_category ()

GstDebugCategory *
gst_cl_debug_category (void)
{
  static GstDebugCategory *category;
  static gsize once;

  if (g_once_init_enter (&once)) {
    GST_DEBUG_CATEGORY_INIT (category, "cl", 0, "OpenCL devices and memory");
    g_once_init_leave (&once, 1);
  }
  return category;
}

static const gchar *
status_name (cl_int status)
{
#define NAME(code) \
  case code: \
    return #code
  switch (status) {
    NAME (CL_DEVICE_NOT_FOUND);
    NAME (CL_DEVICE_NOT_AVAILABLE);
    NAME (CL_COMPILER_NOT_AVAILABLE);
    NAME (CL_MEM_OBJECT_ALLOCATION_FAILURE);
    NAME (CL_OUT_OF_RESOURCES);
    NAME (CL_OUT_OF_HOST_MEMORY);
    NAME (CL_BUILD_PROGRAM_FAILURE);
    NAME (CL_MAP_FAILURE);
    NAME (CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    NAME (CL_INVALID_VALUE);
    NAME (CL_INVALID_PLATFORM);
    NAME (CL_INVALID_DEVICE);
    NAME (CL_INVALID_CONTEXT);
    NAME (CL_INVALID_COMMAND_QUEUE);
    NAME (CL_INVALID_MEM_OBJECT);
    NAME (CL_INVALID_BUILD_OPTIONS);
    NAME (CL_INVALID_KERNEL_NAME);
    NAME (CL_INVALID_ARG_INDEX);
    NAME (CL_INVALID_ARG_SIZE);
    NAME (CL_INVALID_KERNEL_ARGS);
    NAME (CL_INVALID_WORK_GROUP_SIZE);
    NAME (CL_INVALID_WORK_ITEM_SIZE);
    NAME (CL_INVALID_EVENT_WAIT_LIST);
    NAME (CL_INVALID_EVENT);
    NAME (CL_INVALID_OPERATION);
    NAME (CL_INVALID_BUFFER_SIZE);
    NAME (CL_PLATFORM_NOT_FOUND_KHR);
    default:
      return "OpenCL error";
  }
#undef NAME
}

gboolean
gst_cl_check (cl_int status, const gchar *call, GError **error)
{
  if (G_LIKELY (status == CL_SUCCESS))
    return TRUE;

  GST_WARNING ("%s failed: %s (%d)", call, status_name (status), status);
  g_set_error (error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED,
      "%s failed: %s (%d)", call, status_name (status), status);
  return FALSE;
}

void
_gst_cl_post_error (GstElement *element, const GError *error)
{
  if (gst_cl_error_is_interruption (error))
    return;
  gst_element_message_full (element, GST_MESSAGE_ERROR, error->domain,
      error->code, g_strdup (error->message), NULL, __FILE__, GST_FUNCTION,
      __LINE__);
}
