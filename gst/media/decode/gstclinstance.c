/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclinstance.h"

#include "gstclnvidia.h"

#define GST_CAT_DEFAULT gst_cl_decode_debug

/* Longer than a skimmed camera's GOP, and than a first attempt to reconnect. */
#define SPARE_LIFETIME SECONDS (10)
/* On an instance's bin: the instance. */
#define INSTANCE "gst-cl-instance"

struct _GstClInstance {
  GstClOwner owner;
  GstElement *bin;
  /* The pads before and behind the bin. */
  GstPad *in, *out;
  /* What a stream must have in common with this one to take the instance over,
   * or NULL if none may. */
  gchar *identity;
  /* When it became a spare, on the system clock. */
  GstClockTime idle_since;

  /* The caps of this owner's packets, or NULL before the first. */
  GstCaps *caps;
  /* The decoder has an earlier stream's caps, with another frame rate. To tell
   * it of the new rate would make it close and open. */
  gboolean has_old_rate;
  gboolean has_segment, has_told_caps, has_frames, is_drained;
  /* It is NVIDIA's, and has not yet got the GPU's resources. Atomic: it has the
   * turn to take them. */
  gboolean is_starting;
  gint has_turn;
  /* Under the bin's object lock. */
  gchar *complaint;
};

/* The oldest spare is first. */
static struct {
  GMutex lock;
  GQueue instances;
  guint holds;
} spares;

static GstCaps *
without_rate (const GstCaps *caps)
{
  GstCaps *copy = gst_caps_copy (caps);

  for (guint i = 0; i < gst_caps_get_size (copy); i++)
    gst_structure_remove_field (gst_caps_get_structure (copy, i), "framerate");
  return copy;
}

static void
end_turn (GstClInstance *self)
{
  if (g_atomic_int_compare_and_exchange (&self->has_turn, TRUE, FALSE))
    gst_cl_nvidia_end_turn ();
}

static gboolean
tell_caps (GstClInstance *self, const GstCaps *decoders)
{
  g_autoptr (GstCaps) caps = gst_caps_copy (decoders);

  if (self->has_old_rate)
    gst_caps_set_value (caps, "framerate",
        gst_structure_get_value (
            gst_caps_get_structure (self->caps, 0), "framerate"));
  return self->has_told_caps = self->owner.take_caps (self->owner.data, caps);
}

static GstFlowReturn
take_frame (GstPad *pad, GstObject *parent, GstBuffer *frame)
{
  GstClInstance *self = gst_pad_get_element_private (pad);
  g_autoptr (GstCaps) caps =
      self->has_told_caps ? NULL : gst_pad_get_current_caps (pad);

  /* A spare sends its caps again only if they change. */
  if (caps && !tell_caps (self, caps)) {
    gst_buffer_unref (frame);
    return GST_FLOW_NOT_NEGOTIATED;
  }
  self->has_frames = TRUE;
  return self->owner.take_frame (self->owner.data, frame);
}

/* Of a decoder's events only its caps go on. The others are upstream's own. */
static gboolean
take_event (GstPad *pad, GstObject *parent, GstEvent *taken)
{
  GstClInstance *self = gst_pad_get_element_private (pad);
  g_autoptr (GstEvent) event = taken;
  GstCaps *caps;

  if (GST_EVENT_TYPE (event) != GST_EVENT_CAPS)
    return TRUE;
  /* The decoder has started, and downstream may block from here on. */
  self->is_starting = FALSE;
  end_turn (self);
  gst_event_parse_caps (event, &caps);
  return tell_caps (self, caps);
}

/* The caps of the frames that the owner takes, at any rate. */
static GstCaps *
get_wanted_caps (GstClInstance *self)
{
  g_autoptr (GstCaps) caps = self->owner.frame_caps ?
      gst_caps_ref (self->owner.frame_caps) :
      gst_pad_peer_query_caps (self->owner.src, NULL);

  return without_rate (caps);
}

