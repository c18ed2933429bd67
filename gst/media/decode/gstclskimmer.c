/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclskimmer.h"

#define GST_CAT_DEFAULT gst_cl_decode_debug

/* Key frames that are closer than this are not all looked at, and too much
 * comes and goes between those that are further apart than this. Both allow for
 * rates such as 29.97. */
#define SHORTEST_GROUP SECONDS (0.9)
#define LONGEST_GROUP SECONDS (4.1)
/* What is held of a camera at most: LONGEST_GROUP at over 100 Mbit/s. */
#define MAX_HELD_BYTES (64 << 20)
/* A recording's groups that may wait. A decoder holds back a frame for each of
 * up to 16 threads, and a few more for their order. */
#define MAX_WAITING 24
/* How often a wait for the scout looks for a flush, and after how many such
 * ticks the scout is hurried. */
#define TICK (20 * G_TIME_SPAN_MILLISECOND)
#define TICKS 100
/* One frame shows less than a track does, so the scout takes regions of this
 * share of the least area. */
#define SCOUT_AREA 0.5
#define SCOUT \
  "queue name=packets max-size-buffers=0 max-size-bytes=0 max-size-time=0 ! " \
  "cldecode ! " \
  "queue max-size-buffers=8 max-size-bytes=64000000 max-size-time=0 ! " \
  "clmotion name=motion"
/* A custom event that has the scout give up the frames that it holds. Its `pts`
 * is that of the last key frame before it. */
#define HURRY "GstClHurry"
/* On the scout's bin: the queue of its errors, and of a GstSample for each key
 * frame. That has the frame and its caps if it is quiet, and else only a PTS.
 */
#define RESULTS "gst-cl-results"

/* The video from one key frame that is looked at up to the next. */
typedef struct {
  /* Of packets and events. */
  GQueue items;
  GstClockTimeDiff time;
  gsize bytes;
  /* It starts at a gap or another break, or with the stream. */
  gboolean follows_break;
  /* The scout's. The key frame is NULL unless it showed nothing. */
  gboolean is_judged;
  GstSample *quiet_frame;
  /* While it grows: it waits for the next key frame, or it goes to the decoder
   * as it comes. A recording's may be neither. */
  gboolean is_held, is_decoded;
} Group;

struct _GstClSkimmer {
  GstClDecoder *decoder;
  /* The clmotion downstream, the scout's bin, and the clmotion in that. */
  GstElement *motion, *scout, *scout_motion;
  GstPad *in, *out;
  GAsyncQueue *results;
  /* Only the last is still growing. */
  GQueue groups;
  /* The video cannot be skimmed as it is now, and that has been told. */
  gboolean is_unfit, has_told;
  gboolean is_live, has_failed;
};

static void
free_group (gpointer data)
{
  Group *group = data;

  g_queue_clear_full (&group->items, (GDestroyNotify) gst_mini_object_unref);
  g_clear_pointer (&group->quiet_frame, gst_sample_unref);
  g_free (group);
}

static gboolean
has_given_up (const GstClSkimmer *self)
{
  return self->is_unfit || self->has_failed;
}

static void
give_up (GstClSkimmer *self, const gchar *why)
{
  if (!self->has_told && !self->has_failed)
    GST_ELEMENT_INFO (self->decoder->bin, STREAM, FORMAT,
        ("%s, so all of it is decoded, and none skimmed", why), (NULL));
  self->is_unfit = self->has_told = TRUE;
}

/* Returns NULL if no clmotion answers on @pad. */
static GstStructure *
ask_motion (GstPad *pad)
{
  g_autoptr (GstQuery) query = gst_query_new_custom (
      GST_QUERY_CUSTOM, gst_structure_new_empty (GST_CL_MOTION_QUERY));
  gboolean has_answer = GST_PAD_IS_SRC (pad) ? gst_pad_peer_query (pad, query) :
                                               gst_pad_query (pad, query);

  return has_answer ? gst_structure_copy (gst_query_get_structure (query)) :
                      NULL;
}

/* Whether the clmotion on @pad needs every frame. With @is_urgent, it does
 * until it has told its endings, which stand-ins would put off by up to two
 * groups. */
static gboolean
needs_frames (GstPad *pad, gboolean is_urgent)
{
  g_autoptr (GstStructure) answer = ask_motion (pad);
  gboolean is_unsettled = TRUE, owes_ending = FALSE;

  if (answer)
    gst_structure_get (answer, "is-unsettled", G_TYPE_BOOLEAN, &is_unsettled,
        "owes-ending", G_TYPE_BOOLEAN, &owes_ending, NULL);
  return is_unsettled || (is_urgent && owes_ending);
}

