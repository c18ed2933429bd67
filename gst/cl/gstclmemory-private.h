/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "gstclmemory.h"
#include "gstclstorage.h"

/* An out-of-band event from an allocator's owner, when a map has failed. A
 * GstVideoFilter then pushes on a frame that it never filled, and the elements
 * behind it must not take that for a picture. */
#define GST_CL_FAILURE_EVENT "GstClFailure"

typedef struct {
  GstMemory parent;
  /* Owned by the root of a family of shared memories. */
  GstClStorage *storage;
} GstClMemory;

/* NULL unless @allocator, which may be NULL, is a GstClAllocator. */
GST_CL_PRIVATE_API
GstClContext *_gst_cl_allocator_get_context (GstAllocator *allocator);
