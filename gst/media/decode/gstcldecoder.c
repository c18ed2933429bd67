/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcldecoder.h"

#include "gstclnvidia.h"

#define GST_CAT_DEFAULT gst_cl_decode_debug

/* Fewer packets may all still be inside a decoder that works: 16 for
 * reordering, as many for its threads, and a few more. */
#define MAX_INSIDE 40
/* In packets: when a decoder that has worked on the stream is opened again and
 * gives nothing, damage is the likelier cause. This outlasts a GOP of ten
 * seconds at 60 frames a second. */
#define MAX_DAMAGED (600 + MAX_INSIDE)
/* How much of a camera's video may give no frame: from a key frame on, and
 * while one is awaited, which some cameras send rarely. */
#define FRAME_TIMEOUT (10 * GST_SECOND)
#define KEY_TIMEOUT (60 * GST_SECOND)
/* A stream with no key frame for this long may heal without one. */
#define KEYLESS (30 * GST_SECOND)

typedef struct {
  const gchar *name;
  gchar *reason;
  /* It failed as it started, whatever the packets. */
  gboolean is_certain;
} Failure;

static void
free_failure (gpointer failure)
{
  g_free (((Failure *) failure)->reason);
  g_free (failure);
}

static void
forget_choice (GstClDecoder *self)
{
  g_queue_clear (&self->candidates);
  g_queue_clear_full (&self->failures, free_failure);
  self->has_candidates = self->may_convert = self->is_stale = FALSE;
  self->choice.converts = FALSE;
  self->trusted = NULL;
}

static void
forget_packets (GstClDecoder *self)
{
  g_queue_clear_full (&self->held, (GDestroyNotify) gst_sample_unref);
  self->held_due = 0;
  self->failed_until = GST_CLOCK_TIME_NONE;
}

/* At a decoder's first frame. If that comes from packets on which better
 * decoders failed, they are to blame. Otherwise the packets were damaged. */
static void
judge_failures (GstClDecoder *self, GstClockTime pts)
{
  gboolean is_damage =
      GST_CLOCK_TIME_IS_VALID (pts) && pts > self->failed_until;
  Failure *failure;

  while ((failure = g_queue_pop_head (&self->failures))) {
    if (is_damage && !failure->is_certain) {
      self->is_stale = TRUE;
    } else if (failure->name != self->choice.name &&
        !g_slist_find (self->told, failure->name)) {
      self->told = g_slist_prepend (self->told, (gpointer) failure->name);
      gst_cl_outlet_notify (&self->outlet,
          gst_cl_notice_new_warning (
              "The decoder %s does not work here, so %s takes its place: %s",
              failure->name, self->choice.name, failure->reason));
    }
    free_failure (failure);
  }
}

/* A decoder flags its first frame, though the stream goes on. */
static GstBuffer *
without_discont (GstBuffer *frame)
{
  if (GST_BUFFER_IS_DISCONT (frame)) {
    frame = gst_buffer_make_writable (frame);
    GST_BUFFER_FLAG_UNSET (frame, GST_BUFFER_FLAG_DISCONT);
  }
  return frame;
}

static GstFlowReturn
take_frame (gpointer data, GstBuffer *frame)
{
  GstClDecoder *self = data;
  g_autoptr (GRecMutexLocker) locker =
      g_rec_mutex_locker_new (GST_PAD_GET_STREAM_LOCK (self->outlet.pad));

  if (!g_atomic_int_get (&self->is_alive))
    judge_failures (self, frame->pts);
  g_atomic_int_set (&self->is_alive, TRUE);
  if (!GST_BUFFER_FLAG_IS_SET (frame, GST_BUFFER_FLAG_CORRUPTED)) {
    self->is_proven = self->has_frames = TRUE;
    self->trusted = self->choice.name;
    g_atomic_int_set (&self->fruitless, 0);
  }
  if (self->is_proven && self->is_resting)
    frame = without_discont (frame);
  self->is_resting &= !self->is_proven;
  if (self->is_proven)
    return gst_cl_outlet_push (&self->outlet, frame, FALSE);

  /* A picture that has not yet healed would pass for movement. */
  gst_buffer_unref (frame);
  return GST_FLOW_OK;
}

