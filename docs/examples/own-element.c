/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A whole plugin, whose element `owninvert` makes a negative with a kernel of
 * its own. Between two OpenCL elements, no frame leaves the device.
 *
 *   cc -shared -fPIC -o libgstown.so own-element.c \
 *       $(pkg-config --cflags --libs gstreamer-cl-1.0)
 *   GST_PLUGIN_PATH=$PWD:$GST_PLUGIN_PATH gst-launch-1.0 videotestsrc ! \
 *       clthreshold ! owninvert ! clmorph ! videoconvert ! autovideosink */

#include <gst/cl/gstcl.h>

static const char *source =
    "kernel void invert (global const uchar *in, long in_at, int in_stride,\n"
    "    global uchar *out, long out_at, int out_stride)\n"
    "{\n"
    "  long x = get_global_id (0), y = get_global_id (1);\n"
    "  uchar value = in[in_at + y * in_stride + x];\n"
    "  out[out_at + y * out_stride + x] = 255 - value;\n"
    "}\n";

G_DECLARE_FINAL_TYPE (OwnInvert, own_invert, OWN, INVERT, GstClFilter)

struct _OwnInvert {
  GstClFilter parent;
};

G_DEFINE_TYPE (OwnInvert, own_invert, GST_TYPE_CL_FILTER);

/* Makes @plane three of @kernel's arguments, from @first on. */
static gboolean
set_plane (
    cl_kernel kernel, cl_uint first, const GstClPlane *plane, GError **error)
{
  cl_int status = clSetKernelArg (kernel, first, sizeof (cl_mem), &plane->mem);

  if (status == CL_SUCCESS)
    status =
        clSetKernelArg (kernel, first + 1, sizeof (cl_long), &plane->offset);
  if (status == CL_SUCCESS)
    status =
        clSetKernelArg (kernel, first + 2, sizeof (cl_int), &plane->stride);
  return gst_cl_check_status (status, "clSetKernelArg", error);
}

/* Called for each frame, which is on the device by the time the kernel runs. */
static gboolean
own_invert_enqueue (GstClFilter *filter, cl_command_queue queue,
    const GstClVideoFrame *in, const GstClVideoFrame *out, GError **error)
{
  /* Only the first frame waits for the compiler. */
  cl_kernel kernel =
      gst_cl_filter_get_kernel (filter, source, "invert", NULL, error);
  if (!kernel)
    return FALSE;

  for (guint p = 0; p < GST_VIDEO_INFO_N_PLANES (in->info); p++) {
    const size_t size[] = { in->planes[p].row_size, in->planes[p].rows };

    if (!set_plane (kernel, 0, &in->planes[p], error) ||
        !set_plane (kernel, 3, &out->planes[p], error))
      return FALSE;

    cl_int status = clEnqueueNDRangeKernel (
        queue, kernel, 2, NULL, size, NULL, 0, NULL, NULL);
    if (!gst_cl_check_status (status, "clEnqueueNDRangeKernel", error))
      return FALSE;
  }
  return TRUE;
}

static void
own_invert_class_init (OwnInvertClass *klass)
{
  GstClFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Negative",
      "Filter/Effect/Video", "Inverts each pixel with OpenCL", "Your name");
  /* With no caps of its own, the output has the input's format. */
  gst_cl_filter_class_add_pads (filter_class,
      GST_VIDEO_CAPS_MAKE ("{ NV12, I420, GRAY8, RGB, BGR }"), NULL);
  filter_class->enqueue = own_invert_enqueue;
}

static void
own_invert_init (OwnInvert *self)
{
}

static gboolean
plugin_init (GstPlugin *plugin)
{
  return gst_element_register (
      plugin, "owninvert", GST_RANK_NONE, own_invert_get_type ());
}

#define PACKAGE "own"
GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, own,
    "An OpenCL element of one's own", plugin_init, "1.0", "LGPL", PACKAGE,
    "Unknown package origin")
