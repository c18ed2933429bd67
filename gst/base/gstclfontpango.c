/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclfont.h"

#include <pango/pangocairo.h>

#define FONT "Sans Bold"
/* The share of a line's height that is the font's size. */
#define FONT_SHARE 0.8

/* A font map takes long to make, and only one thread may use it at a time. */
static GMutex lock;
static PangoLayout *layout;

/* On a system with no fonts, Pango measures text as anything at all. */
static gpointer
make_layout (gpointer unused)
{
  g_autoptr (PangoFontMap) fonts = pango_cairo_font_map_new ();
  PangoContext *context = pango_font_map_create_context (fonts);
  g_autoptr (PangoFontDescription) wanted =
      pango_font_description_from_string (FONT " 12");
  g_autoptr (PangoFont) font = pango_context_load_font (context, wanted);

  layout = font ? pango_layout_new (context) : NULL;
  g_object_unref (context);
  if (!layout)
    return NULL;
  pango_layout_set_single_paragraph_mode (layout, TRUE);
  pango_layout_set_ellipsize (layout, PANGO_ELLIPSIZE_END);
  pango_layout_set_auto_dir (layout, FALSE);
  return layout;
}

gboolean
gst_cl_pango_has_font (void)
{
  static GOnce once = G_ONCE_INIT;

  return g_once (&once, make_layout, NULL) != NULL;
}

GstClLettering
gst_cl_pango_render (const gchar *text, gint height, gint most_width)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  g_autoptr (PangoFontDescription) font =
      pango_font_description_from_string (FONT);
  GstClLettering out;

  pango_font_description_set_absolute_size (
      font, FONT_SHARE * height * PANGO_SCALE);
  pango_layout_set_font_description (layout, font);
  pango_layout_set_width (layout, MAX (most_width, 1) * PANGO_SCALE);
  pango_layout_set_text (layout, text, -1);
  pango_layout_get_pixel_size (layout, &out.width, &out.height);
  out.stride = cairo_format_stride_for_width (CAIRO_FORMAT_A8, out.width);
  out.ink = g_malloc0_n (out.height, out.stride);

  cairo_surface_t *surface = cairo_image_surface_create_for_data (
      out.ink, CAIRO_FORMAT_A8, out.width, out.height, out.stride);
  cairo_t *cairo = cairo_create (surface);
  pango_cairo_show_layout (cairo, layout);
  cairo_destroy (cairo);
  cairo_surface_finish (surface);
  cairo_surface_destroy (surface);
  return out;
}
