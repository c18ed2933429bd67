/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-clkernel
 * @title: clkernel
 *
 * Runs the user's own OpenCL C on each pixel.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc \
 *     ! clkernel source="float4 pixel (const Frame *in, int x, int y) \
 *     { return rgba (in, in->width - 1 - x, y); }" \
 *     ! videoconvert ! autovideosink
 * ]|
 *
 * Since: 0.4
 */

#include <gio/gio.h>
#include <string.h>

#include "gst/analytics/gstcltimeline.h"
#include "gst/ops/gstclconversion.h"
#include "gst/ops/gstclcustom.h"
#include "gstclelements.h"
#include "gst/base/gstclpairing.h"

GST_DEBUG_CATEGORY_STATIC (gst_cl_kernel_debug);
#define GST_CAT_DEFAULT gst_cl_kernel_debug

/* In bytes. A larger file is something else, such as the video. */
#define LONGEST_CODE (1 << 20)

typedef enum {
  OUTPUT_RGBA,
  OUTPUT_GRAY,
} Output;

G_DECLARE_FINAL_TYPE (GstClKernel, gst_cl_kernel, GST, CL_KERNEL, GstClPairing)

struct _GstClKernel {
  GstClPairing parent;

  /* Under the object lock. */
  gchar *location, *source;
  GstStructure *uniforms;
  Output output;

  /* The streaming thread's: the code, and what the compiler calls it. */
  gchar *code, *name;
  /* The uniforms in force with their program, and the last program that did not
   * compile with the compiler's words. */
  GstStructure *current;
  GstClCustom *custom, *refused;
  gchar *refusal;
  GstClJudge judge;
  GstClTimeline time;
  GstClTable values;
  /* The last frame's: of the input, the reference and the output. */
  GstClLayout layouts[3];
  /* A copy of the last frame, if the code reads that. */
  GstBuffer *previous;
};

#define parent_class gst_cl_kernel_parent_class
G_DEFINE_TYPE (GstClKernel, gst_cl_kernel, GST_TYPE_CL_PAIRING);
GST_ELEMENT_REGISTER_DEFINE (
    clkernel, "clkernel", GST_RANK_NONE, gst_cl_kernel_get_type ());

static gchar *
read_code (const gchar *location, GError **error)
{
  g_autoptr (GFile) file = g_file_new_for_path (location);
  g_autoptr (GFileInputStream) stream = g_file_read (file, NULL, error);
  g_autofree gchar *text = g_malloc0 (LONGEST_CODE + 2);
  gsize size;

  if (!stream ||
      !g_input_stream_read_all (
          G_INPUT_STREAM (stream), text, LONGEST_CODE + 1, &size, NULL, error))
    return NULL;
  if (size > LONGEST_CODE || strlen (text) < size) {
    gst_cl_settings_error (error, "%s is not code in UTF-8 of at most 1 MB",
        g_file_peek_path (file));
    return NULL;
  }
  /* A byte order mark would stand in the middle of the program. */
  return g_strdup (text + (g_str_has_prefix (text, "\xef\xbb\xbf") ? 3 : 0));
}

static gboolean
gst_cl_kernel_start (GstBaseTransform *trans)
{
  GstClKernel *self = GST_CL_KERNEL (trans);
  g_autofree gchar *location = NULL, *source = NULL;
  g_autoptr (GError) error = NULL;

  g_object_get (self, "location", &location, "source", &source, NULL);
  if (!location == !source)
    gst_cl_settings_error (&error, "Set either location or source%s",
        source ? ", but not both" : ", for the code to run");
  else
    self->code =
        source ? g_steal_pointer (&source) : read_code (location, &error);
  if (error) {
    g_autofree gchar *text = g_utf8_make_valid (error->message, -1);

    GST_ELEMENT_ERROR (self, RESOURCE, SETTINGS, ("%s", text), (NULL));
    return FALSE;
  }

  self->name = g_filename_display_basename (location ? location : "source");
  self->time = (GstClTimeline){ 0 };
  return TRUE;
}

