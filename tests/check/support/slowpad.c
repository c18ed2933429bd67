/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Preloaded, it holds up rtspsrc's first pad, so that the second overtakes it,
 * as happens now and then on a busy machine. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <gst/gst.h>

gboolean
gst_element_add_pad (GstElement *element, GstPad *pad)
{
  static gint pads;
  __typeof__ (&gst_element_add_pad) real =
      dlsym (RTLD_NEXT, "gst_element_add_pad");

  if (g_str_equal (G_OBJECT_TYPE_NAME (element), "GstRTSPSrc") &&
      g_atomic_int_add (&pads, 1) == 0)
    g_usleep (G_USEC_PER_SEC / 2);
  return real (element, pad);
}
