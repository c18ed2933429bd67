/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Records what the tracker is given, and plays it again without the pixels.
 * replay.py calls it. */

#include <string.h>

#include "gst/analytics/gstclcounter.h"
#include "gst/analytics/gstclevents.h"
#include "gst/analytics/gstcltracker.h"

/* What a replay gives: tables of doubles, and the seconds that tracking took.
 */
typedef struct {
  /* Time, serial, id or 0 if it is no object, box, score and features. */
  GArray *tracks;
  /* The time of each begin and each finish. */
  GArray *events;
  /* Time and GstClCountKind. */
  GArray *crossings;
  gdouble seconds;
} Result;

void start_recording (void);
GByteArray *stop_recording (void);
const GstClFeatureInfo *get_features (guint *count, guint *units);
void replay (const guint8 *data, gsize size, const GstClWeights *weights,
    const gchar *lines, GstClAnchor anchor, gboolean with_tracks,
    Result *result);

/* For each frame: a GstClTrackerInput, its detections and its vectors. Each of
 * the two arrays follows a guint with its size in bytes. */
static GByteArray *recording;

static void
record (GstDebugCategory *category, GstDebugLevel level, const gchar *file,
    const gchar *function, gint line, GObject *object, GstDebugMessage *message,
    gpointer data)
{
  if (level != GST_LEVEL_TRACE || !g_str_equal (category->name, "cltracker"))
    return;

  g_auto (GStrv) words = g_strsplit (gst_debug_message_get (message), " ", 4);
  for (guint i = 1; i < 4; i++) {
    gsize size;
    g_autofree guchar *bytes = g_base64_decode (words[i], &size);

    if (i > 1)
      g_byte_array_append (
          recording, (const guint8 *) &(guint){ size }, sizeof (guint));
    g_byte_array_append (recording, bytes, size);
  }
}

void
start_recording (void)
{
  recording = g_byte_array_new ();
  gst_debug_remove_log_function (gst_debug_log_default);
  gst_debug_add_log_function (record, NULL, NULL);
  gst_debug_set_threshold_for_name ("cltracker", GST_LEVEL_TRACE);
}

GByteArray *
stop_recording (void)
{
  gst_debug_unset_threshold_for_name ("cltracker");
  gst_debug_remove_log_function (record);
  return g_steal_pointer (&recording);
}

const GstClFeatureInfo *
get_features (guint *count, guint *units)
{
  *count = GST_CL_FEATURE_COUNT;
  *units = GST_CL_SCORE_UNITS;
  return gst_cl_feature_info;
}

static void
add (GArray *table, gdouble value)
{
  g_array_append_val (table, value);
}

static gdouble
seconds_at (const GstClMoment *when)
{
  return (gdouble) when->elapsed / GST_SECOND;
}

static void
note_event (const GstClEventNotice *notice, gpointer table)
{
  add (table, seconds_at (&notice->when));
}

static void
note_tracks (const GstClTracker *tracker, GArray *table)
{
  for (guint t = 0; t < tracker->tracks->len; t++) {
    const GstClTrack *track = tracker->tracks->pdata[t];

    if (track->unseen > 0)
      continue;

    GstClFeatures features =
        gst_cl_features_measure (track, &tracker->scene, tracker->tracks);
    GstClBox box = gst_cl_rect_to_box (&track->rect, &tracker->scene.frame);
    const gdouble head[] = { (gdouble) tracker->elapsed / GST_SECOND,
      track->report.serial, track->report.is_object ? track->report.id : 0,
      box.x, box.y, box.width, box.height, track->report.score };

    g_array_append_vals (table, head, G_N_ELEMENTS (head));
    for (guint i = 0; i < GST_CL_FEATURE_COUNT; i++)
      add (table, features.values[i]);
  }
}

static void
note_crossings (GstClCounter *counter, GArray *table)
{
  g_autoptr (GArray) notices = gst_cl_counter_take_notices (counter);

  for (guint i = 0; notices && i < notices->len; i++) {
    add (
        table, seconds_at (&g_array_index (notices, GstClCountNotice, i).when));
    add (table, g_array_index (notices, GstClCountNotice, i).kind);
  }
}

/* Reads one of a recorded frame's arrays, and returns what follows it. */
static const guint8 *
read_array (const guint8 *data, GArray *array)
{
  guint bytes;

  memcpy (&bytes, data, sizeof bytes);
  g_array_set_size (array, 0);
  g_array_append_vals (
      array, data + sizeof bytes, bytes / g_array_get_element_size (array));
  return data + sizeof bytes + bytes;
}

/* With the defaults of clmotion and clcount, and unless @weights is NULL with
 * other weights. The caller frees the tables. */
void
replay (const guint8 *data, gsize size, const GstClWeights *weights,
    const gchar *lines, GstClAnchor anchor, gboolean with_tracks,
    Result *result)
{
  *result = (Result){
    .tracks = g_array_new (FALSE, FALSE, sizeof (gdouble)),
    .events = g_array_new (FALSE, FALSE, sizeof (gdouble)),
    .crossings = g_array_new (FALSE, FALSE, sizeof (gdouble)),
  };

  const GstClTrackerParams params = { .sensitivity = 0.5,
    .max_area_ratio = 1,
    .weights = weights ? weights : &gst_cl_weights };
  const GstClEventParams event_params = { .gap = 2, .still_time = 10 };
  g_auto (GstClTracker) tracker = { 0 };
  g_autoptr (GstClEventFinder) events =
      gst_cl_events_new (note_event, result->events);
  g_autoptr (GstClCounter) counter = gst_cl_counter_new ();
  g_autoptr (GPtrArray) shapes =
      gst_cl_shapes_parse ("lines", GST_CL_SHAPES_LINES, lines, NULL);
  g_autoptr (GPtrArray) no_zones = g_ptr_array_new ();
  g_autoptr (GArray) detections =
      g_array_new (FALSE, FALSE, sizeof (GstClDetection));
  g_autoptr (GArray) vectors = g_array_new (FALSE, FALSE, sizeof (GstClVector));
  g_autoptr (GTimer) timer = g_timer_new ();

  gst_cl_counter_set_shapes (counter, shapes, no_zones);
  for (const guint8 *end = data + size; data < end;) {
    GstClTrackerInput input;

    memcpy (&input, data, sizeof input);
    data = read_array (read_array (data + sizeof input, detections), vectors);

    g_timer_start (timer);
    g_autoptr (GArray) objects =
        gst_cl_tracker_step (&tracker, &params, &input, detections, vectors);
    GstClTimeline time = { .now = input.now, .step = tracker.scene.step };
    gst_cl_events_step (events, &event_params, &time,
        &(GstClView){
            .objects = objects,
            .watch = no_zones,
            .width = input.frame.width,
            .height = input.frame.height,
        });
    gst_cl_tracker_add_paths (&tracker, objects);
    result->seconds += g_timer_elapsed (timer, NULL);

    gst_cl_counter_set_size (counter, input.frame.width, input.frame.height);
    gst_cl_counter_step (
        counter, &(GstClCountParams){ .anchor = anchor }, &time, objects);
    note_crossings (counter, result->crossings);
    if (with_tracks)
      note_tracks (&tracker, result->tracks);
  }
  gst_cl_events_finish (events);
}
