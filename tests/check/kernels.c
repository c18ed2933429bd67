/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Every kernel in every layout, in its GPU form and its CPU form, on frames
 * that are small enough for a simulator. */

#include "support/rig.h"
#include "support/shim.h"

static const gchar *const layouts[] = { "GRAY8", "Y444", "I420", "NV12", "YUY2",
  "RGB", "BGRx" };

static const struct {
  const gchar *element;
  /* NULL for every layout. */
  const gchar *format;
} rows[] = {
  { .element = "clthreshold" },
  { .element = "clthreshold", .format = "GRAY16_LE" },
  { .element = "clabsdiff" },
  { .element = "clabsdiff signed=true", .format = "GRAY16_LE" },
  { .element = "clhoggradient border=constant" },
  { .element = "clyuvnorm color=rgb" },
  { .element = "clyuvnorm width=21 height=13 fit=letterbox layout=nhwc "
               "type=float16" },
  { .element = "clyuvnorm width=9 height=5 fit=crop crop-ratio=0.875 "
               "interpolation=antialias type=int8" },
  { .element = "clmorph operation=close radius=15", .format = "GRAY8" },
  { .element = "clmorph operation=majority", .format = "GRAY8" },
  { .element = "clblobs min-area=1 max-blobs=3", .format = "GRAY8" },
  { .element = "clconvert left=1 ! video/x-raw,format=NV12,width=21,height=13 "
               "! identity" },
  { .element = "clconvert video-direction=90r ! video/x-raw,format=YUY2 ! "
               "identity" },
  { .element = "clconvert ! video/x-raw,format=RGBA ! identity",
      .format = "P010_10LE" },
  { .element = "clconvert ! video/x-raw,format=RGB ! identity",
      .format = "I420_10LE" },
  { .element = "clconvert interpolation=nearest ! "
               "video/x-raw,format=I420,width=67 ! identity",
      .format = "GRAY16_LE" },
  { .element = "clblur" },
  { .element = "clblur radius=31", .format = "BGRx" },
  { .element = "clblur method=median", .format = "YUY2" },
  { .element = "clredact method=blur zones=0.1,0,1,0.3,0.5,1" },
  { .element = "clredact invert=true zones=0.1,0.1,1,0.3", .format = "NV12" },
  { .element = CLKERNEL },
  { .element = "clgmm" },
  { .element = "clgmm mixtures=8 output=remove-foreground", .format = "NV12" },
  { .element = "clgmm method=robust", .format = "NV12" },
  { .element = "clgmm method=robust output=background", .format = "RGB" },
  { .element = "clmotion analysis-width=20 ignore=0,0,0.3,0.3" },
};

/* Noise that stays, but for a block that moves. */
static guint
paint (gint component, gint x, gint y, gconstpointer frame)
{
  return x / 16 + 1 == GPOINTER_TO_INT (frame) ?
      250 :
      noise (1, component, x, y) % 200;
}

static GBytes *
last_output (guint row, const gchar *format, gint width, Packing packing)
{
  g_autoptr (Rig) rig = rig_new ("%s", rows[row].element);
  GByteArray *result = g_byte_array_new ();
  GstMapInfo map;

  rig->unguarded = TRUE;
  rig_set_input (rig, format, width, 19);
  for (gint frame = 0; frame < 3; frame++)
    rig_process (rig,
        frame_new (
            &rig->in_info, packing, NULL, paint, GINT_TO_POINTER (frame)));

  GstVideoRegionOfInterestMeta *box;
  for (gint id = 0; (box = gst_buffer_get_video_region_of_interest_meta_id (
                         rig->output, id));
       id++)
    g_byte_array_append (result,
        (const guint8 *) (guint[]){ box->x, box->y, box->w, box->h },
        4 * sizeof (guint));

  if (GST_IS_BIN (rig->element) ||
      !gst_base_transform_is_in_place (GST_BASE_TRANSFORM (rig->element))) {
    fail_unless (gst_buffer_map (rig->output, &map, GST_MAP_READ));
    g_byte_array_append (result, map.data, map.size);
    gst_buffer_unmap (rig->output, &map);
  }
  return g_byte_array_free_to_bytes (result);
}

/* Default strides leave no slack for an access that goes too far, and the
 * result must not depend on them. */
GST_START_TEST (test_kernels)
{
  guint row = __i__ / 2;

  shim_pretend (__i__ % 2 ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU);
  g_autoptr (GstClContext) context = gst_cl_context_new (NULL, NULL);
  for (guint i = 0; i < (rows[row].format ? 1 : G_N_ELEMENTS (layouts)); i++) {
    for (gint width = 44; width <= 48; width += 4) {
      const gchar *format = rows[row].format ? rows[row].format : layouts[i];
      g_autoptr (GBytes) tight =
          last_output (row, format, width, PACKING_DEFAULT);
      g_autoptr (GBytes) padded =
          last_output (row, format, width, PACKING_PLANES);

      fail_unless (
          g_bytes_equal (tight, padded), "%s on %s", rows[row].element, format);
    }
  }
}
GST_END_TEST;

static Suite *
kernels_suite (void)
{
  Suite *suite;

  tcase_add_loop_test (suite_without_context (&suite, "kernels"), test_kernels,
      0, 2 * G_N_ELEMENTS (rows));
  return suite;
}

GST_CHECK_MAIN (kernels);
