/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "support/rig.h"

static const gchar *const operations[] = { "erode", "dilate", "open", "close",
  "majority" };

/* Patches with specks, so that large windows do not flatten everything. */
static guint
paint_patches (gint component, gint x, gint y, gconstpointer seed)
{
  guint speck = paint_noise (0, x, y, seed);

  return speck % 97 == 0 ?
      speck >> 8 :
      paint_noise (1, x / 23, y / 19, seed) % 216 + (speck >> 8) % 40;
}

static void
check (Rig *rig, const gchar *operation, guint radius, Painter paint)
{
  g_object_set (rig->element, "radius", radius, NULL);
  rig_paint (rig, paint, GUINT_TO_POINTER (rig->pushed));

  g_autofree guint8 *wanted = ref_morph (&rig->in, operation, radius);
  FOR_EACH_PIXEL (x, y, &rig->in)
    expect_pixel (&rig->out, x, y, wanted[y * rig->in_info.width + x]);
}

GST_START_TEST (test_operations)
{
  g_autoptr (Rig) rig = rig_new ("clmorph operation=%s", operations[__i__]);

  FOR_EACH_AWKWARD_FRAME (rig, "GRAY8")
    check (rig, operations[__i__],
        rig->in_info.height < 100 ? 1 + rig->pushed % 15 : 1, paint_noise);

  rig_set_input (rig, "GRAY8", 131, 67);
  for (guint radius = 1; radius <= 15; radius++)
    check (rig, operations[__i__], radius, paint_patches);
}
GST_END_TEST;

static Suite *
morph_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_with_context (&suite, "clmorph");

  tcase_add_loop_test (tcase, test_operations, 0, G_N_ELEMENTS (operations));
  return suite;
}

GST_CHECK_MAIN (morph);
