/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the looks at one object add up to. */

#pragma once

#include "gstcldecoding.h"

/* What one look found, in the frame's pixels. */
typedef struct {
  /* Where the object was. */
  GstClRect object;
  /* From the turn of its crop that is believed. */
  GstClFindings findings;
  /* The best score for a person in any turn that was tried. */
  gdouble any_person;
} GstClAnswer;

typedef struct _GstClEvidence GstClEvidence;

/* @labels, with a GstClLabel for each class, must outlive it. */
GstClEvidence *gst_cl_evidence_new (const GArray *labels);
void gst_cl_evidence_free (GstClEvidence *evidence);

void gst_cl_evidence_add (GstClEvidence *evidence, const GstClAnswer *answer);

/* The object's label, or none if that is in doubt. Until it @is_final, the
 * proof that a label belongs to what moved is waited for. */
GstClLabel gst_cl_evidence_weigh (
    const GstClEvidence *evidence, gdouble threshold, gboolean is_final);

/* Whether any look has found so much as a faint vehicle. */
gboolean gst_cl_evidence_may_be_vehicle (const GstClEvidence *evidence);

/* Whether a label waits for the proof that it belongs to what moved, and a look
 * at the object where it now is, at @object, could give that. */
gboolean gst_cl_evidence_can_prove (
    const GstClEvidence *evidence, const GstClRect *object);
