/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An event's end is known only some time after it, and an MP4 file is of no use
 * until it is complete. So each event is written twice: at once, to a draft
 * that outlasts a crash, and late, to the clip, which ends where it should. */

#include "gstclrecorder.h"

#include "gstclclip.h"

#define GST_CAT_DEFAULT gst_cl_record_debug

/* How far before its frame an event's start may be dated. */
#define MAX_BEGIN_DELAY SECONDS (30)
/* The same for its end: a `gap` of a minute, and a few frames. With a longer
 * one, a clip runs on for the rest. */
#define MAX_FINISH_DELAY SECONDS (66)
/* By how much audio and reordered pictures usually trail the latest picture. */
#define STRAGGLE SECONDS (0.5)
/* Audio that trails by more than this has stopped, and is not waited for. */
#define MAX_AUDIO_DELAY SECONDS (10)
/* The same for the main stream, behind the fallback. */
#define MAX_MAIN_DELAY SECONDS (3)
/* Progress that is worth waking the thread for. */
#define STRIDE SECONDS (0.25)
/* How far the analysis may run ahead of the disk, at the cost of memory. */
#define MAX_LEAD SECONDS (10)
/* How long after a key frame an event must still be open to go on from there in
 * another clip. With the usual `gap`, an earlier end is known by then. */
#define SPLIT_DELAY SECONDS (4)
/* How long after a write error an open event goes on in another clip. By then a
 * full disk may have been given room. */
#define RETRY_PAUSE SECONDS (30)
/* Earlier and later than any time, with room to add a margin. */
#define NEVER (G_MININT64 / 2)
#define EVER (G_MAXINT64 / 2)

typedef struct {
  GstClCause cause;
  guint number;
  gchar *stem;
  GstClockTimeDiff began, after, max_duration;
  /* Under the lock. It is EVER while the event is open. */
  GstClockTimeDiff end;
  /* Under the lock: it began in a pause that has not ended. */
  gboolean is_unplayed;
  /* The rest is the thread's, and is about the part that is being written. */
  guint part;
  GstClockTimeDiff start, before;
  gboolean is_pausing;
  GstClClip *clips[GST_CL_STREAMS], *drafts[GST_CL_STREAMS];
  GError *error;
} Event;

typedef struct {
  /* The latest packet, or NEVER. */
  GstClockTimeDiff latest[GST_CL_MEDIA];
  gboolean is_open[GST_CL_MEDIA];
  const gchar *orientation;
} Stream;

/* All that the other threads tell. The recorder's works from a copy. */
typedef struct {
  Stream streams[GST_CL_STREAMS];
  GstClockTimeDiff position, before, after, max_duration;
  gboolean is_analysing, is_draining;
} State;

struct _GstClRecorder {
  GstClOutcomeFunc func;
  gpointer data;
  GstClBacklog *backlogs[GST_CL_STREAMS];
  GThread *thread;

  GMutex lock;
  GCond cond;
  State state;
  /* Those with no outcome yet, oldest first. Only the thread removes any. */
  GQueue events;
  gboolean has_work, is_quitting, has_ended, is_paused;
  /* From the start of a pause, until what came in it has been dealt with. */
  gboolean is_holding;
  /* How often a pause has begun or ended. */
  guint turns;
  /* The position that the thread has last dealt with. */
  GstClockTimeDiff done;
};

/* The time up to which no more packets are to be expected. */
static GstClockTimeDiff
find_horizon (const State *state, GstClStream which)
{
  const Stream *s = &state->streams[which];
  GstClockTimeDiff video = s->latest[GST_CL_VIDEO],
                   audio = s->latest[GST_CL_AUDIO];

  if (state->is_draining)
    return EVER;
  if (!s->is_open[GST_CL_VIDEO])
    return s->is_open[GST_CL_AUDIO] ? audio : EVER;
  if (s->is_open[GST_CL_AUDIO] && audio > video - MAX_AUDIO_DELAY)
    return MIN (video - STRAGGLE, audio);
  return video - STRAGGLE;
}

/* How far the events of @cause have come. The application's are dated by the
 * packets, whatever the trigger does. */
