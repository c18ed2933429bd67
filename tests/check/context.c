/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Device choice, and sharing through GstContext. */

#include "gst/cl/gstclcontext-private.h"
#include "support/pipeline.h"
#include "support/shim.h"

#define SOURCE \
  "videotestsrc pattern=ball num-buffers=5 ! video/x-raw,width=64,height=48 " \
  "! "
/* Two branches with no link between them. */
#define BRANCHES \
  SOURCE "clgmm name=a ! queue ! clthreshold name=b ! " SINK " " SOURCE \
         "clabsdiff name=c ! fakesink"

static guint
count_messages (Pipeline *pipeline, GstMessageType type)
{
  guint count = 0;

  for (GstMessage *message;
       (message = gst_bus_pop_filtered (pipeline->bus, type)); count++)
    gst_message_unref (message);
  return count;
}

static GstPadProbeReturn
note_context (GstPad *pad, GstPadProbeInfo *info, gpointer handle)
{
  GstMemory *memory =
      gst_buffer_peek_memory (GST_PAD_PROBE_INFO_BUFFER (info), 0);

  *(cl_context *) handle =
      gst_cl_context_get_handle (gst_cl_memory_get_context (memory));
  return GST_PAD_PROBE_OK;
}

/* Plays, and gives the cl_context of what a, b and c put out. */
static void
play_and_note (Pipeline *pipeline, cl_context used[3])
{
  for (guint i = 0; i < 3; i++) {
    gst_pad_add_probe (
        pipeline_get (pipeline, (gchar[]){ 'a' + i, 0 })->srcpads->data,
        GST_PAD_PROBE_TYPE_BUFFER, note_context, &used[i], NULL);
  }
  pipeline_play (pipeline);
}

GST_START_TEST (test_one_context_per_pipeline)
{
  g_autoptr (Pipeline) pipeline = pipeline_new (BRANCHES);
  g_autoptr (Pipeline) other = pipeline_new (BRANCHES);
  gint objects = shim_objects ();

  shim_arm (NULL, 0);
  pipeline_reach (pipeline, GST_STATE_READY);
  pipeline_reach (other, GST_STATE_READY);
  fail_unless_equals_int (
      count_messages (pipeline, GST_MESSAGE_HAVE_CONTEXT), 1);
  fail_unless_equals_int (count_messages (other, GST_MESSAGE_HAVE_CONTEXT), 1);
  fail_unless_equals_int (shim_calls ("clCreateContext"), 1);

  pipeline_play (pipeline);
  guint built = shim_calls ("clBuildProgram");
  pipeline_play (other);
  fail_unless_equals_int (shim_calls ("clBuildProgram"), built);

  pipeline_reach (pipeline, GST_STATE_NULL);
  pipeline_reach (other, GST_STATE_NULL);
  fail_unless_equals_int (shim_objects (), objects);
}
GST_END_TEST;

GST_START_TEST (test_no_command_outlives_its_context)
{
  GstClContext *context = gst_cl_context_new (NULL, NULL);
  cl_command_queue queues[] = { context->upload, context->compute,
    context->download };
  cl_event gate = clCreateUserEvent (context->handle, NULL), marker;
  cl_int status;

  fail_unless_equals_int (
      clEnqueueMarkerWithWaitList (queues[__i__], 1, &gate, &marker),
      CL_SUCCESS);
  GThread *thread = g_thread_new ("gate", release_later, gate);
  gst_object_unref (context);
  clGetEventInfo (
      marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
  fail_unless_equals_int (status, CL_COMPLETE);

  g_thread_join (thread);
  clWaitForEvents (1, &marker);
  clReleaseEvent (marker);
  clReleaseEvent (gate);
}
GST_END_TEST;

static GstContext *
make_own_context (cl_context *handle)
{
  g_autoptr (GstClContext) best = gst_cl_context_new (NULL, NULL);
  cl_device_id device = gst_cl_context_get_device (best);
  cl_int status;

  *handle = clCreateContext (NULL, 1, &device, NULL, NULL, &status);
  g_autoptr (GstClContext) wrapped =
      gst_cl_context_new_wrapped (*handle, device, NULL);
  clReleaseContext (*handle);
  return gst_cl_context_to_gst_context (wrapped, TRUE);
}

static GstBusSyncReply
answer_need (GstBus *bus, GstMessage *message, gpointer context)
{
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_NEED_CONTEXT)
    gst_element_set_context (GST_ELEMENT (GST_MESSAGE_SRC (message)), context);
  return GST_BUS_PASS;
}

GST_START_TEST (test_the_applications_context)
{
  cl_context own, used[3];
  g_autoptr (GstContext) context = make_own_context (&own);
  g_autoptr (Pipeline) pipeline = pipeline_new (BRANCHES);

  if (__i__)
    gst_bus_set_sync_handler (pipeline->bus, answer_need, context, NULL);
  else
    gst_element_set_context (pipeline->bin, context);

  shim_arm (NULL, 0);
  pipeline_reach (pipeline, GST_STATE_READY);
  fail_unless_equals_int (
      count_messages (pipeline, GST_MESSAGE_HAVE_CONTEXT), 0);
  play_and_note (pipeline, used);
  fail_unless (used[0] == own && used[1] == own && used[2] == own);
  fail_unless_equals_int (shim_calls ("clCreateContext"), 0);
}
GST_END_TEST;

