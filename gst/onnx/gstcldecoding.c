/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcldecoding.h"

/* The finest grid's stride, in pixels. Each further one has twice the last's.
 * Most models have three, and large ones four. */
#define FIRST_STRIDE 8
#define USUAL_GRIDS 3
#define MOST_GRIDS 4
/* The boxes that YOLOv5 has for each cell. */
#define ANCHORS 3
/* A box's centre and size come first. All but YOLOv8 then say how sure they are
 * that it is anything. */
#define BOX_COLUMNS 4
/* YOLOv10 gives two corners, a score and a class. */
#define FINISHED_COLUMNS 6
/* The fit at which a box is the object's. A mask may have only half of an
 * animal, or its shadow too, but a car behind a walker fits less. */
#define LEAST_FIT 0.4
/* A rider's box has this share of itself inside the object's, and at least this
 * fit, which a driver behind a windscreen has not. */
#define RIDER_INSIDE 0.8
#define LEAST_RIDER_FIT 0.15
/* A box that is less sure than this is not worth reading. */
#define LEAST_SCORE 0.02F
/* How far a quantised model's scores may lie outside 0 to 1. */
#define SCORE_SLACK 0.05F
/* Boxes with no larger number than this are in shares of the picture. */
#define LARGEST_SHARE 2
/* Boxes in shares lie this close to their cells, on average. Raw offsets, read
 * as shares, are a quarter of the picture away. */
#define NEAR_ITS_CELL 0.1

static gsize
cells_along (gint side, guint grid)
{
  return (side + (FIRST_STRIDE << grid) - 1) / (FIRST_STRIDE << grid);
}

/* Whether the model's grids have @count cells. */
static gboolean
has_cells (const GstClModel *model, gdouble count)
{
  gsize cells = 0;

  for (guint grid = 0; grid < MOST_GRIDS; grid++) {
    cells +=
        cells_along (model->width, grid) * cells_along (model->height, grid);
    if (grid + 1 >= USUAL_GRIDS && (gdouble) cells == count)
      return TRUE;
  }
  return FALSE;
}

static gsize
count_boxes (const GstClDecoding *self, const GstClModelOutput *output)
{
  return self->family == GST_CL_FAMILY_YOLOV8 ? output->columns : output->rows;
}

static gsize
count_values (const GstClDecoding *self, const GstClModelOutput *output)
{
  return self->family == GST_CL_FAMILY_YOLOV8 ? output->rows : output->columns;
}

/* The @value-th number of a @box. YOLOv8 has a column for each box. */
static gfloat
value_of (const GstClDecoding *self, const GstClModelOutput *output, gsize box,
    gsize value)
{
  return output->values[self->family == GST_CL_FAMILY_YOLOV8 ?
          value * output->columns + box :
          box * output->columns + value];
}

static gsize
first_class (const GstClDecoding *self)
{
  return BOX_COLUMNS + (self->family != GST_CL_FAMILY_YOLOV8);
}

typedef struct {
  gfloat low, high;
} Range;

/* Of every box's numbers from the @first to before the @end. */
static Range
range_of (const GstClDecoding *self, const GstClModelOutput *output,
    gsize first, gsize end)
{
  Range range = { .low = INFINITY, .high = -INFINITY };

  for (gsize box = 0; box < count_boxes (self, output); box++) {
    for (gsize i = first; i < end; i++) {
      range.low = MIN (range.low, value_of (self, output, box, i));
      range.high = MAX (range.high, value_of (self, output, box, i));
    }
  }
  return range;
}

static gboolean
are_scores (Range range)
{
  return range.low >= -SCORE_SLACK && range.high <= 1 + SCORE_SLACK;
}

static gboolean
refuse (const GstClModel *model, const GstClModelOutput *output,
    const gchar *why, GError **error)
{
  return gst_cl_model_fail (model, error,
      "its output is 1 x %" G_GSIZE_FORMAT " x %" G_GSIZE_FORMAT ", %s",
      output->rows, output->columns, why);
}

#define IN_SHARES "but its boxes are not in pixels"

/* Such a model may give no box at all for a black picture, so every output is
 * checked. */
static gboolean
check_finished_boxes (const GstClModel *model, const GstClModelOutput *output,
    gsize classes, GError **error)
{
  gfloat furthest = 0;

  for (gsize box = 0; box < output->rows; box++) {
    const gfloat *row = output->values + box * FINISHED_COLUMNS;
    const gfloat score = row[BOX_COLUMNS], kind = row[BOX_COLUMNS + 1];

    /* Rows that only fill the table have a score of 0 or -1. */
    if (score < LEAST_SCORE && score >= -1)
      continue;
    if (!are_scores ((Range){ .low = score, .high = score }) || kind < 0 ||
        kind != floorf (kind) || row[2] < row[0] - 1 || row[3] < row[1] - 1)
      return refuse (model, output,
          "but its rows are not two corners, a score and a class, as yolov10's "
          "are",
          error);
    if (kind >= (gfloat) classes)
      return gst_cl_model_fail (model, error,
          "it gives the class %.0f, but there are %" G_GSIZE_FORMAT " labels",
          kind, classes);
    furthest = MAX (furthest, MAX (row[2], row[3]));
  }
  return furthest == 0 || furthest > LARGEST_SHARE ||
      refuse (model, output, IN_SHARES, error);
}

