/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclfilter-private.h"

#include "gstclcontext-private.h"
#include "gstclcudacaps.h"
#include "gstclerror.h"
#include "gstclmemory-private.h"
#include "gstclplanes.h"
#include "gstclsharing.h"

GST_DEBUG_CATEGORY_STATIC (gst_cl_filter_debug);
#define GST_CAT_DEFAULT gst_cl_filter_debug

enum {
  PROP_DEVICE = 1,
  PROP_DEVICE_NAME,
};

#define parent_class gst_cl_filter_parent_class
G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstClFilter, gst_cl_filter, GST_TYPE_BASE_TRANSFORM);

static gboolean
open_context (GstClFilter *self)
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
  self->priv->job = _gst_cl_job_new (context);
  _gst_cl_job_set_owner (self->priv->job, GST_ELEMENT (self));
  GST_OBJECT_LOCK (self);
  self->priv->context = context;
  self->priv->allocator = gst_cl_allocator_new (context, GST_ELEMENT (self));
  GST_OBJECT_UNLOCK (self);
  g_object_notify (G_OBJECT (self), "device-name");
  return TRUE;
}

static void
close_context (GstClFilter *self)
{
  g_clear_pointer (&self->priv->job, _gst_cl_job_free);

  GST_OBJECT_LOCK (self);
  g_autoptr (GstClContext) context = g_steal_pointer (&self->priv->context);
  g_autoptr (GstAllocator) allocator = g_steal_pointer (&self->priv->allocator);
  GST_OBJECT_UNLOCK (self);
}

static GstStateChangeReturn
gst_cl_filter_change_state (GstElement *element, GstStateChange transition)
{
  GstClFilter *self = GST_CL_FILTER (element);

  if (transition == GST_STATE_CHANGE_NULL_TO_READY && !open_context (self))
    return GST_STATE_CHANGE_FAILURE;
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    g_atomic_int_set (&self->priv->failed, FALSE);
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED ||
      transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    _gst_cl_job_set_interrupted (
        self->priv->job, transition == GST_STATE_CHANGE_PAUSED_TO_READY);

  GstStateChangeReturn ret =
      GST_ELEMENT_CLASS (parent_class)->change_state (element, transition);

  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    _gst_cl_job_finish (self->priv->job, NULL);
  else if (transition == GST_STATE_CHANGE_READY_TO_NULL)
    close_context (self);
  return ret;
}

/**
 * gst_cl_filter_get_cl_context:
 * @filter: a #GstClFilter
 *
 * Returns: (transfer full) (nullable): the context in which @filter works, or
 *     %NULL in the NULL state
 *
 * Since: 0.4
 */
GstClContext *
gst_cl_filter_get_cl_context (GstClFilter *filter)
{
  g_return_val_if_fail (GST_IS_CL_FILTER (filter), NULL);

  GST_OBJECT_LOCK (filter);
  GstClContext *context =
      filter->priv->context ? gst_object_ref (filter->priv->context) : NULL;
  GST_OBJECT_UNLOCK (filter);
  return context;
}

/**
 * gst_cl_filter_get_kernel: (skip)
 * @filter: a #GstClFilter
 * @source: a program in OpenCL C 1.2
 * @name: a kernel in it
 * @options: (nullable): further options for the compiler
 * @error: return location for an error, which has the compiler's own words
 *
 * Call this from #GstClFilterClass.enqueue, for every frame. Only the first
 * call compiles, and all the elements of a context share the program. If the
 * element is stopped meanwhile, this fails at once with an error that
 * #GstClFilterClass.enqueue must pass on, and that is not posted.
 *
 * Returns: the kernel, which @filter owns until the NULL state and shares with
 *     no other element, or %NULL on error
 *
 * Since: 0.4
 */
cl_kernel
gst_cl_filter_get_kernel (GstClFilter *filter, const gchar *source,
    const gchar *name, const gchar *options, GError **error)
{
  g_return_val_if_fail (GST_IS_CL_FILTER (filter) && filter->priv->job, NULL);
  g_return_val_if_fail (source != NULL && name != NULL, NULL);

  g_autofree gchar *digest =
      g_compute_checksum_for_string (G_CHECKSUM_SHA256, source, -1);
  GstClSource own = { .name = digest, .text = source, .is_users = TRUE };

  return gst_cl_job_get_kernel (
      filter->priv->job, &own, name, options ? options : "", error);
}

