/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclreferencepad.h"

#include "gst/cl/gstclmemory.h"

GST_DEBUG_CATEGORY_STATIC (gst_cl_reference_pad_debug);
#define GST_CAT_DEFAULT gst_cl_reference_pad_debug

struct _GstClReferencePad {
  GstPad parent;

  /* The pad's streaming thread's. */
  GstVideoInfo info;
  GstSegment segment;

  /* Guards the rest. Both streaming threads wait on @changed. */
  GMutex lock;
  GCond changed;

  /* @current loses its time in a flush. @next has not been paired yet. */
  GstClReference current, next;
  /* Gap events cover running times before this. */
  GstClockTimeDiff covered;
  gboolean flushing, ended, unlinked;
  gboolean input_flushing, input_ended;
  /* Flushing seeks that have reached only one of the two sources. */
  guint seeking;

  /* The answer to a latency query, once there is one. */
  gboolean queried, live;
  GstClockTime latency;
  /* The last wait ran out, and no frame has come since. */
  gboolean starved;
};

G_DEFINE_TYPE (GstClReferencePad, gst_cl_reference_pad, GST_TYPE_PAD);

/* Runs @change under the lock, and wakes both threads. */
#define UPDATE(self, change) \
  G_STMT_START \
  { \
    g_mutex_lock (&(self)->lock); \
    change; \
    g_cond_broadcast (&(self)->changed); \
    g_mutex_unlock (&(self)->lock); \
  } \
  G_STMT_END

/* Signed, since a frame may start before its segment. */
static GstClockTimeDiff
running_time (const GstSegment *segment, GstClockTime time)
{
  guint64 magnitude;

  if (segment->format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID (time))
    return GST_CLOCK_STIME_NONE;

  gint sign = gst_segment_to_running_time_full (
      segment, GST_FORMAT_TIME, time, &magnitude);
  return sign ? sign * (GstClockTimeDiff) magnitude : GST_CLOCK_STIME_NONE;
}

static GstClockTime
frame_period (GstClTransform *trans)
{
  g_autoptr (GstCaps) caps =
      gst_pad_get_current_caps (GST_BASE_TRANSFORM_SINK_PAD (trans));
  gint n = 0, d = 1;

  if (caps)
    gst_structure_get_fraction (
        gst_caps_get_structure (caps, 0), "framerate", &n, &d);
  return n > 0 ? gst_util_uint64_scale_int (GST_SECOND, d, n) : GST_SECOND / 30;
}

static void
advance (GstClReferencePad *self)
{
  if (self->next.buffer) {
    gst_clear_buffer (&self->current.buffer);
    self->current = self->next;
    self->next.buffer = NULL;
    g_cond_broadcast (&self->changed);
  }
}

static void
restart (GstClReferencePad *self)
{
  advance (self);
  self->current.time = self->covered = GST_CLOCK_STIME_NONE;
  self->flushing = self->ended = self->starved = FALSE;
  gst_segment_init (&self->segment, GST_FORMAT_UNDEFINED);
}

/* Foreign memory is copied, so that its pool does not starve and a still
 * picture is uploaded once. */
static GstBuffer *
make_own (GstClTransform *trans, GstBuffer *buffer)
{
  gsize size = gst_buffer_get_size (buffer);
  GstMapInfo map;

  if (size == 0 ||
      gst_cl_memory_get_context (gst_buffer_peek_memory (buffer, 0)) ==
          trans->context)
    return gst_buffer_ref (buffer);

  g_autoptr (GstBuffer) copy =
      gst_buffer_new_allocate (trans->allocator, size, NULL);
  if (!gst_buffer_map (copy, &map, GST_MAP_WRITE))
    return NULL;
  gsize copied = gst_buffer_extract (buffer, 0, map.data, size);
  gst_buffer_unmap (copy, &map);
  if (copied < size) {
    GST_ELEMENT_ERROR (trans, RESOURCE, READ,
        ("The reference buffer cannot be mapped for reading"), (NULL));
    return NULL;
  }

  GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);
  if (meta) {
    gst_buffer_add_video_meta_full (copy, meta->flags, meta->format,
        meta->width, meta->height, meta->n_planes, meta->offset, meta->stride);
  }
  return g_steal_pointer (&copy);
}

static GstFlowReturn
chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  GstClReferencePad *self = GST_CL_REFERENCE_PAD (pad);
  GstClockTimeDiff time =
      running_time (&self->segment, GST_BUFFER_PTS (buffer));
  g_autoptr (GstBuffer) own = make_own (GST_CL_TRANSFORM (parent), buffer);

  gst_buffer_unref (buffer);
  if (!own)
    return GST_FLOW_ERROR;
  if (!gst_pad_has_current_caps (pad))
    return GST_PAD_IS_FLUSHING (pad) ? GST_FLOW_FLUSHING :
                                       GST_FLOW_NOT_NEGOTIATED;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  while (self->next.buffer && !self->flushing && !self->input_ended)
    g_cond_wait (&self->changed, &self->lock);
  if (self->flushing)
    return self->unlinked ? GST_FLOW_NOT_LINKED : GST_FLOW_FLUSHING;
  if (self->next.buffer)
    return GST_FLOW_EOS;

  self->next = (GstClReference){
    .buffer = g_steal_pointer (&own),
    .info = self->info,
    .time = time,
    .serial = gst_util_seqnum_next (),
  };
  self->starved = FALSE;
  g_cond_broadcast (&self->changed);
  return GST_FLOW_OK;
}

