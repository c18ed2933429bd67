/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The robust method works on cells, which are squares of pixels, and on tiles,
 * which are squares of cells. */

#pragma once

#include "../shared.h"

/* A tile's side, in cells. */
#define GST_CL_TILE 16
/* Cells before and after each plane, so that a vector can hang over its ends.
 */
#define GST_CL_MARGIN 32

/* A cell's label. */
#define GST_CL_CLEAR 0
#define GST_CL_SHADOW 128
#define GST_CL_OBJECT 255

/* The shape of a plane of cells. Each plane that the model is made of has a
 * second half, @spare cells on, to which it is carried when the camera moves.
 */
typedef struct {
  cl_int width, height, stride, spare;
} GstClCells;

/* How a frame is learnt. */
typedef struct {
  /* The weight of this frame, and 0 if the model is frozen. */
  cl_float alpha;
  /* The time since the frame before, in frames at 30 a second. */
  cl_float step;
  cl_int warm_up;
  /* A tracker reads the mask. That joins a thing's parts by itself, but cannot
   * part what the mask has joined, so objects are not filled out. */
  cl_int tracked;
  /* Counted from 1, up to a limit that keeps its parity. */
  cl_int frame;
} GstClPace;

/* Where the model has the cell that the frame shows at x, y: there, plus the
 * shift, plus @zoom times the way from the frame's centre. */
typedef struct {
  cl_float shift_x, shift_y, zoom;
} GstClWarp;

/* What a frame says about the camera. */
typedef struct {
  GstClWarp warp;
  /* The share of places where the frame has an outline. */
  cl_float detail;
  /* Frames since the model started again, which it does at 0. */
  cl_int age;
  /* It did because the view is suddenly another. */
  cl_int jumped;
} GstClCamera;

/* What is known of a frame as a whole. */
typedef struct {
  GstClCamera camera;
  /* Whether the warp moves anything, and what is added before rounding it. */
  cl_int moved;
  cl_float dither;
  /* The model no longer fits the frame, so the next is matched with this one.
   */
  cl_int adrift;
  /* One more than the frames in a row that have zoomed, or less after a
   * pause, with the sign of the zoom. */
  cl_int zooming;
  /* Takes the model's R, G and B to this frame's exposure. */
  cl_float gain[3];
  /* Squared distances from the model, in levels: anywhere, and at its edges. */
  cl_float noise, smear;
  /* The shares of the model's edges that the frame shows unchanged, and in any
   * light. Without enough edges they are 1. */
  cl_float intact, likeness;
  /* The greatest likeness of the last moments. */
  cl_float recent_likeness;
  /* Frames at 30 a second for which the model has fitted hardly anything, and
   * the same if that came suddenly. */
  cl_float lost, astray;
  cl_int colourful;
} GstClScene;

typedef struct {
  /* Takes the model's R, G and B to this frame's light, which is @steady if
   * they are all 1. */
  cl_float gain[3];
  cl_int steady;
  /* The product of recent gains, after even and after odd frames. */
  cl_float light[2][3];
  /* The variance that a restless background calls for, likewise. */
  cl_float spread[2];
  /* Above 0 if the outlines here are in the backdrop and not in the frame. */
  cl_int vote;
  /* The cells in or beside an object that differ from the frame before. */
  cl_int astir;
  /* Two counts of 16 bits: the cells that changed, and those of them on the rim
   * of the change. */
  cl_uint tally;
  /* Rises while the votes say ghost. Below 0 it is trust. Neighbours read it
   * while the next is worked out. */
  cl_float suspicion, next_suspicion;
  /* What the caller knows of the foreground here: a GstClFeedbackAction. */
  cl_int action;
} GstClTile;

typedef enum {
  GST_CL_FEEDBACK_NONE,
  /* It is no object, and is learnt at once. */
  GST_CL_FEEDBACK_ABSORB,
  /* It is an object, whatever its outline says. */
  GST_CL_FEEDBACK_HOLD,
} GstClFeedbackAction;

#define GST_CL_MOST_FEEDBACK 32

/* Boxes of cells, each with a GstClFeedbackAction. Where they overlap, holding
 * wins. */
typedef struct {
  cl_short left[GST_CL_MOST_FEEDBACK], top[GST_CL_MOST_FEEDBACK];
  cl_short right[GST_CL_MOST_FEEDBACK], bottom[GST_CL_MOST_FEEDBACK];
  cl_short action[GST_CL_MOST_FEEDBACK];
  cl_int count;
} GstClFeedbackBoxes;
