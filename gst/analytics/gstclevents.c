/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclevents.h"

#include <math.h>

/* The seconds of frames with plain regions that begin an event: three frames at
 * 30 a second, less the rounding of their timestamps. */
#define REGION_PROOF 0.095

/* A frame, or with no objects a gap. */
typedef struct {
  GstClMoment when;
  GstClView view;
  gdouble step;
  /* Frames are missing ahead of it, and its timestamp is not to be believed. */
  gboolean after_hole, stray;
} Frame;

/* An object that would hold an event, if `only` took the label to come. */
typedef struct {
  GstClEventNotice begin;
  /* The last frame on which it would have, and the last that had it. */
  GstClMoment held;
  GstClockTime seen;
  /* Whether it has a label so far, and `only` would take it if it left now. */
  gboolean has_name, is_wanted;
} Unnamed;

struct _GstClEventFinder {
  GstClEventFunc notify;
  gpointer data;

  GRecMutex lock;
  gboolean open, suspended;
  /* The open event's finish so far, or else that of the previous event. */
  GstClEventNotice finish;
  /* The first frame after @finish.when, if there has been one. */
  GstClMoment after;
  gboolean has_after;

  /* The frames in a row with an object that holds, their seconds, and the begin
   * that they may lead to. */
  guint streak;
  gdouble streak_seconds;
  GstClEventNotice begin;

  /* The last frame's objects. */
  GArray *previous;
  /* A frame of the open event whose time is in doubt, if it has objects. */
  Frame waiting;
  /* The event began on a frame whose time is in doubt. */
  gboolean began_in_doubt;
  /* Of Unnamed. */
  GArray *unnamed;
};