static gboolean
take_caps (gpointer self, GstCaps *caps)
{
  return gst_cl_outlet_set_caps (&((GstClDecoder *) self)->outlet, caps);
}

/* Returns the one before. */
static GstClInstance *
swap_instance (GstClDecoder *self, GstClInstance *instance)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->instance_lock);
  GstClInstance *old = self->instance;

  self->instance = instance;
  return old;
}

gboolean
gst_cl_decoder_query (GstClDecoder *self, GstQuery *query)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->instance_lock);

  return self->instance &&
      gst_pad_query (
          gst_cl_instance_get_bin (self->instance)->srcpads->data, query);
}

static void
close_instance (GstClDecoder *self)
{
  GstClInstance *instance = swap_instance (self, NULL);

  g_clear_pointer (&instance, gst_cl_instance_close);
  gst_clear_caps (&self->choice.caps);
}

/* Notes why the open decoder is no use, and closes it. */
static void
reject (GstClDecoder *self, const gchar *reason, gboolean is_certain)
{
  Failure failure = { .name = g_queue_pop_head (&self->candidates),
    .reason = g_strdup (reason),
    .is_certain = is_certain };

  close_instance (self);
  GST_INFO_OBJECT (
      self->bin, "passing over %s: %s", failure.name, failure.reason);
  g_queue_push_tail (&self->failures, g_memdup2 (&failure, sizeof failure));

  for (GList *link = GST_CLOCK_TIME_IS_VALID (self->failed_until) ?
           NULL :
           self->held.head;
       link && !is_certain; link = link->next) {
    GstClockTime pts = gst_sample_get_buffer (link->data)->pts;

    if (link == self->held.head ||
        (pts != GST_CLOCK_TIME_NONE && pts > self->failed_until))
      self->failed_until = pts;
  }
}

/* Opens the best decoder that is left, for the packets from @first on. Returns
 * FALSE if there is none. */
static gboolean
open_next (GstClDecoder *self, GstBuffer *first)
{
  GstClOwner owner = { .bin = self->bin,
    .sink = self->sink,
    .src = self->outlet.pad,
    .take_caps = take_caps,
    .take_frame = take_frame,
    .data = self };

  /* If downstream takes no decoder's frames, it may take them converted. */
  while (self->candidates.head || !self->has_candidates ||
      (self->may_convert && !self->choice.converts)) {
    g_autoptr (GError) error = NULL;

    if (!self->candidates.head) {
      self->choice.converts = self->has_candidates;
      self->candidates = gst_cl_choice_list (self->caps);
      self->has_candidates = TRUE;
      continue;
    }
    self->choice = (GstClChoice){ .name = self->candidates.head->data,
      .caps = gst_caps_ref (self->caps),
      .turn = self->turn,
      .converts = self->choice.converts,
      .is_live = self->outlet.is_live,
      .has_one_thread = self->choice.has_one_thread };
    self->is_alive = self->is_proven = FALSE;
    swap_instance (
        self, gst_cl_instance_open (&owner, &self->choice, first, &error));
    if (self->instance) {
      GST_INFO_OBJECT (self->bin, "decoding with %s", self->choice.name);
      return TRUE;
    }
    reject (self, error->message, TRUE);
  }
  return FALSE;
}

static GstFlowReturn
feed (GstClDecoder *self, GstBuffer *packet, GstCaps *caps)
{
  if (gst_pad_check_reconfigure (self->outlet.pad) &&
      gst_cl_instance_has_caps (self->instance))
    gst_cl_instance_reconfigure (self->instance);

  GstFlowReturn flow = gst_cl_instance_feed (
      self->instance, packet, caps, &self->outlet.segment);
  self->is_past_stop |= flow == GST_FLOW_EOS;
  return flow;
}