static GstClockTimeDiff
find_position (const State *state, GstClCause cause)
{
  return cause == GST_CL_BY_TRIGGER ?
      state->position :
      MAX (state->streams[GST_CL_MAIN].latest[GST_CL_VIDEO],
          state->streams[GST_CL_FALLBACK].latest[GST_CL_VIDEO]);
}

static gboolean
has_fallback (const State *state)
{
  return state->streams[GST_CL_FALLBACK].latest[GST_CL_VIDEO] != NEVER;
}

static void
copy (Event *event, GstClClip *clip, GstClockTimeDiff until,
    GstClockTimeDiff reach)
{
  if (!event->error)
    gst_cl_clip_copy (clip, until, reach, &event->error);
}

/* Goes on with a part whose packets have not all come. It may end at @split. */
static void
continue_part (GstClRecorder *self, const State *state, Event *event,
    GstClockTimeDiff end, GstClockTimeDiff split)
{
  for (guint i = 0; i < GST_CL_STREAMS; i++) {
    GstClockTimeDiff until = MIN (find_horizon (state, i),
        end == EVER ? state->position : end + event->after);
    GstClockTimeDiff due = MIN (end, state->position - MAX_MAIN_DELAY);

    if (i == GST_CL_MAIN ||
        (due > event->start &&
            !gst_cl_clip_covers (event->drafts[GST_CL_MAIN], due)))
      copy (event, event->drafts[i], until, until);

    GstClockTimeDiff sure = gst_cl_backlog_is_crowded (self->backlogs[i]) ?
        until :
        MIN (until, state->position - MAX_FINISH_DELAY);
    copy (event, event->clips[i], MIN (sure, split - 1), until);
  }
}

static gboolean
is_complete (const State *state, GstClockTimeDiff until)
{
  GstClockTimeDiff fallback = find_horizon (state, GST_CL_FALLBACK);

  return (find_horizon (state, GST_CL_MAIN) >= until &&
             (!has_fallback (state) || fallback >= until)) ||
      (has_fallback (state) && fallback != EVER &&
          fallback >= until + MAX_MAIN_DELAY);
}

static void
free_clips (GstClClip **clips)
{
  for (guint i = 0; i < GST_CL_STREAMS; i++)
    g_clear_pointer (&clips[i], gst_cl_clip_free);
}

/* Completes the part's clip, which has the event up to @end, and packets up to
 * @until. If that cannot be written, a draft takes its place. */
static void
conclude (GstClRecorder *self, Event *event, GstClockTimeDiff end,
    GstClockTimeDiff until, gboolean is_last)
{
  GstClOutcome outcome = {
    .event = event->number, .part = event->part, .is_last = is_last
  };
  GstClStream stream = GST_CL_MAIN;

  copy (event, event->clips[GST_CL_MAIN], until, until);
  if (!gst_cl_clip_covers (event->clips[GST_CL_MAIN], end)) {
    copy (event, event->clips[GST_CL_FALLBACK], until, until);
    if (gst_cl_clip_has_begun (event->clips[GST_CL_FALLBACK]))
      stream = GST_CL_FALLBACK;
  }

  GstClClip *kept = event->clips[stream];
  if (!event->error)
    outcome.location = gst_cl_clip_finish (kept, &event->error);
  /* The fallback has a draft only if the main stream has missed something. */
  for (guint i = GST_CL_STREAMS; event->error && !outcome.location && i > 0;) {
    kept = event->drafts[stream = --i];
    outcome.location = gst_cl_clip_salvage (kept);
  }
  outcome.error = event->error;
  outcome.is_fallback = stream == GST_CL_FALLBACK;
  outcome.lead = event->start - gst_cl_clip_get_start (kept);
  outcome.offset = event->start - event->began;
  outcome.is_cut = gst_cl_clip_is_cut (kept);

  GST_INFO ("part %u of event %u ends at %" GST_STIME_FORMAT ": %s",
      event->part, event->number, GST_STIME_ARGS (until),
      event->error         ? event->error->message :
          outcome.location ? outcome.location :
                             "no key frame");
  free_clips (event->clips);
  free_clips (event->drafts);
  self->func (&outcome, self->data);
  g_free (outcome.location);
  g_clear_error (&event->error);
}