/* Moves on to the best frame so far for @time. TRUE if none better can come. */
static gboolean
settle (GstClReferencePad *self, GstClockTimeDiff time)
{
  if (self->next.buffer) {
    gboolean in_order = !GST_CLOCK_STIME_IS_VALID (time) ||
        !GST_CLOCK_STIME_IS_VALID (self->next.time);
    gboolean too_late = self->next.time > time;

    if (in_order || !too_late || !GST_CLOCK_STIME_IS_VALID (self->current.time))
      advance (self);
    if (in_order || too_late)
      return TRUE;
  }
  return self->ended ||
      (GST_CLOCK_STIME_IS_VALID (time) &&
          (self->current.time >= time || self->covered > time));
}

/* Whether either input is live, and the main one's latency. */
static void
query_upstream (GstClReferencePad *self, GstClTransform *trans)
{
  GstPad *pads[] = { GST_PAD (self), GST_BASE_TRANSFORM_SINK_PAD (trans) };
  GstClockTime latency = 0;
  gboolean any_live = FALSE, live;

  for (guint i = 0; i < G_N_ELEMENTS (pads); i++) {
    g_autoptr (GstQuery) query = gst_query_new_latency ();

    gst_pad_peer_query (pads[i], query);
    gst_query_parse_latency (query, &live, &latency, NULL);
    any_live |= live;
  }
  UPDATE (self,
      (self->queried = TRUE, self->live = any_live, self->latency = latency));
}

/* Without frames, a whole period's wait for each input would fall ever further
 * behind. So once starved, only wait until the input is due. */
static GstClockTimeDiff
live_wait (GstClReferencePad *self, GstClockTimeDiff time, GstClockTime now,
    GstClockTimeDiff period)
{
  if (!self->starved || !GST_CLOCK_STIME_IS_VALID (time) ||
      !GST_CLOCK_TIME_IS_VALID (now))
    return period;
  return CLAMP (GST_CLOCK_DIFF (now, time + self->latency) + period, 0, period);
}

GstFlowReturn
gst_cl_reference_pad_pair (GstClReferencePad *self, GstClTransform *trans,
    GstBuffer *input, GstClReference *frame)
{
  GstClockTimeDiff time = running_time (
      &GST_BASE_TRANSFORM (trans)->segment, GST_BUFFER_PTS (input));
  GstClockTime now = gst_element_get_current_running_time (GST_ELEMENT (trans)),
               period = frame_period (trans);

  if (!g_atomic_int_get (&self->queried))
    query_upstream (self, trans);

  g_mutex_lock (&self->lock);
  gint64 deadline = g_get_monotonic_time () +
      live_wait (self, time, now, period) / GST_USECOND;
  while (!self->input_flushing && !self->unlinked) {
    if (!self->seeking && !self->flushing && settle (self, time))
      break;
    if (!self->live) {
      g_cond_wait (&self->changed, &self->lock);
    } else if (!g_cond_wait_until (&self->changed, &self->lock, deadline)) {
      GST_LOG_OBJECT (self, "no frame in time for %" GST_STIME_FORMAT,
          GST_STIME_ARGS (time));
      self->starved = TRUE;
      break;
    }
  }

  gboolean flushing = self->input_flushing,
           empty = self->ended && !self->current.buffer;
  if (!flushing && !self->unlinked && self->current.buffer) {
    *frame = self->current;
    gst_buffer_ref (frame->buffer);
  }
  g_mutex_unlock (&self->lock);

  if (flushing)
    return GST_FLOW_FLUSHING;
  return empty ? GST_FLOW_EOS : GST_FLOW_OK;
}

void
gst_cl_reference_pad_observe (GstClReferencePad *self, GstEvent *event)
{
  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_FLUSH_START:
      UPDATE (self, self->input_flushing = TRUE);
      break;
    case GST_EVENT_FLUSH_STOP:
    case GST_EVENT_STREAM_START:
      UPDATE (self, self->input_flushing = self->input_ended = FALSE);
      break;
    case GST_EVENT_EOS:
      UPDATE (self, self->input_ended = TRUE);
      break;
    default:
      break;
  }
}

gboolean
gst_cl_reference_pad_seek (
    GstClReferencePad *self, GstClTransform *trans, GstEvent *seek)
{
  GstSeekFlags flags;

  gst_event_parse_seek (seek, NULL, NULL, &flags, NULL, NULL, NULL, NULL);
  guint holds = (flags & GST_SEEK_FLAG_FLUSH) != 0;

  UPDATE (self, self->seeking += holds);
  gboolean ok = gst_pad_push_event (
      GST_BASE_TRANSFORM_SINK_PAD (trans), gst_event_ref (seek));
  if (ok)
    gst_pad_push_event (GST_PAD (self), gst_event_ref (seek));
  UPDATE (self, self->seeking -= holds);

  gst_event_unref (seek);
  return ok;
}