static gboolean
is_downstream_open (GstClDecoder *self)
{
  return g_atomic_int_get (&self->outlet.flow) == GST_FLOW_OK &&
      !GST_PAD_IS_FLUSHING (self->outlet.pad);
}

/* No decoder has given a frame. The next key frame may do better, unless none
 * has even started. */
static void
give_up (GstClDecoder *self)
{
  const Failure *first = g_queue_peek_head (&self->failures);
  gboolean is_hopeless = TRUE;

  for (GList *link = self->failures.head; link; link = link->next)
    is_hopeless &= ((Failure *) link->data)->is_certain;
  g_free (self->excuse);
  self->excuse =
      first ? g_strdup_printf (" (%s: %s)", first->name, first->reason) : NULL;
  if (is_hopeless) {
    GST_ELEMENT_ERROR (self->bin, STREAM, CODEC_NOT_FOUND,
        ("GStreamer has no decoder %sfor its video, which is %s%s",
            first ? "that starts " : "",
            gst_structure_get_name (gst_caps_get_structure (self->caps, 0)),
            first ? self->excuse : ""),
        (NULL));
    g_atomic_int_set (&self->outlet.flow, GST_FLOW_ERROR);
  }
  forget_choice (self);
  forget_packets (self);
}

/* Why the decoder @name has given no frame, if it does not say. */
static const gchar *
explain (const gchar *name, GstFlowReturn flow)
{
  if (flow == GST_FLOW_NOT_NEGOTIATED)
    return "It does not take this video, or gives no frames that downstream "
           "takes";
  return flow == GST_FLOW_ERROR && gst_cl_nvidia_is_decoder (name) ?
      "The GPU has no decoder left to give, or none for this video" :
      "It gives no frames";
}

/* While the open decoder has given nothing and has failed with @flow, or has
 * had enough packets, this gives them to the next. With @drains, it is closed.
 */
static void
review (GstClDecoder *self, GstFlowReturn flow, gboolean drains)
{
  while (self->instance) {
    gboolean is_trusted = self->trusted == self->choice.name;
    guint patience = is_trusted ? MAX_DAMAGED : MAX_INSIDE;

    if (drains && flow >= GST_FLOW_EOS)
      gst_cl_instance_drain (self->instance);
    if (g_atomic_int_get (&self->is_alive) || !is_downstream_open (self) ||
        (flow >= GST_FLOW_EOS && self->held_due < (drains ? 1 : patience)))
      break;

    g_autofree gchar *complaint =
        gst_cl_instance_get_complaint (self->instance);
    /* Frames that are still inside a trusted decoder show that it failed on
     * damage. An error from this drain is not the cause. */
    if (flow < GST_FLOW_EOS && is_trusted) {
      gst_cl_instance_drain (self->instance);
      if (g_atomic_int_get (&self->is_alive) || !is_downstream_open (self))
        break;
    }

    self->may_convert |= flow == GST_FLOW_NOT_NEGOTIATED ||
        !gst_cl_instance_has_caps (self->instance);
    reject (
        self, complaint ? complaint : explain (self->choice.name, flow), FALSE);
    flow = GST_FLOW_OK;
    if (!open_next (self, gst_sample_get_buffer (self->held.head->data)))
      give_up (self);
    for (GList *link = self->held.head; link && flow >= GST_FLOW_EOS;
         link = link->next)
      flow = feed (self, gst_sample_get_buffer (link->data),
          gst_sample_get_caps (link->data));
  }

  /* A decoder that damage has upset starts afresh at the next key frame. */
  if (self->instance && flow < GST_FLOW_EOS && is_downstream_open (self)) {
    GST_INFO_OBJECT (self->bin, "%s has failed", self->choice.name);
    gst_cl_instance_drain (self->instance);
  }
  if (drains || flow < GST_FLOW_EOS)
    close_instance (self);
  if (!self->instance || g_atomic_int_get (&self->is_alive))
    forget_packets (self);
}

void
gst_cl_decoder_drain (GstClDecoder *self)
{
  review (self, GST_FLOW_OK, TRUE);
  gst_cl_outlet_release (&self->outlet, FALSE);
}

