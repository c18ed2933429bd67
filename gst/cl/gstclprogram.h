/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclcontext.h"

/* OpenCL C text. A context knows it by its @name, so another text needs
 * another name. */
typedef struct {
  const gchar *name;
  const gchar *text;
  /* With REHEARSED, its kernels return at once from a launch in three
   * dimensions. */
  gboolean can_rehearse;
  /* A user wrote it, so an error has the compiler's own words. */
  gboolean is_users;
} GstClSource;

/* Makes a program, which the caller owns, with CPU and REHEARSED defined as 0
 * or 1. It blocks for the compiler, unless the user's cache folder has the
 * result. */
cl_program gst_cl_program_build (GstClContext *context,
    const GstClSource *source, const gchar *options, GError **error);
