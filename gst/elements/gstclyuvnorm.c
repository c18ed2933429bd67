/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-clyuvnorm
 * @title: clyuvnorm
 *
 * Converts, resizes and normalises a picture, or each of its regions of
 * interest, into a neural network's input tensor, in one pass. It also
 * normalises tensors. Each tensor has a #GstCustomMeta `GstClTensorMeta`, which
 * maps its coordinates back to the picture's.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc \
 *     ! clyuvnorm color=rgb std="<255>" width=640 height=640 fit=letterbox \
 *     ! fakesink
 * ]|
 */

#include "gst/base/gstcltensorcaps.h"
#include "gst/base/gstcltensormeta.h"
#include "gst/base/gstcltensorsettings.h"
#include "gst/base/gstcltransform.h"
#include "gst/cl/gstclerror.h"
#include "gstclelements.h"

G_DECLARE_FINAL_TYPE (
    GstClYuvNorm, gst_cl_yuv_norm, GST, CL_YUV_NORM, GstClTransform)

struct _GstClYuvNorm {
  GstClTransform parent;

  /* Under the object lock. */
  GstClTensorSettings settings;

  /* The rest is the streaming thread's. */
  GstClTensorInfo in_info, out_info;
  GstClTensor tensor;
  GstClTable terms;
  GstClJudge judge;
  gboolean was_video;

  /* For the present input: its settings, with their doubles for each channel, a
   * GstClPlacement for each picture, and each picture's region if it has one.
   */
  GstClTensorSettings now;
  GArray *mean, *std, *placements;
  GArray *regions;
  /* How many of the pictures have gone out. */
  guint done;
};

#define parent_class gst_cl_yuv_norm_parent_class
G_DEFINE_TYPE (GstClYuvNorm, gst_cl_yuv_norm, GST_TYPE_CL_TRANSFORM);
GST_ELEMENT_REGISTER_DEFINE (
    clyuvnorm, "clyuvnorm", GST_RANK_NONE, gst_cl_yuv_norm_get_type ());

static GstCaps *
gst_cl_yuv_norm_transform_caps (GstBaseTransform *trans,
    GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  g_autoptr (GstCaps) inputs = gst_pad_get_pad_template_caps (trans->sinkpad);
  g_autoptr (GstCaps) result = gst_caps_new_empty ();
  GstClTensorSettings s;

  GST_CL_SNAPSHOT (GST_CL_YUV_NORM (trans), settings, s);
  GstClTensorInfo wanted = {
    .type = s.params.encoding.type,
    .layout = s.params.layout,
    .width = s.params.width,
    .height = s.params.height,
    .channels = 3,
    .batch = s.source == GST_CL_SOURCE_REGIONS ? s.batch : 1,
  };

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *from = gst_caps_get_structure (caps, i);
    const GValue *rate = gst_structure_get_value (from, "framerate");
    GstCaps *to = direction == GST_PAD_SINK ?
        gst_cl_tensor_caps_for (from, &wanted) :
        gst_caps_copy (inputs);

    if (rate)
      gst_caps_set_value (to, "framerate", rate);
    result = gst_caps_merge (result, to);
  }
  return filter ?
      gst_caps_intersect_full (filter, result, GST_CAPS_INTERSECT_FIRST) :
      g_steal_pointer (&result);
}

static gboolean
gst_cl_yuv_norm_get_unit_size (
    GstBaseTransform *trans, GstCaps *caps, gsize *size)
{
  GstClTensorInfo info;

  if (!gst_cl_tensor_info_parse (
          &info, gst_caps_get_structure (caps, 0), GST_CL_TENSOR_NCHW, NULL))
    return FALSE;
  *size = gst_cl_tensor_info_size (&info);
  return TRUE;
}

static gboolean
gst_cl_yuv_norm_set_caps (
    GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  GstClYuvNorm *self = GST_CL_YUV_NORM (trans);
  g_autoptr (GError) error = NULL;
  GstClTensorSettings s;

  GST_CL_SNAPSHOT (self, settings, s);
  if (!_gst_cl_caps_are_video (incaps))
    gst_cl_tensor_info_parse (&self->in_info,
        gst_caps_get_structure (incaps, 0), s.params.layout, &error);
  else if (s.source == GST_CL_SOURCE_REGIONS &&
      (!s.params.width || !s.params.height))
    gst_cl_settings_error (&error, "source=regions needs width and height");

  if (!error &&
      gst_cl_tensor_info_parse (&self->out_info,
          gst_caps_get_structure (outcaps, 0), s.params.layout, &error))
    return GST_BASE_TRANSFORM_CLASS (parent_class)
        ->set_caps (trans, incaps, outcaps);

  _gst_cl_post_error (GST_ELEMENT (self), error);
  return FALSE;
}