static gboolean
answer_caps (GstClInstance *self, GstQuery *query)
{
  g_autoptr (GstCaps) wanted = get_wanted_caps (self);
  GstCaps *filter;

  gst_query_parse_caps (query, &filter);
  g_autoptr (GstCaps) result = filter ?
      gst_caps_intersect_full (filter, wanted, GST_CAPS_INTERSECT_FIRST) :
      gst_caps_ref (wanted);
  gst_query_set_caps_result (query, result);
  return TRUE;
}

static gboolean
forward_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  GstClInstance *self = gst_pad_get_element_private (pad);
  GstQueryType type = GST_QUERY_TYPE (query);
  gboolean has_own_caps = self->owner.frame_caps || self->has_old_rate;

  if (!self->owner.bin)
    return FALSE;
  if (pad == self->in)
    return type != GST_QUERY_CAPS &&
        gst_pad_peer_query (self->owner.sink, query);
  if (self->owner.frame_caps && GST_QUERY_IS_SERIALIZED (query))
    return FALSE;
  if (has_own_caps && type == GST_QUERY_CAPS)
    return answer_caps (self, query);
  return (!(has_own_caps && type == GST_QUERY_ACCEPT_CAPS) &&
             gst_pad_peer_query (self->owner.src, query)) ||
      gst_pad_query_default (pad, parent, query);
}

static GstPad *
add_pad (GstClInstance *self, GstPadDirection direction)
{
  GstPad *pad = gst_object_ref_sink (gst_pad_new (NULL, direction));

  gst_pad_set_element_private (pad, self);
  gst_pad_set_query_function (pad, forward_query);
  if (direction == GST_PAD_SINK) {
    gst_pad_set_chain_function (pad, take_frame);
    gst_pad_set_event_function (pad, take_event);
  }
  gst_pad_set_active (pad, TRUE);
  return pad;
}

/* An element loses its links as it enters or leaves a bin. */
static void
link_pads (GstClInstance *self)
{
  gst_pad_link_full (
      self->in, self->bin->sinkpads->data, GST_PAD_LINK_CHECK_NO_RECONFIGURE);
  gst_pad_link_full (
      self->bin->srcpads->data, self->out, GST_PAD_LINK_CHECK_NO_RECONFIGURE);
}

static void
free_instance (gpointer data)
{
  GstClInstance *self = data;

  gst_element_set_state (self->bin, GST_STATE_NULL);
  if (self->owner.bin)
    gst_bin_remove (self->owner.bin, self->bin);
  gst_object_unref (self->bin);
  gst_object_unref (self->in);
  gst_object_unref (self->out);
  gst_clear_caps (&self->caps);
  g_free (self->identity);
  g_free (self->complaint);
  g_free (self);
}

/* NVIDIA's decoder keeps the surfaces that it made for its first SPS, and they
 * show the stream before unless the next one starts with an IDR picture. */
static gchar *
identify (const GstClOwner *owner, const GstClChoice *choice, GstBuffer *first)
{
  const GstStructure *s = gst_caps_get_structure (choice->caps, 0);
  g_autoptr (GByteArray) sps = g_byte_array_new ();

  if (!gst_cl_nvidia_is_decoder (choice->name) ||
      gst_cl_read_entry (choice->caps, first, sps) != GST_CL_ENTRY_CLOSED ||
      !(sps->len > 0 || gst_structure_has_field (s, "codec_data")))
    return NULL;

  /* Without durations, the decoder works them out from its frame rate. */
  g_autoptr (GstCaps) caps = GST_BUFFER_DURATION_IS_VALID (first) &&
          gst_structure_has_field (s, "framerate") ?
      without_rate (choice->caps) :
      gst_caps_ref (choice->caps);
  g_autoptr (GstContext) cuda =
      gst_element_get_context (GST_ELEMENT (owner->bin), GST_CL_CUDA_CONTEXT);
  g_autofree gchar *bin = gst_cl_choice_describe (owner->src, choice),
                   *format = gst_caps_to_string (caps),
                   *header = g_base64_encode (sps->data, sps->len);
  return g_strdup_printf ("%s %s %s %d %p", bin, format, header,
      gst_structure_has_field (s, "framerate"), (gpointer) cuda);
}

