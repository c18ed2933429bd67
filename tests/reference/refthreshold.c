/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "reference.h"

gboolean
ref_threshold (gint value, gboolean range, gint threshold, gint upper)
{
  return range ? threshold <= value && value <= upper : value > threshold;
}