/* Whether the boxes of the first grid are at their cells, as shares. */
static gboolean
has_cells_in_shares (const GstClDecoding *self, const GstClModel *model)
{
  const gsize across = cells_along (model->width, 0),
              down = cells_along (model->height, 0);
  gdouble distance = 0;

  for (gsize y = 0; y < down; y++) {
    for (gsize x = 0; x < across; x++)
      distance += fabs (value_of (self, &model->sample, y * across + x, 1) -
          (y + 0.5) / down);
  }
  return distance < NEAR_ITS_CELL * across * down;
}

/* Sizes do not exceed their centres' coordinates all over a picture, but second
 * corners do. */
static gboolean
has_corners (const GstClDecoding *self, const GstClModel *model)
{
  const GstClModelOutput *output = &model->sample;

  for (gsize box = 0; box < count_boxes (self, output); box++) {
    for (gsize axis = 0; axis < 2; axis++) {
      if (value_of (self, output, box, axis + 2) <
          value_of (self, output, box, axis))
        return FALSE;
    }
  }
  return range_of (self, output, 0, 1).high > model->width * 3 / 4.0;
}

static GstClFamily
family_by_shape (const GstClModel *model)
{
  const GstClModelOutput *output = &model->sample;

  if (has_cells (model, output->rows))
    return GST_CL_FAMILY_YOLOX;
  if (has_cells (model, (gdouble) output->rows / ANCHORS))
    return GST_CL_FAMILY_YOLOV5;
  if (has_cells (model, output->columns))
    return GST_CL_FAMILY_YOLOV8;
  return output->columns == FINISHED_COLUMNS ? GST_CL_FAMILY_YOLOV10 :
                                               GST_CL_FAMILY_AUTO;
}

/* Whether an output with the shape of @seen can be of self->family. */
static gboolean
may_be (
    const GstClDecoding *self, GstClFamily seen, const GstClModelOutput *output)
{
  if (self->family == GST_CL_FAMILY_YOLOV10)
    return output->columns == FINISHED_COLUMNS;
  if (self->family == GST_CL_FAMILY_AUTO ||
      count_values (self, output) <= first_class (self))
    return FALSE;
  /* Only YOLOX's boxes cannot be read without knowing the grids. */
  if (self->family == GST_CL_FAMILY_YOLOX)
    return seen == self->family;
  return seen == GST_CL_FAMILY_AUTO ||
      (self->family == GST_CL_FAMILY_YOLOV8) == (seen == GST_CL_FAMILY_YOLOV8);
}

gboolean
gst_cl_decoding_init (GstClDecoding *self, const GstClModel *model,
    GstClFamily family, GError **error)
{
  static const gchar *const names[] = { "yolox, yolov5, yolov8 or yolov10",
    "yolox", "yolov5", "yolov8", "yolov10" };
  const GstClModelOutput *output = &model->sample;
  const GstClFamily seen = family_by_shape (model);

  *self =
      (GstClDecoding){ .family = family == GST_CL_FAMILY_AUTO ? seen : family };
  if (!may_be (self, seen, output)) {
    g_autofree gchar *why =
        g_strconcat ("which is not that of ", names[family], NULL);

    return refuse (model, output, why, error);
  }
  if (self->family == GST_CL_FAMILY_YOLOV10)
    return TRUE;

  self->classes = count_values (self, output) - first_class (self);
  if (!are_scores (
          range_of (self, output, BOX_COLUMNS, count_values (self, output))))
    return refuse (model, output, "but its scores are not from 0 to 1", error);

  /* An offset is at most the picture's side in cells. Centres in pixels reach
   * across the picture, which is several times as far. */
  if (range_of (self, output, 0, 2).high <
      2.0 * MAX (model->width, model->height) / FIRST_STRIDE) {
    self->is_raw = self->family == GST_CL_FAMILY_YOLOX &&
        !has_cells_in_shares (self, model);
    return self->is_raw || refuse (model, output, IN_SHARES, error);
  }
  if (has_corners (self, model))
    return refuse (model, output,
        "but its boxes are corners, and not a centre and a size", error);

  /* YOLOv6 has the shape of a decoded YOLOX, but takes YOLOv5's colours, and is
   * always sure that a box is something. */
  if (family == GST_CL_FAMILY_AUTO && seen == GST_CL_FAMILY_YOLOX &&
      range_of (self, output, BOX_COLUMNS, BOX_COLUMNS + 1).low >=
          1 - SCORE_SLACK)
    self->family = GST_CL_FAMILY_YOLOV5;
  return TRUE;
}

