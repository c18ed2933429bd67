/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclcounter.h"

#include <math.h>
#include <string.h>

/* An object is clearly over an edge by this share of its box's shorter side,
 * which is more than swinging limbs move its anchor, and by no fewer pixels
 * than a still box trembles. */
#define MARGIN_SHARE 0.25
#define LEAST_MARGIN 2.0
/* An object that is missing for this long has left its zones. */
#define VANISHED (2 * GST_SECOND)
/* Until this long, it counts if it comes back on the other side of a line, as
 * from behind a bus. */
#define FORGOTTEN (60 * GST_SECOND)
/* The notices that an object keeps while the filter does not take it. */
#define MOST_WAITING 256
/* Far less than a pixel, in pixels. */
#define HAIR 1e-6

/* A line or a zone. */
typedef struct {
  const GstClShape *shape;
  guint counts[GST_CL_COUNT_LEAVE + 1];
} Place;

/* Where one object is with regard to one place. */
typedef struct {
  /* Of a line, as -1 or 1, or 0 while unknown: the side that it has been
   * counted on, and the one that it is on, however slightly. */
  gint8 side, leaning;
  /* It got there between the line's ends. */
  gint8 between_ends;
  /* Of a zone. */
  gint8 inside, dwelt;
  GstClockTime entered;
} Mark;

typedef struct {
  GList link;
  gint id;
  /* When and where it was last seen, and the number of that step. */
  GstClMoment seen;
  GstClPoint point;
  guint64 step;
  /* Its tracker's own measure, in pixels a second, or else 0. */
  GstClPoint velocity;
  gboolean vanished;
  /* One for each place. */
  Mark *marks;
  /* Once the filter has taken it, it stays taken. Until then its notices wait.
   */
  GstClLabel label;
  gboolean is_taken;
  GArray *waiting;
} Visitor;

struct _GstClCounter {
  GPtrArray *lines, *zones;
  /* The lines and then the zones. */
  Place *places;
  guint n_places;
  gint width, height;
  GStrv only;

  /* Each Visitor by its id, and in one of two queues, longest missing first. */
  GHashTable *visitors;
  GQueue recent, vanished;
  guint64 step;
  /* The `elapsed` of the last step. */
  GstClockTime elapsed;
  /* The counts were zeroed after that step. */
  gboolean zeroed;
  GArray *notices;
};

const gchar *
gst_cl_count_kind_name (GstClCountKind kind)
{
  static const gchar *const names[] = { "left", "right", "up", "down", "enter",
    "dwell", "leave" };

  return names[kind];
}

static gboolean
is_line (const GstClShape *shape)
{
  return shape->count == 2;
}

static void
clear_notice (gpointer notice)
{
  g_free (((GstClCountNotice *) notice)->name);
}

/* The index of the line or zone with @name, or @count. */
static guint
find_place (const Place *places, guint count, gboolean line, const gchar *name)
{
  guint i = 0;

  while (i < count &&
      (is_line (places[i].shape) != line ||
          !g_str_equal (places[i].shape->name, name)))
    i++;
  return i;
}

/* Takes the notice's name. */
static void
add_notice (GArray **notices, const GstClCountNotice *notice)
{
  if (!*notices) {
    *notices = g_array_new (FALSE, FALSE, sizeof *notice);
    g_array_set_clear_func (*notices, clear_notice);
  }
  g_array_append_vals (*notices, notice, 1);
}

/* Counts what @visitor has done, if the filter takes it. */
static void
release (GstClCounter *self, Visitor *visitor, gboolean has_gone)
{
  visitor->is_taken = visitor->is_taken ||
      gst_cl_only_takes (self->only, &visitor->label, has_gone);
  if (!visitor->is_taken || !visitor->waiting)
    return;

  for (guint i = 0; i < visitor->waiting->len; i++) {
    GstClCountNotice *notice =
        &g_array_index (visitor->waiting, GstClCountNotice, i);
    guint index = find_place (self->places, self->n_places,
        notice->kind < GST_CL_COUNT_ENTER, notice->name);

    if (index < self->n_places)
      self->places[index].counts[notice->kind]++;
    notice->label = visitor->label;
    add_notice (&self->notices, notice);
    notice->name = NULL;
  }
  g_clear_pointer (&visitor->waiting, g_array_unref);
}

