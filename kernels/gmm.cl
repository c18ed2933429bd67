/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The textbook mixture. Options: LAYOUT, K, C, SHADOWS, OUTPUT, BLUE_FIRST. */

#include "gmmoutput.h"
#include "mixture.h"
#include "picture.h"

/* With @upwards alternating, each frame starts on the part of the model that
 * the last one left in the cache. */
kernel void
mog2 (PICTURE_ARG (in), PLANE_ARG (out), MODEL_ARG (model), Rules rules,
    float alpha, int seed, int shadow_value, int upwards)
{
  const Picture in = PICTURE (in, LAYOUT);
  const Model model = MODEL (model);

  FOR_EACH_VECTOR (x, row, in.g.width, in.g.height) {
    int y = upwards ? in.g.height - 1 - row : row;
    int at = y * ((in.g.width + N - 1) / N) + x / N;
    floatn colour[3];
    Mixture m;

    load_colour (&in, x, y, colour);
    intn background = learn (&m, &model, at, colour, alpha, seed, &rules);
    intn shadow =
        SHADOWS ? is_shadow (&m, !background, colour, &rules) : (intn) (0);
    store_result (ROW (out, y), x, in.g.width - x, colour, m.mode[0].mean,
        background, shadow, shadow_value);
  }
}
