/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcltensorsettings.h"

#include <math.h>

/* With no type for the items, ints from a launch line or Python pass too. */
static GParamSpec *
channels_spec (const gchar *name, const gchar *nick, const gchar *blurb)
{
  return gst_param_spec_array (name, nick, blurb, NULL, GST_CL_PARAM_LIVE);
}

#define FIELD(field) \
  ((GstClField){ .offset = offset + offsetof (GstClTensorSettings, field), \
      .type = GST_CL_FIELD_TYPE (GstClTensorSettings, field) })

void
gst_cl_tensor_settings_install (gpointer klass, gsize offset)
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
    { GST_CL_TENSOR_UINT8, "Quantised to 0 to 255", "uint8" },
    { GST_CL_TENSOR_INT8, "Quantised to -128 to 127", "int8" },
    { 0 },
  };
  static const GEnumValue fits[] = {
    { GST_CL_FIT_STRETCH, "Fill the tensor, whatever the shape", "stretch" },
    { GST_CL_FIT_LETTERBOX, "Keep the shape, and pad", "letterbox" },
    { GST_CL_FIT_CROP, "Keep the shape, and cut off the excess", "crop" },
    { 0 },
  };
  static const GEnumValue interpolations[] = {
    { GST_CL_INTERPOLATION_LINEAR, "The four nearest pixels, as OpenCV does",
        "linear" },
    { GST_CL_INTERPOLATION_ANTIALIAS, "Every pixel, as Pillow does",
        "antialias" },
    { 0 },
  };
  static const GEnumValue sources[] = {
    { GST_CL_SOURCE_FRAME, "The whole frame", "frame" },
    { GST_CL_SOURCE_REGIONS, "Each region of interest", "regions" },
    { 0 },
  };

  gst_cl_settings_install (klass, FIELD (mean),
      channels_spec ("mean", "Mean",
          "Subtracted from each value (0 to 255 in a picture): <all> or "
          "<first,second,...>"));
  gst_cl_settings_install (klass, FIELD (std),
      channels_spec ("std", "Standard deviation",
          "Divides the result: <all> or <first,second,...>"));
  gst_cl_settings_install (klass, FIELD (params.color),
      g_param_spec_enum ("color", "Color", "The tensor's channels",
          gst_cl_settings_enum ("GstClYuvNormColor", colors), GST_CL_TENSOR_YUV,
          GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, FIELD (params.layout),
      g_param_spec_enum ("layout", "Layout", "The order of the values",
          gst_cl_settings_enum ("GstClYuvNormLayout", layouts),
          GST_CL_TENSOR_NCHW, GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, FIELD (params.encoding.type),
      g_param_spec_enum ("type", "Type", "The type of the values",
          gst_cl_settings_enum ("GstClYuvNormType", types),
          GST_CL_TENSOR_FLOAT32, GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, FIELD (params.width),
      g_param_spec_uint ("width", "Width",
          "The tensor's width (0: the input's)", 0, 16384, 0,
          GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, FIELD (params.height),
      g_param_spec_uint ("height", "Height",
          "The tensor's height (0: the input's)", 0, 16384, 0,
          GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, FIELD (fit),
      g_param_spec_enum ("fit", "Fit", "What to do when the shapes differ",
          gst_cl_settings_enum ("GstClYuvNormFit", fits), GST_CL_FIT_STRETCH,
          GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, FIELD (params.pad_value),
      g_param_spec_uint ("pad-value", "Pad value",
          "The letterbox's level before normalising (U and V get 128)", 0, 255,
          114, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, FIELD (params.encoding.quant_scale),
      g_param_spec_double ("quant-scale", "Quantisation scale",
          "Divides the result, for uint8 and int8", 0, G_MAXDOUBLE, 1,
          GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, FIELD (params.encoding.zero_point),
      g_param_spec_int ("zero-point", "Zero point",
          "What stands for 0, in uint8 and int8", G_MININT8, G_MAXUINT8, 0,
          GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, FIELD (params.interpolation),
      g_param_spec_enum ("interpolation", "Interpolation",
          "Which pixels count when the picture shrinks",
          gst_cl_settings_enum ("GstClYuvNormInterpolation", interpolations),
          GST_CL_INTERPOLATION_LINEAR, GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, FIELD (crop_ratio),
      g_param_spec_double ("crop-ratio", "Crop ratio",
          "With fit=crop, resize to cover the tensor's size divided by this",
          0.01, 1, 1, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, FIELD (use_pixel_aspect),
      g_param_spec_boolean ("use-pixel-aspect", "Use pixel aspect",
          "Keep the shape that is displayed, not the one that is stored", FALSE,
          GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, FIELD (source),
      g_param_spec_enum ("source", "Source",
          "What becomes a picture in the tensor",
          gst_cl_settings_enum ("GstClYuvNormSource", sources),
          GST_CL_SOURCE_FRAME, GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, FIELD (batch),
      g_param_spec_uint ("batch", "Batch",
          "With source=regions, the pictures in each tensor", 1, 256, 1,
          GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, FIELD (margin),
      g_param_spec_double ("margin", "Margin",
          "Grows each side of a region by this share of its width or height", 0,
          100, 0, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, FIELD (min_size),
      g_param_spec_uint ("min-size", "Minimum size",
          "Then grows a region to at least this many pixels each way", 0, 16384,
          0, GST_CL_PARAM_NUMBER));
}

static gboolean
can_divide_by (gdouble number)
{
  return isfinite ((gfloat) number) && isfinite ((gfloat) (1 / number));
}

/* Fills @numbers from @array, which has one or @channels of them. */
static gboolean
read_numbers (
    const GValue *array, guint channels, gboolean divides, GArray *numbers)
{
  guint count = gst_value_array_get_size (array);

  if (count != 1 && count != channels)
    return FALSE;

  for (guint c = 0; c < numbers->len; c++) {
    g_auto (GValue) value = G_VALUE_INIT;

    if (!g_value_transform (gst_value_array_get_value (array, c % count),
            g_value_init (&value, G_TYPE_DOUBLE)))
      return FALSE;

    gdouble number = g_value_get_double (&value);
    if (divides ? !can_divide_by (number) : !isfinite ((gfloat) number))
      return FALSE;
    g_array_index (numbers, gdouble, c) = number;
  }
  return TRUE;
}

static void
refuse_numbers (const gchar *name, const GValue *array, guint channels,
    const gchar *condition, GstClJudge *judge)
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

  if (channels == 3)
    gst_cl_judge_fault (judge, "%s=<%s> is not one or three finite numbers%s",
        name, text->str, condition);
  else
    gst_cl_judge_fault (judge,
        "%s=<%s> is not one finite number%s, or one for each of the tensor's "
        "channels, "
        "of which its dimensions and layout give it %u",
        name, text->str, condition, channels);
}

void
gst_cl_tensor_settings_read_channels (const GstClTensorSettings *settings,
    guint channels, GArray *mean, GArray *std, GstClJudge *judge)
{
  const GstClEncoding *encoding = &settings->params.encoding;
  guint count = gst_value_array_get_size (&settings->mean) == channels ||
          gst_value_array_get_size (&settings->std) == channels ?
      channels :
      1;

  if (!read_numbers (
          &settings->mean, channels, FALSE, g_array_set_size (mean, count)))
    refuse_numbers ("mean", &settings->mean, channels, "", judge);
  if (!read_numbers (
          &settings->std, channels, TRUE, g_array_set_size (std, count))) {
    refuse_numbers ("std", &settings->std, channels, " other than 0", judge);
    return;
  }

  for (guint c = 0; c < count; c++) {
    if (!can_divide_by (gst_cl_encoding_divisor (
            encoding, g_array_index (std, gdouble, c)))) {
      gst_cl_judge_fault (judge,
          "quant-scale=%s times std is 0, or too small or too large to divide "
          "by",
          GST_CL_NUMBER (encoding->quant_scale));
      return;
    }
  }
}

void
gst_cl_tensor_settings_check_for_tensors (gpointer element, GstClJudge *judge)
{
  static const gchar *const for_pictures[] = { "source", "batch", "margin",
    "min-size", "color", "width", "height", "fit", "pad-value", "crop-ratio",
    "use-pixel-aspect", "interpolation" };
  g_autoptr (GString) names = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (for_pictures); i++) {
    g_auto (GValue) value = G_VALUE_INIT;

    g_object_get_property (element, for_pictures[i], &value);
    if (!g_param_value_defaults (
            g_object_class_find_property (
                G_OBJECT_GET_CLASS (element), for_pictures[i]),
            &value))
      g_string_append_printf (
          names, "%s%s", names->len ? ", " : "", for_pictures[i]);
  }

  if (names->len > 0)
    gst_cl_judge_fault (judge,
        "The input is a tensor, so these settings for pictures must keep their "
        "defaults: %s",
        names->str);
}
