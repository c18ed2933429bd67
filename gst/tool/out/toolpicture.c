/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolpicture.h"

#include "toolerror.h"
#include "gst/media/record/gstclwriter.h"

/* A damaged header must not ask for a picture that no memory holds. */
#define MAX_SIDE 16384

GstVideoRectangle
tool_picture_size (const GstCaps *caps)
{
  GstVideoInfo info;

  gst_video_info_from_caps (&info, caps);
  guint64 width =
      gst_util_uint64_scale_int_round (info.width, info.par_n, info.par_d);
  return (
      GstVideoRectangle){ .w = CLAMP (width, 1, MAX_SIDE), .h = info.height };
}

gchar *
tool_picture_save (GstSample *picture, const gchar *encoder, const gchar *path,
    gboolean replace, GError **error)
{

  GError *cause = NULL;
  GstClWriter *writer = gst_cl_writer_new (path, encoder, FALSE, &cause);

  if (writer)
    gst_cl_writer_push (writer, GST_CL_VIDEO, picture, &cause);

  GstClFate fate = cause ? GST_CL_DISCARD :
      replace            ? GST_CL_REPLACE :
                           GST_CL_ADD;
  gchar *saved = writer ? gst_cl_writer_close (writer, fate, &cause) : NULL;
  tool_check_output (cause, error);
  return saved;
}
