/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcltensorcaps.h"

/* Width, height, channels and batch. */
#define RANK 4

static const gchar *const type_names[] = {
  [GST_CL_TENSOR_FLOAT32] = "float32",
  [GST_CL_TENSOR_FLOAT16] = "float16",
  [GST_CL_TENSOR_UINT8] = "uint8",
  [GST_CL_TENSOR_INT8] = "int8",
};

/* Dimensions that are left out are 1, and any after the batch must be. */
static gboolean
parse_dimensions (const gchar *text, guint64 sizes[RANK])
{
  g_auto (GStrv) words = g_strsplit (text ? text : "", ":", -1);

  for (guint i = 0; i < RANK; i++)
    sizes[i] = 1;
  for (guint i = 0; words[i]; i++) {
    if (!g_ascii_string_to_unsigned (g_strstrip (words[i]), 10, 1,
            i < RANK ? G_MAXUINT64 : 1, i < RANK ? &sizes[i] : NULL, NULL))
      return FALSE;
  }
  return words[0] != NULL;
}

gboolean
gst_cl_tensor_info_parse (GstClTensorInfo *info, const GstStructure *structure,
    GstClTensorLayout layout, GError **error)
{
  const gchar *text = gst_structure_get_string (structure, "dimensions"),
              *name = gst_structure_get_string (structure, "types");
  guint type = 0;
  guint64 d[RANK];

  while (type < G_N_ELEMENTS (type_names) && g_strcmp0 (name, type_names[type]))
    type++;
  if (type == G_N_ELEMENTS (type_names)) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "The tensor's caps have no known types");
    return FALSE;
  }

  if (!parse_dimensions (text, d)) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "The tensor's caps need dimensions such as 224:224:3:1, with up to "
        "four "
        "numbers above 0, but have \"%s\"",
        text ? text : "");
    return FALSE;
  }

  if ((gdouble) d[0] * d[1] * d[2] * d[3] * GST_CL_VALUE_SIZE (type) >
      G_MAXUINT32) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "A %s tensor with the dimensions %s is too large: it must have less "
        "than 4 GiB",
        name, text);
    return FALSE;
  }

  *info = layout == GST_CL_TENSOR_NHWC ?
      (GstClTensorInfo){
        .type = type,
        .layout = layout,
        .width = d[1],
        .height = d[2],
        .channels = d[0],
        .batch = d[3],
      } :
      (GstClTensorInfo){
        .type = type,
        .layout = layout,
        .width = d[0],
        .height = d[1],
        .channels = d[2],
        .batch = d[3],
      };
  return TRUE;
}

/* Adds @tensor with the @dimensions, which it takes, unless @caps has that. */
static GstCaps *
merge_dimensions (GstCaps *caps, const GstStructure *tensor, gchar *dimensions)
{
  GstStructure *copy = gst_structure_copy (tensor);

  if (dimensions)
    gst_structure_set (copy, "dimensions", G_TYPE_STRING, dimensions, NULL);
  g_free (dimensions);
  return gst_caps_merge_structure (caps, copy);
}

/* Adds @tensor in the shape of @info. NNStreamer's elements may leave out a
 * batch of one, so that is a second choice. */
static GstCaps *
merge_shape (
    GstCaps *caps, const GstStructure *tensor, const GstClTensorInfo *info)
{
  g_autofree gchar *picture = info->layout == GST_CL_TENSOR_NHWC ?
      g_strdup_printf ("%u:%u:%u", info->channels, info->width, info->height) :
      g_strdup_printf ("%u:%u:%u", info->width, info->height, info->channels);

  caps = merge_dimensions (
      caps, tensor, g_strdup_printf ("%s:%u", picture, info->batch));
  return info->batch == 1 ?
      merge_dimensions (caps, tensor, g_steal_pointer (&picture)) :
      caps;
}

GstCaps *
gst_cl_tensor_caps_for (
    const GstStructure *input, const GstClTensorInfo *wanted)
{
  g_autoptr (GstStructure) tensor = gst_structure_new ("other/tensors",
      "format", G_TYPE_STRING, "static", "num_tensors", G_TYPE_INT, 1, "types",
      G_TYPE_STRING, type_names[wanted->type], NULL);
  const GValue *rate = gst_structure_get_value (input, "framerate");
  GstCaps *caps = gst_caps_new_empty ();
  GstClTensorInfo info = *wanted;

  if (rate)
    gst_structure_set_value (tensor, "framerate", rate);

  if (gst_structure_has_name (input, "other/tensors")) {
    /* Even wrong dimensions pass, so that setting the caps can say why. */
    caps = merge_dimensions (caps, tensor,
        g_strdup (gst_structure_get_string (input, "dimensions")));
    return gst_cl_tensor_info_parse (&info, input, wanted->layout, NULL) ?
        merge_shape (caps, tensor, &info) :
        caps;
  }

  gint width = info.width, height = info.height;
  if ((!width && !gst_structure_get_int (input, "width", &width)) ||
      (!height && !gst_structure_get_int (input, "height", &height)))
    return merge_dimensions (caps, tensor, NULL);

  info.width = width;
  info.height = height;
  return merge_shape (caps, tensor, &info);
}
