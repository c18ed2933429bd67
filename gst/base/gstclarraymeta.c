/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclarraymeta.h"

static const GstMetaInfo *get_info (void);

static gboolean
init_meta (GstMeta *meta, gpointer params, GstBuffer *buffer)
{
  return TRUE;
}

static void
free_meta (GstMeta *meta, GstBuffer *buffer)
{
  g_array_unref (((GstClArrayMeta *) meta)->array);
}

static gboolean
transform_meta (
    GstBuffer *to, GstMeta *meta, GstBuffer *from, GQuark type, gpointer data)
{
  const GstClArrayMeta *old = (GstClArrayMeta *) meta;
  gboolean is_plates = old->kind == GST_CL_ARRAY_PLATES;

  if (!GST_META_TRANSFORM_IS_COPY (type) &&
      (is_plates || !GST_VIDEO_META_TRANSFORM_IS_SCALE (type)))
    return FALSE;

  g_autoptr (GArray) array =
      is_plates ? g_array_copy (old->array) : g_array_ref (old->array);
  gst_cl_array_meta_add (to, old->kind, array,
      &(GstVideoInfo){ .width = old->width, .height = old->height })
      ->elapsed = old->elapsed;
  return TRUE;
}

static gpointer
register_meta (gpointer unused)
{
  /* Those of a region of interest, so that the two travel together. */
  static const gchar *tags[] = { GST_META_TAG_VIDEO_STR,
    GST_META_TAG_VIDEO_ORIENTATION_STR, GST_META_TAG_VIDEO_SIZE_STR, NULL };

  return (gpointer) gst_meta_register (
      gst_meta_api_type_register ("GstClArrayMetaAPI", tags), "GstClArrayMeta",
      sizeof (GstClArrayMeta), init_meta, free_meta, transform_meta);
}

static const GstMetaInfo *
get_info (void)
{
  static GOnce once = G_ONCE_INIT;

  return g_once (&once, register_meta, NULL);
}

GstClArrayMeta *
gst_cl_array_meta_add (GstBuffer *buffer, GstClArrayKind kind, GArray *array,
    const GstVideoInfo *info)
{
  GstClArrayMeta *meta =
      (GstClArrayMeta *) gst_buffer_add_meta (buffer, get_info (), NULL);

  *meta = (GstClArrayMeta){
    .parent = meta->parent,
    .kind = kind,
    .array = g_array_ref (array),
    .width = info->width,
    .height = info->height,
  };
  return meta;
}

GstClArrayMeta *
gst_cl_array_meta_next (GstBuffer *buffer, GstClArrayKind kind, gpointer *state)
{
  GstClArrayMeta *meta;

  do
    meta = (GstClArrayMeta *) gst_buffer_iterate_meta_filtered (
        buffer, state, get_info ()->api);
  while (meta && meta->kind != kind);
  return meta;
}

gboolean
gst_cl_meta_is_array (const GstMeta *meta)
{
  return meta->info == get_info ();
}