static void
clear_notice (GstClEventNotice *notice)
{
  g_clear_pointer (&notice->boxes, g_array_unref);
  g_clear_pointer (&notice->ids, g_array_unref);
  g_clear_pointer (&notice->labels, g_array_unref);
  g_clear_pointer (&notice->zones, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstClEventNotice, clear_notice)

static void
start_notice (GstClEventNotice *notice, GstClEventKind kind, guint event)
{
  clear_notice (notice);
  *notice = (GstClEventNotice){
    .kind = kind,
    .event = event,
    .boxes = g_array_new (FALSE, FALSE, sizeof (GstClBox)),
    .ids = g_array_new (FALSE, FALSE, sizeof (gint)),
    .labels = g_array_new (FALSE, FALSE, sizeof (GstClLabel)),
    .zones = g_ptr_array_new_with_free_func (g_free),
  };
}

static void
clear_frame (Frame *frame)
{
  g_clear_pointer (&frame->view.objects, g_array_unref);
  g_clear_pointer (&frame->view.watch, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Frame, clear_frame)

static void
add_name (GPtrArray *names, const gchar *name)
{
  if (!g_ptr_array_find_with_equal_func (names, name, g_str_equal, NULL))
    g_ptr_array_add (names, g_strdup (name));
}

/* Whether @box's foot is watched. Its zones join @names, unless that is NULL.
 */
static gboolean
is_watched (const GstClView *view, const GstClBox *box, GPtrArray *names)
{
  GstClPoint foot = gst_cl_box_foot (box, view->width, view->height);
  gboolean watched = view->watch->len == 0;

  for (guint i = 0; i < view->watch->len; i++) {
    const GstClShape *zone = view->watch->pdata[i];

    if (gst_cl_zone_holds (zone, foot)) {
      watched = TRUE;
      if (names)
        add_name (names, zone->name);
    }
  }
  return watched;
}

static gboolean
holds (const GstClEventParams *params, const GstClView *view,
    const GstClObject *object)
{
  return (params->still_time == 0 || object->still_for < params->still_time) &&
      is_watched (view, &object->box, NULL);
}

static void
add_box (GstClEventNotice *notice, const GstClView *view,
    const GstClObject *object, const GstClBox *box)
{
  g_array_append_vals (notice->boxes, box, 1);
  if (gst_cl_object_has_id (object)) {
    g_array_append_vals (notice->ids, &object->id, 1);
    g_array_append_vals (notice->labels, &object->label, 1);
  }
  is_watched (view, box, notice->zones);
}

/* Whether the rising @ids have @id, and its @place among them. */
static gboolean
find_id (const GArray *ids, gint id, guint *place)
{
  guint low = 0, high = ids->len;

  while (low < high) {
    guint middle = (low + high) / 2;

    if (g_array_index (ids, gint, middle) < id)
      low = middle + 1;
    else
      high = middle;
  }
  *place = low;
  return low < ids->len && g_array_index (ids, gint, low) == id;
}

static void
merge (GstClEventNotice *whole, const GstClEventNotice *part)
{
  for (guint i = 0, place; i < part->ids->len; i++) {
    gint id = g_array_index (part->ids, gint, i);
    const GstClLabel *label = &g_array_index (part->labels, GstClLabel, i);

    if (find_id (whole->ids, id, &place)) {
      g_array_index (whole->labels, GstClLabel, place) = *label;
    } else if (whole->ids->len < GST_CL_EVENT_MOST_IDS) {
      g_array_insert_val (whole->ids, place, id);
      g_array_insert_vals (whole->labels, place, label, 1);
    }
  }
  for (guint i = 0; i < part->zones->len; i++)
    add_name (whole->zones, part->zones->pdata[i]);
}

/* Whether @object has had its chance to hold an event since its onset. */
static gboolean
is_known (const GstClEventFinder *self, const GstClObject *object)
{
  guint place;

  for (guint i = 0; self->previous && i < self->previous->len; i++) {
    const GstClObject *old = &g_array_index (self->previous, GstClObject, i);

    if (old->id == object->id &&
        old->onset.when.elapsed == object->onset.when.elapsed)
      return TRUE;
  }
  return self->finish.event > 0 &&
      object->onset.when.elapsed <= self->finish.when.elapsed &&
      find_id (self->finish.ids, object->id, &place);
}

/* The first frame of the movement with which @object begins to hold, and its
 * box there. */
static const GstClMoment *
date (const GstClEventFinder *self, const Frame *frame,
    const GstClObject *object, const GstClBox **box)
{
  *box = &object->box;
  if (!gst_cl_object_has_id (object) ||
      !is_watched (&frame->view, &object->onset.box, NULL) ||
      is_known (self, object))
    return &frame->when;

  *box = &object->onset.box;
  if (self->finish.event == 0 ||
      object->onset.when.elapsed > self->finish.when.elapsed)
    return &object->onset.when;
  return self->has_after ? &self->after : &frame->when;
}

/* Dates @begin back to the objects that are likely to join its event once they
 * have their labels, since it cannot be moved after it has been told. */
static void
date_back (
    const GstClEventFinder *self, GstClEventNotice *begin, GstClockTime now)
{
  for (guint i = 0; i < self->unnamed->len; i++) {
    const Unnamed *object = &g_array_index (self->unnamed, Unnamed, i);
    GstClockTime since = object->begin.when.elapsed;

    if (object->is_wanted && since < begin->when.elapsed &&
        now - since <= GST_CL_LONGEST_PAST &&
        (self->finish.event == 0 || since > self->finish.when.elapsed))
      begin->when = object->begin.when;
  }
}

static void
prepare_begin (
    GstClEventFinder *self, const GstClEventParams *params, const Frame *frame)
{
  const GArray *objects = frame->view.objects;
  GstClockTime earliest = GST_CLOCK_TIME_NONE;

  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);
    const GstClBox *box;

    if (!holds (params, &frame->view, object))
      continue;

    const GstClMoment *when = date (self, frame, object, &box);
    if (when->elapsed < earliest) {
      start_notice (&self->begin, GST_CL_EVENT_BEGIN, self->finish.event + 1);
      self->begin.when = *when;
      earliest = when->elapsed;
    }
    if (when->elapsed == earliest)
      add_box (&self->begin, &frame->view, object, box);
  }
  date_back (self, &self->begin, frame->when.elapsed);
}

