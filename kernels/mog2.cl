/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The textbook mixture. Options: LAYOUT, K, ANY_K, C, OUTPUT, BLUE_FIRST. */

#define BRANCHLESS CPU
/* Vectors to prefetch ahead. */
#define AHEAD 8

#include "gmmoutput.h"
#include "mixture.h"
#include "picture.h"

/* With @upwards alternating, each frame starts on the part of the model that
 * the last one left in the cache. */
kernel void
mog2 (PICTURE_ARG (in), PLANE_ARG (out), MODEL_ARG (model),
    GstClMixtureRules rules, float alpha, int seed, int shadows,
    int shadow_value, int upwards)
{
  const Picture in = PICTURE (in, LAYOUT);
  const Model model = MODEL (model);
  const int width = in.g.width, row = get_global_id (1),
            y = upwards ? in.g.height - 1 - row : row;
  const int row_start = y * ((width + N - 1) / N);
  floatn colour[3];

#if CPU
  /* Most vectors need only their strongest modes. The others wait for a second
   * pass along the row, by when the rest of their modes are in the cache. */
  short waiting[GST_CL_LONGEST_SIDE / N];
  int count = 0;

  for (int x = 0; x < width; x += N) {
    int at = row_start + x / N;
    Gaussian strongest;

    prefetch_mode (&model, at + AHEAD, 0);
    FOR_EACH_MODE (k, 0, &rules)
      PREFETCH (&model.weights[k * model.vectors + at + AHEAD]);

    load_colour (&in, x, y, colour);
    if (!seed &&
        learn_if_explained (&strongest, &model, at, colour, alpha, &rules)) {
      store_result (ROW (out, y), x, width - x, colour, strongest.mean,
          (intn) (-1), (intn) (0), shadow_value);
    } else {
      waiting[count++] = x;
      FOR_EACH_MODE (k, 1, &rules)
        prefetch_mode (&model, at, k);
    }
  }
#else
  const int waiting[] = { get_global_id (0) * N };
  const int count = waiting[0] < width && row < in.g.height;
#endif

  for (int i = 0; i < count; i++) {
    int x = waiting[i];
    Mixture m;

    load_colour (&in, x, y, colour);
    intn background =
        learn (&m, &model, row_start + x / N, colour, alpha, seed, &rules);
    /* In grey, every darker object would pass for a shadow. */
    intn shadow = C > 1 && shadows && ANY (!background) ?
        is_shadow (&m, !background, colour, &rules) :
        (intn) (0);
    store_result (ROW (out, y), x, width - x, colour, m.mode[0].mean,
        background, shadow, shadow_value);
  }
}
