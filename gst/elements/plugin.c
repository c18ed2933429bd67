/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclelements.h"

/* Touches no OpenCL, so that the registry can be built without a driver. */
static gboolean
plugin_init (GstPlugin *plugin)
{
  return GST_ELEMENT_REGISTER (clgmm, plugin);
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, clvision,
    "Video analysis on any OpenCL device", plugin_init, VERSION, "LGPL",
    PACKAGE, "Unknown package origin")
