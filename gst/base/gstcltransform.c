/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcltransform.h"

#include "gst/cl/gstclcontext-private.h"
#include "gst/cl/gstclerror.h"
#include "gst/cl/gstclexternal.h"
#include "gst/cl/gstclmemory-private.h"
#include "gstclcudacaps.h"
#include "gstclhostview.h"
#include "gstclpools.h"
#include "gstclprotocol.h"
#include "gstclsharing.h"

GST_DEBUG_CATEGORY_STATIC (gst_cl_transform_debug);
#define GST_CAT_DEFAULT gst_cl_transform_debug

#define parent_class gst_cl_transform_parent_class
G_DEFINE_ABSTRACT_TYPE (
    GstClTransform, gst_cl_transform, GST_TYPE_BASE_TRANSFORM);

static gboolean
is_in_place (GstBaseTransform *trans)
{
  return GST_BASE_TRANSFORM_GET_CLASS (trans)->transform == NULL;
}

static gboolean
open_context (GstClTransform *self)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *device = NULL;

  g_object_get (self, "device", &device, NULL);
  GstClContext *context =
      gst_cl_sharing_obtain (GST_ELEMENT (self), device, &error);
  if (!context) {
    _gst_cl_post_error (GST_ELEMENT (self), error);
    return FALSE;
  }

  GST_INFO_OBJECT (
      self, "using %s in %" GST_PTR_FORMAT, context->device->name, context);
  self->job = _gst_cl_job_new (context);
  _gst_cl_job_set_owner (self->job, GST_ELEMENT (self));
  GST_OBJECT_LOCK (self);
  self->context = context;
  self->allocator = gst_cl_allocator_new (context, GST_ELEMENT (self));
  self->device_name = context->device->name;
  GST_OBJECT_UNLOCK (self);
  g_object_notify (G_OBJECT (self), "device-name");
  return TRUE;
}

static void
close_context (GstClTransform *self)
{
  g_clear_pointer (&self->job, _gst_cl_job_free);

  GST_OBJECT_LOCK (self);
  g_autoptr (GstClContext) context = g_steal_pointer (&self->context);
  g_autoptr (GstAllocator) allocator = g_steal_pointer (&self->allocator);
  self->device_name = NULL;
  GST_OBJECT_UNLOCK (self);
}

/* For queries, which a change of state does not wait
 * for. NULL in the NULL state. */
static GstAllocator *
ref_allocator (GstClTransform *self)
{
  GST_OBJECT_LOCK (self);
  GstAllocator *allocator =
      self->allocator ? gst_object_ref (self->allocator) : NULL;
  GST_OBJECT_UNLOCK (self);
  return allocator;
}

static GstStateChangeReturn
gst_cl_transform_change_state (GstElement *element, GstStateChange transition)
{
  GstClTransform *self = GST_CL_TRANSFORM (element);

  if (transition == GST_STATE_CHANGE_NULL_TO_READY && !open_context (self))
    return GST_STATE_CHANGE_FAILURE;
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    g_atomic_int_set (&self->failed, FALSE);
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED ||
      transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    _gst_cl_job_set_interrupted (
        self->job, transition == GST_STATE_CHANGE_PAUSED_TO_READY);

  GstStateChangeReturn ret =
      GST_ELEMENT_CLASS (parent_class)->change_state (element, transition);

  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    _gst_cl_job_finish (self->job, NULL);
  else if (transition == GST_STATE_CHANGE_READY_TO_NULL)
    close_context (self);
  return ret;
}

static GstCaps *
query_sink_caps (GstBaseTransform *trans, GstCaps *filter)
{
  g_autoptr (GstQuery) query = gst_query_new_caps (filter);
  GstCaps *result;

  GST_BASE_TRANSFORM_CLASS (parent_class)->query (trans, GST_PAD_SINK, query);
  gst_query_parse_caps_result (query, &result);
  return gst_caps_ref (result);
}

/* GstBaseTransform's answer for plain memory, in its order, and then what is
 * offered in CUDA memory. */