static void
open_part (GstClRecorder *self, const State *state, Event *event)
{
  GstClockTimeDiff from = event->start - event->before;
  g_autofree gchar *stem = event->part > 1 ?
      g_strdup_printf ("%s" GST_CL_PART_MARK "%u", event->stem, event->part) :
      g_strdup (event->stem);

  GST_INFO ("part %u of event %u starts at %" GST_STIME_FORMAT ": %s",
      event->part, event->number, GST_STIME_ARGS (from), stem);
  for (guint i = 0; i < GST_CL_STREAMS; i++) {
    const gchar *orientation = state->streams[i].orientation;

    event->clips[i] = gst_cl_clip_new (
        self->backlogs[i], stem, from, event->start, orientation, FALSE);
    event->drafts[i] = gst_cl_clip_new (
        self->backlogs[i], stem, from, event->start, orientation, TRUE);
  }
}

static void
go_on_from (Event *event, GstClockTimeDiff start)
{
  event->part++;
  event->start = start;
  event->before = 0;
}

/* The key frame at which the next part starts, or EVER if there is none yet. */
static GstClockTimeDiff
find_split (GstClRecorder *self, const State *state, const Event *event,
    GstClockTimeDiff end)
{
  GstClockTimeDiff due = event->start + event->max_duration;
  GstClStream stream = has_fallback (state) &&
          state->streams[GST_CL_MAIN].latest[GST_CL_VIDEO] <
              state->streams[GST_CL_FALLBACK].latest[GST_CL_VIDEO] -
                  MAX_MAIN_DELAY ?
      GST_CL_FALLBACK :
      GST_CL_MAIN;
  GstClockTimeDiff key = event->max_duration > 0 ?
      gst_cl_backlog_find_key (self->backlogs[stream], due) :
      GST_CLOCK_STIME_NONE;

  return GST_CLOCK_STIME_IS_VALID (key) && key < end ? key : EVER;
}

/* Returns whether the event has had its last outcome. */
static gboolean
write_event (
    GstClRecorder *self, const State *state, Event *event, GstClockTimeDiff end)
{
  for (;;) {
    if (!event->clips[GST_CL_MAIN]) {
      /* The pause after a write error ends early if the event does. */
      if (event->is_pausing && state->is_draining)
        return TRUE;
      if (event->is_pausing && end == EVER && state->position < event->start)
        return FALSE;
      event->is_pausing = FALSE;
      event->start = MIN (event->start, end);
      open_part (self, state, event);
    }

    GstClockTimeDiff split = find_split (self, state, event, end);
    if (split != EVER && is_complete (state, split) &&
        (end != EVER || state->position >= split + SPLIT_DELAY)) {
      conclude (self, event, split - 1, split - 1, FALSE);
      go_on_from (event, split);
      continue;
    }

    /* An event can turn out to have ended before its latest part began. */
    end = MAX (end, event->start);
    gboolean is_whole = end != EVER && is_complete (state, end + event->after);
    if (!is_whole)
      continue_part (self, state, event, end, split);
    if (!is_whole && !event->error)
      return FALSE;

    /* After an error, an event that is still open is tried again later. */
    gboolean is_last = end != EVER || event->max_duration == 0;
    conclude (self, event, end, end + event->after, is_last);
    if (is_last)
      return TRUE;
    go_on_from (
        event, state->position + MIN (event->max_duration, RETRY_PAUSE));
    event->is_pausing = TRUE;
  }
}

static void
trim (GstClRecorder *self, const State *state)
{
  GstClockTimeDiff position = state->position;

  for (GList *link = self->events.head; link; link = link->next)
    position =
        MIN (position, find_position (state, ((Event *) link->data)->cause));
  for (guint i = 0; i < GST_CL_STREAMS; i++) {
    GstClockTimeDiff now = MIN (position, find_horizon (state, i));

    gst_cl_backlog_trim (self->backlogs[i],
        now - state->before -
            (self->events.head ? MAX_FINISH_DELAY : MAX_BEGIN_DELAY));
  }
}

static gboolean
is_over (const GstClRecorder *self)
{
  return !self->state.is_analysing && !self->events.head &&
      !self->state.is_draining &&
      find_horizon (&self->state, GST_CL_MAIN) == EVER &&
      find_horizon (&self->state, GST_CL_FALLBACK) == EVER;
}

