/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Whole pipelines, with a record of what reaches their sinks. */

#pragma once

#include "rig.h"

/* Every frame of a fakesink named `sink`, and its EOS and errors. */
#define SINK "fakesink name=sink signal-handoffs=true enable-last-sample=false"

typedef struct {
  GstElement *bin;
  GstBus *bus;
  /* A guint for each frame that SINK could map: a hash of its bytes and boxes,
   * which is 0 for all zeros. Read it when the stream has ended. */
  GArray *digests;
  /* Leave out what lies between NV12's rows, which stock elements never write.
   */
  gboolean skips_padding;
} Pipeline;

Pipeline *pipeline_new (const gchar *description, ...) G_GNUC_PRINTF (1, 2);
void pipeline_free (Pipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Pipeline, pipeline_free)

/* Plays to the end, and stays there. Returns the first error's text, if any. */
gchar *pipeline_try (Pipeline *pipeline);

/* The same, but fails the test on an error. */
void pipeline_play (Pipeline *pipeline);

/* Goes to @state, and waits until it is there. */
void pipeline_reach (Pipeline *pipeline, GstState state);

/* A child, which the pipeline owns. */
GstElement *pipeline_get (Pipeline *pipeline, const gchar *name);

gboolean same_digests (const GArray *a, const GArray *b);