static void
answer_sink_caps (GstBaseTransform *trans, GstQuery *query)
{
  g_autoptr (GstAllocator) allocator = ref_allocator (GST_CL_TRANSFORM (trans));
  GstCaps *filter;

  gst_query_parse_caps (query, &filter);
  g_autoptr (GstCaps) usual = query_sink_caps (trans, filter);
  g_autoptr (GstCaps) result = gst_cl_caps_select (usual, FALSE);
  g_autoptr (GstCaps) whole =
      filter ? query_sink_caps (trans, NULL) : gst_caps_ref (usual);
  g_autoptr (GstCaps) both = gst_cl_caps_add_cuda (whole);
  g_autoptr (GstCaps) cuda = gst_cl_caps_select (both, TRUE);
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
gst_cl_transform_is_asked (
    GstPadDirection direction, GstQuery *query, const gchar *name)
{
  const GstStructure *structure = gst_query_get_structure (query);

  return direction == GST_PAD_SINK &&
      GST_QUERY_TYPE (query) == GST_QUERY_CUSTOM && structure &&
      gst_structure_has_name (structure, name);
}

/* Returns FALSE in the NULL state, in which there is no device. */
static gboolean
answer_device (GstClTransform *self, GstQuery *query)
{
  g_autoptr (GstAllocator) allocator = ref_allocator (self);

  if (allocator)
    gst_structure_set (gst_query_writable_structure (query), "cuda-device",
        G_TYPE_INT,
        _gst_cl_external_get_device (_gst_cl_allocator_get_context (allocator)),
        NULL);
  return allocator != NULL;
}

static gboolean
gst_cl_transform_query (
    GstBaseTransform *trans, GstPadDirection direction, GstQuery *query)
{
  GstClTransform *self = GST_CL_TRANSFORM (trans);

  if (GST_QUERY_TYPE (query) == GST_QUERY_CAPS && direction == GST_PAD_SINK) {
    answer_sink_caps (trans, query);
    return TRUE;
  }
  if (gst_cl_transform_is_asked (direction, query, GST_CL_DEVICE_QUERY) &&
      answer_device (self, query))
    return TRUE;
  if (GST_QUERY_TYPE (query) == GST_QUERY_CONTEXT) {
    g_autoptr (GstClContext) context = NULL;

    GST_OBJECT_LOCK (self);
    if (self->context && _gst_cl_device_selector_is_blank (self->device))
      context = gst_object_ref (self->context);
    GST_OBJECT_UNLOCK (self);
    if (gst_cl_sharing_answer (query, context))
      return TRUE;
  }
  return GST_BASE_TRANSFORM_CLASS (parent_class)
      ->query (trans, direction, query);
}

static const gchar *
get_formats (GstClTransform *self)
{
  GstClTransformClass *klass = GST_CL_TRANSFORM_GET_CLASS (self);

  GST_OBJECT_LOCK (self);
  const gchar *formats = klass->get_formats ? klass->get_formats (self) : NULL;
  GST_OBJECT_UNLOCK (self);
  return formats;
}

static GstCaps *
gst_cl_transform_transform_caps (GstBaseTransform *trans,
    GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  gboolean downstream = direction == GST_PAD_SINK;
  g_autoptr (GstCaps) template = gst_pad_get_pad_template_caps (
      downstream ? trans->srcpad : trans->sinkpad);
  g_autoptr (GstCaps) other = is_in_place (trans) ?
      (downstream ? gst_cl_caps_add_plain (caps) : gst_caps_ref (caps)) :
      gst_cl_caps_with_format (
          caps, downstream ? get_formats (GST_CL_TRANSFORM (trans)) : NULL);
  g_autoptr (GstCaps) allowed =
      gst_caps_intersect_full (other, template, GST_CAPS_INTERSECT_FIRST);

  return filter ?
      gst_caps_intersect_full (filter, allowed, GST_CAPS_INTERSECT_FIRST) :
      g_steal_pointer (&allowed);
}

static GstCaps *
gst_cl_transform_fixate_caps (GstBaseTransform *trans,
    GstPadDirection direction, GstCaps *caps, GstCaps *othercaps)
{
  g_autoptr (GstCaps) ours =
      GST_BASE_TRANSFORM_GET_CLASS (trans)->transform_caps (
          trans, direction, caps, NULL);
  g_autoptr (GstCaps) accepted = othercaps;

  /* With no peer, GstBaseTransform proposes the input's own caps. */
  if (!gst_pad_is_linked (trans->srcpad))
    return gst_cl_caps_choose (ours, ours);

  /* A peer that takes anything, as filesink and appsink do, expects the default
   * strides, which CUDA memory does not have. */
  if (gst_cl_caps_have_cuda (ours)) {
    g_autoptr (GstCaps) named = gst_pad_peer_query_caps (trans->srcpad, NULL);
    g_autoptr (GstCaps) plain = gst_cl_caps_select (ours, FALSE);

    if (!gst_cl_caps_have_cuda (named) &&
        gst_caps_can_intersect (plain, accepted))
      return gst_cl_caps_choose (plain, accepted);
  }
  return gst_cl_caps_choose (ours, accepted);
}

static gboolean
read_format (GstBaseTransform *trans, GstCaps *caps, GstClFormat *format)
{
  format->is_video = gst_cl_caps_are_video (caps);
  if (!format->is_video)
    return GST_BASE_TRANSFORM_GET_CLASS (trans)->get_unit_size (
        trans, caps, &format->size);
  if (!gst_video_info_from_caps (&format->video, caps))
    return FALSE;
  format->size = format->video.size;
  return TRUE;
}

static gboolean
gst_cl_transform_set_caps (
    GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  GstClTransform *self = GST_CL_TRANSFORM (trans);
  g_autoptr (GError) error = NULL;

  if (!read_format (trans, incaps, &self->input) ||
      !read_format (trans, outcaps, &self->output))
    return FALSE;

  self->gives_host_views = is_in_place (trans) &&
      gst_cl_caps_have_cuda (incaps) && !gst_cl_caps_have_cuda (outcaps);

  if (!_gst_cl_device_check_fit (self->context->device, "A frame",
          self->input.size + (is_in_place (trans) ? 0 : self->output.size),
          MAX (self->input.size, self->output.size), &error)) {
    _gst_cl_post_error (GST_ELEMENT (self), error);
    return FALSE;
  }
  return TRUE;
}

gboolean
gst_cl_transform_propose_pool (GstClTransform *self, GstQuery *query)
{
  g_autoptr (GstAllocator) allocator = ref_allocator (self);
  GstClFormat format;
  GstCaps *caps;

  /* A decoder brings its own CUDA memory. */
  gst_query_parse_allocation (query, &caps, NULL);
  if (allocator && caps && !gst_cl_caps_have_cuda (caps) &&
      read_format (GST_BASE_TRANSFORM (self), caps, &format))
    gst_cl_pool_propose (allocator, query, format.size);
  return allocator != NULL;
}

static gboolean
gst_cl_transform_propose_allocation (
    GstBaseTransform *trans, GstQuery *decide_query, GstQuery *query)
{
  guint index;

  if (is_in_place (trans) && !GST_CL_TRANSFORM (trans)->gives_host_views) {
    /* These buffers go on downstream, so its needs hold too. Kernels do not
     * crop. */
    gst_pad_peer_query (trans->srcpad, query);
    while (gst_query_find_allocation_meta (
        query, GST_VIDEO_CROP_META_API_TYPE, &index))
      gst_query_remove_nth_allocation_meta (query, index);
  } else {
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  }

  return gst_cl_transform_propose_pool (GST_CL_TRANSFORM (trans), query);
}

static gboolean
gst_cl_transform_decide_allocation (GstBaseTransform *trans, GstQuery *query)
{
  GstClTransform *self = GST_CL_TRANSFORM (trans);

  gst_cl_pool_decide (self->allocator, query, self->output.size);
  return TRUE;
}

static gboolean
gst_cl_transform_transform_meta (
    GstBaseTransform *trans, GstBuffer *outbuf, GstMeta *meta, GstBuffer *inbuf)
{
  const gchar *stale[] = { GST_META_TAG_MEMORY_STR,
    GST_META_TAG_MEMORY_REFERENCE_STR, GST_META_TAG_VIDEO_COLORSPACE_STR };

  for (guint i = 0; i < G_N_ELEMENTS (stale); i++) {
    if (gst_meta_api_type_has_tag (
            meta->info->api, g_quark_from_static_string (stale[i])))
      return FALSE;
  }
  return meta->info->api != GST_VIDEO_CROP_META_API_TYPE;
}

static void
gst_cl_transform_before_transform (GstBaseTransform *trans, GstBuffer *buffer)
{
  if (trans->segment.format != GST_FORMAT_TIME)
    return;

  GstClockTime time = gst_segment_to_stream_time (
      &trans->segment, GST_FORMAT_TIME, GST_BUFFER_PTS (buffer));
  if (GST_CLOCK_TIME_IS_VALID (time))
    gst_object_sync_values (GST_OBJECT (trans), time);
}

/* Binds @buffer, if it is video, as @image. */
static const GstClImage *
bind (GstClJob *job, GstBuffer *buffer, const GstClFormat *format,
    GstClImageUse use, GstClImage *image)
{
  if (!buffer || !format->is_video)
    return NULL;
  *image = gst_cl_image_bind (job, buffer, &format->video, use);
  return image;
}

static GstFlowReturn
gst_cl_transform_transform (
    GstBaseTransform *trans, GstBuffer *inbuf, GstBuffer *outbuf)
{
  GstClTransform *self = GST_CL_TRANSFORM (trans);
  GstClTransformClass *klass = GST_CL_TRANSFORM_GET_CLASS (self);
  GstFlowReturn ret = GST_FLOW_OK;
  g_autoptr (GError) error = NULL;
  GstClFrame frame = { .input = inbuf, .output = outbuf };
  GstClImage in, out, side;

  if (g_atomic_int_get (&self->failed))
    return GST_FLOW_ERROR;

  _gst_cl_job_begin (self->job);
  if (!klass->prepare || klass->prepare (self, self->job, inbuf))
    frame.in = bind (self->job, inbuf, &self->input, klass->input_use, &in);
  frame.out = bind (self->job, outbuf == inbuf ? NULL : outbuf, &self->output,
      GST_CL_IMAGE_WRITE, &out);
  frame.side = bind (
      self->job, self->side_buffer, &self->side, GST_CL_IMAGE_WRITE, &side);
  if (!_gst_cl_job_has_failed (self->job))
    klass->record (self, self->job, &frame);

  if (_gst_cl_job_submit (self->job, &error) && klass->complete)
    ret = klass->complete (self, outbuf, &error);
  if (!error)
    return ret;

  _gst_cl_post_error (GST_ELEMENT (self), error);
  return gst_cl_error_is_interruption (error) ? GST_FLOW_FLUSHING :
                                                GST_FLOW_ERROR;
}

static GstFlowReturn
gst_cl_transform_transform_ip (GstBaseTransform *trans, GstBuffer *buffer)
{
  GST_BUFFER_FLAG_UNSET (buffer, GST_BUFFER_FLAG_GAP);
  return gst_cl_transform_transform (trans, buffer, buffer);
}

static GstPad *
get_side_pad (GstClTransform *self)
{
  const gchar *name = GST_CL_TRANSFORM_GET_CLASS (self)->side_pad_name;

  return name ? gst_element_get_static_pad (GST_ELEMENT (self), name) : NULL;
}

static GstFlowReturn
generate_main_output (GstClTransform *self, GstBuffer **output)
{
  GstFlowReturn ret = GST_BASE_TRANSFORM_CLASS (parent_class)
                          ->generate_output (GST_BASE_TRANSFORM (self), output);

  if (ret == GST_FLOW_OK && *output && self->gives_host_views)
    *output = gst_cl_host_view_new (*output, &self->output.video);
  return ret;
}

/* GstBaseTransform would end the stream on what src alone returns, so with a
 * side pad both buffers are pushed from here. */
static GstFlowReturn
gst_cl_transform_generate_output (GstBaseTransform *trans, GstBuffer **outbuf)
{
  GstClTransform *self = GST_CL_TRANSFORM (trans);
  g_autoptr (GstPad) pad = trans->queued_buf ? get_side_pad (self) : NULL;
  g_autoptr (GstBuffer) output = NULL;

  if (!pad)
    return generate_main_output (self, outbuf);

  GstFlowReturn side_ret =
      gst_cl_side_pad_acquire (pad, trans, self->allocator, trans->queued_buf,
          &self->input.video, &self->side_buffer, &self->side.video);
  self->side.is_video = TRUE;
  GstFlowReturn ret = generate_main_output (self, &output);
  g_autoptr (GstBuffer) side = g_steal_pointer (&self->side_buffer);

  if (ret < GST_FLOW_OK || !output)
    return ret;
  if (ret == GST_FLOW_OK) {
    if (self->dropped)
      GST_BUFFER_FLAG_SET (output, GST_BUFFER_FLAG_DISCONT);
    if (GST_BUFFER_PTS_IS_VALID (output))
      trans->segment.position = GST_BUFFER_PTS (output);
    ret = gst_pad_push (trans->srcpad, g_steal_pointer (&output));
  }
  self->dropped = output != NULL;
  if (side)
    side_ret = gst_pad_push (pad, g_steal_pointer (&side));
  return gst_cl_side_pad_combine (ret, side_ret);
}

static gboolean
gst_cl_transform_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  GstClTransform *self = GST_CL_TRANSFORM (trans);
  g_autoptr (GstPad) pad = get_side_pad (self);
  g_autoptr (GstEvent) kept = gst_event_ref (event);
  g_autoptr (GError) error = NULL;

  if (gst_event_has_name (event, GST_CL_FAILURE_EVENT))
    g_atomic_int_set (&self->failed, TRUE);

  /* No later frame will bring the last ones' failures to light. */
  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS &&
      !_gst_cl_job_finish (self->job, &error))
    _gst_cl_post_error (GST_ELEMENT (trans), error);

  gboolean ok =
      GST_BASE_TRANSFORM_CLASS (parent_class)->sink_event (trans, event);
  if (pad && (ok || GST_EVENT_TYPE (kept) != GST_EVENT_CAPS))
    ok |= gst_cl_side_pad_forward (pad, trans, kept);
  return ok;
}

