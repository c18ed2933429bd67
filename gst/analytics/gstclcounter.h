/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Counts objects across lines and into zones. It has no lock of its own. */

#pragma once

#include "gstclshapes.h"
#include "gstcltimeline.h"

/* The most objects that are remembered while they are out of sight. */
#define GST_CL_COUNTER_MOST_MISSING 4096

typedef enum {
  GST_CL_ANCHOR_FOOT,
  GST_CL_ANCHOR_CENTRE,
} GstClAnchor;

/* clcount's properties of the same names. */
typedef struct {
  GstClAnchor anchor;
  gdouble dwell_time;
} GstClCountParams;

typedef enum {
  GST_CL_COUNT_LEFT,
  GST_CL_COUNT_RIGHT,
  GST_CL_COUNT_UP,
  GST_CL_COUNT_DOWN,
  GST_CL_COUNT_ENTER,
  GST_CL_COUNT_DWELL,
  GST_CL_COUNT_LEAVE,
} GstClCountKind;

/* As messages spell it. */
const gchar *gst_cl_count_kind_name (GstClCountKind kind);

typedef struct {
  GstClCountKind kind;
  /* The line's or the zone's. */
  gchar *name;
  gint id;
  /* An object that vanished left on the last frame that had it. */
  GstClMoment when;
  /* Since it entered the zone. */
  gdouble seconds;
  GstClLabel label;
} GstClCountNotice;

/* One number of a line or a zone, such as "left" or "inside". */
typedef struct {
  const gchar *what;
  guint count;
} GstClTally;

#define GST_CL_MOST_TALLIES 4

typedef struct _GstClCounter GstClCounter;

GstClCounter *gst_cl_counter_new (void);
void gst_cl_counter_free (GstClCounter *counter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClCounter, gst_cl_counter_free)

/* Keeps references to two arrays of GstClShape, which must not change. A shape
 * keeps the counts of an earlier one with its name, and objects leave a zone
 * that is gone. */
void gst_cl_counter_set_shapes (
    GstClCounter *counter, GPtrArray *lines, GPtrArray *zones);

/* Takes the filter on labels, which may be NULL. */
void gst_cl_counter_set_filter (GstClCounter *counter, GStrv only);

/* The frame's size, from here on. */
void gst_cl_counter_set_size (GstClCounter *counter, gint width, gint height);

/* Counts the frame that @time has just moved on to, or with no @objects the
 * gap. Of each GstClObject that has an id, it reads the box, the velocity, the
 * path and the label. */
void gst_cl_counter_step (GstClCounter *counter, const GstClCountParams *params,
    const GstClTimeline *time, const GArray *objects);

/* At the end of a stream: all objects leave, and are forgotten. */
void gst_cl_counter_finish (GstClCounter *counter);

/* Zeroes the counts. Visits go on, so the next frame has them inside again. */
void gst_cl_counter_reset (GstClCounter *counter);

/* An array of GstClCountNotice with what has happened since the last call, or
 * NULL if nothing has. */
GArray *gst_cl_counter_take_notices (GstClCounter *counter);

/* Fills @tallies for the shape at @index among the lines and then the zones,
 * and returns how many there are. */
guint gst_cl_counter_get_tallies (const GstClCounter *counter, guint index,
    GstClTally tallies[GST_CL_MOST_TALLIES]);

/* clcount's `counts`. */
GstStructure *gst_cl_counter_get_counts (const GstClCounter *counter);
