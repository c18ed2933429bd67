/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclstillness.h"

#include "gstcltrack.h"

/* The share of its shorter side by which a detector's box trembles. */
#define TREMBLE 0.25

typedef struct {
  GstClWaypoint anchor, onset;
  GstClockTime seen;
} Place;

static gboolean
is_forgotten (gpointer id, gpointer place, gpointer now)
{
  return *(GstClockTime *) now - ((Place *) place)->seen > GST_CL_LONGEST_PAST;
}

static void
follow (Place *place, GstClObject *object, const GstClMoment *now)
{
  const GstClWaypoint here = { .when = *now, .box = object->box };
  GstClRect from = gst_cl_rect_from_box (&place->anchor.box),
            to = gst_cl_rect_from_box (&here.box);
  gdouble still =
      (gdouble) (now->elapsed - place->anchor.when.elapsed) / GST_SECOND;

  if (gst_cl_rect_distance (&from, &to) >
      TREMBLE * MIN (here.box.width, here.box.height)) {
    place->onset = still > GST_CL_STOP_TIME ? here : place->onset;
    place->anchor = here;
    still = 0;
  }
  if (now->elapsed - place->onset.when.elapsed > GST_CL_LONGEST_PAST)
    place->onset = here;
  place->seen = now->elapsed;
  object->still_for = still;
  object->moving = still < GST_CL_STOP_TIME;
  object->onset = place->onset;
}

void
gst_cl_stillness_step (
    GstClStillness *self, GArray *objects, const GstClMoment *now)
{
  GstClockTime elapsed = now->elapsed;

  if (!self->places)
    self->places = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_hash_table_foreach_remove (self->places, is_forgotten, &elapsed);

  for (guint i = 0; i < objects->len; i++) {
    GstClObject *object = &g_array_index (objects, GstClObject, i);

    if (!object->has_id || object->has_track)
      continue;

    Place *place =
        g_hash_table_lookup (self->places, GINT_TO_POINTER (object->id));
    if (!place) {
      place = g_new (Place, 1);
      place->anchor = place->onset =
          (GstClWaypoint){ .when = *now, .box = object->box };
      g_hash_table_insert (self->places, GINT_TO_POINTER (object->id), place);
    }
    follow (place, object, now);
  }
}

void
gst_cl_stillness_clear (GstClStillness *self)
{
  g_clear_pointer (&self->places, g_hash_table_unref);
}
