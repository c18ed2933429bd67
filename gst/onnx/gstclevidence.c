/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclevidence.h"

/* A step, as a share of the object's size. A model's boxes wander by less. */
#define STEP 0.2
/* A box with a lower score does not tell where anything is. */
#define LEAST_PLACED 0.1
/* With less fit, the boxes of two looks are of different things. */
#define SAME_THING 0.6
/* A box with this fit has the outline of what moved, as a parked car under a
 * shadow has not. */
#define SAME_OUTLINE 0.85
/* A wrong label loses a person, so anything else must have this many times the
 * score that a person has, as its rider or in any turn of the crops. */
#define LEAD_OVER_PERSON 3.0
/* The score by which a person must lead a vehicle or an animal. A rider and a
 * motorcycle are about as sure as each other. */
#define PERSON_LEAD 0.05
/* A small model sees a person with about this score in most blurred things. So
 * a person needs this much more of what the threshold leaves to 1. */
#define FAINT_PERSON 0.15
/* With this score for a person in it, an object is that person, whatever else
 * it is. A passer-by is seldom inside its box for two looks. */
#define SURE_RIDER 0.8
/* The side, in pixels, of a square with the least area of an animal. In a
 * smaller one, a model tells neither a person from an animal, nor sees a rider.
 */
#define LEAST_ANIMAL 24
/* The share of its category's scores that names a class. The usual vehicle
 * needs less, since most that look a little like a bus or a lorry are cars. */
#define CLASS_SHARE 0.75
#define USUAL_CLASS_SHARE 0.5
#define USUAL_CLASS "car"

/* The two best scores of all looks. */
typedef struct {
  gdouble best, second;
} Scores;

/* What is known of one category. */
typedef struct {
  Scores scores;
  /* Its class, or its own name if the class is in doubt. */
  const gchar *name;
  /* The object and this category's box, at the look that the next step is
   * measured from. */
  GstClRect object, box;
  gboolean is_placed;
  /* The steps in a row for which the box went with the object, less one if it
   * stayed behind before them. */
  gint steps;
  gboolean has_outline;
} Candidate;

struct _GstClEvidence {
  const GArray *labels;
  Candidate candidates[GST_CL_CATEGORY_COUNT];
  Scores any_person, rider;
  /* Each class's scores, summed over the looks. */
  gfloat classes[];
};

GstClEvidence *
gst_cl_evidence_new (const GArray *labels)
{
  GstClEvidence *self =
      g_malloc0 (sizeof *self + labels->len * sizeof (gfloat));

  self->labels = labels;
  return self;
}

void
gst_cl_evidence_free (GstClEvidence *self)
{
  g_free (self);
}

static void
add_score (Scores *scores, gdouble score)
{
  scores->second = MAX (scores->second, MIN (score, scores->best));
  scores->best = MAX (scores->best, score);
}

/* The chance that the two best looks are not both wrong. */
static gdouble
add_up (const Scores *scores)
{
  return 1 - (1 - scores->best) * (1 - scores->second);
}

static gboolean
is_step (const GstClRect *from, const GstClRect *to)
{
  gdouble way[2];

  /* Both sides must go, since one alone moves when a part is found or lost. */
  for (guint axis = 0; axis < 2; axis++) {
    gdouble low = to->low[axis] - from->low[axis],
            high = to->high[axis] - from->high[axis];

    way[axis] = low * high > 0 ? MIN (fabs (low), fabs (high)) : 0;
  }
  return gst_cl_length (way[0], way[1]) >= STEP * sqrt (gst_cl_rect_area (to));
}

/* Where @candidate's box would be, had it gone with the object to @object. */
static GstClRect
carry (const Candidate *candidate, const GstClRect *object)
{
  GstClRect box;

  for (guint axis = 0; axis < 2; axis++) {
    gdouble scale = gst_cl_rect_side (object, axis) /
        gst_cl_rect_side (&candidate->object, axis),
            shift = object->low[axis] - scale * candidate->object.low[axis];

    box.low[axis] = shift + scale * candidate->box.low[axis];
    box.high[axis] = shift + scale * candidate->box.high[axis];
  }
  return box;
}

/* Notes whether the box of @sighting has gone with the object, or has stayed.
 */
static void
follow (Candidate *candidate, const GstClSighting *sighting,
    const GstClRect *object)
{
  if (sighting->label.confidence < LEAST_PLACED)
    return;
  candidate->has_outline |= sighting->fit >= SAME_OUTLINE;
  if (candidate->is_placed) {
    if (!is_step (&candidate->object, object))
      return;

    GstClRect carried = carry (candidate, object);
    gdouble gone = gst_cl_rect_fit (&sighting->rect, &carried),
            stayed = gst_cl_rect_fit (&sighting->rect, &candidate->box);

    if (MAX (gone, stayed) >= SAME_THING)
      candidate->steps = gone > stayed ? candidate->steps + 1 : -1;
  }
  candidate->object = *object;
  candidate->box = sighting->rect;
  candidate->is_placed = TRUE;
}