gboolean
gst_cl_decoding_check (const GstClDecoding *self, const GstClModel *model,
    const GstClModelOutput *output, gsize classes, GError **error)
{
  const gboolean is_finished = self->family == GST_CL_FAMILY_YOLOV10;

  if (output->columns != model->sample.columns ||
      (!is_finished && output->rows != model->sample.rows))
    return refuse (model, output, "which is not what it was at first", error);
  return !is_finished || check_finished_boxes (model, output, classes, error);
}

static GstClRect
read_box (const GstClDecoding *self, const GstClModel *model,
    const GstClModelOutput *output, gsize index)
{
  gdouble x = value_of (self, output, index, 0),
          y = value_of (self, output, index, 1),
          width = value_of (self, output, index, 2),
          height = value_of (self, output, index, 3);

  if (self->family == GST_CL_FAMILY_YOLOV10)
    return (GstClRect){ .low = { x, y }, .high = { width, height } };
  for (guint grid = 0; self->is_raw; grid++) {
    gsize across = cells_along (model->width, grid),
          cells = across * cells_along (model->height, grid),
          row = index / across;
    gdouble stride = FIRST_STRIDE << grid;

    if (index < cells) {
      x = (x + index % across) * stride;
      y = (y + row) * stride;
      width = exp (width) * stride;
      height = exp (height) * stride;
      break;
    }
    index -= cells;
  }
  return (GstClRect){ .low = { x - width / 2, y - height / 2 },
    .high = { x + width / 2, y + height / 2 } };
}

/* How sure a @box is of a @kind of thing, if it is anything. */
static gfloat
read_class (const GstClDecoding *self, const GstClModelOutput *output,
    gsize box, guint kind)
{
  if (self->family == GST_CL_FAMILY_YOLOV10)
    return value_of (self, output, box, first_class (self)) == (gfloat) kind;
  return value_of (self, output, box, first_class (self) + kind);
}

/* A model that cannot tell a dog from a bear is still sure that it is an
 * animal. So a box's @scores for the classes of a category add up. */
static void
add_box (GstClFindings *findings, const GArray *labels, const gfloat *scores,
    gfloat objectness, const GstClSighting *box)
{
  gdouble sums[GST_CL_CATEGORY_COUNT] = { 0 };
  GstClLabel strongest[GST_CL_CATEGORY_COUNT] = { 0 };

  for (guint i = 0; i < labels->len; i++) {
    const GstClLabel *label = &g_array_index (labels, GstClLabel, i);

    findings->classes[i] = MAX (findings->classes[i], scores[i] * objectness);
    sums[label->category] += scores[i];
    if (scores[i] > strongest[label->category].confidence)
      strongest[label->category] = (GstClLabel){
        .name = label->name,
        .category = label->category,
        .confidence = scores[i],
      };
  }
  for (GstClCategory c = GST_CL_CATEGORY_PERSON; c < GST_CL_CATEGORY_COUNT;
       c++) {
    GstClSighting *best = &findings->sightings[c], own = *box;
    gdouble score =
        c == GST_CL_CATEGORY_OTHER ? strongest[c].confidence : sums[c];

    own.label = strongest[c];
    own.label.confidence = MIN (score, 1) * MIN (objectness, 1);
    if (own.label.confidence * sqrt (own.fit) >
        best->label.confidence * sqrt (best->fit))
      *best = own;
  }
}

static void
add_rider (GstClFindings *findings, const GArray *labels, const gfloat *scores,
    gfloat objectness)
{
  for (guint i = 0; i < labels->len; i++) {
    if (g_array_index (labels, GstClLabel, i).category ==
        GST_CL_CATEGORY_PERSON)
      findings->rider = MAX (findings->rider, MIN (scores[i] * objectness, 1));
  }
}

gboolean
gst_cl_decoding_find (const GstClDecoding *self, const GstClModel *model,
    const GstClModelOutput *output, const GArray *labels,
    const GstClRect *object, GstClFindings *findings, GError **error)
{
  if (!gst_cl_decoding_check (self, model, output, labels->len, error))
    return FALSE;

  g_autofree gfloat *scores = g_new (gfloat, labels->len);
  *findings = (GstClFindings){ .classes = g_new0 (gfloat, labels->len) };
  for (gsize i = 0; i < count_boxes (self, output); i++) {
    gfloat objectness = self->family == GST_CL_FAMILY_YOLOV8 ?
        1 :
        value_of (self, output, i, BOX_COLUMNS);

    if (objectness < LEAST_SCORE)
      continue;

    GstClSighting box = { .rect = read_box (self, model, output, i) };
    box.fit = gst_cl_rect_fit (&box.rect, object);
    gboolean fits = box.fit >= LEAST_FIT,
             is_part = box.fit >= LEAST_RIDER_FIT &&
        gst_cl_rect_intersection (&box.rect, object) >=
            RIDER_INSIDE * gst_cl_rect_area (&box.rect);
    if (!fits && !is_part)
      continue;
    for (guint kind = 0; kind < labels->len; kind++)
      scores[kind] = read_class (self, output, i, kind);
    if (fits)
      add_box (findings, labels, scores, objectness, &box);
    else
      add_rider (findings, labels, scores, objectness);
  }
  return TRUE;
}
