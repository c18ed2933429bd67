/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcltransform.h"

#include "gst/cl/gstclcudacaps.h"
#include "gstclhostview.h"

#define parent_class gst_cl_transform_parent_class
G_DEFINE_ABSTRACT_TYPE (GstClTransform, gst_cl_transform, GST_TYPE_CL_FILTER);

static gboolean
is_in_place (GstBaseTransform *trans)
{
  return GST_BASE_TRANSFORM_GET_CLASS (trans)->transform == NULL;
}

static void
borrow_context (GstClTransform *self, const GstClFilterPrivate *from)
{
  GST_OBJECT_LOCK (self);
  self->context = from ? from->context : NULL;
  self->allocator = from ? from->allocator : NULL;
  self->job = from ? from->job : NULL;
  GST_OBJECT_UNLOCK (self);
}

static GstStateChangeReturn
gst_cl_transform_change_state (GstElement *element, GstStateChange transition)
{
  GstClTransform *self = GST_CL_TRANSFORM (element);

  if (transition == GST_STATE_CHANGE_READY_TO_NULL)
    borrow_context (self, NULL);

  GstStateChangeReturn ret =
      GST_ELEMENT_CLASS (parent_class)->change_state (element, transition);

  if (transition == GST_STATE_CHANGE_NULL_TO_READY)
    borrow_context (self, self->parent.priv);
  return ret;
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
  g_autoptr (GstCaps) other = is_in_place (trans) ?
      (downstream ? _gst_cl_caps_add_plain (caps) : gst_caps_ref (caps)) :
      _gst_cl_caps_with_format (
          caps, downstream ? get_formats (GST_CL_TRANSFORM (trans)) : NULL);

  return _gst_cl_filter_narrow_caps (trans, direction, other, filter);
}

static gboolean
gst_cl_transform_set_caps (
    GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  GstClTransform *self = GST_CL_TRANSFORM (trans);
  gboolean ok = GST_BASE_TRANSFORM_CLASS (parent_class)
                    ->set_caps (trans, incaps, outcaps);

  self->input = self->parent.priv->input;
  self->output = self->parent.priv->output;
  self->gives_host_views = is_in_place (trans) &&
      _gst_cl_caps_have_cuda (incaps) && !_gst_cl_caps_have_cuda (outcaps);
  return ok;
}

gboolean
gst_cl_transform_propose_pool (GstClTransform *self, GstQuery *query)
{
  return _gst_cl_filter_propose_pool (&self->parent, query);
}

static gboolean
gst_cl_transform_propose_allocation (
    GstBaseTransform *trans, GstQuery *decide_query, GstQuery *query)
{
  if (!GST_CL_TRANSFORM (trans)->gives_host_views)
    return GST_BASE_TRANSFORM_CLASS (parent_class)
        ->propose_allocation (trans, decide_query, query);

  /* Downstream gets other buffers, so its needs do not hold for these. */
  gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  return _gst_cl_filter_propose_pool (GST_CL_FILTER (trans), query);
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

  if (!_gst_cl_filter_begin_frame (&self->parent))
    return GST_FLOW_ERROR;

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
  return error ? _gst_cl_filter_fail_frame (&self->parent, error) : ret;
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
  gst_cl_settings_clear (object);

  G_OBJECT_CLASS (parent_class)->finalize (object);
}

void
gst_cl_transform_class_add_pads (
    gpointer klass, const gchar *sink_caps, const gchar *src_caps)
{
  GstBaseTransformClass *trans_class = GST_BASE_TRANSFORM_CLASS (klass);
  g_autoptr (GstCaps) src = src_caps ? gst_caps_from_string (src_caps) : NULL;

  _gst_cl_filter_class_add_templates (klass, sink_caps, src);
  if (src)
    trans_class->transform = gst_cl_transform_transform;
  else
    trans_class->transform_ip = gst_cl_transform_transform_ip;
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

  G_OBJECT_CLASS (klass)->finalize = gst_cl_transform_finalize;
  GST_ELEMENT_CLASS (klass)->change_state = gst_cl_transform_change_state;
  GST_ELEMENT_CLASS (klass)->release_pad = gst_cl_transform_release_pad;
  trans_class->transform_caps = gst_cl_transform_transform_caps;
  trans_class->set_caps = gst_cl_transform_set_caps;
  trans_class->propose_allocation = gst_cl_transform_propose_allocation;
  trans_class->generate_output = gst_cl_transform_generate_output;
  trans_class->sink_event = gst_cl_transform_sink_event;
  /* The pads decide between this and transform_ip. */
  trans_class->transform = NULL;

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