static gboolean
gst_cl_kernel_stop (GstBaseTransform *trans)
{
  GstClKernel *self = GST_CL_KERNEL (trans);

  g_clear_pointer (&self->code, g_free);
  g_clear_pointer (&self->name, g_free);
  g_clear_pointer (&self->refusal, g_free);
  g_clear_pointer (&self->custom, gst_cl_custom_free);
  g_clear_pointer (&self->refused, gst_cl_custom_free);
  gst_clear_structure (&self->current);
  gst_clear_buffer (&self->previous);
  gst_cl_table_clear (&self->values);
  gst_cl_judge_clear (&self->judge);
  return TRUE;
}

static const gchar *
gst_cl_kernel_get_formats (GstClTransform *trans)
{
  return GST_CL_KERNEL (trans)->output == OUTPUT_GRAY ? "GRAY8" :
                                                        "{ RGBA, BGRA }";
}

static gboolean
gst_cl_kernel_set_caps (
    GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  const GstVideoInfo *info = &GST_CL_TRANSFORM (trans)->input.video;
  const GstVideoInfo before = *info;
  gboolean ok = GST_BASE_TRANSFORM_CLASS (parent_class)
                    ->set_caps (trans, incaps, outcaps);

  if (info->finfo != before.finfo || info->width != before.width ||
      info->height != before.height)
    gst_clear_buffer (&GST_CL_KERNEL (trans)->previous);
  return ok;
}

static gboolean
gst_cl_kernel_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP) {
    gst_clear_buffer (&GST_CL_KERNEL (trans)->previous);
    gst_cl_timeline_restart (&GST_CL_KERNEL (trans)->time);
  }
  return GST_BASE_TRANSFORM_CLASS (parent_class)->sink_event (trans, event);
}

/* Compiles @custom ahead of the frame, so that frames can go on without it. */
static gboolean
try_out (GstClKernel *self, GstClJob *job, const GstClCustom *custom)
{
  g_autoptr (GError) error = NULL;
  const GstClImage images[] = { { .layout = self->layouts[0] },
    { .layout = self->layouts[1] }, { .layout = self->layouts[2] } };

  gst_cl_custom_launch (job, custom, &self->values,
      &(GstClCustomFrame){
          .in = &images[0], .reference = &images[1], .out = &images[2] },
      FALSE);
  if (_gst_cl_job_submit (job, &error))
    return TRUE;

  if (g_error_matches (
          error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS)) {
    g_free (self->refusal);
    self->refusal = g_strdup (error->message);
  } else {
    g_propagate_error (_gst_cl_job_error (job), g_steal_pointer (&error));
  }
  return FALSE;
}

/* Puts a program for @uniforms in force, or tells the judge why not. */
static void
change_program (GstClKernel *self, GstClJob *job, const GstStructure *uniforms)
{
  if (!self->refused || !gst_cl_custom_takes (self->refused, uniforms)) {
    GstClCustom *custom = gst_cl_custom_new (self->name, self->code, uniforms);
    gboolean works = !self->custom || try_out (self, job, custom);
    GstClCustom **place = works ? &self->custom : &self->refused;

    GST_INFO_OBJECT (self, "%s a program for %" GST_PTR_FORMAT,
        works ? "taking" : "refusing", uniforms);
    g_clear_pointer (place, gst_cl_custom_free);
    *place = custom;
    if (works)
      return;
  }
  if (!_gst_cl_job_has_failed (job))
    gst_cl_judge_fault (&self->judge, "uniforms: %s", self->refusal);
  else
    g_clear_pointer (&self->refused, gst_cl_custom_free);
}

static gboolean
gst_cl_kernel_prepare (GstClTransform *trans, GstClJob *job, GstBuffer *input)
{
  GstClKernel *self = GST_CL_KERNEL (trans);
  g_autoptr (GstStructure) uniforms = NULL;

  g_object_get (self, "uniforms", &uniforms, NULL);
  g_autofree gchar *fault = gst_cl_uniforms_find_fault (uniforms);
  if (fault)
    gst_cl_judge_fault (&self->judge, "%s", fault);
  else if (!self->custom || !gst_cl_custom_takes (self->custom, uniforms))
    change_program (self, job, uniforms);

  if (gst_cl_judge_approves (&self->judge) && !_gst_cl_job_has_failed (job)) {
    gst_clear_structure (&self->current);
    self->current = g_steal_pointer (&uniforms);
  }
  return gst_cl_judge_report (&self->judge, self, _gst_cl_job_error (job));
}

