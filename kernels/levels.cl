/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the levels of a 16-bit scene, such as a thermal camera's, and follows
 * them. One work-group does that, from a grid of samples. N is 1. */

#include "levels-shared.h"
#include "vector.h"

/* Samples along each side. */
#define GRID 32
#define SAMPLES (GRID * GRID)

/* The share of the scene's range that is added at each end, so that something
 * warmer or colder than all of the scene still stands out from it. */
#define HEADROOM 0.25f
/* The least range, in lower quartiles of the step between neighbours. That
 * quartile is 0.45 sigma of a sensor's noise, so an even scene's noise stays
 * under 3 of the output's levels. */
#define STEPS_IN_RANGE 200
/* In the output's levels a second. A background model learns faster than this,
 * and a difference of two frames rounds it away. */
#define FOLLOWING_SPEED 1.0f

/* The quantiles that are needed, and their ranks among the samples. Those at
 * the ends leave out 1%, which covers dead pixels. */
enum {
  LOWEST,
  LOWER,
  MEDIAN,
  UPPER,
  HIGHEST,
  STEP,
  QUANTILES
};
constant int ranks[QUANTILES] = { SAMPLES / 100, SAMPLES / 4, SAMPLES / 2,
  SAMPLES * 3 / 4, SAMPLES - 1 - SAMPLES / 100, SAMPLES / 4 };

INLINE int
read_value (global const uchar *row, int x)
{
  return row[2 * x] | row[2 * x + 1] << 8;
}

/* The value that has @rank others below it, found bit by bit. */
INLINE int
find_quantile (local const ushort *values, int rank)
{
  int found = 0;

  for (int bit = 0x8000; bit > 0; bit >>= 1) {
    int below = 0;

    for (int i = 0; i < SAMPLES; i++)
      below += values[i] < (found | bit);
    found |= below <= rank ? bit : 0;
  }
  return found;
}

/* A level that is not negative in @fixed stays as it is. */
INLINE GstClLevels
choose (local const int *quantiles, GstClLevels fixed)
{
  const float low = quantiles[LOWEST], high = quantiles[HIGHEST];
  const float least = CLAMP (STEPS_IN_RANGE * quantiles[STEP], 255, 65535),
              range = GREATER ((high - low) * (1 + 2 * HEADROOM), least);
  GstClLevels levels = { .black = (low + high - range) / 2,
    .white = (low + high + range) / 2 };

  if (fixed.black >= 0)
    levels = (GstClLevels){ .black = fixed.black,
      .white = GREATER (levels.white, fixed.black + least) };
  if (fixed.white >= 0)
    levels = (GstClLevels){
      .black = fixed.black >= 0 ? fixed.black :
                                  LESSER (levels.black, fixed.white - least),
      .white = fixed.white,
    };
  return levels;
}

/* Moves @levels on by @seconds, or finds them afresh if that is negative. */
kernel void
follow_levels (PLANE_ARG (in), int width, int height, GstClLevels fixed,
    float seconds, global GstClLevels *levels)
{
  local ushort values[SAMPLES], steps[SAMPLES];
  local int quantiles[QUANTILES];
  const int place = get_local_id (1), members = get_local_size (1);

  for (int i = place; i < SAMPLES; i += members) {
    global const uchar *row =
        ROW (in, (2 * (i / GRID) + 1) * height / (2 * GRID));
    int x = (2 * (i % GRID) + 1) * width / (2 * GRID);

    values[i] = read_value (row, x);
    steps[i] = abs (values[i] - read_value (row, GREATER (x - 1, 0)));
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  for (int i = place; i < QUANTILES; i += members)
    quantiles[i] = find_quantile (i == STEP ? steps : values, ranks[i]);
  barrier (CLK_LOCAL_MEM_FENCE);
  if (place > 0)
    return;

  GstClLevels wanted = choose (quantiles, fixed);
  if (seconds >= 0) {
    const GstClLevels now = *levels;
    const float most =
        (now.white - now.black) / 255 * FOLLOWING_SPEED * seconds;
    /* Half of the scene is cut off, as after a shutter has opened or a sensor
     * has been calibrated. Following slowly would be blind for minutes. */
    const bool is_lost = quantiles[MEDIAN] < now.black ||
        quantiles[MEDIAN] > now.white ||
        (quantiles[LOWER] < now.black && quantiles[UPPER] > now.white);

    if (!is_lost) {
      wanted.black = CLAMP (wanted.black, now.black - most, now.black + most);
      wanted.white = CLAMP (wanted.white, now.white - most, now.white + most);
    }
  }
  *levels = wanted;
}
