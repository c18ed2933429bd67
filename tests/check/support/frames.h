/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Frames as applications really bring them. */

#pragma once

#include <gst/video/video.h>

/* Every 8-bit format, with one of each layout first. count_formats() gives only
 * the first few, unless this is the full run. */
extern const gchar *const picture_formats[19];
guint count_formats (void);

/* 1x1, one column, one row, and odd and nearly aligned sizes. */
typedef struct {
  gint width, height;
} Size;

extern const Size awkward_sizes[6];

typedef enum {
  /* GStreamer's default strides, with no meta. */
  PACKING_DEFAULT,
  /* Odd strides and offsets, with GUARD in the gaps. */
  PACKING_PADDED,
  /* The same, with one memory for each plane. */
  PACKING_PLANES,
  /* The same, in one memory and with the last row first. */
  PACKING_BOTTOM_UP,
  /* Padded, and cut from the middle of a larger memory. */
  PACKING_SHARED,
  PACKING_COUNT,
} Packing;

#define GUARD 0xa5

/* Gives a stored component's value. @x and @y count that component's samples.
 */
typedef guint (*Painter) (gint component, gint x, gint y, gconstpointer data);

/* @format may carry more fields: "NV12,colorimetry=bt709". */
GstVideoInfo video_info (const gchar *format, gint width, gint height);

/* Unpainted frames are all GUARD. @allocator may be NULL. */
GstBuffer *frame_new (const GstVideoInfo *info, Packing packing,
    GstAllocator *allocator, Painter paint, gconstpointer data);

/* Whether every byte outside the rows of a frame in one memory is still GUARD.
 */
gboolean frame_guards_intact (const GstVideoFrame *frame);

/* A seeded random number that depends only on its arguments. */
guint32 noise (guint32 seed, gint component, gint x, gint y);

/* Painters whose data is GUINT_TO_POINTER() of a seed, and of a value. */
guint paint_noise (gint component, gint x, gint y, gconstpointer seed);
guint paint_flat (gint component, gint x, gint y, gconstpointer value);

typedef struct {
  gint x, y, width, height;
} Box;

/* Whether a pixel is in @box, grown by @margin on every side. */
gboolean box_holds (const Box *box, gint x, gint y, gint margin);