/**
 * gst_cl_check_status:
 * @status: what an OpenCL function gave
 * @call: that function's name
 * @error: return location for an error that names both
 *
 * Returns: whether @status is `CL_SUCCESS`
 *
 * Since: 0.4
 */
gboolean
gst_cl_check_status (gint32 status, const gchar *call, GError **error)
{
  g_return_val_if_fail (call != NULL, FALSE);

  return gst_cl_check (status, call, error);
}

gboolean
_gst_cl_filter_begin_frame (GstClFilter *self)
{
  if (g_atomic_int_get (&self->priv->failed))
    return FALSE;
  _gst_cl_job_begin (self->priv->job);
  return TRUE;
}

GstFlowReturn
_gst_cl_filter_fail_frame (GstClFilter *self, const GError *error)
{
  _gst_cl_post_error (GST_ELEMENT (self), error);
  return gst_cl_error_is_interruption (error) ? GST_FLOW_FLUSHING :
                                                GST_FLOW_ERROR;
}

static GstClVideoFrame
bind (GstClJob *job, GstBuffer *buffer, const GstClFormat *format,
    GstMapFlags flags)
{
  GstClVideoFrame frame = { .buffer = buffer, .info = &format->video };

  if (format->is_video)
    _gst_cl_planes_bind (job, buffer, frame.info,
        GST_VIDEO_INFO_N_PLANES (frame.info), flags, frame.planes);
  else
    g_set_error (_gst_cl_job_error (job), GST_STREAM_ERROR,
        GST_STREAM_ERROR_FORMAT, "A GstClFilter takes and gives only video");
  return frame;
}

/* A subclass has failed if either its result or its error says so. */
static void
call_subclass (GstClFilter *self, cl_command_queue queue,
    const GstClVideoFrame *in, const GstClVideoFrame *out)
{
  GstClFilterClass *klass = GST_CL_FILTER_GET_CLASS (self);
  GError *error = NULL;

  if (!(klass->enqueue && klass->enqueue (self, queue, in, out, &error)) &&
      !error)
    g_set_error (&error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED,
        "%s did not enqueue its work, and gave no reason",
        G_OBJECT_TYPE_NAME (self));
  if (error)
    g_propagate_error (_gst_cl_job_error (self->priv->job), error);
}

static GstFlowReturn
gst_cl_filter_transform (
    GstBaseTransform *trans, GstBuffer *inbuf, GstBuffer *outbuf)
{
  GstClFilter *self = GST_CL_FILTER (trans);
  GstClJob *job = self->priv->job;
  g_autoptr (GError) error = NULL;

  if (!_gst_cl_filter_begin_frame (self))
    return GST_FLOW_ERROR;

  GstClVideoFrame in = bind (job, inbuf, &self->priv->input, GST_MAP_READ);
  GstClVideoFrame out = bind (job, outbuf, &self->priv->output, GST_MAP_WRITE);
  cl_command_queue queue = gst_cl_job_open_queue (job);
  if (queue) {
    call_subclass (self, queue, &in, &out);
    gst_cl_job_close_queue (job);
  }
  return _gst_cl_job_submit (job, &error) ?
      GST_FLOW_OK :
      _gst_cl_filter_fail_frame (self, error);
}

static gboolean
gst_cl_filter_transform_meta (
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
gst_cl_filter_before_transform (GstBaseTransform *trans, GstBuffer *buffer)
{
  if (trans->segment.format != GST_FORMAT_TIME)
    return;

  GstClockTime time = gst_segment_to_stream_time (
      &trans->segment, GST_FORMAT_TIME, GST_BUFFER_PTS (buffer));
  if (GST_CLOCK_TIME_IS_VALID (time))
    gst_object_sync_values (GST_OBJECT (trans), time);
}

static gboolean
gst_cl_filter_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  GstClFilterPrivate *priv = GST_CL_FILTER (trans)->priv;
  g_autoptr (GError) error = NULL;

  if (gst_event_has_name (event, GST_CL_FAILURE_EVENT))
    g_atomic_int_set (&priv->failed, TRUE);

  /* No later frame will bring the last ones' failures to light. */
  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS &&
      !_gst_cl_job_finish (priv->job, &error))
    _gst_cl_post_error (GST_ELEMENT (trans), error);

  return GST_BASE_TRANSFORM_CLASS (parent_class)->sink_event (trans, event);
}