static void
note (GstClCounter *self, Visitor *visitor, guint index, GstClCountKind kind)
{
  const GstClShape *shape = self->places[index].shape;
  GstClCountNotice notice = {
    .kind = kind,
    .name = g_strdup (shape->name),
    .id = visitor->id,
    .when = visitor->seen,
  };

  if (!is_line (shape))
    notice.seconds =
        (gdouble) (visitor->seen.elapsed - visitor->marks[index].entered) /
        GST_SECOND;
  add_notice (&visitor->waiting, &notice);
  if (visitor->waiting->len > MOST_WAITING)
    g_array_remove_index (visitor->waiting, 0);
  release (self, visitor, FALSE);
}

/* The way from @a to @b, in pixels. */
static GstClPoint
way (const GstClCounter *self, GstClPoint a, GstClPoint b)
{
  return (GstClPoint){ (b.x - a.x) * self->width, (b.y - a.y) * self->height };
}

/* A point as seen from the line from @a to @b, in pixels. */
typedef struct {
  /* From @a, and to the right of one who looks along the line on the screen. */
  gdouble along, aside;
  /* Of the line. */
  gdouble length;
} Bearing;

static Bearing
bearing (const GstClCounter *self, GstClPoint a, GstClPoint b, GstClPoint point)
{
  GstClPoint line = way (self, a, b), to = way (self, a, point);
  gdouble length = MAX (sqrt (line.x * line.x + line.y * line.y), HAIR);

  return (Bearing){
    .along = (to.x * line.x + to.y * line.y) / length,
    .aside = (to.y * line.x - to.x * line.y) / length,
    .length = length,
  };
}

/* Which way on the screen leads to @line's @side. */
static GstClCountKind
direction (const GstClCounter *self, const GstClShape *line, gint side)
{
  GstClPoint d = way (self, line->points[0], line->points[1]);

  if (gst_cl_line_is_upright (line, self->width, self->height))
    return side * d.y > 0 ? GST_CL_COUNT_LEFT : GST_CL_COUNT_RIGHT;
  return side * d.x > 0 ? GST_CL_COUNT_DOWN : GST_CL_COUNT_UP;
}

static void
pass_line (GstClCounter *self, Visitor *visitor, guint index, GstClPoint from,
    gdouble margin)
{
  const GstClShape *line = self->places[index].shape;
  const GstClPoint *ends = line->points;
  Mark *mark = &visitor->marks[index];
  Bearing now = bearing (self, ends[0], ends[1], visitor->point);
  gint side = now.aside > 0 ? 1 : -1;

  if (fabs (now.aside) < HAIR)
    return;

  if (mark->side == 0) {
    mark->side = side;
  } else if (side != mark->leaning) {
    Bearing was = bearing (self, ends[0], ends[1], from);
    gdouble share = fabs (was.aside) / (fabs (was.aside) + fabs (now.aside));
    gdouble along = was.along + share * (now.along - was.along);

    mark->between_ends = along >= -HAIR && along <= now.length + HAIR;
  }
  mark->leaning = side;

  /* A box that jumps against its object's movement has merged or split. */
  GstClPoint d = way (self, ends[0], ends[1]), v = visitor->velocity;
  if (side != mark->side && fabs (now.aside) + HAIR >= margin &&
      side * (v.y * d.x - v.x * d.y) >= 0) {
    mark->side = side;
    if (mark->between_ends)
      note (self, visitor, index, direction (self, line, side));
  }
}

static gboolean
on_frame_edge (gdouble a, gdouble b)
{
  return a == b && (a == 0 || a == 1);
}

/* Whether @point is clear of @zone's edges. Those along the frame's do not
 * count, since nothing can be seen to cross them. */
static gboolean
is_clear (const GstClCounter *self, const GstClShape *zone, GstClPoint point,
    gdouble margin)
{
  GstClPoint low = zone->points[0], high = low;
  gdouble nearest = INFINITY;

  for (guint i = 0; i < zone->count; i++) {
    GstClPoint a = zone->points[i], b = zone->points[(i + 1) % zone->count];

    low = (GstClPoint){ MIN (low.x, a.x), MIN (low.y, a.y) };
    high = (GstClPoint){ MAX (high.x, a.x), MAX (high.y, a.y) };
    if ((a.x == b.x && a.y == b.y) || on_frame_edge (a.x, b.x) ||
        on_frame_edge (a.y, b.y))
      continue;

    Bearing to = bearing (self, a, b, point);
    gdouble beyond = to.along - CLAMP (to.along, 0, to.length);
    nearest = MIN (nearest, hypot (beyond, to.aside));
  }

  /* A large object must be able to enter a small zone. */
  GstClPoint size = way (self, low, high);
  gdouble room = MAX (LEAST_MARGIN, MARGIN_SHARE * MIN (size.x, size.y));
  return nearest + HAIR >= MIN (margin, room);
}

