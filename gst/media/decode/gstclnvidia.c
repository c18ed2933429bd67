/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclnvidia.h"

#include <dlfcn.h>
#include <string.h>

/* The values of cudaVideoCodec_H264 and cudaVideoChromaFormat_420. */
#define CODEC_H264 4
#define CHROMA_420 1

/* How often a wait for the turn looks for a flush. */
#define TICK (100 * G_TIME_SPAN_MILLISECOND)

/* CUVIDDECODECAPS, which has 88 bytes. */
typedef struct {
  guint32 codec, chroma, more_input[4];
  guint8 is_supported, engines, more_output[62];
} DecoderCaps;

static struct {
  GMutex lock;
  GCond ended;
  gboolean is_taken;
} turn;

gboolean
gst_cl_nvidia_is_decoder (const gchar *name)
{
  return g_str_equal (name, "nvh264dec") || g_str_equal (name, "nvh265dec");
}

/* GStreamer has nvh264dec for the first GPU, and nvh264device1dec for the next.
 */
gchar *
gst_cl_nvidia_name_for_gpu (const gchar *name, gint gpu)
{
  return gpu > 0 && gst_cl_nvidia_is_decoder (name) ?
      g_strdup_printf ("%.*sdevice%ddec",
          (gint) (strlen (name) - strlen ("dec")), name, gpu) :
      g_strdup (name);
}

void
gst_cl_nvidia_share_context (GstElement *decoder)
{
  static GMutex lock;
  static GData *contexts;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  g_autoptr (GstContext) given =
      gst_element_get_context (decoder, GST_CL_CUDA_CONTEXT);
  const gchar *name = GST_OBJECT_NAME (gst_element_get_factory (decoder));
  /* What follows the codec in the name tells the GPU. */
  const gchar *gpu = name + strlen ("nvh264");
  GstContext *context = g_datalist_get_data (&contexts, gpu);

  if (!given && !context) {
    g_autoptr (GstElement) first = gst_element_factory_make (name, NULL);
    g_autoptr (GstBus) bus = gst_bus_new ();

    gst_element_set_bus (first, bus);
    gst_element_set_state (first, GST_STATE_READY);
    g_autoptr (GstMessage) message =
        gst_bus_pop_filtered (bus, GST_MESSAGE_HAVE_CONTEXT);
    if (message)
      gst_message_parse_have_context (message, &context);
    g_datalist_set_data (&contexts, gpu, context);
    gst_element_set_state (first, GST_STATE_NULL);
    gst_bus_set_flushing (bus, TRUE);
  }
  if (!given && context)
    gst_element_set_context (decoder, context);
}

gboolean
gst_cl_nvidia_take_turn (GstPad *pad)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&turn.lock);

  while (turn.is_taken) {
    if (GST_PAD_IS_FLUSHING (pad))
      return FALSE;
    g_cond_wait_until (&turn.ended, &turn.lock, g_get_monotonic_time () + TICK);
  }
  return turn.is_taken = TRUE;
}

void
gst_cl_nvidia_end_turn (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&turn.lock);

  turn.is_taken = FALSE;
  g_cond_signal (&turn.ended);
}

/* A function of a library that the decoder has loaded, or NULL. */
static gpointer
find (const gchar *library, const gchar *name)
{
  gpointer handle = dlopen (library, RTLD_NOW | RTLD_NOLOAD);

  return handle ? dlsym (handle, name) : NULL;
}

GstClCapacity
gst_cl_nvidia_get_capacity (GstElement *decoder)
{
  g_autoptr (GstQuery) query = gst_query_new_context (GST_CL_CUDA_CONTEXT);
  DecoderCaps caps = { .codec = CODEC_H264, .chroma = CHROMA_420 };
  GstClCapacity capacity = { 0 };
  GstContext *context = NULL;
  gboolean (*push) (gpointer), (*pop) (gpointer);
  gint (*get_caps) (DecoderCaps *), (*get_memory) (gsize *, gsize *);
  gsize unused;

  *(gpointer *) &push = find ("libgstcuda-1.0.so.0", "gst_cuda_context_push");
  *(gpointer *) &pop = find ("libgstcuda-1.0.so.0", "gst_cuda_context_pop");
  *(gpointer *) &get_caps = find ("libnvcuvid.so.1", "cuvidGetDecoderCaps");
  *(gpointer *) &get_memory = find ("libcuda.so.1", "cuMemGetInfo_v2");
  if (gst_pad_query (decoder->srcpads->data, query))
    gst_query_parse_context (query, &context);

  const GValue *cuda = context ?
      gst_structure_get_value (
          gst_context_get_structure (context), GST_CL_CUDA_CONTEXT) :
      NULL;
  if (!cuda || !push || !pop || !get_caps || !get_memory ||
      !push (g_value_get_object (cuda)))
    return capacity;
  if (get_caps (&caps) == 0 && get_memory (&unused, &capacity.memory) == 0)
    capacity.engines = caps.engines;
  pop (NULL);
  return capacity;
}