/* Only `device` can be written. */
static void
gst_cl_filter_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GstClFilterPrivate *priv = GST_CL_FILTER (object)->priv;

  GST_OBJECT_LOCK (object);
  gboolean changes = g_strcmp0 (priv->device, g_value_get_string (value)) != 0;
  gboolean allowed =
      MAX (GST_STATE (object), GST_STATE_NEXT (object)) <= GST_STATE_NULL;
  if (allowed) {
    g_free (priv->device);
    priv->device = g_value_dup_string (value);
  }
  GST_OBJECT_UNLOCK (object);

  if (changes && !allowed) {
    GST_ELEMENT_WARNING (object, RESOURCE, SETTINGS,
        ("device was not changed: it can only be set up to the NULL state"),
        (NULL));
  }
}

static void
gst_cl_filter_get_property (
    GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  const GstClFilterPrivate *priv = GST_CL_FILTER (object)->priv;

  GST_OBJECT_LOCK (object);
  if (id == PROP_DEVICE)
    g_value_set_string (value, priv->device);
  else
    g_value_set_string (
        value, priv->context ? priv->context->device->name : NULL);
  GST_OBJECT_UNLOCK (object);
}

static void
gst_cl_filter_finalize (GObject *object)
{
  close_context (GST_CL_FILTER (object));
  g_free (GST_CL_FILTER (object)->priv->device);

  G_OBJECT_CLASS (parent_class)->finalize (object);
}

void
_gst_cl_filter_class_add_templates (
    gpointer klass, const gchar *sink_caps, GstCaps *src)
{
  g_autoptr (GstCaps) plain = gst_caps_from_string (sink_caps);
  g_autoptr (GstCaps) sink = _gst_cl_caps_add_cuda (plain);

  if (!src)
    src = sink;
  /* As a static template's, these last as long as the class. */
  GST_MINI_OBJECT_FLAG_SET (sink, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  GST_MINI_OBJECT_FLAG_SET (src, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template (
      klass, gst_pad_template_new ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, sink));
  gst_element_class_add_pad_template (
      klass, gst_pad_template_new ("src", GST_PAD_SRC, GST_PAD_ALWAYS, src));
}

/**
 * gst_cl_filter_class_add_pads:
 * @klass: a subclass, from its class_init function
 * @sink_caps: the raw video that it takes. It is taken in CUDA memory too.
 * @src_caps: (nullable): the raw video that it gives, of which any format may
 *     go with any of the input's, or %NULL for the input's own format
 *
 * Adds the templates of the pads `sink` and `src`. The output has the input's
 * size, unless the subclass has a transform_caps function of its own.
 *
 * Since: 0.4
 */
void
gst_cl_filter_class_add_pads (
    GstClFilterClass *klass, const gchar *sink_caps, const gchar *src_caps)
{
  g_return_if_fail (GST_IS_CL_FILTER_CLASS (klass) && sink_caps != NULL);

  g_autoptr (GstCaps) src =
      gst_caps_from_string (src_caps ? src_caps : sink_caps);

  klass->keeps_format = !src_caps;
  _gst_cl_filter_class_add_templates (klass, sink_caps, src);
}

static void
gst_cl_filter_class_init (GstClFilterClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstBaseTransformClass *trans_class = GST_BASE_TRANSFORM_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (
      gst_cl_filter_debug, "cltransform", 0, "OpenCL elements");

  object_class->set_property = gst_cl_filter_set_property;
  object_class->get_property = gst_cl_filter_get_property;
  object_class->finalize = gst_cl_filter_finalize;
  GST_ELEMENT_CLASS (klass)->change_state = gst_cl_filter_change_state;
  trans_class->transform = gst_cl_filter_transform;
  trans_class->transform_meta = gst_cl_filter_transform_meta;
  trans_class->before_transform = gst_cl_filter_before_transform;
  trans_class->sink_event = gst_cl_filter_sink_event;
  gst_cl_filter_class_init_negotiation (trans_class);

  g_object_class_install_property (object_class, PROP_DEVICE,
      g_param_spec_string ("device", "Device",
          "gpu, cpu, an index or part of a name (unset: the pipeline's device, "
          "$GST_CL_DEVICE, or the best)",
          NULL, G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS));
  g_object_class_install_property (object_class, PROP_DEVICE_NAME,
      g_param_spec_string ("device-name", "Device name",
          "The device in use, from READY on", NULL,
          G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

static void
gst_cl_filter_init (GstClFilter *self)
{
  self->priv = gst_cl_filter_get_instance_private (self);
}
