/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Streams that share a GPU's launches give what each gives alone. */

#include "support/pipeline.h"
#include "support/shim.h"
#include "support/suite.h"

#define THREADS 20
#define ROUNDS 2
#define FRAMES 40
#define MOST_CROWDS 200
/* No frame of clmotion's has more. */
#define MOST_LAUNCHES 12

#define SOURCE \
  "videotestsrc pattern=ball background-color=0xff506070 num-buffers=%d " \
  "foreground-color=%u motion=%u ! " \
  "video/x-raw,format=NV12,width=%d,height=96," \
  "framerate=15/1 ! c. "

/* Streams differ in their pictures, sizes and settings. */
typedef struct {
  gint first_width, second_width;
  const gchar *properties;
} Kind;

static const Kind kinds[] = {
  { 128, 128, "" },
  { 128, 128, "sensitivity=0.8" },
  { 128, 128, "ignore=0,0,0.4,1" },
  { 128, 128, "report=regions learning-rate=0.05" },
  { 128, 162, "" },
  { 162, 162, "min-area-ratio=0.01" },
};

typedef struct {
  GArray *masks;
  GString *messages;
} Result;

static Result alone[G_N_ELEMENTS (kinds)];
/* Atomic: the launches that served more than one stream. */
static gint batches;
/* Atomic: the batches that failed, and went on in single launches. */
static gint fallbacks;

static void
count_batch (GstDebugCategory *category, GstDebugLevel level, const gchar *file,
    const gchar *function, gint line, GObject *object, GstDebugMessage *message,
    gpointer unused)
{
  const gchar *text = gst_debug_message_get (message);

  if (strstr (text, "one by one")) {
    fail_unless (shim_fired (), "%s", text);
    shim_arm (SHIM_BATCH, g_atomic_int_add (&fallbacks, 1) + 2);
  }
  if (g_str_has_prefix (text, "launching a batch") &&
      !g_str_has_suffix (text, " 1"))
    g_atomic_int_inc (&batches);
}

/* It fails after @frames, if that is less than all. */
static Result
play (guint index, gint frames)
{
  const Kind *kind = &kinds[index];
  guint colour = 0xffffc000 + 40 * index;
  g_autoptr (Pipeline) pipeline = pipeline_new (SOURCE SOURCE
      "concat name=c ! identity error-after=%d ! clmotion name=m "
      "post-all-motion=true %s ! fakesink async=false m.mask ! " SINK
      " async=false",
      FRAMES / 2, colour, index == 1, kind->first_width, FRAMES / 2, colour,
      index == 1, kind->second_width, frames + 1, kind->properties);
  g_autoptr (GstBus) bus = gst_bus_new ();
  GString *messages = g_string_new (NULL);

  gst_element_set_bus (pipeline_get (pipeline, "m"), bus);
  g_autofree gchar *error = pipeline_try (pipeline);
  fail_unless_equals_int (error != NULL, frames < FRAMES);
  for (GstMessage *m; (m = gst_bus_pop_filtered (bus, GST_MESSAGE_ELEMENT));
       gst_message_unref (m)) {
    g_autofree gchar *text =
        gst_structure_to_string (gst_message_get_structure (m));

    g_string_append (messages, text);
  }
  pipeline_reach (pipeline, GST_STATE_NULL);
  gst_bus_set_flushing (bus, TRUE);
  return (Result){ g_array_copy (pipeline->digests), messages };
}

static void
free_result (Result *result)
{
  g_array_unref (result->masks);
  g_string_free (result->messages, TRUE);
}

static gpointer
play_at_random (gpointer seed)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (GPOINTER_TO_UINT (seed));

  for (guint round = 0; round < ROUNDS; round++) {
    guint index = g_rand_int_range (random, 0, G_N_ELEMENTS (kinds));
    gint frames =
        g_rand_boolean (random) ? FRAMES : g_rand_int_range (random, 2, FRAMES);

    g_usleep (g_rand_int_range (random, 0, 20000));
    Result result = play (index, frames);
    /* The second source may get a few frames in after a failure. */
    fail_unless (result.masks->len >= (guint) frames);
    g_array_set_size (result.masks, frames);
    g_autoptr (GArray) wanted =
        g_array_set_size (g_array_copy (alone[index].masks), frames);
    fail_unless (same_digests (result.masks, wanted), "kind %u", index);
    if (frames == FRAMES)
      fail_unless_equals_string (
          result.messages->str, alone[index].messages->str);
    free_result (&result);
  }
  return NULL;
}

static void
play_in_a_crowd (void)
{
  static guint seed;
  GThread *threads[THREADS];

  for (guint i = 0; i < THREADS; i++)
    threads[i] =
        g_thread_new ("stream", play_at_random, GUINT_TO_POINTER (seed++));
  for (guint i = 0; i < THREADS; i++)
    g_thread_join (threads[i]);
}

GST_START_TEST (test_the_same_alone_and_in_company)
{
  gst_debug_remove_log_function (gst_debug_log_default);
  gst_debug_add_log_function (count_batch, NULL, NULL);
  gst_debug_set_threshold_for_name ("cl", GST_LEVEL_TRACE);
  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++) {
    alone[i] = play (i, FRAMES);
    fail_unless (strstr (alone[i].messages->str, "motion_begin"), "kind %u", i);
  }
  fail_unless_equals_int (batches, 0);

  /* The first crowds may be over before their kernels are compiled. */
  for (guint crowd = 0; batches < FRAMES; crowd++) {
    fail_unless (crowd < MOST_CROWDS, "no batches were launched");
    play_in_a_crowd ();
  }

  /* The driver refuses one batch's first launch, then another's second, and so
   * on through a whole frame. */
  shim_arm (SHIM_BATCH, 1);
  for (guint crowd = 0; fallbacks < MOST_LAUNCHES; crowd++) {
    fail_unless (crowd < MOST_CROWDS, "too few batches were refused");
    play_in_a_crowd ();
  }
  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++)
    free_result (&alone[i]);
}
GST_END_TEST;

static Suite *
batch_suite (void)
{
  Suite *suite;

  /* Only a GPU has batches. */
  shim_pretend (CL_DEVICE_TYPE_GPU);
  tcase_add_test (
      suite_with_context (&suite, "batch"), test_the_same_alone_and_in_company);
  return suite;
}

GST_CHECK_MAIN (batch);
