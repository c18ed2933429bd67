/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The names by which the media plugin and the analysing elements talk to each
 * other. The media plugin does not link the libraries, since it must load with
 * no OpenCL, so this header has names only. */

#pragma once

/* The caps of the GstReferenceTimestampMeta that gives a frame's clock time. */
#define GST_CL_UNIX_TIME_CAPS "timestamp/x-unix"

/* Serialized custom events, with the fields of the messages of these names.
 * After `offline`, the frames that follow are not related to those before. */
#define GST_CL_OFFLINE "offline"
#define GST_CL_ONLINE "online"
#define GST_CL_LOST "lost"

/* Custom metas, which clmotion registers. clmotion did not analyse a skipped
 * frame. A stand-in is a key frame that stands for its whole GOP. */
#define GST_CL_SKIPPED_META "GstClSkippedMeta"
#define GST_CL_STAND_IN_META "GstClStandInMeta"

/* A custom downstream query. The first clmotion answers with itself, in the
 * field `element`, and with two booleans about its last frame. `is-unsettled`:
 * something stirred, or the view was new or in doubt. `owes-ending`: an event's
 * finish or an object's `leave` is yet to be told. */
#define GST_CL_MOTION_QUERY "GstClMotionQuery"

/* A custom downstream query. The first element with an OpenCL device answers
 * with its property `device`, with CUDA's number for that device, or -1, in
 * the int `cuda-device`, and with its bytes in the guint64 `memory`. */
#define GST_CL_DEVICE_QUERY "GstClDeviceQuery"
