/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The constants of the robust method. A level runs from 0 to 255. A distance is
 * squared, and added up over R, G and B. A tick is a 30th of a second. */

#pragma once

/* Cells and levels */

/* Cells in a frame. The windows below suit a quarter of this up to this. */
#define MOST_CELLS 200000
/* Levels added to both sides of a ratio, which is mere noise near black. */
#define PEDESTAL 8.0f
/* The level above which a cell may have been white before compression. */
#define CLIPPED 248.0f
/* The distance by which noise alone sets a pixel apart from its cell. */
#define PIXEL_NOISE 100.0f

/* The frame as a whole */

/* Samples of a frame. They give a share to about 2%, at any size. */
#define GAUGES 512
/* Samples. Fewer than these say nothing. */
#define LEAST_GAUGES 16
/* How many times as common another exposure must be to win over no change. */
#define STEADY_ODDS 3
/* The quantile of the distances that is noise. It is below the median, which a
 * large object could reach. */
#define NOISE_QUANTILE 0.35f
/* The factor by which noise can grow in one frame. */
#define NOISE_GROWTH 4.0f
/* Levels between two blocks of cells that make an outline, in the dimmest
 * picture that still shows anything. */
#define LEAST_DETAIL 4
/* In a bright one it takes this share of the level, which paint's blotches
 * lack.
 */
#define DETAIL_SHARE 0.07f
/* Levels between channels that make a colour, and the share of the frame that
 * must have one for hue to tell a shadow. */
#define LEAST_COLOUR 4.0f
#define COLOURFUL_SHARE 0.25f

/* The camera's movement */

/* Levels across an edge that can be matched: twice a misfit. */
#define LEAST_EDGE 24
/* Levels by which an edge is out of place. Compression moves it by less. */
#define MISFIT 12
/* The share of edges out of place from which the camera may have moved. */
#define SEARCH_SHARE 0.15f
/* Levels that an edge costs a match at most, so that objects do not sway it,
 * and those that it costs when it is out of view, which are a chance match's.
 */
#define MOST_COST 40
#define OUTSIDE_COST 24
/* The best match is mere chance if it costs this share of the mean. */
#define LOST_COST 0.75f
/* Edges that a move must mend, beyond those that it spoils times the odds. A
 * zoom's odds are lower, since it must also last. */
#define LEAST_WINS 6
#define SHIFT_ODDS 3.0f
#define ZOOM_ODDS 1.5f
/* Of four columns and four rows of the frame, how many must have mended edges.
 */
#define LEAST_PARTS 5
/* The share of edges whose slope a move must keep. A wrong one keeps a tenth.
 */
#define LEAST_LIKENESS 0.35f
/* Cells at the frame's side: the first step of the search for a zoom. */
#define COARSEST_ZOOM 2.0f
/* Frames in a row that must zoom one way. */
#define ZOOM_FRAMES 3
/* A zoom carries the model only to the nearest cell. So each frame then renews
 * this share of the background, and learns objects at this rate. */
#define ZOOM_DRIFT 0.5f
#define ZOOM_RATE 0.03f

/* Light */

/* Cells between the rows on which a tile's light is measured, times a half. */
#define LIGHT_PITCH 3
/* The share of its brightness by which light can change a cell in one frame,
 * and the distance, in noises, that a dark one is allowed besides. */
#define LIGHT_STEP 0.25f
#define LIGHT_NOISE 8.0f
/* More is light if it keeps the pattern of this share of a tile's samples:
 * their correlation is at least this, and their deviation this many levels. */
#define SWITCH_SHARE 0.2f
#define SWITCH_CORRELATION 0.85f
#define SWITCH_TEXTURE 3.0f
/* A change of light by less than this share waits until it has added up. */
#define LEAST_GAIN 0.01f
/* Levels: the neighbours' light counts as much as a dozen cells of mid grey. */
#define LIGHT_PRIOR 1500.0f
/* Ticks for which a hidden tile keeps up with its neighbours' past light. */
#define LIGHT_MEMORY 150.0f

/* The least variance of a mode */

/* The distance by which compression alone moves a still cell. */
#define LEAST_VARIANCE 30.0f
/* Below this level it falls with the brightness, down to this share, since a
 * dim thing in the dark differs by only a few levels. */
#define FULL_LEVEL 128.0f
#define DARKEST_SHARE 0.2f
/* Variance for each unit of the frame's noise. */
#define NOISE_VARIANCE 2.0f
/* A distance of about a level, from which spread can grow again. */
#define LEAST_SPREAD 4.0f
/* Spread is this quantile of a tile's distances from the backdrop, which waves
 * and leaves raise. */
#define SPREAD_QUANTILE 0.7f
#define SPREAD_VARIANCE 0.7f
/* The share by which spread moves in a tick, and the frames at the start for
 * which it moves as fast as it can. */
#define SPREAD_RATE 0.05f
#define SPREAD_START 8.0f
/* The weight of a covered cell in it: enough that waves do not stay objects. */
#define SPREAD_COVERED 0.1f
/* The share of each step that goes towards the neighbours, for waves travel. */
#define SPREAD_SHARING 0.5f
/* Beyond this distance, or this share of the squared brightness, a cell shows
 * another thing and not a restless one. */
#define MOST_SPREAD 300.0f
#define SPREAD_REACH 0.1f
/* The least variance's share where there was an object, so that a faint one is
 * not lost piece by piece. */
#define HYSTERESIS 0.5f
/* Hue is steadier than brightness, even on water and leaves: its variance is
 * this share of the whole, and at least this distance. */
