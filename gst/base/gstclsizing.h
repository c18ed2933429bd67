/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The output's caps, for elements that give pictures of any format. */

#pragma once

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>

/* A transform_caps() for an element that changes neither format nor size. */
GstCaps *gst_cl_keep_format (GstBaseTransform *trans, GstPadDirection direction,
    GstCaps *caps, GstCaps *filter);

/* One for an element that can change both, and would rather not. */
GstCaps *gst_cl_free_format (GstBaseTransform *trans, GstPadDirection direction,
    GstCaps *caps, GstCaps *filter);

/* The fixed caps among @accepted that change @picture least. Its size is chosen
 * as videoscale does. Empty if there are none. */
GstCaps *gst_cl_choose_picture (const GstVideoInfo *picture, GstCaps *accepted);