static void
leave (GstClCounter *self, Visitor *visitor, guint index)
{
  if (visitor->marks[index].inside)
    note (self, visitor, index, GST_CL_COUNT_LEAVE);
  visitor->marks[index].inside = FALSE;
}

static void
pass_zone (GstClCounter *self, const GstClCountParams *params, Visitor *visitor,
    guint index, gdouble margin)
{
  const GstClShape *zone = self->places[index].shape;
  Mark *mark = &visitor->marks[index];

  if (gst_cl_zone_holds (zone, visitor->point) != mark->inside &&
      is_clear (self, zone, visitor->point, margin)) {
    if (mark->inside) {
      leave (self, visitor, index);
    } else {
      *mark = (Mark){ .inside = TRUE, .entered = visitor->seen.elapsed };
      note (self, visitor, index, GST_CL_COUNT_ENTER);
    }
  }

  if (mark->inside && !mark->dwelt && params->dwell_time > 0 &&
      visitor->seen.elapsed - mark->entered >=
          (guint64) llround (params->dwell_time * GST_SECOND)) {
    mark->dwelt = TRUE;
    note (self, visitor, index, GST_CL_COUNT_DWELL);
  }
}

static void
vanish (GstClCounter *self, Visitor *visitor)
{
  for (guint i = 0; i < self->n_places; i++)
    leave (self, visitor, i);
  release (self, visitor, TRUE);
  visitor->vanished = TRUE;
  g_queue_unlink (&self->recent, &visitor->link);
  g_queue_push_tail_link (&self->vanished, &visitor->link);
}

static void
free_visitor (gpointer visitor)
{
  g_clear_pointer (&((Visitor *) visitor)->waiting, g_array_unref);
  g_free (((Visitor *) visitor)->marks);
  g_free (visitor);
}

static void
forget_oldest (GstClCounter *self)
{
  const Visitor *visitor = g_queue_pop_head_link (&self->vanished)->data;

  g_hash_table_remove (self->visitors, GINT_TO_POINTER (visitor->id));
}

/* Takes the visitor with @id out of its queue, or makes one. NULL if the
 * present frame has had that id already. */
static Visitor *
call_visitor (GstClCounter *self, gint id, GstClockTime now)
{
  Visitor *visitor = g_hash_table_lookup (self->visitors, GINT_TO_POINTER (id));

  if (!visitor) {
    visitor = g_new (Visitor, 1);
    *visitor = (Visitor){
      .link = { .data = visitor },
      .id = id,
      .marks = g_new0 (Mark, self->n_places),
    };
    g_hash_table_insert (self->visitors, GINT_TO_POINTER (id), visitor);
    return visitor;
  }
  if (visitor->step == self->step)
    return NULL;

  /* However slow the stream, one that is in two frames in a row has stayed. */
  if (!visitor->vanished && visitor->step + 1 < self->step &&
      now - visitor->seen.elapsed > VANISHED)
    vanish (self, visitor);
  g_queue_unlink (
      visitor->vanished ? &self->vanished : &self->recent, &visitor->link);
  visitor->vanished = FALSE;
  return visitor;
}

static void
move (GstClCounter *self, const GstClCountParams *params, Visitor *visitor,
    const GstClWaypoint *waypoint)
{
  const GstClBox *box = &waypoint->box;
  GstClPoint from = visitor->point,
             to = gst_cl_box_foot (box, self->width, self->height);
  if (params->anchor == GST_CL_ANCHOR_CENTRE)
    to.y -= box->height / 2.0 / self->height;
  visitor->point = (GstClPoint){ CLAMP (to.x, 0, 1), CLAMP (to.y, 0, 1) };
  visitor->seen = waypoint->when;

  gdouble margin =
      MAX (LEAST_MARGIN, MARGIN_SHARE * MIN (box->width, box->height));
  for (guint i = 0; i < self->n_places; i++) {
    if (is_line (self->places[i].shape))
      pass_line (self, visitor, i, from, margin);
    else
      pass_zone (self, params, visitor, i, margin);
  }
}