#define HUE_SHARE 0.05f
#define LEAST_HUE_VARIANCE 14.0f

/* Evidence */

/* In thresholds: a cell that is not plainly background, and one that noise
 * cannot explain even alone. */
#define WEAK_NOVELTY 0.4f
#define STRONG_NOVELTY 8.0f
/* Cells from an edge within which a coarse key frame disturbs the chroma, by
 * this share of the edge's distance, and at most this many noises. */
#define RINGING 4
#define EDGE_SHARE 0.5f
#define EDGE_NOISE 2.0f
/* A blurred or shaken frame may be this many times as far from any edge as it
 * is from the median one. */
#define SMEAR_REACH 8.0f
/* The lens is out of focus if this share of the edges has less than this share
 * of its slope left. */
#define SOFT_SHARE 0.5f
#define SOFT_SLOPE 0.7f
/* An object's change falls to a third, a ninth as a distance, within this many
 * cells, even with motion blur. A rim's change is at least this many noises. */
#define RIM 6
#define RIM_FALL 9.0f
#define RIM_NOISE 2.0f
/* Textures agree within this many noises and this share of their energy, in
 * light that is at most this many times as bright. */
#define TEXTURE_NOISE 1.5f
#define TEXTURE_SLACK 0.1f
#define BRIGHTEST_LIGHT 2.0f
/* A shadow's hue is within this many thresholds. With texture to vouch for it,
 * it may be as dark as this share of shadow-threshold. */
#define SHADOW_HUE 0.4f
#define SHADOW_DEPTH 0.8f

/* From evidence to labels */

/* The radius of the vote, in cells, and the percentage that wins it. Four in
 * seven is what a straight edge's own cells get, so edges stay in place. */
#define VOTE 3
#define MAJORITY 57
/* A dimmed cell may be a dark part, and has this percentage of a vote. */
#define DIMMED_VOTE 20
/* Of 3x3 cells, this many strong ones are a small object. A 4x4 dot has them.
 */
#define LEAST_STRONG 6
/* The percentage that wins the vote for those. A 6x6 dot's sides get it, and a
 * sliver three cells wide does not. */
#define STRONG_MAJORITY 45
/* Radii, in cells, of the gaps that are always closed, and of those that are
 * closed where this many of 3x3 cells are not plainly background. */
#define SEAL 2
#define CLOSE 6
#define LEAST_DOUBTS 5

/* Learning */

/* Objects are learnt at this share of the rate, so that one which stops stays
 * for a minute, and those that the caller holds at this share of that. */
#define SLOW 0.05f
#define HELD 0.1f
/* For a tracker, the first frame counts as this many more. A plain average
 * would learn what is in view from the start before it had moved far enough to
 * show. */
#define HEAD_START 15
/* Light drifts faster than a background changes: this many times the rate, and
 * at most this share in a tick. */
#define DRIFT 50.0f
#define FASTEST_DRIFT 0.05f
/* The largest share by which any estimate moves in one frame of a slow stream.
 */
#define LONGEST_STRIDE 0.5f

/* Ghosts */

/* Cells to either side at which an outline is looked at, which clears its blur.
 */
#define REACH 3
/* The weights of the backdrop's outline and the frame's. The frame's counts
 * more, since a plain object hides texture too. */
#define OLD_OUTLINE 4.0f
#define NEW_OUTLINE 5.0f
/* A radius in tiles: wide enough that an object's clear edges outvote its
 * hidden ones. */
#define JURY 2
/* Ticks of votes that make a ghost, and for which an object is still believed.
 */
#define GHOST 4.0f
#define TRUST 8.0f
/* Cells in 3x3 tiles. A ghost is still, so where more move there is none. */
#define MOST_ASTIR 50
/* The share of a tile that noise does not change, and the share of a jury that
 * has changed inside something large. */
#define BUSY_SHARE 0.167f
#define INSIDE_SHARE 0.4f
/* This rate leaves a ghost's mode in the background, in case it was the true
 * one. */
#define GHOST_RATE 0.8f

/* Starting again */

/* Shares of the frame: what no object covers in a single frame unless it is
 * very large, and what hardly any ever covers. */
#define SUDDEN_SHARE 0.25f
#define WHOLE_SHARE 0.92f
/* The share of edges that even a very large object leaves in view. */
#define LEAST_INTACT 0.1f
/* Shares of the edges that keep their slope: by chance, and in the same view.
 */
#define LOST_LIKENESS 0.2f
#define STEADY_LIKENESS 0.6f
/* A knock loses all likeness in these ticks, which a visitor takes longer to.
 * It changes this share of the frame, for longer than a blurred frame's ticks.
 */
#define JUMP_TIME 15.0f
#define JUMP_SHARE 0.05f
#define JUMP_WAIT 9.0f
/* With no likeness and this share changed for these ticks, the model is wrong
 * however that came about. */
#define LOST_SHARE 0.2f
#define LONGEST_LOSS 300.0f
/* Infrared has come or gone when one picture has this many times as much colour
 * as the other, and in this share of the frame. Colour that comes needs more,
 * since a visitor brings some. */
#define COLOUR_ODDS 16
#define COLOUR_GONE 0.125f
#define COLOUR_COME 0.6f
/* A lamp changes at least this share of the frame, and its rim's squared length
 * is less than this many times its area. A disc's is 12.6 times. */
#define LAMP_SHARE 0.03f
#define LAMP_RIM 4.0f
