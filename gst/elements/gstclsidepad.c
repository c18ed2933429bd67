/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclsidepad.h"

#include "gstclpools.h"

G_DECLARE_FINAL_TYPE (GstClSidePad, gst_cl_side_pad, GST, CL_SIDE_PAD, GstPad)

/* Under the pad's stream lock, which deactivation takes too. */
struct _GstClSidePad {
  GstPad parent;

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

static gboolean
push_event (GstClSidePad *self, GstEvent *event)
{
  GstCaps *input;

  if (GST_EVENT_TYPE (event) != GST_EVENT_CAPS)
    return gst_pad_push_event (GST_PAD (self), gst_event_ref (event));

  gst_event_parse_caps (event, &input);
  g_autoptr (GstCaps) caps = gst_cl_caps_with_format (input, "GRAY8");
  drop_pool (self);
  return gst_video_info_from_caps (&self->info, caps) &&
      gst_pad_set_caps (GST_PAD (self), caps);
}

static gboolean
push_sticky (GstPad *sinkpad, GstEvent **event, gpointer self)
{
  push_event (self, *event);
  return TRUE;
}

static void
catch_up (GstClSidePad *self, GstClTransform *trans)
{
  if (!self->caught_up)
    gst_pad_sticky_events_foreach (
        GST_BASE_TRANSFORM_SINK_PAD (trans), push_sticky, self);
  self->caught_up = TRUE;
}

gboolean
gst_cl_side_pad_forward (GstPad *pad, GstClTransform *trans, GstEvent *event)
{
  if (!GST_EVENT_IS_SERIALIZED (event) ||
      GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP)
    return gst_pad_push_event (pad, gst_event_ref (event));

  g_autoptr (GRecMutexLocker) locker =
      g_rec_mutex_locker_new (GST_PAD_GET_STREAM_LOCK (pad));
  catch_up (GST_CL_SIDE_PAD (pad), trans);
  return push_event (GST_CL_SIDE_PAD (pad), event);
}

GstFlowReturn
gst_cl_side_pad_acquire (
    GstPad *pad, GstClTransform *trans, GstBuffer **buffer, GstVideoInfo *info)
{
  g_autoptr (GRecMutexLocker) locker =
      g_rec_mutex_locker_new (GST_PAD_GET_STREAM_LOCK (pad));
  GstClSidePad *self = GST_CL_SIDE_PAD (pad);

  catch_up (self, trans);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  if (!caps)
    return GST_FLOW_FLUSHING;

  if (!self->pool) {
    self->pool =
        gst_cl_pool_new (trans->allocator, caps, self->info.size, FALSE);
    gst_buffer_pool_set_active (self->pool, TRUE);
  }
  *info = self->info;
  return gst_buffer_pool_acquire_buffer (self->pool, buffer, NULL);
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
gst_cl_side_pad_new (GstPadTemplate *template)
{
  return g_object_new (gst_cl_side_pad_get_type (), "name",
      template->name_template, "direction", GST_PAD_SRC, "template", template,
      NULL);
}