/* If none fits, the oldest spare makes room for the new decoder. So there are
 * never more than have been at work at once. */
static GstClInstance *
take_spare (const gchar *identity)
{
  g_mutex_lock (&spares.lock);
  GList *link = spares.instances.tail;
  while (link &&
      g_strcmp0 (((GstClInstance *) link->data)->identity, identity) != 0)
    link = link->prev;
  GstClInstance *found = link ? link->data : NULL;
  GstClInstance *oldest = found ? NULL : g_queue_pop_head (&spares.instances);
  if (found)
    g_queue_delete_link (&spares.instances, link);
  g_mutex_unlock (&spares.lock);

  g_clear_pointer (&oldest, free_instance);
  return found;
}

static void
take_over (GstClInstance *self, const GstClOwner *owner, GstCaps *caps)
{
  g_autoptr (GstCaps) given = gst_pad_get_current_caps (self->in),
                      frames = gst_pad_get_current_caps (self->out);

  self->owner = *owner;
  self->has_old_rate = !gst_caps_is_equal (given, caps);
  gst_caps_replace (&self->caps, caps);
  gst_bin_add (owner->bin, self->bin);
  link_pads (self);

  /* A pool of host memory may be the last owner's. */
  g_autoptr (GstCaps) wanted = get_wanted_caps (self);
  if (gst_caps_features_contains (gst_caps_get_features (frames, 0),
          GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY) ||
      gst_caps_is_any (wanted) || !gst_caps_can_intersect (frames, wanted))
    gst_cl_instance_reconfigure (self);
}

GstClInstance *
gst_cl_instance_open (const GstClOwner *owner, const GstClChoice *choice,
    GstBuffer *first, GError **error)
{
  g_autofree gchar *identity = identify (owner, choice, first);
  GstClInstance *self =
      gst_cl_nvidia_is_decoder (choice->name) ? take_spare (identity) : NULL;

  if (self) {
    GST_DEBUG_OBJECT (owner->bin, "taking over a spare %s", choice->name);
    take_over (self, owner, choice->caps);
    return self;
  }

  GstElement *bin = gst_cl_choice_add (owner->bin, owner->src, choice, error);
  if (!bin)
    return NULL;
  self = g_new (GstClInstance, 1);
  *self = (GstClInstance){ .owner = *owner,
    .bin = gst_object_ref (bin),
    .is_starting = gst_cl_nvidia_is_decoder (choice->name),
    .identity = g_steal_pointer (&identity) };
  self->in = add_pad (self, GST_PAD_SRC);
  self->out = add_pad (self, GST_PAD_SINK);
  link_pads (self);
  g_object_set_data (G_OBJECT (bin), INSTANCE, self);
  gst_element_set_locked_state (bin, TRUE);
  if (gst_element_set_state (bin, GST_STATE_PLAYING) ==
      GST_STATE_CHANGE_FAILURE) {
    gst_cl_fail (error, GST_RESOURCE_ERROR_FAILED, "%s",
        self->complaint ? self->complaint : "It does not start");
    free_instance (self);
    return NULL;
  }
  gst_pad_push_event (self->in, gst_event_new_stream_start ("cldecode"));
  return self;
}

GstElement *
gst_cl_instance_get_bin (GstClInstance *self)
{
  return self->bin;
}

