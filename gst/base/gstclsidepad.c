/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclsidepad.h"

#include "gst/cl/gstclcaps.h"
#include "gst/cl/gstclpools.h"

G_DECLARE_FINAL_TYPE (GstClSidePad, gst_cl_side_pad, GST, CL_SIDE_PAD, GstPad)

/* Under the pad's stream lock, which deactivation takes too. */
struct _GstClSidePad {
  GstPad parent;

  GstClResizeFunc resize;
  /* It has had the sink pad's sticky events. */
  gboolean caught_up;
  GstVideoInfo info;
  GstBufferPool *pool;
};

G_DEFINE_TYPE (GstClSidePad, gst_cl_side_pad, GST_TYPE_PAD);

static void
drop_pool (GstClSidePad *self)
{
  if (self->pool)
    gst_buffer_pool_set_active (self->pool, FALSE);
  gst_clear_object (&self->pool);
}

/* Sets the caps that go with the @input caps, unless the pad has them. */
static gboolean
negotiate (GstClSidePad *self, GstBaseTransform *trans, GstCaps *input)
{
  g_autoptr (GstCaps) caps = _gst_cl_caps_with_format (input, "GRAY8");
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (GST_PAD (self));
  gint width, height;

  if (self->resize &&
      gst_structure_get (gst_caps_get_structure (caps, 0), "width", G_TYPE_INT,
          &width, "height", G_TYPE_INT, &height, NULL)) {
    self->resize (trans, &width, &height);
    gst_caps_set_simple (
        caps, "width", G_TYPE_INT, width, "height", G_TYPE_INT, height, NULL);
  }
  if (current && gst_caps_is_equal (current, caps))
    return TRUE;

  drop_pool (self);
  return gst_video_info_from_caps (&self->info, caps) &&
      gst_pad_set_caps (GST_PAD (self), caps);
}

static gboolean
push_event (GstClSidePad *self, GstBaseTransform *trans, GstEvent *event)
{
  GstCaps *input;

  if (GST_EVENT_TYPE (event) != GST_EVENT_CAPS)
    return gst_pad_push_event (GST_PAD (self), gst_event_ref (event));

  gst_event_parse_caps (event, &input);
  return negotiate (self, trans, input);
}

static gboolean
push_sticky (GstPad *sinkpad, GstEvent **event, gpointer self)
{
  push_event (self, GST_BASE_TRANSFORM (GST_PAD_PARENT (sinkpad)), *event);
  return TRUE;
}

static void
catch_up (GstClSidePad *self, GstBaseTransform *trans)
{
  if (!self->caught_up)
    gst_pad_sticky_events_foreach (
        GST_BASE_TRANSFORM_SINK_PAD (trans), push_sticky, self);
  self->caught_up = TRUE;
}

gboolean
gst_cl_side_pad_forward (GstPad *pad, GstBaseTransform *trans, GstEvent *event)
{
  if (!GST_EVENT_IS_SERIALIZED (event) ||
      GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP)
    return gst_pad_push_event (pad, gst_event_ref (event));

  g_autoptr (GRecMutexLocker) locker =
      g_rec_mutex_locker_new (GST_PAD_GET_STREAM_LOCK (pad));
  catch_up (GST_CL_SIDE_PAD (pad), trans);
  return push_event (GST_CL_SIDE_PAD (pad), trans, event);
}

/* A property can change the size between two caps events. */
static void
follow_size (
    GstClSidePad *self, GstBaseTransform *trans, const GstVideoInfo *from)
{
  gint width = from->width, height = from->height;

  if (self->resize)
    self->resize (trans, &width, &height);
  if (width != self->info.width || height != self->info.height) {
    g_autoptr (GstCaps) input =
        gst_pad_get_current_caps (GST_BASE_TRANSFORM_SINK_PAD (trans));

    if (input)
      negotiate (self, trans, input);
  }
}

GstFlowReturn
gst_cl_side_pad_acquire (GstPad *pad, GstBaseTransform *trans,
    GstAllocator *allocator, GstBuffer *input, const GstVideoInfo *from,
    GstBuffer **buffer, GstVideoInfo *info)
{
  g_autoptr (GRecMutexLocker) locker =
      g_rec_mutex_locker_new (GST_PAD_GET_STREAM_LOCK (pad));
  GstClSidePad *self = GST_CL_SIDE_PAD (pad);

  catch_up (self, trans);
  follow_size (self, trans, from);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  if (!caps)
    return GST_FLOW_FLUSHING;

  if (!self->pool) {
    self->pool = _gst_cl_pool_new (allocator, caps, self->info.size, FALSE);
    gst_buffer_pool_set_active (self->pool, TRUE);
  }
  *info = self->info;
  GstFlowReturn ret = gst_buffer_pool_acquire_buffer (self->pool, buffer, NULL);
  if (ret != GST_FLOW_OK)
    return ret;

  /* The input's metas have coordinates that hold only at its own size. */
  if (self->info.width == from->width && self->info.height == from->height)
    GST_BASE_TRANSFORM_GET_CLASS (trans)->copy_metadata (trans, input, *buffer);
  else
    gst_buffer_copy_into (*buffer, input,
        GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  GST_BUFFER_FLAG_UNSET (*buffer, GST_BUFFER_FLAG_GAP);
  return GST_FLOW_OK;
}

GstFlowReturn
gst_cl_side_pad_combine (GstFlowReturn src, GstFlowReturn side)
{
  if (side <= GST_FLOW_NOT_NEGOTIATED && src > GST_FLOW_NOT_NEGOTIATED)
    return side;
  if ((src == GST_FLOW_NOT_LINKED || src == GST_FLOW_EOS) &&
      (side == GST_FLOW_OK || side == GST_FLOW_EOS))
    return side;
  /* A side pad that flushes alone is being released. */
  return src == GST_FLOW_NOT_LINKED && side == GST_FLOW_FLUSHING ? side : src;
}

static gboolean
activate_mode (GstPad *pad, GstObject *parent, GstPadMode mode, gboolean active)
{
  g_autoptr (GRecMutexLocker) locker =
      g_rec_mutex_locker_new (GST_PAD_GET_STREAM_LOCK (pad));

  drop_pool (GST_CL_SIDE_PAD (pad));
  GST_CL_SIDE_PAD (pad)->caught_up = FALSE;
  return mode == GST_PAD_MODE_PUSH;
}

static void
gst_cl_side_pad_class_init (GstClSidePadClass *klass)
{
}

static void
gst_cl_side_pad_init (GstClSidePad *self)
{
  gst_pad_set_activatemode_function (GST_PAD (self), activate_mode);
  gst_pad_use_fixed_caps (GST_PAD (self));
}

GstPad *
gst_cl_side_pad_new (GstPadTemplate *template, GstClResizeFunc resize)
{
  GstClSidePad *self = g_object_new (gst_cl_side_pad_get_type (), "name",
      template->name_template, "direction", GST_PAD_SRC, "template", template,
      NULL);

  self->resize = resize;
  return GST_PAD (self);
}
