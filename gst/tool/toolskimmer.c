/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolskimmer.h"

#include "gst/base/gstclregionmeta.h"
#include "gst/record/gstcltime.h"
#include "toolconsole.h"
#include "toolobjects.h"

/* Key frames that are closer than this are not all looked at, and too much
 * comes and goes between those that are further apart than this. Both allow for
 * rates such as 29.97. */
#define SHORTEST_GROUP (9 * (GstClockTimeDiff) GST_SECOND / 10)
#define LONGEST_GROUP (41 * (GstClockTimeDiff) GST_SECOND / 10)
/* The groups that may wait. A decoder holds back a frame for each of up to 16
 * threads, and a few more for their order. */
#define MAX_WAITING 24
/* How often a wait for the scout looks for a stop, and how many such ticks it
 * waits with no packet left to give it. */
#define TICK (20 * GST_MSECOND)
#define PATIENCE 100
/* One frame shows less than a track does, so the scout takes regions of this
 * share of the least area. */
#define SCOUT_AREA 0.5

/* The video from one key frame that is looked at up to the next. */
typedef struct {
  GQueue packets;
  GstClockTimeDiff time;
  /* The packet that follows a loss, or NULL. */
  const ToolPacket *after_loss;
  /* The scout's. The key frame is NULL unless it showed nothing. */
  gboolean is_judged;
  GstSample *quiet_frame;
} Group;

struct _ToolSkimmer {
  const ToolInput *input;
  ToolLedger *ledger;
  ToolDecoder *decoder;
  ToolAnalysis *analysis;
  ToolSettings scout_settings;
  ToolAnalysis *scout;
  ToolDecoder *scout_decoder;
  GThread *thread, *owner;

  GMutex lock;
  GCond cond;
  /* Only the last is still growing, and only the thread removes any. */
  GQueue groups;
  gboolean has_ended, is_discarding, has_given_up;

  /* The thread's: a group has been passed on. */
  gboolean has_begun;
};

static void
free_group (gpointer data)
{
  Group *group = data;

  g_queue_clear_full (&group->packets, tool_packet_free);
  g_clear_pointer (&group->quiet_frame, gst_sample_unref);
  g_free (group);
}

/* Gives the scout's next frame to its group. Those before it have had none, and
 * so stay in doubt. Under the lock, which it lets go of. */
static gboolean
hear_scout (ToolSkimmer *self)
{
  g_auto (ToolFrame) frame = { 0 };

  g_mutex_unlock (&self->lock);
  gboolean has_frame = tool_analysis_pull (self->scout, TICK, &frame);
  g_autoptr (GArray) regions =
      has_frame ? tool_objects_read (frame.analysed) : NULL;
  g_mutex_lock (&self->lock);

  for (GList *link = self->groups.head; has_frame && link; link = link->next) {
    Group *group = link->data;

    if (group->time > frame.time)
      break;
    if (!group->is_judged && group->time == frame.time && regions->len == 0 &&
        !GST_BUFFER_FLAG_IS_SET (
            gst_sample_get_buffer (frame.analysed), GST_BUFFER_FLAG_CORRUPTED))
      group->quiet_frame = gst_sample_ref (frame.analysed);
    group->is_judged = TRUE;
  }
  return has_frame;
}

/* Under the lock. Returns the next group once its fate is known, or NULL. */
static Group *
take_next (ToolSkimmer *self, gboolean *is_quiet, GstClockTimeDiff *length)
{
  for (guint ticks = 0; !self->is_discarding;) {
    const Group *group = g_queue_peek_head (&self->groups),
                *next = g_queue_peek_nth (&self->groups, 1);

    if (!next && self->has_ended)
      return g_queue_pop_head (&self->groups);
    if (!next) {
      g_cond_wait (&self->cond, &self->lock);
    } else if (next->is_judged || self->has_given_up || ticks > PATIENCE ||
        tool_analysis_has_ended (self->scout)) {
      *is_quiet = group->quiet_frame && next->quiet_frame &&
          !group->after_loss && !next->after_loss && !self->has_given_up;
      *length = next->time - group->time;
      g_cond_broadcast (&self->cond);
      return g_queue_pop_head (&self->groups);
    } else if (!hear_scout (self)) {
      ticks += self->has_ended || self->groups.length >= MAX_WAITING;
    }
  }
  return NULL;
}

static void
pass_on (ToolSkimmer *self, const ToolPacket *packet, gboolean follows_loss)
{
  tool_ledger_add_packet (self->ledger, packet, follows_loss);
  tool_decoder_push (self->decoder, packet);
}

/* The key frame stands for the whole group, which would otherwise be a hole. */
static void
pass_key_frame (ToolSkimmer *self, const Group *group, GstClockTimeDiff length)
{
  ToolPacket packet = *(ToolPacket *) group->packets.head->data;
  g_autoptr (GstBuffer) frame =
      gst_buffer_copy (gst_sample_get_buffer (group->quiet_frame));

  gst_cl_buffer_mark_stand_in (frame);
  packet.buffer = frame;
  packet.caps = gst_sample_get_caps (group->quiet_frame);
  packet.orientation = NULL;
  packet.duration = frame->duration = length;
  pass_on (self, &packet, FALSE);
}

