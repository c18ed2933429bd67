/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolobjects.h"

#include "tooldate.h"
#include "toolpath.h"
#include "toolrecords.h"

/* A report gets a path in legs, so that the page is not far behind, a crash
 * loses little, and an object that stays for days takes no memory. A leg has
 * at most this length, and this many boxes. */
#define LONGEST_LEG (20 * (GstClockTimeDiff) GST_SECOND)
#define MOST_WAYPOINTS 1024

typedef struct {
  gint id;
  /* When it appeared, by the input's time and as a date, and was last seen. */
  GstClockTimeDiff start, end;
  gint64 date;
  /* Its latest record. */
  GstStructure *record;
  /* NULL if there are no snapshots. */
  ToolPortrait *portrait;

  /* Of ToolWaypoint: the leg of its path that the report has not had. */
  GArray *leg;
  /* Nor has the report had its latest record's label. */
  gboolean has_news;
  /* That of its frames. */
  GstVideoRectangle size;
} Object;

static void
set_span (GstStructure *record, const Object *object)
{
  tool_record_set_time (record, "start", object->start);
  tool_record_set_time (record, "end", MAX (object->end, object->start));
}

static void
set_leg (GstStructure *track, Object *object)
{
  g_autofree gchar *path = tool_path_encode (object->leg, object->size.w);

  gst_structure_set (track, "path", G_TYPE_STRING, path, NULL);
  tool_record_set_time (
      track, "at", g_array_index (object->leg, ToolWaypoint, 0).time);
  g_array_set_size (object->leg, 0);
}

/* Tells the report all that is known of @object, in a `track`. */
static void
tell_report (ToolObjects *self, Object *object, gboolean has_gone)
{
  static const gchar *const fields[] = { "id", "label", "category",
    "confidence", "events", NULL };
  const ToolInput *input = self->events->input;

  if (!input->report)
    return;

  GstStructure *track = tool_record_new ("track", input, object->date, NULL);
  set_span (track, object);
  tool_record_copy_fields (track, object->record, fields);
  gst_structure_set (track, "width", G_TYPE_INT, object->size.w, "height",
      G_TYPE_INT, object->size.h, "gone", G_TYPE_BOOLEAN, has_gone, NULL);
  object->has_news = FALSE;
  if (object->leg->len > 0)
    set_leg (track, object);
  tool_events_add (self->events, track);
}

/* Takes @object, whose record is its `leave`. */
static void
dismiss (ToolObjects *self, Object *object)
{
  set_span (object->record, object);

  GstStructure *leave = gst_structure_copy (object->record);
  if (object->portrait)
    tool_album_save (self->album, object->portrait, object->start, leave);
  tool_events_add (self->events, leave);
  tell_report (self, object, TRUE);

  g_queue_remove (&self->present, object);
  gst_structure_free (object->record);
  g_array_unref (object->leg);
  g_free (object);
}

static Object *
find (ToolObjects *self, gint id)
{
  for (GList *link = self->present.head; link; link = link->next) {
    if (((Object *) link->data)->id == id)
      return link->data;
  }
  return NULL;
}

static Object *
admit (ToolObjects *self, gint id, GstClockTimeDiff time)
{
  Object *object = g_new (Object, 1);

  *object = (Object){ .id = id,
    .start = time,
    .end = time,
    .date = tool_events_get_date (self->events, time),
    .portrait = self->album ? tool_portrait_new (id) : NULL,
    .leg = g_array_new (FALSE, FALSE, sizeof (ToolWaypoint)) };
  g_queue_push_tail (&self->present, object);
  g_atomic_int_set (&self->events->input->last_object, id);
  return object;
}

/* A camera's events' numbers go on from those in its report. */
static void
renumber_events (GstStructure *record, guint earlier)
{
  const GValue *events = gst_structure_get_value (record, "events");

  for (guint i = 0; i < gst_value_array_get_size (events); i++) {
    GValue *event = (GValue *) gst_value_array_get_value (events, i);

    g_value_set_int (event, g_value_get_int (event) + earlier);
  }
}

