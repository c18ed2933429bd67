/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How a GstClFilter answers queries, and agrees on caps and pools. */

#include "gstclfilter-private.h"

#include "gst/base/gstclprotocol.h"
#include "gstclcaps.h"
#include "gstclcontext-private.h"
#include "gstclcudacaps.h"
#include "gstclerror.h"
#include "gstclexternal.h"
#include "gstclmemory-private.h"
#include "gstclpools.h"
#include "gstclsharing.h"

static GstBaseTransformClass *parent_class;

/* For queries, which a change of state does not wait
 * for. NULL in the NULL state. */
static GstAllocator *
ref_allocator (GstClFilter *self)
{
  GST_OBJECT_LOCK (self);
  GstAllocator *allocator =
      self->priv->allocator ? gst_object_ref (self->priv->allocator) : NULL;
  GST_OBJECT_UNLOCK (self);
  return allocator;
}

static GstCaps *
query_sink_caps (GstBaseTransform *trans, GstCaps *filter)
{
  g_autoptr (GstQuery) query = gst_query_new_caps (filter);
  GstCaps *result;

  parent_class->query (trans, GST_PAD_SINK, query);
  gst_query_parse_caps_result (query, &result);
  return gst_caps_ref (result);
}

/* GstBaseTransform's answer for plain memory, in its order, and then what is
 * offered in CUDA memory. */
static void
answer_sink_caps (GstBaseTransform *trans, GstQuery *query)
{
  g_autoptr (GstAllocator) allocator = ref_allocator (GST_CL_FILTER (trans));
  GstCaps *filter;

  gst_query_parse_caps (query, &filter);
  g_autoptr (GstCaps) usual = query_sink_caps (trans, filter);
  g_autoptr (GstCaps) result = _gst_cl_caps_select (usual, FALSE);
  g_autoptr (GstCaps) whole =
      filter ? query_sink_caps (trans, NULL) : gst_caps_ref (usual);
  g_autoptr (GstCaps) both = _gst_cl_caps_add_cuda (whole);
  g_autoptr (GstCaps) cuda = _gst_cl_caps_select (both, TRUE);
  g_autoptr (GstCaps) wanted = filter ?
      gst_caps_intersect_full (filter, cuda, GST_CAPS_INTERSECT_FIRST) :
      gst_caps_ref (cuda);

  if (!gst_caps_is_empty (wanted) &&
      gst_cl_cuda_should_offer (
          trans->sinkpad, cuda, _gst_cl_allocator_get_context (allocator)))
    gst_caps_append (result, g_steal_pointer (&wanted));
  gst_query_set_caps_result (query, result);
}

gboolean
_gst_cl_filter_is_asked (
    GstPadDirection direction, GstQuery *query, const gchar *name)
{
  const GstStructure *structure = gst_query_get_structure (query);

  return direction == GST_PAD_SINK &&
      GST_QUERY_TYPE (query) == GST_QUERY_CUSTOM && structure &&
      gst_structure_has_name (structure, name);
}

/* Returns FALSE in the NULL state, in which there is no device. */
static gboolean
answer_device (GstClFilter *self, GstQuery *query)
{
  g_autoptr (GstAllocator) allocator = ref_allocator (self);
  g_autofree gchar *device = NULL;

  g_object_get (self, "device", &device, NULL);
  if (!allocator)
    return FALSE;

  GstClContext *context = _gst_cl_allocator_get_context (allocator);
  gst_structure_set (gst_query_writable_structure (query), "device",
      G_TYPE_STRING, device, "cuda-device", G_TYPE_INT,
      _gst_cl_external_get_device (context), "memory", G_TYPE_UINT64,
      (guint64) context->device->memory_size, NULL);
  return TRUE;
}

static gboolean
gst_cl_filter_query (
    GstBaseTransform *trans, GstPadDirection direction, GstQuery *query)
{
  GstClFilter *self = GST_CL_FILTER (trans);

  if (GST_QUERY_TYPE (query) == GST_QUERY_CAPS && direction == GST_PAD_SINK) {
    answer_sink_caps (trans, query);
    return TRUE;
  }
  if (_gst_cl_filter_is_asked (direction, query, GST_CL_DEVICE_QUERY) &&
      answer_device (self, query))
    return TRUE;
  if (GST_QUERY_TYPE (query) == GST_QUERY_CONTEXT) {
    g_autoptr (GstClContext) context = NULL;

    GST_OBJECT_LOCK (self);
    if (self->priv->context &&
        _gst_cl_device_selector_is_blank (self->priv->device))
      context = gst_object_ref (self->priv->context);
    GST_OBJECT_UNLOCK (self);
    if (gst_cl_sharing_answer (query, context))
      return TRUE;
  }
  return parent_class->query (trans, direction, query);
}

GstCaps *
_gst_cl_filter_narrow_caps (GstBaseTransform *trans, GstPadDirection direction,
    GstCaps *other, GstCaps *filter)
{
  g_autoptr (GstCaps) template = gst_pad_get_pad_template_caps (
      direction == GST_PAD_SINK ? trans->srcpad : trans->sinkpad);
  g_autoptr (GstCaps) allowed =
      gst_caps_intersect_full (other, template, GST_CAPS_INTERSECT_FIRST);

  return filter ?
      gst_caps_intersect_full (filter, allowed, GST_CAPS_INTERSECT_FIRST) :
      g_steal_pointer (&allowed);
}

