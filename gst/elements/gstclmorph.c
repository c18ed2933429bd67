/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-clmorph
 * @title: clmorph
 *
 * Cleans a mask, or any grey picture, with a square window.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc pattern=ball ! clgmm \
 *     ! clmorph operation=close radius=3 ! videoconvert ! autovideosink
 * ]|
 */

#include "gst/base/gstcltransform.h"
#include "gst/ops/gstclmorphology.h"
#include "gstclelements.h"

G_DECLARE_FINAL_TYPE (GstClMorph, gst_cl_morph, GST, CL_MORPH, GstClTransform)

struct _GstClMorph {
  GstClTransform parent;

  GstClMorphParams params;
  GstClScratch scratch;
};

G_DEFINE_TYPE (GstClMorph, gst_cl_morph, GST_TYPE_CL_TRANSFORM);
GST_ELEMENT_REGISTER_DEFINE (
    clmorph, "clmorph", GST_RANK_NONE, gst_cl_morph_get_type ());

static void
gst_cl_morph_record (
    GstClTransform *trans, GstClJob *job, const GstClFrame *frame)
{
  GstClMorph *self = GST_CL_MORPH (trans);
  GstClMorphParams params;

  GST_CL_SNAPSHOT (self, params, params);
  gst_cl_morph_run (job, &self->scratch, frame->in, frame->out, &params);
}

static gboolean
gst_cl_morph_stop (GstBaseTransform *trans)
{
  _gst_cl_scratch_clear (&GST_CL_MORPH (trans)->scratch);
  return TRUE;
}

static void
gst_cl_morph_class_init (GstClMorphClass *klass)
{
  static const GEnumValue operations[] = {
    { GST_CL_MORPH_ERODE, "The window's minimum", "erode" },
    { GST_CL_MORPH_DILATE, "The window's maximum", "dilate" },
    { GST_CL_MORPH_OPEN, "Erode, then dilate: removes specks", "open" },
    { GST_CL_MORPH_CLOSE, "Dilate, then erode: fills holes", "close" },
    { GST_CL_MORPH_MAJORITY, "255 where most of the window is above 128",
        "majority" },
    { 0 },
  };

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL morphology", "Filter/Effect/Video",
      "Erodes, dilates, opens, closes or smooths a mask", GST_CL_AUTHOR);
  gst_cl_transform_class_add_pads (
      klass, GST_CL_VIDEO_CAPS ("GRAY8"), GST_CL_VIDEO_CAPS ("GRAY8"));

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClMorph, params.operation),
      g_param_spec_enum ("operation", "Operation",
          "What to do with each window",
          gst_cl_settings_enum ("GstClMorphOperation", operations),
          GST_CL_MORPH_OPEN, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClMorph, params.radius),
      g_param_spec_uint ("radius", "Radius",
          "The window's side is twice this, plus 1", 1,
          GST_CL_MORPH_LARGEST_RADIUS, 1, GST_CL_PARAM_NUMBER));

  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_cl_morph_stop;
  GST_CL_TRANSFORM_CLASS (klass)->input_use = GST_CL_IMAGE_READ_LUMA;
  GST_CL_TRANSFORM_CLASS (klass)->record = gst_cl_morph_record;
}

static void
gst_cl_morph_init (GstClMorph *self)
{
  gst_cl_settings_init (self);
}
