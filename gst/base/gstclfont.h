/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns text into pixels: with Pango, or without it or any font in a small one
 * of Latin capitals. */

#pragma once

#include <glib.h>

typedef struct {
  gint width, height, stride;
  /* How much ink each pixel has. Free it with g_free(). */
  guint8 *ink;
} GstClLettering;

/* One line of UTF-8 @text, about @height pixels high and cut to @most_width. */
GstClLettering gst_cl_font_render (
    const gchar *text, gint height, gint most_width);

/* Whether the font has the letters of @text. */
gboolean gst_cl_font_can_spell (const gchar *text);

/* gstclfontpango.c's. It can render only once it is known to have a font. */
gboolean gst_cl_pango_has_font (void);
GstClLettering gst_cl_pango_render (
    const gchar *text, gint height, gint most_width);
