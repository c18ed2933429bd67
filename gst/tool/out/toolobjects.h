/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns an input's `object` messages into records, and gives each object its
 * picture, and for a report its path. Every call but the last is made under the
 * events' lock. */

#pragma once

#include "toolalbum.h"

typedef struct {
  ToolEvents *events;
  /* NULL if there are no snapshots. */
  ToolAlbum *album;
  /* The messages that wait for their frame, and the objects that are present.
   */
  GQueue messages, present;
} ToolObjects;

void tool_objects_start (ToolObjects *self, ToolEvents *events);

/* Keeps an `object` message for the frame that follows it. */
void tool_objects_take (ToolObjects *self, GstMessage *message);
void tool_objects_see (ToolObjects *self, const ToolFrame *frame);

/* Waits while the disk is far behind with the pictures. It lets go of the lock.
 */
void tool_objects_wait (ToolObjects *self);

/* No frame follows for now. Every object leaves. */
void tool_objects_pause (ToolObjects *self);

/* Waits for the pictures. Call it after a pause. */
void tool_objects_finish (ToolObjects *self);
