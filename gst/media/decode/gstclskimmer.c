/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclskimmer.h"

#define GST_CAT_DEFAULT gst_cl_decode_debug

/* Key frames that are closer than this are not all looked at, and too much
 * comes and goes between those that are further apart than this. Both allow for
 * rates such as 29.97. */
#define SHORTEST_GROUP SECONDS (0.9)
#define LONGEST_GROUP SECONDS (4.1)
/* The groups that may wait. A decoder holds back a frame for each of up to 16
 * threads, and a few more for their order. */
#define MAX_WAITING 24
/* How often a wait for the scout looks for a flush, and after how many such
 * ticks the scout is drained. */
#define TICK (20 * G_TIME_SPAN_MILLISECOND)
#define TICKS 100
/* One frame shows less than a track does, so the scout takes regions of this
 * share of the least area. */
#define SCOUT_AREA 0.5
#define SCOUT \
  "queue max-size-buffers=0 max-size-bytes=0 max-size-time=0 ! cldecode ! " \
  "queue max-size-buffers=8 max-size-bytes=64000000 max-size-time=0 ! " \
  "clmotion name=motion"
/* On the scout's bin: the queue of its key frames, as GstSample, and errors. */
#define RESULTS "gst-cl-results"

/* The video from one key frame that is looked at up to the next. */
typedef struct {
  /* Of packets and events. */
  GQueue items;
  GstClockTimeDiff time;
  /* It starts or ends at a gap. */
  gboolean has_loss;
  /* The scout's. The key frame is NULL unless it showed nothing. */
  gboolean is_judged;
  GstSample *quiet_frame;
} Group;

struct _GstClSkimmer {
  GstClDecoder *decoder;
  GstElement *motion, *scout;
  GstPad *in, *out;
  GAsyncQueue *results;
  /* Only the last is still growing. */
  GQueue groups;
  gboolean has_begun, follows_gap, has_given_up;
};

static void
free_group (gpointer data)
{
  Group *group = data;

  g_queue_clear_full (&group->items, (GDestroyNotify) gst_mini_object_unref);
  g_clear_pointer (&group->quiet_frame, gst_sample_unref);
  g_free (group);
}

static void
give_up (GstClSkimmer *self, const gchar *why)
{
  if (!self->has_given_up)
    GST_ELEMENT_INFO (self->decoder->bin, STREAM, FORMAT,
        ("%s, so all of it is decoded, and none skimmed", why), (NULL));
  self->has_given_up = TRUE;
}

/* Takes a result, and gives it to its group. The groups before that have had
 * no frame, and so stay in doubt. */
static void
hear_scout (GstClSkimmer *self, gpointer result)
{
  if (GST_IS_MESSAGE (result)) {
    g_autofree gchar *text = gst_cl_message_describe (result);

    if (!self->has_given_up)
      gst_cl_outlet_notify (&self->decoder->outlet,
          gst_cl_notice_new_warning (
              "Skimming has failed, so all of it is decoded: %s", text));
    self->has_given_up = TRUE;
    gst_message_unref (result);
    return;
  }

  g_autoptr (GstSample) sample = result;
  GstBuffer *frame = gst_sample_get_buffer (sample);
  for (GList *link = self->groups.head; link; link = link->next) {
    Group *group = link->data;

    if (group->time > (GstClockTimeDiff) frame->pts)
      break;
    if (!group->is_judged && group->time == (GstClockTimeDiff) frame->pts &&
        !gst_buffer_get_meta (
            frame, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) &&
        !GST_BUFFER_FLAG_IS_SET (frame, GST_BUFFER_FLAG_CORRUPTED))
      group->quiet_frame = gst_sample_ref (sample);
    group->is_judged = TRUE;
  }
}

/* Returns whether the scout has judged @group. With @waits, it has. */
static gboolean
is_judged (GstClSkimmer *self, Group *group, gboolean waits)
{
  g_autoptr (GstQuery) drain = gst_query_new_drain ();
  gpointer result;

  for (guint ticks = 0; !group->is_judged && !self->has_given_up;) {
    if ((result = g_async_queue_timeout_pop (self->results, waits * TICK)))
      hear_scout (self, result);
    else if (!waits)
      return FALSE;
    else if (ticks > TICKS || GST_PAD_IS_FLUSHING (self->decoder->sink))
      break;
    else if (ticks++ == TICKS)
      gst_pad_peer_query (self->in, drain);
  }
  return group->is_judged = TRUE;
}

static gboolean
is_downstream_at_rest (GstClSkimmer *self)
{
  g_autoptr (GstQuery) drain = gst_query_new_drain ();
  gboolean is_stirring;

  gst_cl_decoder_drain (self->decoder);
  gst_pad_peer_query (self->decoder->outlet.pad, drain);
  g_object_get (self->motion, "stirring", &is_stirring, NULL);
  return !is_stirring;
}

