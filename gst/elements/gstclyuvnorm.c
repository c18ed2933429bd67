/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-clyuvnorm
 * @title: clyuvnorm
 *
 * Converts, resizes and normalises a picture into a neural network's input
 * tensor, in one pass. Each tensor has a #GstCustomMeta `GstClTensorMeta`,
 * which maps its coordinates back to the picture's.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc \
 *     ! clyuvnorm color=rgb std="<255>" width=640 height=640 fit=letterbox \
 *     ! fakesink
 * ]|
 */

#include <math.h>

#include "gst/base/gstcltransform.h"
#include "gst/ops/gstcltensor.h"
#include "gstclelements.h"

#define TENSOR_META "GstClTensorMeta"
#define TENSOR_CAPS \
  "other/tensors, format = (string) static, num_tensors = (int) 1, " \
  "types = (string) { float32, float16 }, framerate = (fraction) [ 0, max ]"

G_DECLARE_FINAL_TYPE (
    GstClYuvNorm, gst_cl_yuv_norm, GST, CL_YUV_NORM, GstClTransform)

struct _GstClYuvNorm {
  GstClTransform parent;

  GstClTensorParams params;
  GstClFit fit;
  GValue mean, std;

  GstClPlacement placement;
  GstClTensor tensor;
};

G_DEFINE_TYPE (GstClYuvNorm, gst_cl_yuv_norm, GST_TYPE_CL_TRANSFORM);
GST_ELEMENT_REGISTER_DEFINE (
    clyuvnorm, "clyuvnorm", GST_RANK_NONE, gst_cl_yuv_norm_get_type ());

/* The tensor that @video becomes, as far as that is fixed. */
static GstStructure *
describe_tensor (const GstClTensorParams *params, const GstStructure *video,
    const gchar *batch)
{
  GstStructure *tensor = gst_structure_new ("other/tensors", "format",
      G_TYPE_STRING, "static", "num_tensors", G_TYPE_INT, 1, "types",
      G_TYPE_STRING,
      params->encoding.type == GST_CL_TENSOR_FLOAT16 ? "float16" : "float32",
      NULL);
  gint width = params->width, height = params->height;

  if ((width || gst_structure_get_int (video, "width", &width)) &&
      (height || gst_structure_get_int (video, "height", &height))) {
    g_autofree gchar *dimensions = g_strdup_printf (
        params->layout == GST_CL_TENSOR_NHWC ? "3:%d:%d%s" : "%d:%d:3%s", width,
        height, batch);

    gst_structure_set (tensor, "dimensions", G_TYPE_STRING, dimensions, NULL);
  }
  return tensor;
}

static GstCaps *
gst_cl_yuv_norm_transform_caps (GstBaseTransform *trans,
    GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  g_autoptr (GstCaps) pictures = gst_pad_get_pad_template_caps (trans->sinkpad);
  g_autoptr (GstCaps) result = gst_caps_new_empty ();
  GstClTensorParams params;

  GST_CL_SNAPSHOT (GST_CL_YUV_NORM (trans), params, params);
  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *from = gst_caps_get_structure (caps, i);
    const GValue *rate = gst_structure_get_value (from, "framerate");

    /* NNStreamer's elements may leave out the batch of one. */
    for (guint form = 0; form < 2; form++) {
      GstStructure *to = direction == GST_PAD_SINK ?
          describe_tensor (&params, from, form ? "" : ":1") :
          gst_structure_copy (gst_caps_get_structure (pictures, 0));

      if (rate)
        gst_structure_set_value (to, "framerate", rate);
      result = gst_caps_merge_structure (result, to);
    }
  }
  return filter ?
      gst_caps_intersect_full (filter, result, GST_CAPS_INTERSECT_FIRST) :
      g_steal_pointer (&result);
}

static gboolean
gst_cl_yuv_norm_get_unit_size (
    GstBaseTransform *trans, GstCaps *caps, gsize *size)
{
  const GstStructure *tensor = gst_caps_get_structure (caps, 0);
  const gchar *text = gst_structure_get_string (tensor, "dimensions");

  if (!text)
    return FALSE;

  g_auto (GStrv) dimensions = g_strsplit (text, ":", -1);
  *size =
      g_strcmp0 (gst_structure_get_string (tensor, "types"), "float16") ? 4 : 2;
  for (guint i = 0; dimensions[i]; i++)
    *size *= g_ascii_strtoull (dimensions[i], NULL, 10);
  return TRUE;
}