GstFlowReturn
gst_cl_instance_feed (GstClInstance *self, GstBuffer *packet, GstCaps *caps,
    const GstSegment *segment)
{
  if (self->is_starting && !gst_cl_nvidia_take_turn (self->owner.sink))
    return GST_FLOW_FLUSHING;
  g_atomic_int_set (&self->has_turn, self->is_starting);

  if (!self->caps || !gst_caps_is_strictly_equal (self->caps, caps)) {
    if (self->caps)
      g_clear_pointer (&self->identity, g_free);
    self->has_old_rate = FALSE;
    gst_caps_replace (&self->caps, caps);
    gst_pad_push_event (self->in, gst_event_new_caps (caps));
  }
  if (!self->has_segment)
    gst_pad_push_event (self->in, gst_event_new_segment (segment));
  self->has_segment = TRUE;

  GstFlowReturn flow = gst_pad_push (self->in, gst_buffer_ref (packet));
  end_turn (self);
  if (flow != GST_FLOW_OK && flow != GST_FLOW_EOS)
    g_clear_pointer (&self->identity, g_free);
  return flow;
}

void
gst_cl_instance_reconfigure (GstClInstance *self)
{
  gst_pad_push_event (self->out, gst_event_new_reconfigure ());
}

void
gst_cl_instance_drain (GstClInstance *self)
{
  self->is_drained = gst_pad_push_event (self->in, gst_event_new_eos ());
}

gboolean
gst_cl_instance_has_caps (GstClInstance *self)
{
  return self->has_told_caps;
}

gchar *
gst_cl_instance_get_complaint (GstClInstance *self)
{
  GST_OBJECT_LOCK (self->bin);
  gchar *complaint = g_strdup (self->complaint);
  GST_OBJECT_UNLOCK (self->bin);
  return complaint;
}

static GstClockTime
get_time (void)
{
  g_autoptr (GstClock) clock = gst_system_clock_obtain ();

  return gst_clock_get_time (clock);
}

void
gst_cl_instance_close (GstClInstance *self)
{
  if (!self->identity || !self->is_drained || !self->has_frames ||
      self->complaint) {
    free_instance (self);
    return;
  }

  gst_pad_push_event (self->in, gst_event_new_flush_start ());
  gst_pad_push_event (self->in, gst_event_new_flush_stop (TRUE));
  gst_bin_remove (self->owner.bin, self->bin);
  self->owner = (GstClOwner){ 0 };
  self->has_segment = self->has_told_caps = FALSE;
  self->has_frames = self->is_drained = FALSE;
  self->idle_since = get_time ();
  g_mutex_lock (&spares.lock);
  g_queue_push_tail (&spares.instances, self);
  g_mutex_unlock (&spares.lock);
}

void
gst_cl_instance_take_message (GstBin *bin, GstMessage *message)
{
  g_autofree gchar *text = gst_cl_message_describe (message);
  GstClInstance *self = NULL;

  GST_DEBUG_OBJECT (bin, "%s: %s", GST_MESSAGE_SRC_NAME (message), text);
  for (GstObject *part = message->src; part && !self; part = part->parent)
    self = g_object_get_data (G_OBJECT (part), INSTANCE);
  if (self) {
    GST_OBJECT_LOCK (self->bin);
    if (!self->complaint)
      self->complaint = g_steal_pointer (&text);
    GST_OBJECT_UNLOCK (self->bin);
  }
  gst_message_unref (message);
}

void
gst_cl_spares_hold (void)
{
  g_mutex_lock (&spares.lock);
  spares.holds++;
  g_mutex_unlock (&spares.lock);
}

void
gst_cl_spares_release (void)
{
  GQueue unwanted = G_QUEUE_INIT;

  g_mutex_lock (&spares.lock);
  if (--spares.holds == 0) {
    unwanted = spares.instances;
    g_queue_init (&spares.instances);
  }
  g_mutex_unlock (&spares.lock);
  g_queue_clear_full (&unwanted, free_instance);
}

void
gst_cl_spares_expire (void)
{
  g_mutex_lock (&spares.lock);
  GstClInstance *oldest = g_queue_peek_head (&spares.instances);
  oldest = oldest &&
          GST_CLOCK_DIFF (oldest->idle_since, get_time ()) > SPARE_LIFETIME ?
      g_queue_pop_head (&spares.instances) :
      NULL;
  g_mutex_unlock (&spares.lock);
  g_clear_pointer (&oldest, free_instance);
}
