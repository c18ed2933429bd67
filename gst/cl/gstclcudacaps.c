/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclcudacaps.h"

#include "gstclexternal.h"

#define CUDA_FEATURE "memory:CUDAMemory"
#define CUDA_CONTEXT_TYPE "gst.cuda.context"

static gboolean
is_cuda (const GstCaps *caps, guint index)
{
  const GstCapsFeatures *features = gst_caps_get_features (caps, index);

  return !gst_caps_features_is_any (features) &&
      gst_caps_features_contains (features, CUDA_FEATURE);
}

gboolean
_gst_cl_caps_have_cuda (const GstCaps *caps)
{
  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    if (is_cuda (caps, i))
      return TRUE;
  }
  return FALSE;
}

/* The video in @caps that is in the memory @from, moved to the memory @to. */
static GstCaps *
move (const GstCaps *caps, const gchar *from, const gchar *to)
{
  GstCaps *moved = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *structure = gst_caps_get_structure (caps, i);

    if (gst_structure_has_name (structure, "video/x-raw") &&
        gst_caps_features_contains (gst_caps_get_features (caps, i), from))
      gst_caps_append_structure_full (moved, gst_structure_copy (structure),
          gst_caps_features_from_string (to));
  }
  return moved;
}

GstCaps *
_gst_cl_caps_add_cuda (const GstCaps *caps)
{
  return gst_caps_merge (gst_caps_copy (caps),
      move (caps, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY, CUDA_FEATURE));
}

GstCaps *
_gst_cl_caps_add_plain (const GstCaps *caps)
{
  return gst_caps_merge (gst_caps_copy (caps),
      move (caps, CUDA_FEATURE, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY));
}

GstCaps *
_gst_cl_caps_select (const GstCaps *caps, gboolean cuda)
{
  GstCaps *selected = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    if (is_cuda (caps, i) == cuda)
      gst_caps_append (selected, gst_caps_copy_nth (caps, i));
  }
  return selected;
}

/* Whether @context can read the frames of what is upstream of @sinkpad. */
static gboolean
is_readable (GstPad *sinkpad, GstClContext *context)
{
  g_autoptr (GstQuery) query = gst_query_new_context (CUDA_CONTEXT_TYPE);
  GstContext *theirs = NULL;
  guint their_device;

  gint device = _gst_cl_external_get_device (context);
  if (device < 0)
    return FALSE;

  if (gst_pad_peer_query (sinkpad, query))
    gst_query_parse_context (query, &theirs);
  return !theirs ||
      !gst_structure_get_uint (gst_context_get_structure (theirs),
          "cuda-device-id", &their_device) ||
      their_device == (guint) device;
}

static gboolean
drop_framerate (
    GstCapsFeatures *features, GstStructure *structure, gpointer unused)
{
  gst_structure_remove_field (structure, "framerate");
  return TRUE;
}

gboolean
gst_cl_cuda_should_offer (
    GstPad *sinkpad, const GstCaps *ours, GstClContext *context)
{
  /* Elements are linked before they have a device. */
  if (!context)
    return TRUE;

  g_autoptr (GstCaps) upstream = gst_pad_peer_query_caps (sinkpad, NULL);
  if (gst_caps_is_any (upstream))
    return is_readable (sinkpad, context);

  g_autoptr (GstCaps) cuda = _gst_cl_caps_select (upstream, TRUE);
  g_autoptr (GstCaps) plain =
      move (upstream, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY, CUDA_FEATURE);
  if (gst_caps_is_empty (cuda))
    return FALSE;
  /* With no other choice, any device reads it by way of the host. */
  if (gst_caps_is_empty (plain))
    return TRUE;

  /* NVIDIA's decoders choose CUDA memory wherever they see it named, whatever
   * its format and size. A videoconvert or videoscale between us then cannot do
   * what it could in plain memory, such as reduce 10-bit video. So where there
   * is one, all that can come in CUDA memory must suit us as it is. */
  gboolean converts = !gst_caps_is_subset (plain, cuda);
  g_autoptr (GstCaps) suitable = gst_caps_copy (ours);
  gst_caps_map_in_place (suitable, drop_framerate, NULL);
  return (!converts || gst_caps_is_subset (cuda, suitable)) &&
      is_readable (sinkpad, context);
}