/* b's context reaches a through a query, unless b has a device. */
GST_START_TEST (test_a_neighbours_context)
{
  cl_context own, used[3];
  g_autoptr (GstContext) context = make_own_context (&own);
  g_autoptr (Pipeline) pipeline = pipeline_new (BRANCHES);
  g_autofree gchar *name = NULL;

  gst_element_set_context (pipeline_get (pipeline, "b"), context);
  if (__i__) {
    gst_element_set_state (pipeline_get (pipeline, "b"), GST_STATE_READY);
    g_object_get (pipeline_get (pipeline, "b"), "device-name", &name, NULL);
    gst_element_set_state (pipeline_get (pipeline, "b"), GST_STATE_NULL);
    g_object_set (pipeline_get (pipeline, "b"), "device", name, NULL);
  }
  gst_element_set_state (pipeline_get (pipeline, "b"), GST_STATE_READY);
  gst_element_set_state (pipeline_get (pipeline, "a"), GST_STATE_READY);

  play_and_note (pipeline, used);
  fail_unless (used[1] == own && (used[0] == own) == !__i__ && used[2] != own);
}
GST_END_TEST;

static gchar *
name_for (const gchar *device)
{
  g_autoptr (Pipeline) pipeline =
      pipeline_new ("clthreshold name=a ! fakesink");
  gchar *name;

  g_object_set (pipeline_get (pipeline, "a"), "device", device, NULL);
  g_object_get (pipeline_get (pipeline, "a"), "device-name", &name, NULL);
  fail_unless (name == NULL);
  pipeline_reach (pipeline, GST_STATE_READY);
  fail_unless_equals_int (
      count_messages (pipeline, GST_MESSAGE_HAVE_CONTEXT), !device || !*device);
  g_object_get (pipeline_get (pipeline, "a"), "device-name", &name, NULL);
  return name;
}

GST_START_TEST (test_selectors)
{
  g_autoptr (GstClContext) context = gst_cl_context_new (NULL, NULL);
  g_autofree gchar *best = name_for (NULL);
  g_autofree gchar *shouted = g_ascii_strup (best + 1, -1);
  g_autofree gchar *zeroth = name_for (" 0 ");
  cl_device_type type;

  clGetDeviceInfo (gst_cl_context_get_device (context), CL_DEVICE_TYPE,
      sizeof type, &type, NULL);
  const gchar *const selectors[] = { "", shouted,
    type & CL_DEVICE_TYPE_GPU ? " Gpu" : "CPU " };
  for (guint i = 0; i < G_N_ELEMENTS (selectors); i++) {
    g_autofree gchar *name = name_for (selectors[i]);

    fail_unless_equals_string (name, best);
  }

  g_autofree gchar *pattern =
      g_strdup_printf ("No OpenCL device matches device=\"99\"*0: %s*", zeroth);
  g_autoptr (Pipeline) pipeline =
      pipeline_new (SOURCE "clgmm device=99 ! fakesink");
  fail_unless_equals_int (
      gst_element_set_state (pipeline->bin, GST_STATE_READY),
      GST_STATE_CHANGE_FAILURE);
  expect_error (pipeline->bus, pattern);
}
GST_END_TEST;

GST_START_TEST (test_bad_environment)
{
  const gchar *name = __i__ ? "GST_CL_DEVICE" : "GST_CL_MEMORY";
  g_autofree gchar *before = g_strdup (g_getenv (name));
  g_autofree gchar *pattern = g_strdup_printf ("*%s=\"nonesuch\"*", name);
  g_autoptr (Pipeline) pipeline = pipeline_new (SOURCE "clgmm ! fakesink");

  g_setenv (name, "nonesuch", TRUE);
  gst_element_set_state (pipeline->bin, GST_STATE_READY);
  g_setenv (name, before ? before : "", TRUE);
  expect_error (pipeline->bus, pattern);
}
GST_END_TEST;

static GstStructure *
describe (guint index)
{
  GList *devices = gst_cl_list_devices (NULL);
  GstStructure *device = gst_structure_copy (g_list_nth_data (devices, index));

  g_list_free_full (devices, (GDestroyNotify) gst_structure_free);
  return device;
}

/* Makes the device @id a GPU that cannot run the kernels, in one of two ways.
 * Returns a pattern for the reason. */
static const gchar *
spoil_device (cl_device_id id, gint way)
{
  static const struct {
    cl_device_info key;
    const gchar *value, *reason;
  } faults[] = {
    { CL_DEVICE_VERSION, "OpenCL 1.1 Mesa", "*OpenCL 1.1*" },
    { CL_DEVICE_PROFILE, "EMBEDDED_PROFILE", "*64-bit integers*" },
  };
  const cl_device_type gpu = CL_DEVICE_TYPE_GPU;

  shim_override (id, CL_DEVICE_TYPE, &gpu, sizeof gpu);
  shim_override (id, CL_DEVICE_EXTENSIONS, "", 1);
  shim_override (
      id, faults[way].key, faults[way].value, strlen (faults[way].value) + 1);
  return faults[way].reason;
}