static gboolean
is_proven (const GstClEventFinder *self, const GstClEventParams *params,
    const GstClEventNotice *holders)
{
  if (params->min_frames > 0)
    return self->streak >= params->min_frames;
  /* What has an id has been judged already. */
  return holders->ids->len > 0 || self->streak_seconds >= REGION_PROOF;
}

static void
end_event (GstClEventFinder *self)
{
  self->streak = 0;
  if (self->open) {
    self->open = FALSE;
    self->notify (&self->finish, self->data);
  }
}

static gboolean
gap_has_passed (const GstClEventFinder *self, const GstClEventParams *params,
    const Frame *frame, gboolean held)
{
  GstClockTime quiet = frame->when.elapsed - self->finish.when.elapsed;
  GstClockTime gap = llround (params->gap * GST_SECOND);

  /* However slow the stream, two frames in a row are one event. */
  if (held && self->streak > 0 && !frame->after_hole)
    return FALSE;
  /* An object that came within the gap may yet get a label that bridges it. */
  for (guint i = 0; quiet < GST_CL_LONGEST_PAST && i < self->unnamed->len;
       i++) {
    const Unnamed *object = &g_array_index (self->unnamed, Unnamed, i);

    if (object->begin.when.elapsed <= self->finish.when.elapsed + gap &&
        !(held && object->has_name))
      return FALSE;
  }
  return held ? quiet > gap : quiet >= gap;
}

static void
extend_streak (GstClEventFinder *self, const GstClEventParams *params,
    const Frame *frame, const GstClEventNotice *holders)
{
  gboolean was_open = self->open;

  if (self->streak == 0) {
    self->streak_seconds = 0;
    if (!was_open)
      prepare_begin (self, params, frame);
  }
  self->streak += self->streak < G_MAXUINT;
  self->streak_seconds += frame->step;

  if (!was_open) {
    if (!is_proven (self, params, holders))
      return;
    self->open = TRUE;
    start_notice (&self->finish, GST_CL_EVENT_FINISH, self->begin.event);
    merge (&self->finish, &self->begin);
  }

  merge (&self->finish, holders);
  self->has_after = FALSE;
  self->finish.when.elapsed = frame->when.elapsed;
  if (!frame->stray)
    self->finish.when = frame->when;

  if (!was_open)
    self->notify (&self->begin, self->data);
  else if (params->post_all_motion)
    self->notify (holders, self->data);
}

static void
count (
    GstClEventFinder *self, const GstClEventParams *params, const Frame *frame)
{
  g_auto (GstClEventNotice) holders = { 0 };
  GArray *objects = frame->view.objects;

  for (guint i = 0; objects && i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);
    guint place;

    if (self->open && find_id (self->finish.ids, object->id, &place))
      g_array_index (self->finish.labels, GstClLabel, place) = object->label;
    if (!holds (params, &frame->view, object))
      continue;
    if (!holders.boxes)
      start_notice (&holders, GST_CL_EVENT_MOTION, self->finish.event);
    holders.when = frame->when;
    add_box (&holders, &frame->view, object, &object->box);
  }

  if (self->open && gap_has_passed (self, params, frame, holders.boxes != NULL))
    end_event (self);
  if (!objects)
    return;

  if (!self->has_after && !frame->stray) {
    self->after = frame->when;
    self->has_after = TRUE;
  }
  if (holders.boxes)
    extend_streak (self, params, frame, &holders);
  else
    self->streak = 0;

  g_clear_pointer (&self->previous, g_array_unref);
  self->previous = g_array_ref (objects);
}