/* Keeps a subclass's request pads out of forwarded queries. */
static GstIterator *
iterate_internal_links (GstPad *pad, GstObject *parent)
{
  GstBaseTransform *trans = GST_BASE_TRANSFORM (parent);
  g_auto (GValue) other = G_VALUE_INIT;

  g_value_init (&other, GST_TYPE_PAD);
  g_value_set_object (
      &other, GST_PAD_IS_SRC (pad) ? trans->sinkpad : trans->srcpad);
  return gst_iterator_new_single (GST_TYPE_PAD, &other);
}

GstPad *
gst_cl_transform_add_request_pad (GstClTransform *self, GstPad *pad)
{
  g_autoptr (GstPad) owned = gst_object_ref_sink (pad);
  g_autoptr (GstPad) existing =
      gst_element_get_static_pad (GST_ELEMENT (self), GST_PAD_NAME (pad));

  gst_pad_set_iterate_internal_links_function (pad, iterate_internal_links);
  return !existing && gst_element_add_pad (GST_ELEMENT (self), pad) ? pad :
                                                                      NULL;
}

static void
gst_cl_transform_release_pad (GstElement *element, GstPad *pad)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);

  /* Unlinked first, so that a tee upstream goes on with its other branches. */
  if (peer)
    gst_pad_unlink (
        GST_PAD_IS_SRC (pad) ? pad : peer, GST_PAD_IS_SRC (pad) ? peer : pad);
  gst_pad_set_active (pad, FALSE);
  gst_element_remove_pad (element, pad);
}