/* Takes a result, and gives it to its group. The groups before that have had
 * no frame, and so stay in doubt. */
static void
hear_scout (GstClSkimmer *self, gpointer result)
{
  if (GST_IS_MESSAGE (result)) {
    g_autofree gchar *text = gst_cl_message_describe (result);

    if (!self->has_failed)
      gst_cl_outlet_notify (&self->decoder->outlet,
          gst_cl_notice_new_warning (
              "Skimming has failed, so all of it is decoded: %s", text));
    self->has_failed = TRUE;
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
        gst_sample_get_caps (sample))
      group->quiet_frame = gst_sample_ref (sample);
    group->is_judged = TRUE;
  }
}

/* Returns FALSE if the scout takes no more. */
static gboolean
hurry_scout (GstClSkimmer *self)
{
  const Group *last = g_queue_peek_tail (&self->groups);

  return gst_pad_push_event (self->in,
      gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM,
          gst_structure_new (HURRY, "pts", G_TYPE_INT64, last->time, NULL)));
}

/* Returns whether the scout has judged @group. With @waits, it has. */
static gboolean
is_judged (GstClSkimmer *self, Group *group, gboolean waits)
{
  gpointer result;

  for (guint ticks = 0; !group->is_judged && !has_given_up (self);) {
    if ((result = g_async_queue_timeout_pop (self->results, waits * TICK)))
      hear_scout (self, result);
    else if (!waits)
      return FALSE;
    else if (GST_PAD_IS_FLUSHING (self->decoder->sink) ||
        (++ticks % TICKS == 0 && !hurry_scout (self)))
      break;
  }
  return group->is_judged = TRUE;
}

static gboolean
is_downstream_at_rest (GstClSkimmer *self)
{
  g_autoptr (GstQuery) drain = gst_query_new_drain ();
  GstPad *pad = self->decoder->outlet.pad;

  /* This answer may be a few frames old, but spares the decoder a new start. */
  if (self->is_live && needs_frames (pad, TRUE))
    return FALSE;
  gst_cl_decoder_drain (self->decoder);
  gst_pad_peer_query (pad, drain);
  return !needs_frames (pad, self->is_live);
}

/* Whether @group's key frame is a reason not to decode. What is in view from
 * the start, or after a break, shows only as it moves. */
static gboolean
starts_quietly (const GstClSkimmer *self, const Group *group)
{
  return group->quiet_frame && !group->follows_break && !has_given_up (self);
}

/* Returns whether @group, which is still growing, goes to the decoder now. */
static gboolean
is_due (GstClSkimmer *self, Group *group)
{
  if (self->is_live && !group->is_held && !group->is_decoded) {
    is_judged (self, group, TRUE);
    group->is_held =
        starts_quietly (self, group) && is_downstream_at_rest (self);
    group->is_decoded = !group->is_held;
    GST_DEBUG_OBJECT (self->decoder->bin, "%s from %" GST_STIME_FORMAT,
        group->is_held ? "holding packets" : "decoding",
        GST_STIME_ARGS (group->time));
  }
  return group->is_decoded |= has_given_up (self);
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
  /* The camera gives frames, whatever became of the last packets decoded. */
  g_atomic_int_set (&self->decoder->fruitless, 0);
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
    gboolean waits =
        is_over || self->is_live || self->groups.length > MAX_WAITING;

    if (next ? !is_judged (self, next, waits) :
               !is_over && !is_due (self, group))
      break;

    gboolean is_quiet = next && !group->is_decoded &&
        starts_quietly (self, group) && starts_quietly (self, next) &&
        (group->is_held || is_downstream_at_rest (self)) &&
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
    if (!next && !is_over)
      break;
    free_group (g_queue_pop_head (&self->groups));
  }
  return flow;
}

/* Passes on all that waits. The next packet is not related to it. */
static void
take_break (GstClSkimmer *self)
{
  if (self->groups.length > 1)
    hurry_scout (self);
  pass_on (self, TRUE);
}

static void
update_property (GstElement *element, const gchar *name, const GValue *value)
{
  g_auto (GValue) old = G_VALUE_INIT;

  g_object_get_property (G_OBJECT (element), name, &old);
  if (g_param_values_cmp (
          g_object_class_find_property (G_OBJECT_GET_CLASS (element), name),
          value, &old) != 0)
    g_object_set_property (G_OBJECT (element), name, value);
}