/* Counts the time for which an object has waited, late. */
static void
admit (GstClEventFinder *self, Unnamed *object)
{
  GstClEventNotice *begin = &object->begin;
  gboolean was_open = self->open, has_past = self->finish.event > 0;
  gboolean is_later =
      !has_past || object->held.elapsed > self->finish.when.elapsed;

  if (!was_open) {
    if (!is_later)
      return;
    if (has_past && begin->when.elapsed <= self->finish.when.elapsed)
      begin->when =
          self->has_after && self->after.elapsed < object->held.elapsed ?
          self->after :
          object->held;
    if (object->seen + GST_CL_GONE - begin->when.elapsed > GST_CL_LONGEST_PAST)
      begin->when = object->held;
    date_back (self, begin, object->seen + GST_CL_GONE);
    begin->event = self->finish.event + 1;
    start_notice (&self->finish, GST_CL_EVENT_FINISH, begin->event);
    self->open = TRUE;
  }
  merge (&self->finish, begin);
  if (is_later) {
    self->finish.when = object->held;
    self->has_after = FALSE;
  }
  if (!was_open)
    self->notify (begin, self->data);
}

/* Ends the wait of the object at @index. */
static void
stop_waiting (GstClEventFinder *self, guint index, gboolean admits)
{
  Unnamed object = g_array_index (self->unnamed, Unnamed, index);

  /* First, since the notice may lead to a reset. */
  g_array_remove_index (self->unnamed, index);
  if (admits)
    admit (self, &object);
  clear_notice (&object.begin);
}

/* Settles those that were last seen before @time. */
static void
admit_gone (GstClEventFinder *self, GstClockTime time)
{
  for (guint i = 0; i < self->unnamed->len; i++) {
    const Unnamed *object = &g_array_index (self->unnamed, Unnamed, i);

    if (object->seen + GST_CL_GONE <= time)
      stop_waiting (self, i--, object->is_wanted);
  }
}

static void
note_unnamed (GstClEventFinder *self, const GstClEventParams *params,
    const Frame *frame, const GstClObject *object, gboolean takes)
{
  gboolean waits = !takes && object->label.pending,
           would_hold = holds (params, &frame->view, object);
  guint i = 0;

  while (i < self->unnamed->len &&
      g_array_index (g_array_index (self->unnamed, Unnamed, i).begin.ids, gint,
          0) != object->id)
    i++;
  if (i == self->unnamed->len && !(waits && would_hold))
    return;
  if (i == self->unnamed->len) {
    Unnamed new = { 0 };
    const GstClBox *box;

    start_notice (&new.begin, GST_CL_EVENT_BEGIN, 0);
    new.begin.when = *date (self, frame, object, &box);
    add_box (&new.begin, &frame->view, object, box);
    g_array_append_val (self->unnamed, new);
  }

  Unnamed *unnamed = &g_array_index (self->unnamed, Unnamed, i);
  unnamed->seen = frame->when.elapsed;
  unnamed->has_name = object->label.name != NULL;
  unnamed->is_wanted =
      gst_cl_only_takes (frame->view.only, &object->label, TRUE);
  g_array_index (unnamed->begin.labels, GstClLabel, 0) = object->label;
  if (waits && would_hold)
    unnamed->held = frame->when;
  /* One that still holds begins an event as any other does. */
  if (!waits)
    stop_waiting (self, i, takes && (self->open || !would_hold));
}

/* The objects of @frame that its filter takes. The others are as if they were
 * not there, so an event that waited for a label dates from its onset. */
static GArray *
filter_objects (
    GstClEventFinder *self, const GstClEventParams *params, const Frame *frame)
{
  const GstClView *view = &frame->view;
  GArray *taken = g_array_new (FALSE, FALSE, sizeof (GstClObject));

  for (guint i = 0; i < view->objects->len; i++) {
    const GstClObject *object = &g_array_index (view->objects, GstClObject, i);
    gboolean takes = gst_cl_only_takes (view->only, &object->label, FALSE);

    if (takes)
      g_array_append_vals (taken, object, 1);
    if (gst_cl_object_has_id (object))
      note_unnamed (self, params, frame, object, takes);
  }
  return taken;
}