static void
place_pictures (GstClYuvNorm *self, GstBuffer *frame, const GstVideoInfo *info)
{
  const GstClTensorSettings *s = &self->now;
  const gint size[] = { self->out_info.width, self->out_info.height };
  GstClPlacement whole = {
    .axes = { { .length = info->width }, { .length = info->height } },
  };
  gboolean square = !s->use_pixel_aspect || info->par_n <= 0;
  const gint pixel[] = { square ? 1 : info->par_n, square ? 1 : info->par_d };

  if (s->source == GST_CL_SOURCE_REGIONS)
    self->regions = gst_cl_tensor_meta_find_regions (
        frame, info, s->margin, s->min_size, self->placements);
  else
    g_array_append_val (self->placements, whole);

  for (guint i = 0; i < self->placements->len; i++)
    gst_cl_placement_fit (&g_array_index (self->placements, GstClPlacement, i),
        size, pixel, s->fit, s->crop_ratio);
}

static gboolean
read_settings (GstClYuvNorm *self, GError **error)
{
  g_autoptr (GArray) mean = g_array_new (FALSE, FALSE, sizeof (gdouble));
  g_autoptr (GArray) std = g_array_new (FALSE, FALSE, sizeof (gdouble));
  const guint channels = self->out_info.channels;

  /* The last good settings may not suit another kind of input. */
  if (self->was_video != self->parent.input.is_video ||
      (self->mean->len > 1 && self->mean->len != channels))
    gst_cl_judge_clear (&self->judge);
  self->was_video = self->parent.input.is_video;
  if (!self->parent.input.is_video)
    gst_cl_tensor_settings_check_for_tensors (self, &self->judge);

  GST_OBJECT_LOCK (self);
  gst_cl_tensor_settings_read_channels (
      &self->settings, channels, mean, std, &self->judge);
  if (gst_cl_judge_approves (&self->judge)) {
    self->now = self->settings;
    g_array_append_vals (
        g_array_set_size (self->mean, 0), mean->data, mean->len);
    g_array_append_vals (g_array_set_size (self->std, 0), std->data, std->len);
  }
  GST_OBJECT_UNLOCK (self);
  return gst_cl_judge_report (&self->judge, self, error);
}

/* Settles what becomes of @input, however many tensors that takes. */
static gboolean
plan (GstClYuvNorm *self, GstBuffer *input, GError **error)
{
  const GstClFormat *format = &self->parent.input;

  self->done = 0;
  g_array_set_size (self->placements, 0);
  g_clear_pointer (&self->regions, g_array_unref);

  if (!read_settings (self, error))
    return FALSE;

  if (format->is_video) {
    place_pictures (self, input, &format->video);
    return TRUE;
  }

  if (gst_buffer_get_size (input) != format->size) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "The tensor has the wrong size: it has %" G_GSIZE_FORMAT
        " bytes, and its caps need %" G_GSIZE_FORMAT,
        gst_buffer_get_size (input), format->size);
    return FALSE;
  }
  return TRUE;
}