/* The same video comes first, so that it keeps its colorimetry if it can. */
static GstCaps *
gst_cl_filter_transform_caps (GstBaseTransform *trans,
    GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  g_autoptr (GstCaps) both = _gst_cl_caps_add_plain (caps);
  g_autoptr (GstCaps) other = _gst_cl_caps_select (both, FALSE);

  if (!GST_CL_FILTER_GET_CLASS (trans)->keeps_format)
    other = gst_caps_merge (other, _gst_cl_caps_with_format (caps, NULL));
  return _gst_cl_filter_narrow_caps (trans, direction, other, filter);
}

static GstCaps *
gst_cl_filter_fixate_caps (GstBaseTransform *trans, GstPadDirection direction,
    GstCaps *caps, GstCaps *othercaps)
{
  g_autoptr (GstCaps) ours =
      GST_BASE_TRANSFORM_GET_CLASS (trans)->transform_caps (
          trans, direction, caps, NULL);
  g_autoptr (GstCaps) accepted = othercaps;

  /* With no peer, GstBaseTransform proposes the input's own caps. */
  if (!gst_pad_is_linked (trans->srcpad))
    return _gst_cl_caps_choose (ours, ours);

  /* A peer that takes anything, as filesink and appsink do, expects the default
   * strides, which CUDA memory does not have. */
  if (_gst_cl_caps_have_cuda (ours)) {
    g_autoptr (GstCaps) named = gst_pad_peer_query_caps (trans->srcpad, NULL);
    g_autoptr (GstCaps) plain = _gst_cl_caps_select (ours, FALSE);

    if (!_gst_cl_caps_have_cuda (named) &&
        gst_caps_can_intersect (plain, accepted))
      return _gst_cl_caps_choose (plain, accepted);
  }
  return _gst_cl_caps_choose (ours, accepted);
}

static gboolean
read_format (GstBaseTransform *trans, GstCaps *caps, GstClFormat *format)
{
  GstBaseTransformClass *klass = GST_BASE_TRANSFORM_GET_CLASS (trans);

  format->is_video = _gst_cl_caps_are_video (caps);
  if (!format->is_video)
    return klass->get_unit_size &&
        klass->get_unit_size (trans, caps, &format->size);
  if (!gst_video_info_from_caps (&format->video, caps))
    return FALSE;
  format->size = format->video.size;
  return TRUE;
}

static gboolean
gst_cl_filter_set_caps (
    GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  GstClFilterPrivate *priv = GST_CL_FILTER (trans)->priv;
  g_autoptr (GError) error = NULL;

  if (!read_format (trans, incaps, &priv->input) ||
      !read_format (trans, outcaps, &priv->output))
    return FALSE;

  if (!_gst_cl_device_check_fit (priv->context->device, "A frame",
          priv->input.size +
              (gst_base_transform_is_in_place (trans) ? 0 : priv->output.size),
          MAX (priv->input.size, priv->output.size), &error)) {
    _gst_cl_post_error (GST_ELEMENT (trans), error);
    return FALSE;
  }
  return TRUE;
}

gboolean
_gst_cl_filter_propose_pool (GstClFilter *self, GstQuery *query)
{
  g_autoptr (GstAllocator) allocator = ref_allocator (self);
  GstClFormat format;
  GstCaps *caps;

  /* A decoder brings its own CUDA memory. */
  gst_query_parse_allocation (query, &caps, NULL);
  if (allocator && caps && !_gst_cl_caps_have_cuda (caps) &&
      read_format (GST_BASE_TRANSFORM (self), caps, &format))
    gst_cl_pool_propose (allocator, query, format.size);
  return allocator != NULL;
}

static gboolean
gst_cl_filter_propose_allocation (
    GstBaseTransform *trans, GstQuery *decide_query, GstQuery *query)
{
  guint index;

  if (!decide_query) {
    /* In place and in passthrough these buffers go on downstream, so its needs
     * hold too. Kernels do not crop. */
    gst_pad_peer_query (trans->srcpad, query);
    while (gst_query_find_allocation_meta (
        query, GST_VIDEO_CROP_META_API_TYPE, &index))
      gst_query_remove_nth_allocation_meta (query, index);
  } else {
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  }

  return _gst_cl_filter_propose_pool (GST_CL_FILTER (trans), query);
}

static gboolean
gst_cl_filter_decide_allocation (GstBaseTransform *trans, GstQuery *query)
{
  GstClFilter *self = GST_CL_FILTER (trans);

  gst_cl_pool_decide (self->priv->allocator, query, self->priv->output.size);
  return TRUE;
}

void
gst_cl_filter_class_init_negotiation (GstBaseTransformClass *klass)
{
  parent_class = g_type_class_peek_parent (klass);

  klass->query = gst_cl_filter_query;
  klass->transform_caps = gst_cl_filter_transform_caps;
  klass->fixate_caps = gst_cl_filter_fixate_caps;
  klass->set_caps = gst_cl_filter_set_caps;
  klass->propose_allocation = gst_cl_filter_propose_allocation;
  klass->decide_allocation = gst_cl_filter_decide_allocation;
}
