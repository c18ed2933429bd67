/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Keeps a list of the objects that are present, and tells when one appears,
 * changes its label or leaves. It has no lock of its own. */

#pragma once

#include "gstclevents.h"

typedef enum {
  GST_CL_ROSTER_APPEAR,
  GST_CL_ROSTER_LABEL,
  GST_CL_ROSTER_LEAVE,
} GstClRosterKind;

typedef struct {
  GstClRosterKind kind;
  gint id;
  /* The object's onset, the present frame, or its last box. */
  GstClWaypoint place;
  gdouble score;
  GstClLabel label;
  /* Of gint, rising: the events that the object has held open so far. */
  GArray *events;
} GstClRosterNotice;

typedef void (*GstClRosterFunc) (
    const GstClRosterNotice *notice, gpointer data);

typedef struct _GstClRoster GstClRoster;

/* @events says which event an object is in, and must outlive the roster. */
GstClRoster *gst_cl_roster_new (
    GstClEventFinder *events, GstClRosterFunc notify, gpointer data);
void gst_cl_roster_free (GstClRoster *roster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstClRoster, gst_cl_roster_free)

/* Takes the frame at @now, after the event finder has. @objects is its array of
 * GstClObject, or NULL for a gap. @hidden, which may be NULL, has the gint ids
 * of the objects that have no box, but that their tracker still follows. */
void gst_cl_roster_step (GstClRoster *roster, const GstClMoment *now,
    const GArray *objects, const GArray *hidden);

/* Every object leaves. */
void gst_cl_roster_finish (GstClRoster *roster);