static void
gst_cl_kernel_record (
    GstClTransform *trans, GstClJob *job, const GstClFrame *frame)
{
  GstClKernel *self = GST_CL_KERNEL (trans);
  GstClPairing *pairing = GST_CL_PAIRING (trans);
  const GstVideoInfo *info = &trans->input.video, *other = info;
  gboolean is_read = strstr (self->code, "reference_") != NULL,
           keeps = is_read && !pairing->paired, is_first = !self->previous;
  GstClImage reference = *frame->in, kept;

  if (!keeps)
    gst_clear_buffer (&self->previous);
  else if (is_first)
    self->previous =
        gst_buffer_new_allocate (trans->allocator, info->size, NULL);
  if (keeps) {
    kept = gst_cl_image_bind (job, self->previous, info, GST_CL_IMAGE_WRITE);
    reference = is_first ? reference : kept;
  } else if (is_read && pairing->reference.buffer) {
    other = &pairing->reference.info;
    reference =
        gst_cl_pairing_bind_alike (pairing, job, GST_CL_IMAGE_READ_COLOUR);
  }

  gst_cl_timeline_frame (
      &self->time, &GST_BASE_TRANSFORM (trans)->segment, info, frame->input);
  self->layouts[0] = frame->in->layout;
  self->layouts[1] = reference.layout;
  self->layouts[2] = frame->out->layout;
  gst_cl_custom_launch (job, self->custom, &self->values,
      &(GstClCustomFrame){
          .in = frame->in,
          .reference = &reference,
          .out = frame->out,
          .has_alpha = GST_VIDEO_INFO_HAS_ALPHA (info),
          .reference_has_alpha = GST_VIDEO_INFO_HAS_ALPHA (other),
          .time = (gdouble) self->time.now.running_time / GST_SECOND,
          .uniforms = self->current,
      },
      TRUE);
  if (keeps)
    gst_cl_convert_copy (job, frame->in, &kept, info);
}

#define FIELD(field) GST_CL_FIELD (GstClKernel, field)

static void
gst_cl_kernel_class_init (GstClKernelClass *klass)
{
  static const GEnumValue outputs[] = {
    { OUTPUT_RGBA, "RGBA or BGRA", "rgba" },
    { OUTPUT_GRAY, "GRAY8, from the result's first component", "gray" },
    { 0 },
  };
  GstBaseTransformClass *trans_class = GST_BASE_TRANSFORM_CLASS (klass);
  GstClTransformClass *cl_class = GST_CL_TRANSFORM_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (
      gst_cl_kernel_debug, "clkernel", 0, "The user's own OpenCL C");

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL kernel", "Filter/Effect/Video",
      "Runs your own OpenCL C on each pixel", GST_CL_AUTHOR);
  gst_cl_transform_class_add_pads (klass,
      GST_CL_VIDEO_CAPS (GST_CL_PICTURE_FORMATS),
      GST_CL_VIDEO_CAPS ("RGBA, BGRA, GRAY8"));
  gst_cl_pairing_class_add_pad (
      klass, "reference", GST_CL_VIDEO_CAPS (GST_CL_PICTURE_FORMATS));

  gst_cl_settings_install (klass, FIELD (location),
      g_param_spec_string ("location", "Location",
          "A file with the function float4 pixel (const Frame *in, int x, int "
          "y)",
          NULL, GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, FIELD (source),
      g_param_spec_string ("source", "Source",
          "The code itself, in the place of location", NULL,
          GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, FIELD (uniforms),
      g_param_spec_boxed ("uniforms", "Uniforms",
          "A structure whose fields become members of Frame, such as "
          "u,gain=4.0",
          GST_TYPE_STRUCTURE, GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, FIELD (output),
      g_param_spec_enum ("output", "Output", "The format of the result",
          gst_cl_settings_enum ("GstClKernelOutput", outputs), OUTPUT_RGBA,
          GST_CL_PARAM_CAPS));

  trans_class->start = gst_cl_kernel_start;
  trans_class->stop = gst_cl_kernel_stop;
  trans_class->set_caps = gst_cl_kernel_set_caps;
  trans_class->sink_event = gst_cl_kernel_sink_event;
  cl_class->get_formats = gst_cl_kernel_get_formats;
  cl_class->prepare = gst_cl_kernel_prepare;
  cl_class->record = gst_cl_kernel_record;
}

static void
gst_cl_kernel_init (GstClKernel *self)
{
  gst_cl_settings_init (self);
}