static void
take_message (ToolObjects *self, GstMessage *message)
{
  GstClockTimeDiff time = tool_events_get_time (self->events, message);
  GstStructure *record = tool_events_convert (self->events, message);
  const gchar *kind = gst_structure_get_string (record, "kind");
  gint id;

  gst_structure_get_int (record, "id", &id);
  renumber_events (record, self->events->input->earlier_events);

  Object *object = find (self, id);
  if (!object)
    object = admit (self, id, time);
  g_clear_pointer (&object->record, gst_structure_free);
  object->record = record;
  if (g_str_equal (kind, "leave")) {
    object->end = time;
    dismiss (self, object);
    return;
  }
  tool_events_add (self->events, gst_structure_copy (record));
  object->has_news = TRUE;
}

static void
take_messages (ToolObjects *self)
{
  while (self->messages.head) {
    g_autoptr (GstMessage) message = g_queue_pop_head (&self->messages);

    take_message (self, message);
  }
}

static guint64
get_number (const GValue *array, guint index)
{
  return g_value_get_uint64 (gst_value_array_get_value (array, index));
}

/* Adds the box @seen to the path, after those from before it had an id. */
static void
extend_path (ToolObjects *self, Object *object, const ToolObject *seen)
{
  ToolWaypoint point = { .vx = seen->vx, .vy = seen->vy };

  for (guint i = 0; seen->path && i < gst_value_array_get_size (seen->path);
       i++) {
    const GValue *earlier = gst_value_array_get_value (seen->path, i);

    point.time = tool_pipeline_get_time (
        self->events->pipeline, get_number (earlier, 0));
    point.box = (GstVideoRectangle){ .x = get_number (earlier, 1),
      .y = get_number (earlier, 2),
      .w = get_number (earlier, 3),
      .h = get_number (earlier, 4) };
    g_array_append_val (object->leg, point);
  }
  point.time = object->end;
  point.box = seen->box;
  g_array_append_val (object->leg, point);
}

static void
follow_object (ToolObjects *self, Object *object, const ToolFrame *frame,
    const ToolObject *seen)
{
  object->end = frame->time;
  if (!self->events->input->report)
    return;
  object->size = frame->whole;
  extend_path (self, object, seen);
  /* Only a camera's page is watched as it changes. */
  if ((object->has_news && tool_is_camera (self->events->input)) ||
      object->leg->len >= MOST_WAYPOINTS ||
      frame->time - g_array_index (object->leg, ToolWaypoint, 0).time >=
          LONGEST_LEG)
    tell_report (self, object, FALSE);
}

void
tool_objects_see (ToolObjects *self, const ToolFrame *frame)
{
  take_messages (self);
  if (frame->is_skipped)
    return;
  for (GList *link = self->present.head; link; link = link->next) {
    Object *object = link->data;
    const ToolObject *seen = NULL;

    for (guint i = 0; !seen && i < frame->objects->len; i++) {
      if (g_array_index (frame->objects, ToolObject, i).id == object->id)
        seen = &g_array_index (frame->objects, ToolObject, i);
    }
    if (seen)
      follow_object (self, object, frame, seen);
    if (object->portrait)
      tool_album_portray (self->album, object->portrait, frame, seen);
  }
  if (self->album)
    tool_album_see (self->album, frame);
}

void
tool_objects_wait (ToolObjects *self)
{
  while (self->album && tool_album_is_behind (self->album))
    g_cond_wait (&self->events->written, &self->events->lock);
}

void
tool_objects_take (ToolObjects *self, GstMessage *message)
{
  g_queue_push_tail (&self->messages, gst_message_ref (message));
}

void
tool_objects_start (ToolObjects *self, ToolEvents *events)
{
  *self = (ToolObjects){ .events = events,
    .album =
        events->input->settings->snapshots ? tool_album_new (events) : NULL };
}

void
tool_objects_pause (ToolObjects *self)
{
  take_messages (self);
  /* clmotion failed, or was too slow to see the end of the stream. */
  while (self->present.head) {
    Object *object = self->present.head->data;

    gst_structure_set (object->record, "kind", G_TYPE_STRING, "leave", NULL);
    tool_record_set_time (object->record, "at", object->end);
    tool_record_set_date (
        object->record, tool_events_get_date (self->events, object->end));
    dismiss (self, object);
  }
  if (self->album)
    tool_album_pause (self->album);
}

void
tool_objects_finish (ToolObjects *self)
{
  g_mutex_lock (&self->events->lock);
  ToolAlbum *album = g_steal_pointer (&self->album);
  g_mutex_unlock (&self->events->lock);

  if (album)
    tool_album_free (album);
}