/* Asks a camera's source for a new connection if its packets give no frames. */
static void
watch_for_frames (GstClDecoder *self, GstClockTime pts, gboolean is_key)
{
  if (g_atomic_int_add (&self->fruitless, 1) == 0) {
    self->barren_since = pts;
    self->barren_key = self->is_proven ? pts : GST_CLOCK_TIME_NONE;
    self->has_complained = FALSE;
  }
  if (is_key)
    self->barren_key = MIN (self->barren_key, pts);
  if (!self->outlet.is_live || self->has_complained ||
      !GST_CLOCK_TIME_IS_VALID (pts) ||
      g_atomic_int_get (&self->fruitless) <= MAX_INSIDE ||
      (pts < self->barren_since + KEY_TIMEOUT &&
          (pts < self->barren_key || pts - self->barren_key < FRAME_TIMEOUT)))
    return;

  g_autofree gchar *reason =
      g_strconcat ("Its video cannot be decoded", self->excuse, NULL);
  self->has_complained = TRUE;
  if (!gst_pad_push_event (self->sink,
          gst_event_new_custom (GST_EVENT_CUSTOM_UPSTREAM,
              gst_structure_new (GST_CL_RECONNECT, "reason", G_TYPE_STRING,
                  reason, "running-time", G_TYPE_UINT64,
                  gst_segment_to_running_time (
                      &self->outlet.segment, GST_FORMAT_TIME, pts),
                  NULL))))
    gst_cl_outlet_notify (
        &self->outlet, gst_cl_notice_new_warning ("%s", reason));
}

static void
decode (GstClDecoder *self, GstBuffer *packet)
{
  const GstSegment *segment = &self->outlet.segment;
  GstClockTime pts = packet->pts;
  gboolean is_key =
      !GST_BUFFER_FLAG_IS_SET (packet, GST_BUFFER_FLAG_DELTA_UNIT) &&
      (self->instance ||
          gst_cl_find_entry (self->caps, packet) != GST_CL_ENTRY_NONE);
  gboolean is_due = !GST_CLOCK_TIME_IS_VALID (pts) ||
      (pts >= segment->start && pts < segment->stop);

  if (self->instance &&
      (!gst_cl_choice_is_same (self->choice.caps, self->caps) ||
          (is_key && (self->is_stale || self->choice.turn != self->turn)))) {
    gst_cl_decoder_drain (self);
    forget_choice (self);
  }
  self->follows_gap = FALSE;
  gst_cl_outlet_expect (&self->outlet, packet);
  if (is_due)
    watch_for_frames (self, pts, is_key);

  /* What comes before a key frame refers to pictures that are missing. */
  if (!self->instance && !is_key &&
      !(is_due && !self->has_frames && pts != GST_CLOCK_TIME_NONE &&
          !GST_CLOCK_TIME_IS_VALID (self->barren_key) &&
          pts > self->barren_since + KEYLESS))
    return;
  if (!self->instance && !open_next (self, packet)) {
    give_up (self);
    return;
  }
  if (!g_atomic_int_get (&self->is_alive)) {
    g_queue_push_tail (
        &self->held, gst_sample_new (packet, self->caps, NULL, NULL));
    self->held_due += is_due;
  }
  review (self, feed (self, packet, self->caps), FALSE);
}

/* The frames will be upright, so the tag must not turn them again. */
static GstEvent *
take_orientation (GstClDecoder *self, GstEvent *event)
{
  GstTagList *tags;

  gst_event_parse_tag (event, &tags);
  if (!gst_video_orientation_from_tag (tags, &self->turn))
    return event;
  tags = gst_tag_list_copy (tags);
  gst_tag_list_remove_tag (tags, GST_TAG_IMAGE_ORIENTATION);
  gst_event_unref (event);
  return gst_event_new_tag (tags);
}

