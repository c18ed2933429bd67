/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-clblobs
 * @title: clblobs
 *
 * Passes a mask through, with a #GstVideoRegionOfInterestMeta for each of its
 * largest 8-connected regions.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc pattern=ball ! clgmm ! clmorph \
 *     ! clblobs min-area=50 ! fakesink
 * ]|
 */

#include "gst/base/gstclregionmeta.h"
#include "gst/base/gstcltransform.h"
#include "gstclelements.h"

typedef struct {
  guint min_area, max_blobs;
} Settings;

G_DECLARE_FINAL_TYPE (GstClBlobs, gst_cl_blobs, GST, CL_BLOBS, GstClTransform)

struct _GstClBlobs {
  GstClTransform parent;

  Settings settings;
  GstClRegions regions;
};

G_DEFINE_TYPE (GstClBlobs, gst_cl_blobs, GST_TYPE_CL_TRANSFORM);
GST_ELEMENT_REGISTER_DEFINE (
    clblobs, "clblobs", GST_RANK_NONE, gst_cl_blobs_get_type ());

static void
gst_cl_blobs_record (
    GstClTransform *trans, GstClJob *job, const GstClFrame *frame)
{
  GstClBlobs *self = GST_CL_BLOBS (trans);
  Settings settings;

  GST_CL_SNAPSHOT (self, settings, settings);
  gst_cl_regions_run (job, &self->regions, frame->in, NULL, settings.min_area,
      settings.max_blobs);
}

static GstFlowReturn
gst_cl_blobs_complete (GstClTransform *trans, GstBuffer *buffer, GError **error)
{
  g_autoptr (GArray) regions =
      gst_cl_regions_collect (&GST_CL_BLOBS (trans)->regions, NULL, error);

  if (!regions)
    return GST_FLOW_ERROR;
  gst_cl_regions_attach (buffer, &trans->input.video, regions);
  return GST_FLOW_OK;
}

static gboolean
gst_cl_blobs_stop (GstBaseTransform *trans)
{
  gst_cl_regions_clear (&GST_CL_BLOBS (trans)->regions);
  return TRUE;
}

static void
gst_cl_blobs_class_init (GstClBlobsClass *klass)
{
  GstClTransformClass *cl_class = GST_CL_TRANSFORM_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL connected regions", "Filter/Analyzer/Video",
      "Finds the regions of a mask and attaches their boxes", GST_CL_AUTHOR);
  gst_cl_transform_class_add_pads (klass, GST_CL_VIDEO_CAPS ("GRAY8"), NULL);

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClBlobs, settings.min_area),
      g_param_spec_uint ("min-area", "Minimum area",
          "The fewest pixels in a region", 0, G_MAXINT, 16,
          GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClBlobs, settings.max_blobs),
      g_param_spec_uint ("max-blobs", "Maximum blobs",
          "The most regions to report", 1, 1 << 20, GST_CL_DEFAULT_MAX_REGIONS,
          GST_CL_PARAM_NUMBER));

  GST_BASE_TRANSFORM_CLASS (klass)->stop = gst_cl_blobs_stop;
  cl_class->input_use = GST_CL_IMAGE_READ_LUMA;
  cl_class->record = gst_cl_blobs_record;
  cl_class->complete = gst_cl_blobs_complete;
}

static void
gst_cl_blobs_init (GstClBlobs *self)
{
  gst_cl_settings_init (self);
}
