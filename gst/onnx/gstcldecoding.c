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
/* The overlap at which a box is the object's, as a share of the two areas'
 * geometric mean. A mask may have only half of an animal, or its shadow too,
 * but a car behind a walker overlaps less. */
#define LEAST_OVERLAP 0.4
/* A box that is less sure than this is not worth reading. */
#define LEAST_SCORE 0.02F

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

gboolean
gst_cl_decoding_check (const GstClModel *model, const GstClModelOutput *output,
    GstClFamily *family, gsize *classes, GError **error)
{
  static const gchar *const names[] = { "yolox, yolov5 or yolov8", "yolox",
    "yolov5", "yolov8" };
  GstClFamily seen = has_cells (model, output->rows) ? GST_CL_FAMILY_YOLOX :
      has_cells (model, (gdouble) output->rows / ANCHORS) ?
                                                       GST_CL_FAMILY_YOLOV5 :
      has_cells (model, output->columns) ? GST_CL_FAMILY_YOLOV8 :
                                           GST_CL_FAMILY_AUTO;
  GstClFamily chosen = *family == GST_CL_FAMILY_AUTO ? seen : *family;
  gboolean is_v8 = chosen == GST_CL_FAMILY_YOLOV8;
  gsize values = is_v8 ? output->rows : output->columns,
        head = BOX_COLUMNS + !is_v8;

  /* Only YOLOX's boxes cannot be read without knowing the grids. */
  if (chosen == GST_CL_FAMILY_AUTO || values <= head ||
      (chosen == GST_CL_FAMILY_YOLOX && seen != chosen) ||
      (seen != GST_CL_FAMILY_AUTO && is_v8 != (seen == GST_CL_FAMILY_YOLOV8)))
    return gst_cl_model_fail (model, error,
        "its output is 1 x %" G_GSIZE_FORMAT " x %" G_GSIZE_FORMAT
        ", which is not that of %s. Export it without non-maximum suppression.",
        output->rows, output->columns, names[*family]);
  *family = chosen;
  *classes = values - head;
  return TRUE;
}

/* @values are those of box @index, @step apart. */
static GstClRect
read_box (const GstClModel *model, GstClFamily family, gsize index,
    const gfloat *values, gsize step)
{
  gdouble x = values[0], y = values[step], width = values[2 * step],
          height = values[3 * step];

  for (guint grid = 0; family == GST_CL_FAMILY_YOLOX; grid++) {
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
  return (GstClRect){ { x - width / 2, y - height / 2 },
    { x + width / 2, y + height / 2 } };
}

/* A model that cannot tell a dog from a bear is still sure that it is an
 * animal. So the classes of a category add up, and the strongest gives the
 * name. */
static GstClLabel
read_classes (const GArray *labels, const gfloat *scores, gsize step)
{
  gdouble sums[GST_CL_CATEGORY_COUNT] = { 0 };
  GstClLabel strongest[GST_CL_CATEGORY_COUNT] = { 0 }, best = { 0 };

  for (guint i = 0; i < labels->len; i++) {
    const GstClLabel *label = &g_array_index (labels, GstClLabel, i);
    gdouble score = scores[i * step];

    sums[label->category] += score;
    if (score > strongest[label->category].confidence)
      strongest[label->category] = (GstClLabel){
        .name = label->name,
        .category = label->category,
        .confidence = score,
      };
  }
  for (GstClCategory c = GST_CL_CATEGORY_PERSON; c < GST_CL_CATEGORY_COUNT;
       c++) {
    if (c != GST_CL_CATEGORY_OTHER)
      strongest[c].confidence = MIN (sums[c], 1);
    if (strongest[c].name && strongest[c].confidence > best.confidence)
      best = strongest[c];
  }
  return best;
}

GstClLabel
gst_cl_decoding_find (const GstClModel *model, const GstClModelOutput *output,
    GstClFamily family, const GArray *labels, const GstClRect *object)
{
  const gboolean is_v8 = family == GST_CL_FAMILY_YOLOV8;
  const gsize step = is_v8 ? output->columns : 1,
              boxes = is_v8 ? output->columns : output->rows;
  GstClLabel best = { 0 };
  gdouble best_rank = 0;

  for (gsize i = 0; i < boxes; i++) {
    const gfloat *values = output->values + i * (is_v8 ? 1 : output->columns);
    gfloat objectness = is_v8 ? 1 : values[BOX_COLUMNS];

    if (objectness < LEAST_SCORE)
      continue;

    GstClRect box = read_box (model, family, i, values, step);
    gdouble overlap = gst_cl_rect_intersection (&box, object) /
        sqrt (gst_cl_rect_area (&box) * gst_cl_rect_area (object));
    if (!(overlap >= LEAST_OVERLAP))
      continue;

    /* Of a rider and a bicycle, the one that fits better. */
    GstClLabel label =
        read_classes (labels, values + (BOX_COLUMNS + !is_v8) * step, step);
    label.confidence = MIN (label.confidence * objectness, 1);
    if (label.confidence * sqrt (overlap) > best_rank) {
      best_rank = label.confidence * sqrt (overlap);
      best = label;
    }
  }
  return best;
}