static void
see (GstClCounter *self, const GstClCountParams *params, const GstClMoment *now,
    const GstClObject *object)
{
  Visitor *visitor = call_visitor (self, object->id, now->elapsed);

  if (!visitor)
    return;
  visitor->label = object->label;
  visitor->velocity = (GstClPoint){ .x = object->vx, .y = object->vy };
  release (self, visitor, FALSE);
  for (guint i = 0; object->path && !visitor->step && i < object->path->len;
       i++)
    move (
        self, params, visitor, &g_array_index (object->path, GstClWaypoint, i));
  move (self, params, visitor,
      &(GstClWaypoint){ .when = *now, .box = object->box });
  visitor->step = self->step;
  g_queue_push_tail_link (&self->recent, &visitor->link);
}

/* The last frame has turned out to be @late by a hole. */
static void
redate (GstClCounter *self, GstClockTime late)
{
  for (GList *link = self->recent.tail; link; link = link->prev) {
    Visitor *visitor = link->data;

    if (visitor->seen.elapsed != self->elapsed)
      break;
    visitor->seen.elapsed += late;
    for (guint i = 0; i < self->n_places; i++) {
      if (visitor->marks[i].entered == self->elapsed)
        visitor->marks[i].entered += late;
    }
  }
}

static void
age_visitors (GstClCounter *self, guint present)
{
  Visitor *oldest;

  while ((oldest = g_queue_peek_head (&self->recent)) &&
      oldest->step < self->step &&
      (self->elapsed - oldest->seen.elapsed >= VANISHED ||
          self->recent.length > present + GST_CL_COUNTER_MOST_MISSING))
    vanish (self, oldest);

  while ((oldest = g_queue_peek_head (&self->vanished)) &&
      (self->elapsed - oldest->seen.elapsed >= FORGOTTEN ||
          g_hash_table_size (self->visitors) >
              present + GST_CL_COUNTER_MOST_MISSING))
    forget_oldest (self);
}

void
gst_cl_counter_step (GstClCounter *self, const GstClCountParams *params,
    const GstClTimeline *time, const GArray *objects)
{
  guint present = objects ? objects->len : 0;

  if (time->late > 0)
    redate (self, time->late);
  self->step++;
  self->elapsed = time->now.elapsed;
  self->zeroed = FALSE;

  for (guint i = 0; i < present; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);

    if (gst_cl_object_has_id (object))
      see (self, params, &time->now, object);
  }
  age_visitors (self, present);
}

void
gst_cl_counter_finish (GstClCounter *self)
{
  while (self->recent.head)
    vanish (self, self->recent.head->data);
  while (self->vanished.head)
    forget_oldest (self);
}

void
gst_cl_counter_reset (GstClCounter *self)
{
  for (guint i = 0; i < self->n_places; i++)
    self->places[i] = (Place){ .shape = self->places[i].shape };
  self->zeroed = TRUE;
}

static gboolean
same_ends (const GstClShape *a, const GstClShape *b)
{
  return a->points[0].x == b->points[0].x && a->points[0].y == b->points[0].y &&
      a->points[1].x == b->points[1].x && a->points[1].y == b->points[1].y;
}

/* Gives @visitor marks for the new @places. @heirs has the index among them of
 * each old one, or @count. */
static void
move_marks (GstClCounter *self, Visitor *visitor, const Place *places,
    guint count, const guint *heirs)
{
  Mark *marks = g_new0 (Mark, count);

  for (guint i = 0; i < self->n_places; i++) {
    const GstClShape *old = self->places[i].shape;

    /* A line that moves over an object has not been crossed. */
    if (heirs[i] == count)
      leave (self, visitor, i);
    else if (!is_line (old) || same_ends (old, places[heirs[i]].shape))
      marks[heirs[i]] = visitor->marks[i];
  }
  g_free (visitor->marks);
  visitor->marks = marks;
}

