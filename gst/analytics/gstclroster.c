/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclroster.h"

typedef struct {
  /* The object as it was last seen. */
  GstClRosterNotice notice;
  /* The numbers of the last frame that had its box, and of the last on which
   * its tracker still followed it. */
  guint64 seen, followed;
} Member;

struct _GstClRoster {
  GstClEventFinder *events;
  GstClRosterFunc notify;
  gpointer data;

  /* Each Member by its id, and in the order of appearing. */
  GHashTable *by_id;
  GQueue members;
  guint64 frame;
};

static void
free_member (gpointer member)
{
  g_array_unref (((Member *) member)->notice.events);
  g_free (member);
}

static void
note_event (GstClRoster *self, Member *member)
{
  GArray *events = member->notice.events;
  gint event = gst_cl_events_find (self->events, member->notice.id);

  if (event > 0 &&
      (events->len == 0 ||
          g_array_index (events, gint, events->len - 1) != event))
    g_array_append_val (events, event);
}

static void
tell (GstClRoster *self, Member *member, GstClRosterKind kind)
{
  note_event (self, member);
  member->notice.kind = kind;
  self->notify (&member->notice, self->data);
}

static void
see (GstClRoster *self, const GstClMoment *now, const GstClObject *object)
{
  Member *member =
      g_hash_table_lookup (self->by_id, GINT_TO_POINTER (object->id));

  if (!member) {
    member = g_new (Member, 1);
    *member =
        (Member){ .notice = { .id = object->id,
                      .place = object->onset,
                      .score = object->score,
                      .label = object->label,
                      .events = g_array_new (FALSE, FALSE, sizeof (gint)) } };
    g_hash_table_insert (self->by_id, GINT_TO_POINTER (object->id), member);
    g_queue_push_tail (&self->members, member);
    tell (self, member, GST_CL_ROSTER_APPEAR);
  } else if (member->seen == self->frame) {
    /* Another's tracker has given two boxes one id. */
    return;
  }

  GstClRosterNotice *notice = &member->notice;
  gboolean is_relabelled = notice->label.name != object->label.name ||
      notice->label.category != object->label.category;
  notice->place = (GstClWaypoint){ .when = *now, .box = object->box };
  notice->score = object->score;
  notice->label = object->label;
  member->seen = self->frame;
  if (is_relabelled)
    tell (self, member, GST_CL_ROSTER_LABEL);
}

static void
dismiss (GstClRoster *self, GList *link)
{
  Member *member = link->data;

  g_queue_delete_link (&self->members, link);
  tell (self, member, GST_CL_ROSTER_LEAVE);
  g_hash_table_remove (self->by_id, GINT_TO_POINTER (member->notice.id));
}

void
gst_cl_roster_step (GstClRoster *self, const GstClMoment *now,
    const GArray *objects, const GArray *hidden)
{
  self->frame += objects != NULL;
  for (guint i = 0; objects && i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);

    if (gst_cl_object_has_id (object))
      see (self, now, object);
  }
  for (guint i = 0; hidden && i < hidden->len; i++) {
    Member *member = g_hash_table_lookup (
        self->by_id, GINT_TO_POINTER (g_array_index (hidden, gint, i)));

    if (member)
      member->followed = self->frame;
  }

  /* A gap does not show that an object has gone. But a gate upstream sends only
   * gaps, so an object that was missing before one is not waited for. */
  for (GList *link = self->members.head, *next; link; link = next) {
    Member *member = link->data;
    gboolean is_present = member->seen == self->frame ||
        (objects && member->followed == self->frame);

    next = link->next;
    note_event (self, member);
    if (!is_present &&
        now->elapsed - member->notice.place.when.elapsed >= GST_CL_GONE)
      dismiss (self, link);
  }
}

void
gst_cl_roster_finish (GstClRoster *self)
{
  while (self->members.head)
    dismiss (self, self->members.head);
}

GstClRoster *
gst_cl_roster_new (
    GstClEventFinder *events, GstClRosterFunc notify, gpointer data)
{
  GstClRoster *self = g_new (GstClRoster, 1);

  *self = (GstClRoster){ .events = events,
    .notify = notify,
    .data = data,
    .by_id = g_hash_table_new_full (NULL, NULL, NULL, free_member) };
  return self;
}

void
gst_cl_roster_free (GstClRoster *self)
{
  g_queue_clear (&self->members);
  g_hash_table_unref (self->by_id);
  g_free (self);
}
