/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

#define GST_CL_AUTHOR "The gst-clvision developers"

GST_ELEMENT_REGISTER_DECLARE (clabsdiff);
GST_ELEMENT_REGISTER_DECLARE (clblobs);
GST_ELEMENT_REGISTER_DECLARE (clcount);
GST_ELEMENT_REGISTER_DECLARE (clgmm);
GST_ELEMENT_REGISTER_DECLARE (clhoggradient);
GST_ELEMENT_REGISTER_DECLARE (clmorph);
GST_ELEMENT_REGISTER_DECLARE (clmotion);
GST_ELEMENT_REGISTER_DECLARE (clthreshold);
GST_ELEMENT_REGISTER_DECLARE (clyuvnorm);