static gboolean
read_channels (const GValue *array, gboolean divides, gdouble channels[3])
{
  guint count = gst_value_array_get_size (array);

  if (count != 1 && count != 3)
    return FALSE;

  for (guint c = 0; c < 3; c++) {
    g_auto (GValue) number = G_VALUE_INIT;

    if (!g_value_transform (gst_value_array_get_value (array, c % count),
            g_value_init (&number, G_TYPE_DOUBLE)))
      return FALSE;
    channels[c] = g_value_get_double (&number);
    if (!isfinite ((gfloat) channels[c]) ||
        (divides && !isfinite ((gfloat) (1 / channels[c]))))
      return FALSE;
  }
  return TRUE;
}

static void
refuse_channels (
    GstClJob *job, const gchar *name, const GValue *array, const gchar *wanted)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < gst_value_array_get_size (array); i++) {
    const GValue *item = gst_value_array_get_value (array, i);
    g_autofree gchar *other = gst_value_serialize (item);

    g_string_append_printf (text, "%s%s", i ? "," : "",
        G_VALUE_HOLDS_DOUBLE (item) ?
            GST_CL_NUMBER (g_value_get_double (item)) :
            GST_STR_NULL (other));
  }
  gst_cl_settings_error (_gst_cl_job_error (job),
      "%s=<%s> is not one or three %s", name, text->str, wanted);
}

static void
gst_cl_yuv_norm_record (
    GstClTransform *trans, GstClJob *job, const GstClFrame *frame)
{
  GstClYuvNorm *self = GST_CL_YUV_NORM (trans);

  GST_OBJECT_LOCK (self);
  GstClTensorParams params = self->params;
  GstClFit fit = self->fit;
  if (!read_channels (&self->mean, FALSE, params.mean))
    refuse_channels (job, "mean", &self->mean, "finite numbers");
  if (!read_channels (&self->std, TRUE, params.std))
    refuse_channels (job, "std", &self->std, "finite numbers other than 0");
  GST_OBJECT_UNLOCK (self);

  const GstClGeometry *in = &frame->in->geometry;
  params.width = params.width ? (gint) params.width : in->width;
  params.height = params.height ? (gint) params.height : in->height;
  self->placement = (GstClPlacement){ { { 0, in->width }, { 0, in->height } } };
  gst_cl_placement_fit (&self->placement,
      (gint[]){ params.width, params.height }, (gint[]){ 1, 1 }, fit, 1);

  GstClBytes out = { 0 };
  out.mem = _gst_cl_job_bind (
      job, frame->output, &out.offset, trans->output.size, GST_MAP_WRITE);
  if (!_gst_cl_job_has_failed (job))
    gst_cl_tensor_run_batch (
        job, &self->tensor, frame->in, &self->placement, 1, 1, &out, &params);
}

static GstFlowReturn
gst_cl_yuv_norm_complete (
    GstClTransform *trans, GstBuffer *buffer, GError **error)
{
  const GstClExtent *axes = GST_CL_YUV_NORM (trans)->placement.axes;

  gst_structure_set (gst_custom_meta_get_structure (
                         gst_buffer_add_custom_meta (buffer, TENSOR_META)),
      "scale-x", G_TYPE_DOUBLE, axes[0].scaled / axes[0].length, "scale-y",
      G_TYPE_DOUBLE, axes[1].scaled / axes[1].length, "offset-x", G_TYPE_DOUBLE,
      axes[0].offset, "offset-y", G_TYPE_DOUBLE, axes[1].offset, NULL);
  return GST_FLOW_OK;
}

static gboolean
gst_cl_yuv_norm_stop (GstBaseTransform *trans)
{
  gst_cl_tensor_clear (&GST_CL_YUV_NORM (trans)->tensor);
  return TRUE;
}

/* With no type for the items, ints from a launch line or Python pass too. */
static GParamSpec *
channels_spec (const gchar *name, const gchar *nick, const gchar *blurb)
{
  return gst_param_spec_array (name, nick, blurb, NULL, GST_CL_PARAM_LIVE);
}

#define PARAM(field) GST_CL_FIELD (GstClYuvNorm, params.field)