/* The key frame stands for the whole group, which would otherwise be a hole. */
static GstFlowReturn
pass_key_frame (GstClSkimmer *self, const Group *group, GstClockTimeDiff end)
{
  GstClFrameOutlet *outlet = &self->decoder->outlet;
  GstBuffer *frame =
      gst_buffer_copy (gst_sample_get_buffer (group->quiet_frame));

  GST_LOG_OBJECT (self->decoder->bin, "skimming %" GST_PTR_FORMAT, frame);
  gst_buffer_add_custom_meta (frame, GST_CL_STAND_IN_META);
  frame->duration = end - group->time;
  gst_cl_outlet_expect (outlet, frame);
  return gst_cl_outlet_push (outlet, frame, TRUE);
}

/* Passes on the groups whose fate is known, or with @is_over all of them. */
static GstFlowReturn
pass_on (GstClSkimmer *self, gboolean is_over)
{
  GstFlowReturn flow = GST_FLOW_OK;
  Group *group;

  while ((group = g_queue_peek_head (&self->groups))) {
    Group *next = g_queue_peek_nth (&self->groups, 1);

    if (next ? !is_judged (
                   self, next, is_over || self->groups.length > MAX_WAITING) :
               !is_over && !self->has_given_up)
      break;

    /* What is in view from the start shows only as it moves. */
    gboolean is_quiet = next && group->quiet_frame && next->quiet_frame &&
        !group->has_loss && !next->has_loss && !self->has_given_up &&
        self->has_begun && is_downstream_at_rest (self) &&
        gst_cl_outlet_set_caps (
            &self->decoder->outlet, gst_sample_get_caps (group->quiet_frame));
    if (is_quiet)
      flow = pass_key_frame (self, group, next->time);
    while (group->items.head) {
      gpointer item = g_queue_pop_head (&group->items);

      if (GST_IS_BUFFER (item) && (is_quiet || flow != GST_FLOW_OK))
        gst_buffer_unref (item);
      else
        flow = gst_cl_decoder_push (self->decoder, item);
    }
    self->has_begun = TRUE;
    free_group (g_queue_pop_head (&self->groups));
  }
  return flow;
}

static void
add_packet (GstClSkimmer *self, GstBuffer *packet)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (self->in);
  Group *group = g_queue_peek_tail (&self->groups);
  GstClockTimeDiff length =
      group ? GST_CLOCK_DIFF (group->time, packet->pts) : 0;
  gboolean is_key =
      !GST_BUFFER_FLAG_IS_SET (packet, GST_BUFFER_FLAG_DELTA_UNIT);

  if (!GST_BUFFER_PTS_IS_VALID (packet))
    give_up (self, "Its packets do not say when they are shown");
  else if (length > LONGEST_GROUP && !self->follows_gap)
    give_up (self, "Its key frames are more than 4 seconds apart");
  else if (is_key && gst_cl_find_entry (caps, packet) == GST_CL_ENTRY_GRADUAL)
    give_up (self, "It has intra refresh in the place of key frames");

  if (!group || self->follows_gap || (is_key && length >= SHORTEST_GROUP)) {
    group = g_new (Group, 1);
    *group = (Group){
      .time = packet->pts, .has_loss = self->follows_gap, .is_judged = !is_key
    };
    g_queue_push_tail (&self->groups, group);
    if (is_key && !self->has_given_up)
      gst_pad_push (self->in, gst_buffer_ref (packet));
  }
  self->follows_gap = FALSE;
  g_queue_push_tail (&group->items, packet);
}

GstFlowReturn
gst_cl_skimmer_push (GstClSkimmer *self, gpointer item)
{
  GstEventType type = GST_IS_EVENT (item) ? GST_EVENT_TYPE (item) : 0;
  Group *last = g_queue_peek_tail (&self->groups);

  if (!type) {
    add_packet (self, item);
    return pass_on (self, FALSE);
  }

  self->follows_gap |= type == GST_EVENT_GAP;
  if (GST_EVENT_IS_STICKY (item))
    gst_pad_push_event (self->in, gst_event_ref (item));
  if (last && type != GST_EVENT_EOS && type != GST_EVENT_SEGMENT) {
    g_queue_push_tail (&last->items, item);
    return GST_FLOW_OK;
  }
  pass_on (self, TRUE);
  return gst_cl_decoder_push (self->decoder, item);
}

static GstFlowReturn
take_key_frame (GstPad *pad, GstObject *parent, GstBuffer *taken)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  g_autoptr (GstBuffer) frame = taken;
  GstClSkimmer *self = gst_pad_get_element_private (pad);

  g_async_queue_push (self->results, gst_sample_new (frame, caps, NULL, NULL));
  return GST_FLOW_OK;
}

static gboolean
take_scouts_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  /* A frame that is later than all others ends every wait for one. */
  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS) {
    GstBuffer *last = gst_buffer_new ();

    last->pts = G_MAXINT64;
    take_key_frame (pad, parent, last);
  }
  gst_event_unref (event);
  return TRUE;
}

