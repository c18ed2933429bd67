/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Works out for how long the boxes of another tracker have been still, so that
 * a parked car does not hold an event open for ever. */

#pragma once

#include "gstclobject.h"

/* It starts as { 0 }. */
typedef struct {
  GHashTable *places;
} GstClStillness;

/* Sets @still_for, @moving and @onset in each GstClObject that has an id but no
 * track. */
void gst_cl_stillness_step (
    GstClStillness *stillness, GArray *objects, const GstClMoment *now);
void gst_cl_stillness_clear (GstClStillness *stillness);
