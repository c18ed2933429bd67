/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include <stdlib.h>
#include <time.h>

#include "feed.h"

/* Each camera plays its own few frames of the footage, back and forth. */
#define CLIP 12
#define PERIOD (G_USEC_PER_SEC / 30)
#define WARM_FRAMES 90
#define TIMED_FRAMES 300

typedef struct {
  Feed feed;
  /* When its first frame is due. */
  gint64 start;
  gint64 delays[TIMED_FRAMES];
  guint with_boxes;
  GThread *thread;
} Camera;

static GstPadProbeReturn
count_boxes (GstPad *pad, GstPadProbeInfo *info, gpointer camera)
{
  ((Camera *) camera)->with_boxes +=
      gst_buffer_get_video_region_of_interest_meta_id (
          GST_PAD_PROBE_INFO_BUFFER (info), 0) != NULL;
  return GST_PAD_PROBE_OK;
}

static void
sleep_until (gint64 time)
{
  gint64 left = time - g_get_monotonic_time ();

  if (left > 0)
    g_usleep (left);
}

/* A frame's delay runs from when it was due until it has left the sink. */
static gpointer
run_camera (gpointer data)
{
  Camera *camera = data;

  for (gint i = 0; i < WARM_FRAMES + TIMED_FRAMES; i++) {
    gint64 due = camera->start + i * PERIOD;

    sleep_until (due);
    feed_push (
        &camera->feed, ABS ((i + CLIP - 1) % (2 * CLIP - 2) - (CLIP - 1)));
    if (i >= WARM_FRAMES)
      camera->delays[i - WARM_FRAMES] = g_get_monotonic_time () - due;
  }
  return NULL;
}

void
measure_cameras (const Footage *footage, const gchar *what)
{
  gint count = atoi (what);
  g_autofree Camera *cameras = g_new0 (Camera, count);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  guint with_boxes = 0;

  for (gint i = 0; i < count; i++) {
    cameras[i].feed = feed_start (
        footage, "clmotion", TRUE, i % (footage->frames - CLIP), CLIP);
    for (guint frame = 0; frame < CLIP; frame++)
      feed_push (&cameras[i].feed, CLIP - 1 - frame);
    gst_pad_add_probe (cameras[i].feed.sink->sinkpads->data,
        GST_PAD_PROBE_TYPE_BUFFER, count_boxes, &cameras[i], NULL);
  }

  /* Cameras are not in step with each other. */
  gint64 start = g_get_monotonic_time () + G_USEC_PER_SEC / 2;
  for (gint i = 0; i < count; i++) {
    cameras[i].start = start + g_rand_int_range (random, 0, PERIOD);
    cameras[i].thread = g_thread_new ("camera", run_camera, &cameras[i]);
  }

  sleep_until (start + WARM_FRAMES * PERIOD);
  start = g_get_monotonic_time ();
  clock_t processor_time = clock ();
  for (gint i = 0; i < count; i++)
    g_thread_join (cameras[i].thread);
  report ("cores",
      (gdouble) (clock () - processor_time) / CLOCKS_PER_SEC * G_USEC_PER_SEC /
          (g_get_monotonic_time () - start));

  for (gint i = 0; i < count; i++) {
    with_boxes += cameras[i].with_boxes;
    for (guint frame = 0; frame < TIMED_FRAMES; frame++)
      report ("sample", cameras[i].delays[frame]);
  }
  report ("boxes", (gdouble) with_boxes / count / (WARM_FRAMES + TIMED_FRAMES));
}