/* Returns whether the event has had its last outcome. */
static gboolean
work_on (GstClRecorder *self, State state, Event *event)
{
  GstClOutcome unplayed = {
    .event = event->number, .part = 1, .is_last = TRUE, .is_unplayed = TRUE
  };
  GstClockTimeDiff end = event->end;
  gboolean is_unplayed = event->is_unplayed, concluded = TRUE;

  /* The pause may have begun while an earlier event was being written. */
  if (self->is_paused && !state.is_draining)
    return FALSE;
  state.position = find_position (&state, event->cause);
  g_mutex_unlock (&self->lock);
  if (is_unplayed)
    self->func (&unplayed, self->data);
  else
    concluded = write_event (self, &state, event, end);
  g_mutex_lock (&self->lock);
  return concluded;
}

/* Under the lock, which it lets go of while it writes. */
static void
work (GstClRecorder *self)
{
  State state = self->state;
  guint turns = self->turns;
  /* An event that comes meanwhile is later than @state, and waits for the next
   * turn. Else it could be cut short by an end of the stream that is over. */
  guint count = self->events.length;

  for (GList *link = self->events.head, *next; count-- > 0; link = next) {
    Event *event = link->data;
    gboolean concluded = work_on (self, state, event);

    next = link->next;
    if (concluded) {
      g_queue_delete_link (&self->events, link);
      g_free (event->stem);
      g_free (event);
    }
  }
  /* An event that a pause has held up still needs its packets. */
  if (self->is_paused || self->turns != turns)
    return;
  trim (self, &state);
  self->done = state.position;
  self->is_holding = FALSE;
}

static gpointer
run (gpointer data)
{
  GstClRecorder *self = data;

  g_mutex_lock (&self->lock);
  while (!self->is_quitting) {
    if (!self->has_work) {
      g_cond_wait (&self->cond, &self->lock);
      continue;
    }
    self->has_work = FALSE;
    work (self);
    g_cond_broadcast (&self->cond);

    gboolean had_ended = self->has_ended;
    self->has_ended = is_over (self);
    if (self->has_ended && !had_ended) {
      g_mutex_unlock (&self->lock);
      self->func (NULL, self->data);
      g_mutex_lock (&self->lock);
    }
  }
  g_mutex_unlock (&self->lock);
  return NULL;
}

static void
wake (GstClRecorder *self)
{
  self->has_work = TRUE;
  g_cond_broadcast (&self->cond);
}

static void
forget (GstClRecorder *self)
{
  self->state.position = self->done = NEVER;
  for (guint i = 0; i < GST_CL_STREAMS; i++) {
    gst_cl_backlog_clear (self->backlogs[i]);
    for (guint j = 0; j < GST_CL_MEDIA; j++)
      self->state.streams[i].latest[j] = NEVER;
  }
}

GstClRecorder *
gst_cl_recorder_new (GstClOutcomeFunc func, gpointer data)
{
  GstClRecorder *self = g_new (GstClRecorder, 1);

  *self = (GstClRecorder){ .func = func,
    .data = data,
    .backlogs = { gst_cl_backlog_new (), gst_cl_backlog_new () },
    .state.is_analysing = TRUE,
    .is_paused = TRUE,
    .is_holding = TRUE };
  g_mutex_init (&self->lock);
  g_cond_init (&self->cond);
  forget (self);
  self->thread = g_thread_new ("clrecord", run, self);
  return self;
}

void
gst_cl_recorder_free (GstClRecorder *self)
{
  gst_cl_recorder_drain (self);
  g_mutex_lock (&self->lock);
  self->is_quitting = TRUE;
  wake (self);
  g_mutex_unlock (&self->lock);
  g_thread_join (self->thread);

  for (guint i = 0; i < GST_CL_STREAMS; i++)
    gst_cl_backlog_free (self->backlogs[i]);
  g_cond_clear (&self->cond);
  g_mutex_clear (&self->lock);
  g_free (self);
}

void
gst_cl_recorder_set_paused (GstClRecorder *self, gboolean is_paused)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->is_paused = is_paused;
  self->is_holding = TRUE;
  self->turns++;
  for (GList *link = self->events.head; link && !is_paused; link = link->next)
    ((Event *) link->data)->is_unplayed = FALSE;
  wake (self);
}