void
gst_cl_counter_set_shapes (
    GstClCounter *self, GPtrArray *lines, GPtrArray *zones)
{
  if (lines == self->lines && zones == self->zones)
    return;

  guint count = lines->len + zones->len;
  Place *places = g_new0 (Place, count + 1);
  g_autofree guint *heirs = g_new0 (guint, self->n_places + 1);
  g_autoptr (GPtrArray) old_lines = self->lines;
  g_autoptr (GPtrArray) old_zones = self->zones;

  for (guint i = 0; i < count; i++)
    places[i].shape =
        i < lines->len ? lines->pdata[i] : zones->pdata[i - lines->len];
  for (guint i = 0; i < self->n_places; i++) {
    heirs[i] = find_place (places, count, is_line (self->places[i].shape),
        self->places[i].shape->name);
    if (heirs[i] < count)
      memcpy (places[heirs[i]].counts, self->places[i].counts,
          sizeof places->counts);
  }
  for (GList *link = self->vanished.head; link; link = link->next)
    move_marks (self, link->data, places, count, heirs);
  for (GList *link = self->recent.head; link; link = link->next)
    move_marks (self, link->data, places, count, heirs);

  g_free (self->places);
  self->places = places;
  self->n_places = count;
  self->lines = g_ptr_array_ref (lines);
  self->zones = g_ptr_array_ref (zones);
}

void
gst_cl_counter_set_filter (GstClCounter *self, GStrv only)
{
  g_strfreev (self->only);
  self->only = only;
}

void
gst_cl_counter_set_size (GstClCounter *self, gint width, gint height)
{
  self->width = MAX (width, 1);
  self->height = MAX (height, 1);
}

GArray *
gst_cl_counter_take_notices (GstClCounter *self)
{
  return g_steal_pointer (&self->notices);
}

static guint
count_inside (const GstClCounter *self, guint index)
{
  guint inside = 0;

  for (GList *link = self->recent.head; link; link = link->next) {
    const Visitor *visitor = link->data;

    inside += visitor->is_taken && visitor->marks[index].inside;
  }
  return self->zeroed ? 0 : inside;
}

guint
gst_cl_counter_get_tallies (const GstClCounter *self, guint index,
    GstClTally tallies[GST_CL_MOST_TALLIES])
{
  const Place *place = &self->places[index];
  guint count = 0;

  if (!is_line (place->shape)) {
    tallies[count++] = (GstClTally){ .what = "entered",
      .count = place->counts[GST_CL_COUNT_ENTER] };
    tallies[count++] =
        (GstClTally){ .what = "inside", .count = count_inside (self, index) };
    return count;
  }

  /* A line may have had the other two directions at another frame size. */
  for (GstClCountKind kind = 0; kind <= GST_CL_COUNT_DOWN; kind++) {
    if (place->counts[kind] > 0 || kind == direction (self, place->shape, 1) ||
        kind == direction (self, place->shape, -1))
      tallies[count++] = (GstClTally){ .what = gst_cl_count_kind_name (kind),
        .count = place->counts[kind] };
  }
  return count;
}

GstStructure *
gst_cl_counter_get_counts (const GstClCounter *self)
{
  GstStructure *counts = gst_structure_new_empty ("counts");

  for (guint i = 0; i < self->n_places; i++) {
    GstClTally tallies[GST_CL_MOST_TALLIES];
    guint count = gst_cl_counter_get_tallies (self, i, tallies);

    for (guint j = 0; j < count; j++) {
      g_autofree gchar *field =
          g_strjoin ("-", self->places[i].shape->name, tallies[j].what, NULL);

      gst_structure_set (counts, field, G_TYPE_UINT, tallies[j].count, NULL);
    }
  }
  return counts;
}

GstClCounter *
gst_cl_counter_new (void)
{
  GstClCounter *self = g_new0 (GstClCounter, 1);

  self->visitors = g_hash_table_new_full (NULL, NULL, NULL, free_visitor);
  self->width = self->height = 1;
  return self;
}

void
gst_cl_counter_free (GstClCounter *self)
{
  g_hash_table_unref (self->visitors);
  g_clear_pointer (&self->lines, g_ptr_array_unref);
  g_clear_pointer (&self->zones, g_ptr_array_unref);
  g_clear_pointer (&self->notices, g_array_unref);
  g_strfreev (self->only);
  g_free (self->places);
  g_free (self);
}
