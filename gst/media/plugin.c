/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclmedia.h"
#include "gstclpackage.h"

static gboolean
plugin_init (GstPlugin *plugin)
{
  GST_DEBUG_CATEGORY_INIT (
      gst_cl_src_debug, "clsrc", 0, "Connections, pieces and repairs of time");
  GST_DEBUG_CATEGORY_INIT (
      gst_cl_decode_debug, "cldecode", 0, "Decoders, losses and skimming");
  GST_DEBUG_CATEGORY_INIT (gst_cl_record_debug, "clrecord", 0, "Clips");
  return GST_ELEMENT_REGISTER (clsrc, plugin) &&
      GST_ELEMENT_REGISTER (cldecode, plugin) &&
      GST_ELEMENT_REGISTER (clrecord, plugin);
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, clvisionmedia,
    "Reads cameras and recordings, decodes them, and writes clips", plugin_init,
    VERSION, "LGPL", GST_CL_PACKAGE_NAME, GST_CL_PACKAGE_ORIGIN)