static gboolean
is_analysis_at_rest (ToolSkimmer *self)
{
  tool_decoder_drain (self->decoder);
  return !tool_analysis_is_stirring (self->analysis);
}

static gpointer
run (gpointer data)
{
  ToolSkimmer *self = data;

  for (;;) {
    gboolean is_quiet = FALSE;
    GstClockTimeDiff length = 0;

    g_mutex_lock (&self->lock);
    Group *group = take_next (self, &is_quiet, &length);
    g_mutex_unlock (&self->lock);
    if (!group)
      break;

    /* What is in view from the start shows only as it moves. */
    if (is_quiet && self->has_begun && is_analysis_at_rest (self)) {
      pass_key_frame (self, group, length);
    } else {
      for (GList *link = group->packets.head; link; link = link->next)
        pass_on (self, link->data, link->data == group->after_loss);
    }
    self->has_begun = TRUE;
    free_group (group);
  }
  tool_decoder_end (self->decoder);
  return NULL;
}

static void
ignore_frame (GstClockTimeDiff time, guint64 number, gpointer data)
{
}

/* The scout is clmotion alone, with the input's zones and no judgement. */
static ToolSettings
make_scout_settings (const ToolSettings *settings)
{
  ToolSettings scout = { .to = TOOL_FOREVER,
    .properties = gst_structure_copy (settings->properties) };
  GParamSpec *report = g_object_class_find_property (
      G_OBJECT_GET_CLASS (settings->motion), "report");
  gdouble area;

  g_object_get (settings->motion, "min-area-ratio", &area, NULL);
  gst_structure_remove_fields (scout.properties, "adaptive-rate", "display",
      "max-area-ratio", "lines", "zones", NULL);
  gst_structure_set (scout.properties, "report", report->value_type,
      g_enum_get_value_by_nick (
          G_PARAM_SPEC_ENUM (report)->enum_class, "regions")
          ->value,
      "min-area-ratio", G_TYPE_DOUBLE, SCOUT_AREA * area, NULL);
  return scout;
}

ToolSkimmer *
tool_skimmer_new (const ToolInput *input, ToolLedger *ledger,
    ToolDecoder *decoder, ToolAnalysis *analysis, GError **error)
{
  ToolSkimmer *self = g_new (ToolSkimmer, 1);

  *self = (ToolSkimmer){ input, ledger, decoder, analysis,
    make_scout_settings (input->settings), .owner = g_thread_self () };
  self->scout =
      tool_analysis_new (&self->scout_settings, &input->is_camera, error);
  if (!self->scout) {
    gst_structure_free (self->scout_settings.properties);
    g_free (self);
    return NULL;
  }
  self->scout_decoder =
      tool_decoder_new (tool_analysis_get_pipeline (self->scout),
          tool_analysis_get_pad (self->scout), input->gpu, ignore_frame, NULL);
  tool_decoder_release (self->scout_decoder, FALSE);
  g_mutex_init (&self->lock);
  g_cond_init (&self->cond);
  self->thread = g_thread_new ("skimmer", run, self);
  return self;
}

void
tool_skimmer_free (ToolSkimmer *self)
{
  tool_skimmer_end (self, TRUE);
  g_thread_join (self->thread);
  g_queue_clear_full (&self->groups, free_group);
  tool_analysis_stop (self->scout);
  tool_decoder_free (self->scout_decoder);
  tool_analysis_free (self->scout);
  gst_structure_free (self->scout_settings.properties);
  g_cond_clear (&self->cond);
  g_mutex_clear (&self->lock);
  g_free (self);
}

static void
give_up (ToolSkimmer *self, const gchar *why)
{
  if (!self->has_given_up)
    tool_console_say (
        "%s: %s, so --skim decodes all of it", self->input->label, why);
  self->has_given_up = TRUE;
}

void
tool_skimmer_push (
    ToolSkimmer *self, const ToolPacket *packet, gboolean follows_loss)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (self->groups.length >= MAX_WAITING && !self->has_ended &&
      g_thread_self () != self->owner)
    g_cond_wait (&self->cond, &self->lock);

  Group *group = g_queue_peek_tail (&self->groups);
  GstClockTimeDiff length = group ? packet->time - group->time : 0;
  if (!GST_BUFFER_PTS_IS_VALID (packet->buffer))
    give_up (self, "Its packets do not say when they are shown");
  else if (length > LONGEST_GROUP && !packet->follows_hole)
    give_up (self, "Its key frames are more than 4 seconds apart");

  /* Once nothing is skipped, each packet can go on by itself. */
  if (!group || self->has_given_up || follows_loss ||
      (packet->is_key && length >= SHORTEST_GROUP) || length > LONGEST_GROUP) {
    group = g_new (Group, 1);
    *group = (Group){ .time = packet->time };
    g_queue_push_tail (&self->groups, group);
    if (packet->is_key && !self->has_given_up)
      tool_decoder_push (self->scout_decoder, packet);
    g_cond_broadcast (&self->cond);
  }
  g_queue_push_tail (&group->packets, tool_packet_copy (packet));
  if (follows_loss)
    group->after_loss = group->packets.tail->data;
}

void
tool_skimmer_end (ToolSkimmer *self, gboolean discard)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->has_ended = TRUE;
  self->is_discarding |= discard;
  tool_decoder_end (self->scout_decoder);
  g_cond_broadcast (&self->cond);
}