static const gchar *
choose_class (const GstClEvidence *self, GstClCategory category)
{
  const GstClLabel *labels = (const GstClLabel *) self->labels->data;
  const gchar *name = NULL;
  gdouble most = 0, own = 0, all = 0;

  for (guint i = 0; i < self->labels->len; i++) {
    if (labels[i].category != category)
      continue;
    all += self->classes[i];
    if (self->classes[i] > most) {
      most = self->classes[i];
      name = labels[i].name;
    }
  }
  if (!name)
    return NULL;

  /* A file of labels may give several classes one name. */
  for (guint i = 0; i < self->labels->len; i++)
    own += labels[i].name == name ? self->classes[i] : 0;
  return own >= all *
              (g_ascii_strcasecmp (name, USUAL_CLASS) == 0 ? USUAL_CLASS_SHARE :
                                                             CLASS_SHARE) ?
      name :
      g_intern_static_string (gst_cl_category_name (category));
}

void
gst_cl_evidence_add (GstClEvidence *self, const GstClAnswer *answer)
{
  add_score (
      &self->any_person, MAX (answer->any_person, answer->findings.rider));
  add_score (&self->rider, answer->findings.rider);
  for (guint i = 0; i < self->labels->len; i++)
    self->classes[i] += answer->findings.classes[i];

  for (GstClCategory c = GST_CL_CATEGORY_PERSON; c < GST_CL_CATEGORY_COUNT;
       c++) {
    const GstClSighting *sighting = &answer->findings.sightings[c];
    Candidate *candidate = &self->candidates[c];

    if (c == GST_CL_CATEGORY_ANIMAL &&
        gst_cl_rect_area (&answer->object) < LEAST_ANIMAL * LEAST_ANIMAL)
      continue;
    if (c != GST_CL_CATEGORY_OTHER) {
      candidate->name = choose_class (self, c);
    } else if (sighting->label.name != candidate->name) {
      /* Two labels that are in no category do not bear each other out. */
      if (sighting->label.confidence <= candidate->scores.best)
        continue;
      *candidate = (Candidate){ .name = sighting->label.name };
    }
    add_score (&candidate->scores, sighting->label.confidence);
    follow (candidate, sighting, &answer->object);
  }
}

gboolean
gst_cl_evidence_may_be_vehicle (const GstClEvidence *self)
{
  return self->candidates[GST_CL_CATEGORY_VEHICLE].is_placed;
}

gboolean
gst_cl_evidence_can_prove (const GstClEvidence *self, const GstClRect *object)
{
  for (GstClCategory c = GST_CL_CATEGORY_VEHICLE; c < GST_CL_CATEGORY_COUNT;
       c++) {
    const Candidate *candidate = &self->candidates[c];

    if (candidate->is_placed && !candidate->has_outline &&
        is_step (&candidate->object, object))
      return TRUE;
  }
  return FALSE;
}

static GstClLabel
label_of (const GstClEvidence *self, GstClCategory category)
{
  const Candidate *candidate = &self->candidates[category];

  return (GstClLabel){ .name = candidate->name,
    .category = category,
    .confidence = add_up (&candidate->scores) };
}

GstClLabel
gst_cl_evidence_weigh (
    const GstClEvidence *self, gdouble threshold, gboolean is_final)
{
  const GstClLabel person = label_of (self, GST_CL_CATEGORY_PERSON);
  GstClLabel thing = { 0 };

  for (GstClCategory c = GST_CL_CATEGORY_VEHICLE; c < GST_CL_CATEGORY_COUNT;
       c++) {
    const Candidate *candidate = &self->candidates[c];
    gboolean is_what_moved = candidate->steps > 0 ||
        (candidate->steps == 0 && (candidate->has_outline || is_final));

    if (is_what_moved && add_up (&candidate->scores) > thing.confidence)
      thing = label_of (self, c);
  }

  /* A person's box may stay while they move an arm, so it need not have gone
   * with the object. What is in no category, such as clothing, is no rival. */
  if (person.name &&
      person.confidence >= threshold + FAINT_PERSON * (1 - threshold) &&
      (!thing.name || thing.category == GST_CL_CATEGORY_OTHER ||
          person.confidence >= thing.confidence + PERSON_LEAD))
    return person;
  if (add_up (&self->rider) >= MAX (threshold, SURE_RIDER))
    return (GstClLabel){
      .name = g_intern_static_string (
          gst_cl_category_name (GST_CL_CATEGORY_PERSON)),
      .category = GST_CL_CATEGORY_PERSON,
      .confidence = add_up (&self->rider),
    };
  if (thing.confidence >=
      MAX (threshold, LEAD_OVER_PERSON * add_up (&self->any_person)))
    return thing;
  return (GstClLabel){ 0 };
}
