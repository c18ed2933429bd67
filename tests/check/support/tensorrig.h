/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Compares the pictures in clyuvnorm's tensors with the reference. */

#pragma once

#include "rig.h"

typedef struct {
  RefTensorSettings ref;
  const gchar *type;
  gboolean interleaved;
} TensorCase;

/* clyuvnorm as @c says, with @more properties. */
Rig *tensor_rig_new (const TensorCase *c, const gchar *more);

const GstStructure *tensor_meta (GstBuffer *tensor);

void expect_tensor_size (
    Rig *rig, const TensorCase *c, GstBuffer *tensor, gint batch);

/* @description has the meta's four doubles. */
void expect_placement (const GstStructure *description, const RefPlacement *p);

/* The @index-th picture in @tensor must come from the rig's last input. */
void expect_picture (Rig *rig, const TensorCase *c, GstBuffer *tensor,
    gint index, const GstStructure *description);
