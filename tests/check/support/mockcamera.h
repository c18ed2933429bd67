/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A camera with no network and no thread, in simulated time. The test's thread
 * moves the clock and sends the packets, and does so only while clsrc's thread
 * is asleep. So every run is the same. */

#pragma once

#include "trace.h"

#define CAMERA_URI "rtpmock://camera.example/stream"
/* Five frames a second keep hours cheap, and still show a hole of a second. */
#define CAMERA_PERIOD SECONDS (0.2)
/* Frames from one key frame to the next: two seconds, as many cameras have. */
#define CAMERA_GOP 10

typedef enum {
  CAMERA_UP,
  /* It breaks its connection with an error, and takes no other. */
  CAMERA_DOWN,
  /* The same, with the error of a wrong password. */
  CAMERA_REFUSING,
  /* It takes and keeps connections, but its packets are lost. */
  CAMERA_SILENT,
  /* It ends each connection's stream in good order. */
  CAMERA_ENDING,
} CameraMood;

typedef struct {
  /* The script, which the test may change between steps. */
  CameraMood mood;
  /* What is added to its timestamps, and what that grows by with each frame. */
  GstClockTimeDiff offset, drift;

  /* The clock's time at each try to connect. */
  GArray *tries;
  GstTestClock *clock;
  /* The open connection, or NULL, and the frames that it has had. */
  GstPad *pad;
  guint frames;
  gboolean is_broken;
} Camera;

extern Camera camera;

/* Makes the system clock a simulated one, which starts at 0. The time of day
 * goes with it, from CLOCK_START. */
void camera_set_up (void);
void camera_tear_down (void);

GstClockTimeDiff camera_now (void);

/* Returns once clsrc's thread has done all that is due, and is asleep. */
void camera_settle (void);

/* Lets CAMERA_PERIOD pass. A packet's offset is the time at which it was taken.
 */
void camera_step (void);