/* The scout has the zones and the sensitivity that downstream has now. */
static void
brief_scout (GstClSkimmer *self)
{
  static const gchar *const copied[] = { "device", "analysis-width",
    "sensitivity", "learning-rate", "ignore" };
  gdouble area;

  for (guint i = 0; i < G_N_ELEMENTS (copied); i++) {
    g_auto (GValue) value = G_VALUE_INIT;

    g_object_get_property (G_OBJECT (self->motion), copied[i], &value);
    update_property (self->scout_motion, copied[i], &value);
  }
  g_object_get (self->motion, "min-area-ratio", &area, NULL);
  g_object_set (self->scout_motion, "min-area-ratio", SCOUT_AREA * area, NULL);
}

static GstClEntry
find_entry (GstClSkimmer *self, GstBuffer *packet)
{
  if (GST_BUFFER_FLAG_IS_SET (packet, GST_BUFFER_FLAG_DELTA_UNIT))
    return GST_CL_ENTRY_NONE;

  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (self->in);
  return gst_cl_find_entry (caps, packet);
}

/* Gives up if @packet shows that the video cannot be skimmed. It follows those
 * of @group, which may be NULL. */
static void
check_fitness (GstClSkimmer *self, const Group *group, const GstBuffer *packet,
    GstClEntry entry)
{
  /* A camera runs for months, and may change its ways. */
  if (self->is_live && entry != GST_CL_ENTRY_NONE)
    self->is_unfit = FALSE;

  if (!GST_BUFFER_PTS_IS_VALID (packet))
    give_up (self, "Its packets do not say when they are shown");
  else if (group && GST_CLOCK_DIFF (group->time, packet->pts) > LONGEST_GROUP)
    give_up (self, "Its key frames are more than 4 seconds apart");
  else if (group && self->is_live && group->bytes > MAX_HELD_BYTES)
    give_up (self, "It has too much data between key frames");
  else if (entry == GST_CL_ENTRY_GRADUAL)
    give_up (self, "It has intra refresh in the place of key frames");
}

static void
add_packet (GstClSkimmer *self, GstBuffer *packet)
{
  GstClEntry entry = find_entry (self, packet);
  gboolean is_key = entry != GST_CL_ENTRY_NONE;
  Group *group = g_queue_peek_tail (&self->groups);

  if (group && is_key && GST_CLOCK_DIFF (group->time, packet->pts) < 0) {
    take_break (self);
    group = NULL;
  }
  check_fitness (self, group, packet, entry);

  if (!group ||
      (is_key && GST_CLOCK_DIFF (group->time, packet->pts) >= SHORTEST_GROUP)) {
    Group new = { .time = packet->pts, .follows_break = !group };

    brief_scout (self);
    new.is_judged = !is_key || has_given_up (self) ||
        gst_pad_push (self->in, gst_buffer_ref (packet)) != GST_FLOW_OK;
    group = g_memdup2 (&new, sizeof new);
    g_queue_push_tail (&self->groups, group);
    if (self->is_live && !group->is_judged)
      hurry_scout (self);
  }
  group->bytes += gst_buffer_get_size (packet);
  g_queue_push_tail (&group->items, packet);
}

static gboolean
is_break (GstEvent *event)
{
  GstEventType type = GST_EVENT_TYPE (event);

  return type == GST_EVENT_EOS || type == GST_EVENT_SEGMENT ||
      type == GST_EVENT_SEGMENT_DONE || type == GST_EVENT_STREAM_START ||
      type == GST_EVENT_GAP || gst_event_has_name (event, GST_CL_OFFLINE);
}

GstFlowReturn
gst_cl_skimmer_push (GstClSkimmer *self, gpointer item)
{
  if (GST_IS_BUFFER (item)) {
    g_autoptr (GstBuffer) packet = item;

    /* A camera's driver has only a few buffers, and needs them back. */
    add_packet (self,
        packet->pool ? gst_buffer_copy_deep (packet) : gst_buffer_ref (packet));
    return pass_on (self, FALSE);
  }

  gboolean is_offline = gst_event_has_name (item, GST_CL_OFFLINE);
  if (is_break (item))
    take_break (self);
  if (GST_EVENT_IS_STICKY (item) || is_offline)
    gst_pad_push_event (self->in, gst_event_ref (item));
  if (is_offline)
    self->is_unfit = self->has_told = FALSE;

  Group *last = g_queue_peek_tail (&self->groups);
  if (!last)
    return gst_cl_decoder_push (self->decoder, item);
  g_queue_push_tail (&last->items, item);
  return pass_on (self, FALSE);
}