void
gst_cl_recorder_interrupt (GstClRecorder *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_cond_broadcast (&self->cond);
}

void
gst_cl_recorder_set_open (GstClRecorder *self, GstClStream stream,
    GstClMedium medium, gboolean is_open)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->state.streams[stream].is_open[medium] = is_open;
  self->has_ended &= !is_open;
  wake (self);
}

void
gst_cl_recorder_orient (
    GstClRecorder *self, GstClStream stream, const gchar *orientation)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->state.streams[stream].orientation = orientation;
}

void
gst_cl_recorder_await_room (GstClRecorder *self, GstPad *pad,
    GstClStream stream, GstClMedium medium, GstBuffer *buffer)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (self->is_holding && !GST_PAD_IS_FLUSHING (pad) &&
      !gst_cl_backlog_has_room (self->backlogs[stream], medium, buffer))
    g_cond_wait (&self->cond, &self->lock);
}

gboolean
gst_cl_recorder_add (GstClRecorder *self, GstClStream stream,
    GstClMedium medium, GstBuffer *buffer, GstCaps *caps, GstClockTimeDiff time)
{
  gboolean fits =
      gst_cl_backlog_add (self->backlogs[stream], medium, buffer, caps, time);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GstClockTimeDiff *latest = &self->state.streams[stream].latest[medium];

  if (time / STRIDE > *latest / STRIDE &&
      (self->events.head || time < self->state.position))
    wake (self);
  *latest = MAX (*latest, time);
  return fits;
}

void
gst_cl_recorder_set_lengths (GstClRecorder *self, GstClockTimeDiff before,
    GstClockTimeDiff after, GstClockTimeDiff max_duration)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->state.before = before;
  self->state.after = after;
  self->state.max_duration = max_duration;
}

void
gst_cl_recorder_advance (
    GstClRecorder *self, GstPad *pad, GstClockTimeDiff time)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->state.position = time;
  if (ABS (time - self->done) >= STRIDE)
    wake (self);
  while (self->state.position - self->done > MAX_LEAD && !self->is_paused &&
      !GST_PAD_IS_FLUSHING (pad))
    g_cond_wait (&self->cond, &self->lock);
}

static void
finish (GstClRecorder *self, GstClCause cause, GstClockTimeDiff time)
{
  if (!GST_CLOCK_STIME_IS_VALID (time))
    time = find_position (&self->state, cause);
  for (GList *link = self->events.head; link; link = link->next) {
    Event *event = link->data;

    if (event->cause == cause && event->end == EVER)
      event->end = MAX (time, event->began);
  }
  wake (self);
}

void
gst_cl_recorder_begin (GstClRecorder *self, GstClCause cause, guint event,
    GstClockTimeDiff time, const gchar *stem)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  Event begun = { .cause = cause,
    .number = event,
    .stem = g_strdup (stem),
    .began = time,
    .after = self->state.after,
    .max_duration = self->state.max_duration,
    .end = EVER,
    .is_unplayed = self->is_paused,
    .part = 1,
    .start = time,
    .before = self->state.before };

  finish (self, cause, time);
  g_queue_push_tail (&self->events, g_memdup2 (&begun, sizeof begun));
}

void
gst_cl_recorder_finish (
    GstClRecorder *self, GstClCause cause, GstClockTimeDiff time)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  finish (self, cause, time);
}

void
gst_cl_recorder_set_analysing (GstClRecorder *self, gboolean is_analysing)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->state.is_analysing = is_analysing;
  self->has_ended &= !is_analysing;
  finish (self, GST_CL_BY_TRIGGER, GST_CLOCK_STIME_NONE);
  /* No event can need the packets that still come, but for its margin. */
  if (!is_analysing)
    self->state.position = EVER / 2;
  else
    self->state.position = self->done = NEVER;
}

void
gst_cl_recorder_drain (GstClRecorder *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->state.is_draining = TRUE;
  while (self->events.head) {
    for (guint cause = 0; cause < GST_CL_CAUSES; cause++)
      finish (self, cause, GST_CLOCK_STIME_NONE);
    g_cond_wait (&self->cond, &self->lock);
  }
  self->state.is_draining = FALSE;
  forget (self);
}
