/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "measure.h"

#include <stdlib.h>

#include "gst/cl/gstclcontext-private.h"

const guint8 *
footage_frame (const Footage *footage, guint index)
{
  return (guint8 *) g_mapped_file_get_contents (footage->file) +
      index % footage->frames * footage->info.size;
}

void
check (GError *error)
{
  if (error) {
    g_printerr ("%s\n", error->message);
    exit (1);
  }
}

void
footage_save_result (const Footage *footage, GstBuffer *result)
{
  GError *error = NULL;
  GstMapInfo map;

  if (gst_buffer_map (result, &map, GST_MAP_READ)) {
    g_file_set_contents_full (footage->result_path, (gchar *) map.data,
        map.size, G_FILE_SET_CONTENTS_NONE, 0600, &error);
    gst_buffer_unmap (result, &map);
  }
  check (error);
}

void
report (const gchar *name, gdouble value)
{
  g_print ("%s %f\n", name, value);
}

int
main (int argc, char **argv)
{
  GError *error = NULL;
  Footage footage = { 0 };

  gst_init (NULL, NULL);
  footage.context = gst_cl_context_new (NULL, &error);
  check (error);
  if (argc != 8) {
    g_print ("%s\n%s\n", footage.context->device->name,
        gst_cl_device_is_cpu (footage.context->device) ? "cpu" : "gpu");
    return 0;
  }

  gst_video_info_set_format (&footage.info,
      gst_video_format_from_string (argv[3]), atoi (argv[4]), atoi (argv[5]));
  footage.info.fps_n = 30;
  /* What OpenCV assumes. */
  if (GST_VIDEO_INFO_IS_YUV (&footage.info))
    gst_video_colorimetry_from_string (&footage.info.colorimetry, "bt601");
  footage.file = g_mapped_file_new (argv[6], FALSE, &error);
  check (error);
  footage.frames = g_mapped_file_get_length (footage.file) / footage.info.size;
  footage.result_path = argv[7];

  if (g_str_equal (argv[1], "op"))
    measure_op (&footage, argv[2]);
  else if (g_str_equal (argv[1], "network"))
    measure_network (&footage, argv[2]);
  else if (g_str_equal (argv[1], "pipeline"))
    measure_pipeline (&footage, argv[2]);
  else
    measure_cameras (&footage, argv[2]);
  return 0;
}