static void
gst_cl_transform_finalize (GObject *object)
{
  close_context (GST_CL_TRANSFORM (object));
  gst_cl_settings_clear (object);

  G_OBJECT_CLASS (parent_class)->finalize (object);
}

void
gst_cl_transform_class_add_pads (
    gpointer klass, const gchar *sink_caps, const gchar *src_caps)
{
  g_autoptr (GstCaps) plain = gst_caps_from_string (sink_caps);
  g_autoptr (GstCaps) sink = gst_cl_caps_add_cuda (plain);
  g_autoptr (GstCaps) src =
      src_caps ? gst_caps_from_string (src_caps) : gst_caps_ref (sink);

  /* As a static template's, these last as long as the class. */
  GST_MINI_OBJECT_FLAG_SET (sink, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  GST_MINI_OBJECT_FLAG_SET (src, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template (
      klass, gst_pad_template_new ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, sink));
  gst_element_class_add_pad_template (
      klass, gst_pad_template_new ("src", GST_PAD_SRC, GST_PAD_ALWAYS, src));

  if (src_caps)
    GST_BASE_TRANSFORM_CLASS (klass)->transform = gst_cl_transform_transform;
  else
    GST_BASE_TRANSFORM_CLASS (klass)->transform_ip =
        gst_cl_transform_transform_ip;
}

static GstPad *
request_side_pad (GstElement *element, GstPadTemplate *template,
    const gchar *name, const GstCaps *caps)
{
  return gst_cl_transform_add_request_pad (GST_CL_TRANSFORM (element),
      gst_cl_side_pad_new (
          template, GST_CL_TRANSFORM_GET_CLASS (element)->size_side));
}

void
gst_cl_transform_class_add_side_pad (gpointer klass, const gchar *name)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (GST_CL_VIDEO_CAPS ("GRAY8"));

  GST_MINI_OBJECT_FLAG_SET (caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template (
      klass, gst_pad_template_new (name, GST_PAD_SRC, GST_PAD_REQUEST, caps));
  GST_ELEMENT_CLASS (klass)->request_new_pad = request_side_pad;
  GST_CL_TRANSFORM_CLASS (klass)->side_pad_name = name;
}

static void
gst_cl_transform_class_init (GstClTransformClass *klass)
{
  GstBaseTransformClass *trans_class = GST_BASE_TRANSFORM_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (
      gst_cl_transform_debug, "cltransform", 0, "OpenCL elements");

  G_OBJECT_CLASS (klass)->finalize = gst_cl_transform_finalize;
  GST_ELEMENT_CLASS (klass)->change_state = gst_cl_transform_change_state;
  GST_ELEMENT_CLASS (klass)->release_pad = gst_cl_transform_release_pad;
  trans_class->query = gst_cl_transform_query;
  trans_class->transform_caps = gst_cl_transform_transform_caps;
  trans_class->fixate_caps = gst_cl_transform_fixate_caps;
  trans_class->set_caps = gst_cl_transform_set_caps;
  trans_class->propose_allocation = gst_cl_transform_propose_allocation;
  trans_class->decide_allocation = gst_cl_transform_decide_allocation;
  trans_class->transform_meta = gst_cl_transform_transform_meta;
  trans_class->before_transform = gst_cl_transform_before_transform;
  trans_class->generate_output = gst_cl_transform_generate_output;
  trans_class->sink_event = gst_cl_transform_sink_event;

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClTransform, device),
      g_param_spec_string ("device", "Device",
          "gpu, cpu, an index or part of a name (unset: the pipeline's device, "
          "$GST_CL_DEVICE, or the best)",
          NULL, G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClTransform, device_name),
      g_param_spec_string ("device-name", "Device name",
          "The device in use, from READY on", NULL,
          G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));

  gst_type_mark_as_plugin_api (GST_TYPE_CL_TRANSFORM, 0);
}

static void
gst_cl_transform_init (GstClTransform *self)
{
  GstBaseTransform *trans = GST_BASE_TRANSFORM (self);

  gst_pad_set_iterate_internal_links_function (
      trans->sinkpad, iterate_internal_links);
  gst_pad_set_iterate_internal_links_function (
      trans->srcpad, iterate_internal_links);
}
