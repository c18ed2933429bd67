/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclsharing.h"

#include "gstclcontext-private.h"

static GstClContext *
take_if_suitable (GstContext *shared, const GstClDevice *wanted)
{
  GstClContext *context =
      shared ? gst_cl_context_from_gst_context (shared) : NULL;

  if (context && wanted && context->device->id != wanted->id)
    gst_clear_object (&context);
  return context;
}

static GstClContext *
from_element (GstElement *element, const GstClDevice *wanted)
{
  g_autoptr (GstContext) shared =
      gst_element_get_context (element, GST_CL_CONTEXT_TYPE);

  return take_if_suitable (shared, wanted);
}

static GstClContext *
from_peer (
    GstElement *element, const gchar *pad_name, const GstClDevice *wanted)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, pad_name);
  g_autoptr (GstQuery) query = gst_query_new_context (GST_CL_CONTEXT_TYPE);
  GstContext *shared = NULL;

  if (gst_pad_peer_query (pad, query))
    gst_query_parse_context (query, &shared);
  return take_if_suitable (shared, wanted);
}

GstClContext *
gst_cl_sharing_obtain (GstElement *element, const gchar *device, GError **error)
{
  g_autoptr (GstClDevice) wanted = NULL;
  GstClContext *context;

  if (!_gst_cl_device_selector_is_blank (device) &&
      !(wanted = _gst_cl_device_find (device, error)))
    return NULL;

  if ((context = from_element (element, wanted)) ||
      (context = from_peer (element, "src", wanted)) ||
      (context = from_peer (element, "sink", wanted)))
    return context;

  gst_element_post_message (element,
      gst_message_new_need_context (GST_OBJECT (element), GST_CL_CONTEXT_TYPE));
  if ((context = from_element (element, wanted)))
    return context;

  context = gst_cl_context_new (device, error);
  if (context && context->device->passed_over) {
    GST_ELEMENT_WARNING (element, RESOURCE, NOT_FOUND,
        ("%s", context->device->passed_over), (NULL));
  }
  if (context && !wanted) {
    gst_element_post_message (element,
        gst_message_new_have_context (GST_OBJECT (element),
            gst_cl_context_to_gst_context (context, FALSE)));
  }
  return context;
}

gboolean
gst_cl_sharing_answer (GstQuery *query, GstClContext *context)
{
  const gchar *type;

  if (!context || !gst_query_parse_context_type (query, &type) ||
      !g_str_equal (type, GST_CL_CONTEXT_TYPE))
    return FALSE;

  g_autoptr (GstContext) shared =
      gst_cl_context_to_gst_context (context, FALSE);
  gst_query_set_context (query, shared);
  return TRUE;
}