GST_START_TEST (test_an_unusable_device)
{
  g_autoptr (GstClContext) zeroth = gst_cl_context_new ("0", NULL);
  cl_device_id id = gst_cl_context_get_device (zeroth);
  g_autoptr (GError) error = NULL, wrapping = NULL;
  gboolean has_other = count_devices () > 1, is_default;
  const gchar *reason = spoil_device (id, __i__);

  g_autoptr (GstStructure) listed = describe (0);
  fail_unless_equals_string (gst_structure_get_string (listed, "kind"), "gpu");
  fail_unless (g_pattern_match_simple (
      reason, gst_structure_get_string (listed, "problem")));
  fail_unless (gst_structure_get_boolean (listed, "default", &is_default) &&
      !is_default);

  fail_if (gst_cl_context_new (has_other ? "0" : NULL, &error));
  fail_unless (g_pattern_match_simple (reason, error->message));
  fail_if (gst_cl_context_new_wrapped (
      gst_cl_context_get_handle (zeroth), id, &wrapping));
  fail_unless (g_pattern_match_simple (reason, wrapping->message));
}
GST_END_TEST;

GST_START_TEST (test_an_unusable_device_is_passed_over)
{
  if (count_devices () < 2)
    SKIP_TEST ("there is one OpenCL device");

  g_autoptr (GstClContext) zeroth = gst_cl_context_new ("0", NULL);
  const gchar *reason =
      spoil_device (gst_cl_context_get_device (zeroth), __i__);
  g_autoptr (GError) warning = NULL;
  g_autoptr (GstStructure) other = describe (1);
  g_autoptr (Pipeline) pipeline = pipeline_new ("clthreshold ! fakesink");
  fail_if (gst_structure_has_field (other, "problem"));
  pipeline_reach (pipeline, GST_STATE_READY);
  g_autoptr (GstMessage) message =
      gst_bus_pop_filtered (pipeline->bus, GST_MESSAGE_WARNING);
  fail_unless (message != NULL);
  gst_message_parse_warning (message, &warning, NULL);
  fail_unless (g_pattern_match_simple (reason, warning->message));
}
GST_END_TEST;

GST_START_TEST (test_the_list_names_the_default)
{
  g_autofree gchar *best = name_for (NULL);
  GList *devices = gst_cl_list_devices (NULL);
  guint place = 0, defaults = 0;

  for (GList *link = devices; link; link = link->next) {
    gboolean is_default;
    guint index;

    fail_unless (gst_structure_get (link->data, "index", G_TYPE_UINT, &index,
        "default", G_TYPE_BOOLEAN, &is_default, NULL));
    fail_unless (index == place++);
    if (is_default)
      fail_unless_equals_string (
          gst_structure_get_string (link->data, "name"), best);
    defaults += is_default;
  }
  fail_unless_equals_int (defaults, 1);
  g_list_free_full (devices, (GDestroyNotify) gst_structure_free);
}
GST_END_TEST;

GST_START_TEST (test_two_devices)
{
  cl_context used[3];

  if (count_devices () < 2)
    SKIP_TEST ("there is one OpenCL device");

  g_autoptr (Pipeline) one =
      pipeline_new (SOURCE "clgmm ! clmorph ! clabsdiff ! " SINK);
  g_autoptr (Pipeline) two =
      pipeline_new (SOURCE "clgmm name=a device=0 ! clmorph name=b device=1 ! "
                           "clabsdiff name=c device=0 ! " SINK);
  pipeline_play (one);
  play_and_note (two, used);
  fail_unless (used[0] != used[1] && used[0] == used[2]);
  fail_unless (same_digests (one->digests, two->digests));
}
GST_END_TEST;

static Suite *
context_suite (void)
{
  Suite *suite;
  TCase *tcase = suite_without_context (&suite, "context");

  g_setenv ("POCL_DEVICES", "pthread pthread", FALSE);
  tcase_add_test (tcase, test_one_context_per_pipeline);
  tcase_add_loop_test (tcase, test_the_applications_context, 0, 2);
  tcase_add_loop_test (tcase, test_a_neighbours_context, 0, 2);
  tcase_add_loop_test (tcase, test_no_command_outlives_its_context, 0, 3);
  tcase_add_test (tcase, test_selectors);
  tcase_add_loop_test (tcase, test_bad_environment, 0, 2);
  tcase_add_loop_test (tcase, test_an_unusable_device, 0, 2);
  tcase_add_loop_test (tcase, test_an_unusable_device_is_passed_over, 0, 2);
  tcase_add_test (tcase, test_the_list_names_the_default);
  tcase_add_test (tcase, test_two_devices);
  return suite;
}

GST_CHECK_MAIN (context);
