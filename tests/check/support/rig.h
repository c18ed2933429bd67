/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One element in a GstHarness, with guard bytes around each row it writes. */

#pragma once

#include "frames.h"
#include "suite.h"
#include "tests/reference/reference.h"

typedef struct {
  GstElement *element;
  GstHarness *harness, *side;
  GstBus *bus;
  /* In the element's context. */
  GstAllocator *allocator;

  /* Set it before the input, to offer the element no pool. */
  gboolean unguarded;

  GstVideoInfo in_info;
  guint pushed;

  /* The last frame in and out. Video is mapped for reading. */
  GstVideoFrame in, out;
  GstBuffer *output;
} Rig;

/* A clkernel that gives grey, and reads neighbours and the previous frame. */
#define CLKERNEL \
  "clkernel output=gray uniforms=u,gain=0.5 source=\"float4 pixel (const " \
  "Frame *in, int x, int y) { return fabs (luma (in, x + 1, y) - in->gain * " \
  "reference_rgba (in, x, y - 1).y); }\""

/* @description is a launch line's element, such as "clgmm mixtures=3". A chain
 * of several is put into a bin. */
Rig *rig_new (const gchar *description, ...) G_GNUC_PRINTF (1, 2);
void rig_free (Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Rig, rig_free)

/* A harness, which the rig owns, on a request pad. */
GstHarness *rig_request_pad (Rig *rig, const gchar *name);

/* Flushes, and starts a new segment. */
void flush_harness (GstHarness *harness);

void rig_set_input (Rig *rig, const gchar *format, gint width, gint height);

/* Paints a frame, stamps it at 30 a second, and processes it. Each call takes
 * the next Packing, in system memory or in ours: every pair in ten calls. */
void rig_paint (Rig *rig, Painter paint, gconstpointer data);

/* Takes @buffer, and fails the test unless one comes out with its guards whole.
 */
void rig_process (Rig *rig, GstBuffer *buffer);

/* Takes @buffer, or paints one if that is NULL, and fails the test unless the
 * first error on the bus matches the glob @pattern. */
void rig_expect_error (Rig *rig, GstBuffer *buffer, const gchar *pattern);
void expect_error (GstBus *bus, const gchar *pattern);

/* Fails the test unless the next warning on the bus matches the glob @pattern,
 * or with NULL there is none. */
void rig_expect_warning (Rig *rig, const gchar *pattern);

/* Sets each of the awkward sizes as the input, and repeats the small ones for
 * every packing and kind of memory. */
#define FOR_EACH_AWKWARD_FRAME(rig, format) \
  for (guint size_ = 0; size_ < G_N_ELEMENTS (awkward_sizes); size_++) \
    for (guint left_ = rig_set_awkward_input (rig, format, size_); left_ > 0; \
         left_--)
guint rig_set_awkward_input (Rig *rig, const gchar *format, guint index);

/* Visits every pixel of a GstVideoFrame. */
#define FOR_EACH_PIXEL(x, y, frame) \
  for (gint y = 0; y < (frame)->info.height; y++) \
    for (gint x = 0; x < (frame)->info.width; x++)

/* Visits every sample of every component. @x and @y count its samples. */
#define FOR_EACH_SAMPLE(c, x, y, frame) \
  for (gint c = 0; c < (gint) GST_VIDEO_FRAME_N_COMPONENTS (frame); c++) \
    for (gint y = 0; y < GST_VIDEO_FRAME_COMP_HEIGHT (frame, c); y++) \
      for (gint x = 0; x < GST_VIDEO_FRAME_COMP_WIDTH (frame, c); x++)

/* Fails the test unless that sample is within @tolerance of @wanted. */
void expect_sample (const GstVideoFrame *frame, gint component, gint x, gint y,
    gdouble wanted, gdouble tolerance);

/* As fail_unless_equals_int(), which is too slow for every pixel. */
#define expect_pixel(frame, x, y, wanted) \
  G_STMT_START \
  { \
    gint got_ = ref_sample (frame, 0, x, y), wanted_ = (wanted); \
    if (got_ != wanted_) \
      fail ("(%d, %d) of %dx%d is %d, not %d", x, y, (frame)->info.width, \
          (frame)->info.height, got_, wanted_); \
  } \
  G_STMT_END
