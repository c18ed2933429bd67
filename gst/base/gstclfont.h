/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A small bitmap font, so that labels need no font library. */

#pragma once

#include <glib.h>

#define GST_CL_GLYPH_WIDTH 5
#define GST_CL_GLYPH_HEIGHT 7

/* Whether the glyph of the ASCII character @c has ink at @x, @y. Letters are
 * all capitals, and a character with no glyph is a question mark. */
gboolean gst_cl_font_has_ink (gchar c, gint x, gint y);
