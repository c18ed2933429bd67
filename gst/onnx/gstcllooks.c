/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcllooks.h"

#include "gst/analytics/gstcltrack.h"

/* The wait before the second look. Each further one is half as long again, so
 * that the looks show different poses and places. */
#define FIRST_WAIT (250 * GST_MSECOND)
#define WAIT_GROWTH 1.5
/* The longest that a look is put off until the object is whole and alone. */
#define LONGEST_DELAY (GST_SECOND / 2)
/* An object that has come to this many times the area is worth looking at anew.
 */
#define GROWTH 2.0
/* With this score over two looks, no more would change the label. */
#define SURE 0.9

typedef struct {
  GstClEvidence *evidence;
  /* The looks since it had @area, all that have been answered, and those that
   * have not. */
  guint looks, answers, unanswered;
  gdouble area;
  GstClockTime seen, due;
  /* At some time, no further look was due. */
  gboolean has_settled;
} Subject;

struct _GstClLooks {
  const GArray *labels;
  GHashTable *subjects;
  GstClockTime now;
};

static void
free_subject (gpointer subject)
{
  gst_cl_evidence_free (((Subject *) subject)->evidence);
  g_free (subject);
}

GstClLooks *
gst_cl_looks_new (const GArray *labels)
{
  GstClLooks *self = g_new0 (GstClLooks, 1);

  self->labels = labels;
  self->subjects = g_hash_table_new_full (NULL, NULL, NULL, free_subject);
  return self;
}

void
gst_cl_looks_free (GstClLooks *self)
{
  g_hash_table_unref (self->subjects);
  g_free (self);
}

static Subject *
find (GstClLooks *self, gint id)
{
  return g_hash_table_lookup (self->subjects, GINT_TO_POINTER (id));
}

static gboolean
is_forgotten (gpointer id, gpointer subject, gpointer self)
{
  return ((GstClLooks *) self)->now - ((Subject *) subject)->seen >
      GST_CL_LONGEST_PAST;
}

void
gst_cl_looks_see (GstClLooks *self, const GArray *objects, GstClockTime now)
{
  self->now = now;
  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);
    gdouble area = (gdouble) object->box.width * object->box.height;
    Subject *subject = find (self, object->id);

    if (!object->has_id)
      continue;
    if (!subject) {
      subject = g_new0 (Subject, 1);
      subject->evidence = gst_cl_evidence_new (self->labels);
      g_hash_table_insert (
          self->subjects, GINT_TO_POINTER (object->id), subject);
    }
    if (area > GROWTH * subject->area) {
      subject->due = subject->area > 0 && subject->looks == 0 ?
          subject->due :
          MIN (MAX (subject->due, now), now + FIRST_WAIT);
      subject->area = area;
      subject->looks = 0;
    }
    subject->seen = now;
  }
  g_hash_table_foreach_remove (self->subjects, is_forgotten, self);
}

static GstClLabel
weigh (const Subject *subject, const GstClLookParams *params)
{
  return gst_cl_evidence_weigh (
      subject->evidence, params->threshold, subject->has_settled);
}

static gboolean
wants_look (const Subject *subject, const GstClLookParams *params,
    const GstClObject *object)
{
  /* What has stopped would only show the same again. */
  return subject->looks < params->max_looks &&
      (subject->answers < 2 || subject->looks == 0 ||
          (weigh (subject, params).confidence < SURE &&
              object->still_for < GST_CL_STOP_TIME));
}

static gboolean
is_whole_and_alone (const GstClObject *object, const GArray *objects,
    const GstClFrameInfo *frame)
{
  GstClRect rect = gst_cl_rect_from_box (&object->box);

  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *other = &g_array_index (objects, GstClObject, i);
    GstClRect its = gst_cl_rect_from_box (&other->box);

    if (other != object && gst_cl_rect_intersection (&rect, &its) > 0)
      return FALSE;
  }
  return !gst_cl_rect_touches_border (&rect, frame);
}

static gboolean
is_due (const GstClLooks *self, const Subject *subject,
    const GstClObject *object, const GArray *objects,
    const GstClFrameInfo *frame)
{
  GstClRect rect = gst_cl_rect_from_box (&object->box);

  /* A fast object would be gone if its second look had to wait. */
  if (subject->answers == 1 && subject->unanswered == 0)
    return subject->due <= self->now ||
        gst_cl_evidence_can_prove (subject->evidence, &rect);
  return subject->due <= self->now &&
      (self->now - subject->due >= LONGEST_DELAY ||
          is_whole_and_alone (object, objects, frame));
}

const GstClObject *
gst_cl_looks_take_next (GstClLooks *self, const GstClLookParams *params,
    const GArray *objects, gint width, gint height)
{
  const GstClFrameInfo frame = { .width = width, .height = height };
  const GstClObject *next = NULL;
  Subject *chosen = NULL;

  for (guint i = 0; i < objects->len; i++) {
    const GstClObject *object = &g_array_index (objects, GstClObject, i);
    Subject *subject = object->has_id ? find (self, object->id) : NULL;

    if (subject && (!chosen || subject->due < chosen->due) &&
        wants_look (subject, params, object) &&
        is_due (self, subject, object, objects, &frame)) {
      chosen = subject;
      next = object;
    }
  }
  if (chosen) {
    chosen->due = self->now +
        MIN (
            FIRST_WAIT * pow (WAIT_GROWTH, chosen->looks), GST_CL_LONGEST_PAST);
    chosen->looks++;
    chosen->unanswered++;
  }
  return next;
}

gboolean
gst_cl_looks_is_close (GstClLooks *self, gint id)
{
  const Subject *subject = find (self, id);

  /* Every second one is, while nothing points to a vehicle. */
  return subject && subject->answers % 2 == 1 &&
      !gst_cl_evidence_may_be_vehicle (subject->evidence);
}

void
gst_cl_looks_add (GstClLooks *self, gint id, const GstClAnswer *answer)
{
  Subject *subject = find (self, id);

  if (!subject || subject->unanswered == 0)
    return;
  if (answer)
    gst_cl_evidence_add (subject->evidence, answer);
  subject->unanswered--;
  subject->answers++;
}

GstClLabel
gst_cl_looks_get_label (
    GstClLooks *self, const GstClLookParams *params, const GstClObject *object)
{
  Subject *subject = find (self, object->id);
  gboolean pending =
      subject->unanswered > 0 || wants_look (subject, params, object);

  subject->has_settled |= !pending;

  GstClLabel label = weigh (subject, params);
  label.pending = pending;
  return label;
}
