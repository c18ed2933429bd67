/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclshapesetting.h"

#include "gst/ops/gstclzones.h"

static void
forget_check (GstClShapeSetting *self)
{
  g_clear_pointer (&self->parsed, g_free);
  g_clear_pointer (&self->checked, g_ptr_array_unref);
  g_clear_error (&self->error);
}

static void
forget_shapes (GstClShapeSetting *self)
{
  g_clear_pointer (&self->shapes, g_ptr_array_unref);
  g_clear_pointer (&self->corners, g_array_unref);
}

void
gst_cl_shape_setting_check (GstClShapeSetting *self, const gchar *property,
    GstClShapeKind kind, GstClJudge *judge)
{
  if ((!self->checked && !self->error) ||
      g_strcmp0 (self->text, self->parsed) != 0) {
    forget_check (self);
    self->parsed = g_strdup (self->text);
    self->checked =
        gst_cl_shapes_parse (property, kind, self->text, &self->error);
  }
  if (self->error)
    gst_cl_judge_fault (judge, "%s", self->error->message);
}

void
gst_cl_shape_setting_accept (GstClShapeSetting *self)
{
  if (self->shapes != self->checked) {
    forget_shapes (self);
    self->shapes = g_ptr_array_ref (self->checked);
  }
}

GArray *
gst_cl_shape_setting_corners (GstClShapeSetting *self)
{
  if (self->corners)
    return self->corners;

  self->corners = g_array_new (FALSE, FALSE, sizeof (GstClCorner));
  for (guint i = 0; i < self->shapes->len; i++) {
    const GstClShape *zone = self->shapes->pdata[i];
    guint first = self->corners->len;

    for (guint j = 0; j < zone->count; j++) {
      GstClCorner corner = {
        .x = zone->points[j].x,
        .y = zone->points[j].y,
        .next = first + (j + 1) % zone->count,
      };

      g_array_append_val (self->corners, corner);
    }
  }
  return self->corners;
}

void
gst_cl_shape_setting_clear (GstClShapeSetting *self)
{
  forget_check (self);
  forget_shapes (self);
}
