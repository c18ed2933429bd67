/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclelements.h"
#include "gstclpackage.h"

/* Touches no OpenCL, so that the registry can be built without a driver. */
static gboolean
plugin_init (GstPlugin *plugin)
{
  gboolean ok = TRUE;

  ok &= GST_ELEMENT_REGISTER (clabsdiff, plugin);
  ok &= GST_ELEMENT_REGISTER (clblobs, plugin);
  ok &= GST_ELEMENT_REGISTER (clblur, plugin);
  ok &= GST_ELEMENT_REGISTER (clconvert, plugin);
  ok &= GST_ELEMENT_REGISTER (clcount, plugin);
  ok &= GST_ELEMENT_REGISTER (clevents, plugin);
  ok &= GST_ELEMENT_REGISTER (clgmm, plugin);
  ok &= GST_ELEMENT_REGISTER (clhoggradient, plugin);
  ok &= GST_ELEMENT_REGISTER (clkernel, plugin);
  ok &= GST_ELEMENT_REGISTER (clmorph, plugin);
  ok &= GST_ELEMENT_REGISTER (clmotion, plugin);
  ok &= GST_ELEMENT_REGISTER (cloverlay, plugin);
  ok &= GST_ELEMENT_REGISTER (clredact, plugin);
  ok &= GST_ELEMENT_REGISTER (clthreshold, plugin);
  ok &= GST_ELEMENT_REGISTER (clyuvnorm, plugin);
  return ok;
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, clvision,
    "Video analysis on any OpenCL device", plugin_init, VERSION, "LGPL",
    GST_CL_PACKAGE_NAME, GST_CL_PACKAGE_ORIGIN)