/* Later packets are not related to those so far. */
static void
take_break (GstClDecoder *self, gboolean is_end)
{
  gst_cl_decoder_drain (self);
  if (is_end && !self->has_frames && g_atomic_int_get (&self->fruitless) > 0 &&
      is_downstream_open (self) && !self->outlet.is_live)
    GST_ELEMENT_ERROR (self->bin, STREAM, DECODE,
        ("It has no picture that can be decoded%s",
            self->excuse ? self->excuse : ""),
        (NULL));
  gst_cl_outlet_release (&self->outlet, TRUE);
  forget_choice (self);
  self->fruitless = self->is_proven = self->is_past_stop = 0;
}

static void
take_upstream_event (GstClDecoder *self, GstEvent *event)
{
  GstEventType type = GST_EVENT_TYPE (event);
  GstCaps *caps;

  if (type == GST_EVENT_CAPS) {
    gst_event_parse_caps (event, &caps);
    if (!self->instance && self->caps &&
        !gst_cl_choice_is_same (self->caps, caps))
      forget_choice (self);
    gst_caps_replace (&self->caps, caps);
    gst_event_unref (event);
    return;
  }
  if (type == GST_EVENT_EOS || type == GST_EVENT_SEGMENT ||
      type == GST_EVENT_STREAM_START || type == GST_EVENT_SEGMENT_DONE ||
      gst_event_has_name (event, GST_CL_OFFLINE))
    take_break (self, type == GST_EVENT_EOS);
  /* Two gaps in a row say that no packet is about to push the frames out. */
  if (type == GST_EVENT_GAP && self->follows_gap)
    gst_cl_decoder_drain (self);
  self->follows_gap |= type == GST_EVENT_GAP;

  gst_cl_outlet_defer (&self->outlet,
      type == GST_EVENT_TAG ? take_orientation (self, event) : event);
  if (!self->instance && !(self->is_resting && self->is_proven))
    gst_cl_outlet_release (&self->outlet, FALSE);
}

GstFlowReturn
gst_cl_decoder_push (GstClDecoder *self, gpointer item)
{
  if (GST_IS_EVENT (item)) {
    take_upstream_event (self, item);
    return g_atomic_int_get (&self->outlet.flow);
  }

  /* Upstream ends by itself, and another branch may want more than this one. */
  g_autoptr (GstBuffer) packet = item;
  if (!self->caps)
    return GST_FLOW_NOT_NEGOTIATED;
  if (!self->is_past_stop)
    decode (self, packet);
  return gst_cl_decoder_get_flow (self);
}

gboolean
gst_cl_decoder_can_rest (
    GstClDecoder *self, const GstClChoice *choice, const GstCaps *caps)
{
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (self->outlet.pad);

  return (self->instance || self->is_resting) && self->is_proven &&
      !self->is_stale && !self->is_past_stop &&
      choice->name == self->choice.name && choice->turn == self->turn &&
      !gst_pad_needs_reconfigure (self->outlet.pad) && current &&
      gst_caps_is_equal (current, caps);
}

void
gst_cl_decoder_push_decoded (
    GstClDecoder *self, GstBuffer *packet, GstBuffer *frame)
{
  if (self->instance)
    gst_cl_decoder_drain (self);
  self->is_resting = TRUE;
  gst_cl_outlet_expect (&self->outlet, packet);
  gst_buffer_unref (packet);
  gst_cl_outlet_push (&self->outlet, without_discont (frame), FALSE);
}

GstFlowReturn
gst_cl_decoder_get_flow (GstClDecoder *self)
{
  return GST_PAD_IS_FLUSHING (self->outlet.pad) ?
      GST_FLOW_FLUSHING :
      g_atomic_int_get (&self->outlet.flow);
}

void
gst_cl_decoder_reset (GstClDecoder *self)
{
  close_instance (self);
  forget_choice (self);
  forget_packets (self);
  gst_cl_outlet_reset (&self->outlet);
  g_clear_pointer (&self->excuse, g_free);
  self->is_resting = FALSE;
  self->fruitless = self->is_proven = self->has_frames = self->is_past_stop = 0;
}