/* Says that the scout has no quiet frame to come, up to @pts. */
static void
report_doubt (GstClSkimmer *self, GstClockTime pts)
{
  g_autoptr (GstBuffer) mark = gst_buffer_new ();

  mark->pts = pts;
  g_async_queue_push (self->results, gst_sample_new (mark, NULL, NULL, NULL));
}

static GstFlowReturn
take_key_frame (GstPad *pad, GstObject *parent, GstBuffer *taken)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  g_autoptr (GstBuffer) frame = taken;
  GstClSkimmer *self = gst_pad_get_element_private (pad);

  if (GST_BUFFER_FLAG_IS_SET (frame, GST_BUFFER_FLAG_CORRUPTED) ||
      needs_frames (self->scout_motion->sinkpads->data, FALSE))
    report_doubt (self, frame->pts);
  else
    g_async_queue_push (
        self->results, gst_sample_new (frame, caps, NULL, NULL));
  return GST_FLOW_OK;
}

/* The drain is on the scout's thread, since it lasts for as long as a kernel
 * takes to compile, and a flush must not wait for that. */
static GstPadProbeReturn
drain_scout (GstPad *pad, GstPadProbeInfo *info, gpointer self)
{
  gint64 pts;

  if (!gst_event_has_name (info->data, HURRY))
    return GST_PAD_PROBE_OK;

  g_autoptr (GstQuery) drain = gst_query_new_drain ();
  gst_structure_get_int64 (gst_event_get_structure (info->data), "pts", &pts);
  gst_pad_peer_query (pad, drain);
  report_doubt (self, pts);
  return GST_PAD_PROBE_DROP;
}

static gboolean
drop_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  gst_event_unref (event);
  return TRUE;
}

/* A camera's decoder is opened with few threads, which hold few frames back. */
static gboolean
ask_upstream (GstPad *pad, GstObject *parent, GstQuery *query)
{
  GstClSkimmer *self = gst_pad_get_element_private (pad);

  return GST_QUERY_TYPE (query) == GST_QUERY_LATENCY ?
      gst_pad_peer_query (self->decoder->sink, query) :
      gst_pad_query_default (pad, parent, query);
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

static gboolean
copy_event (GstPad *pad, GstEvent **event, gpointer in)
{
  gst_pad_push_event (in, gst_event_ref (*event));
  return TRUE;
}

GstClSkimmer *
gst_cl_skimmer_new (GstClDecoder *decoder)
{
  g_autoptr (GstStructure) answer = ask_motion (decoder->outlet.pad);
  GstElement *scout =
      answer ? gst_cl_bin_add (decoder->bin, SCOUT, NULL) : NULL;

  if (!scout)
    return NULL;

  GstClSkimmer *self = g_new (GstClSkimmer, 1);
  *self = (GstClSkimmer){ .decoder = decoder,
    .scout = scout,
    .scout_motion = gst_bin_get_by_name (GST_BIN (scout), "motion"),
    .is_live = decoder->outlet.is_live };
  gst_structure_get (answer, "element", GST_TYPE_ELEMENT, &self->motion, NULL);
  /* The scout has no judgement of its own. */
  gst_util_set_object_arg (G_OBJECT (self->scout_motion), "report", "regions");
  g_object_set (self->scout_motion, "post-messages", FALSE, NULL);
  brief_scout (self);

  g_autoptr (GstElement) packets =
      gst_bin_get_by_name (GST_BIN (scout), "packets");
  gst_pad_add_probe (packets->srcpads->data,
      GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, drain_scout, self, NULL);
  self->results =
      g_async_queue_new_full ((GDestroyNotify) gst_mini_object_unref);
  g_object_set_data (G_OBJECT (scout), RESULTS, self->results);

  self->in = gst_object_ref_sink (gst_pad_new (NULL, GST_PAD_SRC));
  self->out = gst_object_ref_sink (gst_pad_new (NULL, GST_PAD_SINK));
  gst_pad_set_element_private (self->in, self);
  gst_pad_set_query_function (self->in, ask_upstream);
  gst_pad_set_element_private (self->out, self);
  gst_pad_set_chain_function (self->out, take_key_frame);
  gst_pad_set_event_function (self->out, drop_event);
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
  gst_object_unref (self->scout_motion);
  g_free (self);
}