/* The scout's frames go downstream, so they need caps that downstream takes.
 * Told that any layout will do, a decoder may be spared a copy. */
static gboolean
answer_scout (GstPad *pad, GstObject *parent, GstQuery *query)
{
  GstClSkimmer *self = gst_pad_get_element_private (pad);

  if (GST_QUERY_TYPE (query) == GST_QUERY_CAPS)
    return gst_pad_peer_query (self->decoder->outlet.pad, query);
  if (GST_QUERY_TYPE (query) != GST_QUERY_ALLOCATION)
    return gst_pad_query_default (pad, parent, query);
  gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  return TRUE;
}

gboolean
gst_cl_skimmer_take_message (GstBin *bin, GstMessage *message)
{
  GAsyncQueue *results = NULL;

  for (GstObject *part = message->src;
       part && part != GST_OBJECT (bin) && !results; part = part->parent)
    results = g_object_get_data (G_OBJECT (part), RESULTS);
  if (!results ||
      !(message->type == GST_MESSAGE_ERROR ||
          message->type == GST_MESSAGE_WARNING ||
          message->type == GST_MESSAGE_ELEMENT))
    return FALSE;
  if (message->type == GST_MESSAGE_ERROR)
    g_async_queue_push (results, gst_message_ref (message));
  gst_message_unref (message);
  return TRUE;
}

/* The scout has the zones and the sensitivity of @model, and no judgement. */
static void
set_up_scout (GstElement *scout, GstElement *model)
{
  static const gchar *const copied[] = { "device", "analysis-width",
    "sensitivity", "learning-rate", "ignore" };
  g_autoptr (GstElement) motion =
      gst_bin_get_by_name (GST_BIN (scout), "motion");
  gdouble area;

  for (guint i = 0; i < G_N_ELEMENTS (copied); i++) {
    g_auto (GValue) value = G_VALUE_INIT;

    g_object_get_property (G_OBJECT (model), copied[i], &value);
    if (!g_param_value_defaults (g_object_class_find_property (
                                     G_OBJECT_GET_CLASS (model), copied[i]),
            &value))
      g_object_set_property (G_OBJECT (motion), copied[i], &value);
  }
  g_object_get (model, "min-area-ratio", &area, NULL);
  g_object_set (motion, "min-area-ratio", SCOUT_AREA * area, "post-messages",
      FALSE, NULL);
  gst_util_set_object_arg (G_OBJECT (motion), "report", "regions");
}

static gboolean
copy_event (GstPad *pad, GstEvent **event, gpointer in)
{
  gst_pad_push_event (in, gst_event_ref (*event));
  return TRUE;
}

GstClSkimmer *
gst_cl_skimmer_new (GstClDecoder *decoder)
{
  g_autoptr (GstQuery) query = gst_query_new_custom (
      GST_QUERY_CUSTOM, gst_structure_new_empty (GST_CL_MOTION_QUERY));
  GstElement *scout;

  if (!gst_pad_peer_query (decoder->outlet.pad, query) ||
      !(scout = gst_cl_bin_add (decoder->bin, SCOUT, NULL)))
    return NULL;

  GstClSkimmer *self = g_new (GstClSkimmer, 1);
  *self = (GstClSkimmer){ .decoder = decoder, .scout = scout };
  gst_structure_get (gst_query_get_structure (query), "element",
      GST_TYPE_ELEMENT, &self->motion, NULL);
  set_up_scout (scout, self->motion);
  self->results =
      g_async_queue_new_full ((GDestroyNotify) gst_mini_object_unref);
  g_object_set_data (G_OBJECT (scout), RESULTS, self->results);

  self->in = gst_object_ref_sink (gst_pad_new (NULL, GST_PAD_SRC));
  self->out = gst_object_ref_sink (gst_pad_new (NULL, GST_PAD_SINK));
  gst_pad_set_element_private (self->out, self);
  gst_pad_set_chain_function (self->out, take_key_frame);
  gst_pad_set_event_function (self->out, take_scouts_event);
  gst_pad_set_query_function (self->out, answer_scout);
  gst_pad_set_active (self->in, TRUE);
  gst_pad_set_active (self->out, TRUE);
  gst_pad_link_full (
      self->in, scout->sinkpads->data, GST_PAD_LINK_CHECK_NOTHING);
  gst_pad_link_full (
      scout->srcpads->data, self->out, GST_PAD_LINK_CHECK_NOTHING);
  gst_element_set_locked_state (scout, TRUE);
  gst_element_set_state (scout, GST_STATE_PLAYING);
  gst_pad_sticky_events_foreach (decoder->sink, copy_event, self->in);
  return self;
}

void
gst_cl_skimmer_free (GstClSkimmer *self)
{
  gst_cl_bin_remove (self->scout);
  g_queue_clear_full (&self->groups, free_group);
  g_async_queue_unref (self->results);
  gst_object_unref (self->in);
  gst_object_unref (self->out);
  gst_object_unref (self->motion);
  g_free (self);
}