/* Takes @frame, and sends a gap event in its place. */
static GstFlowReturn
skip_frame (GstBaseTransform *trans, GstBuffer *frame)
{
  GstClockTime time = GST_BUFFER_PTS_IS_VALID (frame) ? GST_BUFFER_PTS (frame) :
                                                        trans->segment.position;
  GstClockTime duration = GST_BUFFER_DURATION (frame);

  gst_buffer_unref (frame);
  if (trans->segment.format == GST_FORMAT_TIME &&
      GST_CLOCK_TIME_IS_VALID (time))
    gst_pad_push_event (trans->srcpad, gst_event_new_gap (time, duration));
  return GST_PAD_IS_FLUSHING (trans->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_OK;
}

static GstFlowReturn
gst_cl_yuv_norm_submit_input_buffer (
    GstBaseTransform *trans, gboolean is_discont, GstBuffer *input)
{
  GstClYuvNorm *self = GST_CL_YUV_NORM (trans);
  g_autoptr (GError) error = NULL;
  GstFlowReturn ret = GST_BASE_TRANSFORM_CLASS (parent_class)
                          ->submit_input_buffer (trans, is_discont, input);

  if (ret != GST_FLOW_OK)
    return ret;

  if (!plan (self, trans->queued_buf, &error)) {
    gst_clear_buffer (&trans->queued_buf);
    _gst_cl_post_error (GST_ELEMENT (self), error);
    return GST_FLOW_ERROR;
  }
  return self->parent.input.is_video && self->placements->len == 0 ?
      skip_frame (trans, g_steal_pointer (&trans->queued_buf)) :
      GST_FLOW_OK;
}

/* The frame stays queued until all of its pictures have gone out. */
static GstFlowReturn
gst_cl_yuv_norm_generate_output (GstBaseTransform *trans, GstBuffer **output)
{
  GstClYuvNorm *self = GST_CL_YUV_NORM (trans);
  g_autoptr (GstBuffer) input =
      trans->queued_buf ? gst_buffer_ref (trans->queued_buf) : NULL;
  GstFlowReturn ret =
      GST_BASE_TRANSFORM_CLASS (parent_class)->generate_output (trans, output);

  if (ret != GST_FLOW_OK || !*output)
    return ret;

  if (self->done > 0)
    GST_BUFFER_FLAG_UNSET (*output, GST_BUFFER_FLAG_DISCONT);
  self->done += self->out_info.batch;
  if (self->done < self->placements->len)
    trans->queued_buf = g_steal_pointer (&input);
  return ret;
}

static void
record_pictures (GstClYuvNorm *self, GstClJob *job, const GstClFrame *frame,
    const GstClBytes *out)
{
  const GstClPlacement *placements =
      &g_array_index (self->placements, GstClPlacement, self->done);
  guint count = MIN (self->placements->len - self->done, self->out_info.batch);
  GstClTensorParams params = self->now.params;

  params.width = self->out_info.width;
  params.height = self->out_info.height;
  for (guint c = 0; c < 3; c++) {
    params.mean[c] = g_array_index (self->mean, gdouble, c % self->mean->len);
    params.std[c] = g_array_index (self->std, gdouble, c % self->std->len);
  }
  gst_cl_tensor_run_batch (job, &self->tensor, frame->in, placements, count,
      self->out_info.batch, out, &params);

  if (self->now.source == GST_CL_SOURCE_REGIONS)
    gst_cl_tensor_meta_set_regions (frame->output, placements,
        &g_array_index (self->regions, GstClObject, self->done), count);
  else
    gst_cl_tensor_meta_set_frame (frame->output, placements);
}

static void
gst_cl_yuv_norm_record (
    GstClTransform *trans, GstClJob *job, const GstClFrame *frame)
{
  GstClYuvNorm *self = GST_CL_YUV_NORM (trans);
  GstClBytes in = { 0 }, out = { 0 };

  out.mem = _gst_cl_job_bind (
      job, frame->output, &out.offset, trans->output.size, GST_MAP_WRITE);
  if (frame->in) {
    record_pictures (self, job, frame, &out);
    return;
  }

  in.mem = _gst_cl_job_bind (
      job, frame->input, &in.offset, trans->input.size, GST_MAP_READ);
  gst_cl_normalise_run (job, &self->terms, &in, &self->in_info, &out,
      &self->now.params.encoding, &g_array_index (self->mean, gdouble, 0),
      &g_array_index (self->std, gdouble, 0), self->mean->len);
  gst_cl_tensor_meta_ensure (frame->output);
}

static gboolean
gst_cl_yuv_norm_stop (GstBaseTransform *trans)
{
  GstClYuvNorm *self = GST_CL_YUV_NORM (trans);

  gst_clear_buffer (&trans->queued_buf);
  gst_cl_tensor_clear (&self->tensor);
  gst_cl_table_clear (&self->terms);
  gst_cl_judge_clear (&self->judge);
  return TRUE;
}

static void
gst_cl_yuv_norm_finalize (GObject *object)
{
  GstClYuvNorm *self = GST_CL_YUV_NORM (object);

  g_array_unref (self->mean);
  g_array_unref (self->std);
  g_array_unref (self->placements);
  g_clear_pointer (&self->regions, g_array_unref);

  G_OBJECT_CLASS (parent_class)->finalize (object);
}

static void
gst_cl_yuv_norm_class_init (GstClYuvNormClass *klass)
{
  GstBaseTransformClass *trans_class = GST_BASE_TRANSFORM_CLASS (klass);
  GstClTransformClass *cl_class = GST_CL_TRANSFORM_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL tensor conversion", "Filter/Converter/Video",
      "Converts, resizes and normalises pictures for a neural network",
      GST_CL_AUTHOR);
  gst_cl_transform_class_add_pads (klass,
      GST_CL_VIDEO_CAPS (GST_CL_PICTURE_FORMATS) "; " GST_CL_TENSOR_CAPS (
          "float16, float32, uint8"),
      GST_CL_TENSOR_CAPS ("float32, float16, uint8, int8"));
  gst_cl_tensor_settings_install (klass, offsetof (GstClYuvNorm, settings));
  gst_cl_tensor_meta_register ();

  G_OBJECT_CLASS (klass)->finalize = gst_cl_yuv_norm_finalize;
  trans_class->transform_caps = gst_cl_yuv_norm_transform_caps;
  trans_class->get_unit_size = gst_cl_yuv_norm_get_unit_size;
  trans_class->set_caps = gst_cl_yuv_norm_set_caps;
  trans_class->submit_input_buffer = gst_cl_yuv_norm_submit_input_buffer;
  trans_class->generate_output = gst_cl_yuv_norm_generate_output;
  trans_class->stop = gst_cl_yuv_norm_stop;
  cl_class->input_use = GST_CL_IMAGE_READ_COLOUR;
  cl_class->record = gst_cl_yuv_norm_record;
}

static void
gst_cl_yuv_norm_init (GstClYuvNorm *self)
{
  gst_cl_settings_init (self);
  gst_value_deserialize (&self->settings.mean, "<0.0>");
  gst_value_deserialize (&self->settings.std, "<1.0>");
  self->mean = g_array_new (FALSE, FALSE, sizeof (gdouble));
  self->std = g_array_new (FALSE, FALSE, sizeof (gdouble));
  self->placements = g_array_new (FALSE, FALSE, sizeof (GstClPlacement));
}