/* Acts on what @time has learnt about the previous frame. */
static void
settle_doubt (GstClEventFinder *self, const GstClEventParams *params,
    const GstClTimeline *time)
{
  g_auto (Frame) frame = self->waiting;

  self->waiting = (Frame){ 0 };
  if (self->began_in_doubt)
    self->finish.when.elapsed += time->late;
  self->began_in_doubt = FALSE;

  if (frame.view.objects) {
    frame.when.elapsed += time->late;
    frame.after_hole = time->jump == GST_CL_JUMP_HOLE;
    frame.stray = time->jump == GST_CL_JUMP_STRAY;
    count (self, params, &frame);
  }
}

gboolean
gst_cl_events_step (GstClEventFinder *self, const GstClEventParams *params,
    const GstClTimeline *time, const GstClView *view)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->lock);
  Frame frame = {
    .when = time->now,
    .view = view ? *view : (GstClView){ 0 },
    .step = time->step,
  };

  settle_doubt (self, params, time);
  /* A skipped frame does not show that an object has gone. */
  if (self->suspended || (view && !view->objects && self->streak > 0))
    return self->open;

  g_autoptr (GArray) taken = frame.view.objects && frame.view.only ?
      filter_objects (self, params, &frame) :
      NULL;
  frame.view.objects = taken ? taken : frame.view.objects;
  admit_gone (self, frame.when.elapsed);

  if (frame.view.objects && time->in_doubt && self->open) {
    /* It is too soon to say whether this frame belongs to the event. */
    g_array_ref (frame.view.objects);
    g_ptr_array_ref (frame.view.watch);
    self->waiting = frame;
  } else {
    guint before = self->finish.event;

    count (self, params, &frame);
    self->began_in_doubt = time->in_doubt && self->finish.event != before;
  }
  return self->open;
}

guint
gst_cl_events_find (GstClEventFinder *self, gint id)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->lock);
  guint place;

  return self->finish.event > 0 && find_id (self->finish.ids, id, &place) ?
      self->finish.event :
      0;
}

void
gst_cl_events_finish (GstClEventFinder *self)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->lock);

  /* Stray or after a hole, a waiting frame would not be the event's end. */
  clear_frame (&self->waiting);
  admit_gone (self, GST_CLOCK_TIME_NONE);
  end_event (self);
}

void
gst_cl_events_suspend (GstClEventFinder *self)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->lock);

  self->suspended = TRUE;
  gst_cl_events_finish (self);
}

gboolean
gst_cl_events_resume (GstClEventFinder *self)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->lock);
  gboolean was_suspended = self->suspended;

  self->suspended = FALSE;
  return was_suspended;
}

void
gst_cl_events_restart (GstClEventFinder *self)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->lock);

  gst_cl_events_finish (self);
  g_clear_pointer (&self->previous, g_array_unref);
  self->finish.event = 0;
}

GstClEventFinder *
gst_cl_events_new (GstClEventFunc notify, gpointer data)
{
  GstClEventFinder *self = g_new0 (GstClEventFinder, 1);

  self->notify = notify;
  self->data = data;
  self->unnamed = g_array_new (FALSE, FALSE, sizeof (Unnamed));
  g_rec_mutex_init (&self->lock);
  return self;
}

void
gst_cl_events_free (GstClEventFinder *self)
{
  clear_notice (&self->begin);
  clear_notice (&self->finish);
  clear_frame (&self->waiting);
  g_clear_pointer (&self->previous, g_array_unref);
  for (guint i = 0; i < self->unnamed->len; i++)
    clear_notice (&g_array_index (self->unnamed, Unnamed, i).begin);
  g_array_unref (self->unnamed);
  g_rec_mutex_clear (&self->lock);
  g_free (self);
}