void
gst_cl_reference_pad_add_latency (
    GstClReferencePad *self, GstClTransform *trans, GstQuery *query)
{
  GstClockTime least, most, period = frame_period (trans);
  gboolean live;

  g_atomic_int_set (&self->queried, FALSE);
  gst_query_parse_latency (query, &live, &least, &most);
  if (live)
    gst_query_set_latency (query, TRUE, least + period,
        GST_CLOCK_TIME_IS_VALID (most) ? most + period : most);
}

static gboolean
handle_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstClReferencePad *self = GST_CL_REFERENCE_PAD (pad);
  g_autoptr (GstEvent) owned = event;
  GstClockTime start, duration;
  GstCaps *caps;

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_CAPS:
      gst_event_parse_caps (event, &caps);
      return gst_video_info_from_caps (&self->info, caps);
    case GST_EVENT_SEGMENT:
      gst_event_copy_segment (event, &self->segment);
      break;
    case GST_EVENT_GAP:
      gst_event_parse_gap (event, &start, &duration);
      duration = GST_CLOCK_TIME_IS_VALID (duration) ? MAX (duration, 1) : 1;
      UPDATE (self,
          self->covered = MAX (running_time (&self->segment, start),
              running_time (&self->segment, start + duration)));
      break;
    case GST_EVENT_STREAM_START:
      UPDATE (self, self->ended = FALSE);
      break;
    case GST_EVENT_EOS:
      UPDATE (self, self->ended = TRUE);
      break;
    case GST_EVENT_FLUSH_START:
      UPDATE (self, self->flushing = TRUE);
      break;
    case GST_EVENT_FLUSH_STOP:
      UPDATE (self, restart (self));
      break;
    default:
      break;
  }
  return TRUE;
}

static gboolean
handle_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) == GST_QUERY_ALLOCATION) {
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
    return gst_cl_transform_propose_pool (GST_CL_TRANSFORM (parent), query);
  }
  /* A serialized query would cut into the main stream downstream. */
  return !GST_QUERY_IS_SERIALIZED (query) &&
      gst_pad_query_default (pad, parent, query);
}

static gboolean
activate_mode (GstPad *pad, GstObject *parent, GstPadMode mode, gboolean active)
{
  GstClReferencePad *self = GST_CL_REFERENCE_PAD (pad);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (active) {
    restart (self);
    self->queried = self->input_flushing = self->input_ended = FALSE;
  }
  gst_clear_buffer (&self->current.buffer);
  gst_clear_buffer (&self->next.buffer);
  self->flushing = !active;
  g_cond_broadcast (&self->changed);
  return mode == GST_PAD_MODE_PUSH;
}

static GstPadLinkReturn
handle_link (GstPad *pad, GstObject *parent, GstPad *peer)
{
  GstClReferencePad *self = GST_CL_REFERENCE_PAD (pad);

  UPDATE (self, self->unlinked = self->queried = FALSE);
  return GST_PAD_LINK_OK;
}

static void
handle_unlink (GstPad *pad, GstObject *parent)
{
  GstClReferencePad *self = GST_CL_REFERENCE_PAD (pad);

  UPDATE (self, self->unlinked = TRUE);
}

static void
gst_cl_reference_pad_finalize (GObject *object)
{
  GstClReferencePad *self = GST_CL_REFERENCE_PAD (object);

  g_mutex_clear (&self->lock);
  g_cond_clear (&self->changed);

  G_OBJECT_CLASS (gst_cl_reference_pad_parent_class)->finalize (object);
}

static void
gst_cl_reference_pad_class_init (GstClReferencePadClass *klass)
{
  GST_DEBUG_CATEGORY_INIT (gst_cl_reference_pad_debug, "clreference", 0,
      "Pairing of reference frames");

  G_OBJECT_CLASS (klass)->finalize = gst_cl_reference_pad_finalize;
}

static void
gst_cl_reference_pad_init (GstClReferencePad *self)
{
  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
  self->unlinked = TRUE;
}

GstPad *
gst_cl_reference_pad_new (GstPadTemplate *template)
{
  GstPad *pad = g_object_new (gst_cl_reference_pad_get_type (), "name",
      template->name_template, "direction", GST_PAD_SINK, "template", template,
      NULL);

  gst_pad_set_chain_function (pad, chain);
  gst_pad_set_event_function (pad, handle_event);
  gst_pad_set_query_function (pad, handle_query);
  gst_pad_set_activatemode_function (pad, activate_mode);
  gst_pad_set_link_function (pad, handle_link);
  gst_pad_set_unlink_function (pad, handle_unlink);
  GST_PAD_SET_ACCEPT_TEMPLATE (pad);
  return pad;
}