static void
install_properties (GstClYuvNormClass *klass)
{
  static const GEnumValue colors[] = {
    { GST_CL_TENSOR_YUV, "Y, U and V as stored", "yuv" },
    { GST_CL_TENSOR_RGB, "Red, green and blue", "rgb" },
    { GST_CL_TENSOR_BGR, "Blue, green and red", "bgr" },
    { 0 },
  };
  static const GEnumValue layouts[] = {
    { GST_CL_TENSOR_NCHW, "A plane for each channel", "nchw" },
    { GST_CL_TENSOR_NHWC, "Channels interleaved", "nhwc" },
    { 0 },
  };
  static const GEnumValue types[] = {
    { GST_CL_TENSOR_FLOAT32, "32-bit floats", "float32" },
    { GST_CL_TENSOR_FLOAT16, "16-bit floats", "float16" },
    { 0 },
  };
  static const GEnumValue fits[] = {
    { GST_CL_FIT_STRETCH, "Fill the tensor, whatever the shape", "stretch" },
    { GST_CL_FIT_LETTERBOX, "Keep the shape, and pad", "letterbox" },
    { GST_CL_FIT_CROP, "Keep the shape, and cut off the excess", "crop" },
    { 0 },
  };

  gst_cl_settings_install (klass, GST_CL_FIELD (GstClYuvNorm, mean),
      channels_spec ("mean", "Mean",
          "Subtracted from values of 0 to 255: <all> or <first,second,third>"));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClYuvNorm, std),
      channels_spec ("std", "Standard deviation",
          "Divides the result: <all> or <first,second,third>"));
  gst_cl_settings_install (klass, PARAM (color),
      g_param_spec_enum ("color", "Color", "The tensor's channels",
          gst_cl_settings_enum ("GstClYuvNormColor", colors), GST_CL_TENSOR_YUV,
          GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, PARAM (layout),
      g_param_spec_enum ("layout", "Layout", "The order of the values",
          gst_cl_settings_enum ("GstClYuvNormLayout", layouts),
          GST_CL_TENSOR_NCHW, GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, PARAM (encoding.type),
      g_param_spec_enum ("type", "Type", "The type of the values",
          gst_cl_settings_enum ("GstClYuvNormType", types),
          GST_CL_TENSOR_FLOAT32, GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, PARAM (width),
      g_param_spec_uint ("width", "Width",
          "The tensor's width (0: the input's)", 0, 16384, 0,
          GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, PARAM (height),
      g_param_spec_uint ("height", "Height",
          "The tensor's height (0: the input's)", 0, 16384, 0,
          GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, GST_CL_FIELD (GstClYuvNorm, fit),
      g_param_spec_enum ("fit", "Fit", "What to do when the shapes differ",
          gst_cl_settings_enum ("GstClYuvNormFit", fits), GST_CL_FIT_STRETCH,
          GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, PARAM (pad_value),
      g_param_spec_uint ("pad-value", "Pad value",
          "The letterbox's level before normalising (U and V get 128)", 0, 255,
          114, GST_CL_PARAM_NUMBER));
}

static void
gst_cl_yuv_norm_class_init (GstClYuvNormClass *klass)
{
  /* With no tags, it follows the tensor through to a network's results. */
  static const gchar *tags[] = { NULL };
  GstBaseTransformClass *trans_class = GST_BASE_TRANSFORM_CLASS (klass);
  GstClTransformClass *cl_class = GST_CL_TRANSFORM_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL tensor conversion", "Filter/Converter/Video",
      "Converts, resizes and normalises pictures for a neural network",
      GST_CL_AUTHOR);
  gst_cl_transform_class_add_pads (
      klass, GST_CL_VIDEO_CAPS (GST_CL_PICTURE_FORMATS), TENSOR_CAPS);
  install_properties (klass);
  gst_meta_register_custom (TENSOR_META, tags, NULL, NULL, NULL);

  trans_class->transform_caps = gst_cl_yuv_norm_transform_caps;
  trans_class->get_unit_size = gst_cl_yuv_norm_get_unit_size;
  trans_class->stop = gst_cl_yuv_norm_stop;
  cl_class->input_use = GST_CL_IMAGE_READ_COLOUR;
  cl_class->record = gst_cl_yuv_norm_record;
  cl_class->complete = gst_cl_yuv_norm_complete;
}

static void
gst_cl_yuv_norm_init (GstClYuvNorm *self)
{
  gst_cl_settings_init (self);
  gst_value_deserialize (&self->mean, "<0.0>");
  gst_value_deserialize (&self->std, "<1.0>");
}
