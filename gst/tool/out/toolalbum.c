/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolalbum.h"

#include "gst/media/record/gstclhidden.h"
#include "toolcrop.h"
#include "tooldate.h"
#include "toolerror.h"
#include "toolrecords.h"
#include "toolreport.h"

#include <math.h>
#include <unistd.h>

/* The longest sides in pixels: what a card shows, and what a screen does. */
#define PORTRAIT_SIDE 256
#define SCENE_SIDE 1280
/* A portrait shows this share of its box's longer side around the box, since a
 * mask often misses a head or a wheel, and at least this many pixels. */
#define SURROUNDINGS 0.15
#define LEAST_SURROUNDINGS 12
/* A view counts for this share of its size for each flaw: it is cut off by the
 * frame's edge, it overlaps another object, or nothing in it moves. */
#define FLAWED 0.5
/* A view must be better by this factor, which is more than a box trembles. */
#define BETTER 1.15
/* The analysed frames after which a best view is cut out. Until then a better
 * one may spare the work, but the whole frame stays in memory. */
#define HELD_FRAMES 6
/* Jobs that may wait for the disk, before the analysis waits too. */
#define MAX_WAITING 16
/* A camera has its first scene after this long, so that zones can be drawn from
 * the start. An input then has one for each such period that has objects. */
#define FIRST_SCENE (20 * (GstClockTimeDiff) GST_SECOND)
#define SCENE_PERIOD (3600 * (GstClockTimeDiff) GST_SECOND)
/* Hexadecimal digits of a picture's checksum in its name. */
#define CHECKSUM_DIGITS 6

struct _ToolPortrait {
  /* 0 for a scene. */
  gint id;
  gdouble merit;
  /* The best view, until it is cut out, and the frames that have come since. */
  GstSample *frame;
  GstVideoRectangle area;
  guint waited;
  /* The writer's thread's. */
  GstSample *crop;
};

struct _ToolAlbum {
  ToolEvents *events;
  GThreadPool *writer;
  /* The writer's thread's. */
  GstElement *encoder;

  ToolScene scene;
  GstClockTimeDiff scene_due;
  /* There have been objects since the last scene, or a camera has had none. */
  gboolean wants_scene;
};

typedef struct {
  ToolPortrait *portrait;
  /* A view to cut out, or NULL. */
  GstSample *frame;
  GstVideoRectangle area;
  /* In a portrait's last job: its file's folder, the start of its name, and the
   * `leave` or the `scene` that tells of it. */
  gchar *folder, *name;
  GstStructure *record;
} Job;

static gboolean
write_bytes (const gchar *path, GBytes *bytes, gboolean syncs, GError **error)
{
  GError *cause = NULL;
  GstClHidden *file = gst_cl_hidden_new (path, NULL, &cause);
  FILE *out = file ? fdopen (dup (file->fd), "w") : NULL;

  if (out)
    fwrite (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), 1, out);
  if (file) {
    file->skips_sync = !syncs;
    tool_close_output (file, out, GST_CL_REPLACE, error);
  }
  return tool_check_output (cause, error) && !*error;
}

/* The name has a checksum of the picture. So it replaces no other picture, and
 * a recording that is read again gets the names that one reading would. */
static gchar *
write_picture (ToolAlbum *self, const Job *job, GError **error)
{
  const ToolInput *input = self->events->input;
  GstSample *crop = job->portrait->crop;
  g_autoptr (GBytes) jpeg =
      crop ? tool_crop_encode (&self->encoder, crop) : NULL;

  if (!jpeg) {
    tool_fail (error, TOOL_ERROR_ANALYSIS, "Cannot make a JPEG of a frame");
    return NULL;
  }

  g_autofree gchar *sum = g_compute_checksum_for_bytes (G_CHECKSUM_MD5, jpeg);
  g_autofree gchar *name =
      g_strdup_printf ("%s-%.*s.jpg", job->name, CHECKSUM_DIGITS, sum);
  g_autofree gchar *path = g_build_filename (job->folder, name, NULL);
  /* The report finds the way to a folder only if that is there. */
  g_mkdir_with_parents (job->folder, 0777);
  tool_report_add_picture (input,
      job->portrait->id ? gst_structure_new ("picture", "id", G_TYPE_INT,
                              job->portrait->id, NULL) :
                          gst_structure_copy (job->record),
      path, g_bytes_get_size (jpeg));
  /* A recording gives pictures faster than a disk syncs, and can give them
   * again. */
  return write_bytes (path, jpeg, tool_is_camera (input), error) ?
      g_steal_pointer (&path) :
      NULL;
}

static void
do_job (gpointer data, gpointer album)
{
  g_autofree Job *job = data;
  ToolAlbum *self = album;
  ToolEvents *events = self->events;
  const ToolSettings *settings = events->input->settings;
  ToolPortrait *portrait = job->portrait;
  GError *cause = NULL;

  if (job->frame) {
    g_clear_pointer (&portrait->crop, gst_sample_unref);
    portrait->crop = tool_crop (
        job->frame, job->area, portrait->id ? PORTRAIT_SIDE : SCENE_SIDE);
    gst_sample_unref (job->frame);
  }

  g_autofree gchar *path = job->name ? write_picture (self, job, &cause) : NULL;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&events->lock);
  g_cond_signal (&events->written);
  if (!job->name)
    return;
  if (cause)
    tool_events_fail (
        events, portrait->id ? settings->snapshots : settings->report, cause);
  if (portrait->id)
    tool_events_release (events, job->record, "picture", path);
  else
    gst_structure_free (job->record);
  g_clear_pointer (&portrait->crop, gst_sample_unref);
  g_free (portrait);
  g_free (job->folder);
  g_free (job->name);
}

/* Has the view that @job's portrait holds cut out, and the rest of @job done.
 */
static void
submit (ToolAlbum *self, Job job)
{
  job.frame = g_steal_pointer (&job.portrait->frame);
  job.area = job.portrait->area;
  g_thread_pool_push (self->writer, g_memdup2 (&job, sizeof job), NULL);
}

/* Larger is better, up to what a portrait can show. But the largest box often
 * has a neighbour in it too, and then much of it is empty. */
static gdouble
judge_view (const ToolFrame *frame, const ToolObject *o)
{
  gdouble pixels = MAX ((gdouble) o->box.w * o->box.h, 1);
  gdouble fill = o->area / pixels;
  gboolean is_alone = TRUE;

  for (guint i = 0; i < frame->objects->len; i++) {
    const ToolObject *other = &g_array_index (frame->objects, ToolObject, i);

    is_alone &= other == o || !tool_objects_overlap (o, other);
  }
  return o->score * MIN (sqrt (pixels), PORTRAIT_SIDE) * fill * fill *
      (tool_object_is_whole (o) ? 1 : FLAWED) * (is_alone ? 1 : FLAWED) *
      (o->moving ? 1 : FLAWED);
}

static GstVideoRectangle
surround (const GstVideoRectangle *box, GstVideoRectangle whole)
{
  gint margin = MAX (SURROUNDINGS * MAX (box->w, box->h), LEAST_SURROUNDINGS);
  /* Even, so that the chroma stays in its place. */
  gint x = MAX (box->x - margin, 0) & ~1, y = MAX (box->y - margin, 0) & ~1;

  return (GstVideoRectangle){ .x = x,
    .y = y,
    .w = MIN (box->x + box->w + margin, whole.w) - x,
    .h = MIN (box->y + box->h + margin, whole.h) - y };
}

ToolPortrait *
tool_portrait_new (gint id)
{
  ToolPortrait *self = g_new (ToolPortrait, 1);

  *self = (ToolPortrait){ .id = id, .merit = -1 };
  return self;
}

void
tool_album_portray (ToolAlbum *self, ToolPortrait *portrait,
    const ToolFrame *frame, const ToolObject *object)
{
  gdouble merit = object ? judge_view (frame, object) : 0;

  if (object && merit > BETTER * portrait->merit) {
    g_clear_pointer (&portrait->frame, gst_sample_unref);
    portrait->frame = gst_sample_ref (frame->plain);
    portrait->area = surround (&object->box, frame->whole);
    portrait->merit = merit;
    portrait->waited = 0;
  } else if (portrait->frame && ++portrait->waited >= HELD_FRAMES) {
    submit (self, (Job){ .portrait = portrait });
  }
}

void
tool_album_save (ToolAlbum *self, ToolPortrait *portrait,
    GstClockTimeDiff start, GstStructure *leave)
{
  const ToolInput *input = self->events->input;

  /* The frame on which it appeared never came. */
  if (portrait->merit < 0) {
    g_free (portrait);
    return;
  }

  g_autofree gchar *stem = tool_events_make_name (self->events, start);
  tool_events_hold (leave);
  submit (self,
      (Job){ .portrait = portrait,
          .folder = g_build_filename (input->settings->snapshots,
              TOOL_PICTURE_FOLDER, input->subfolder, NULL),
          .name = g_strdup_printf ("%s-%d", stem, portrait->id),
          .record = leave });
}

static void
save_scene (ToolAlbum *self)
{
  const ToolInput *input = self->events->input;
  GstClockTimeDiff time = self->scene.time;
  ToolPortrait *portrait = tool_portrait_new (0);
  GstStructure *record = tool_record_new (
      "scene", input, tool_events_get_date (self->events, time), NULL);

  gst_structure_set (record, "at", G_TYPE_DOUBLE, tool_to_seconds (time), NULL);
  portrait->frame = g_steal_pointer (&self->scene.frame);
  portrait->area = self->scene.whole;
  submit (self,
      (Job){ .portrait = portrait,
          .folder = g_build_filename (
              input->settings->report, TOOL_SCENE_FOLDER, NULL),
          .name = tool_events_make_name (self->events, time),
          .record = record });
  self->wants_scene = FALSE;
}

void
tool_album_see (ToolAlbum *self, const ToolFrame *frame)
{
  const ToolInput *input = self->events->input;

  if (!input->report)
    return;
  if (!GST_CLOCK_STIME_IS_VALID (self->scene_due)) {
    self->wants_scene = tool_is_camera (input);
    self->scene_due =
        frame->time + (self->wants_scene ? FIRST_SCENE : SCENE_PERIOD);
  }
  tool_scene_see (&self->scene, frame);
  self->wants_scene |= frame->objects->len > 0;
  if (self->wants_scene && frame->time >= self->scene_due) {
    save_scene (self);
    self->scene_due = frame->time + SCENE_PERIOD;
  }
}

gboolean
tool_album_is_behind (const ToolAlbum *self)
{
  return g_thread_pool_unprocessed (self->writer) > MAX_WAITING;
}

void
tool_album_pause (ToolAlbum *self)
{
  if (self->wants_scene)
    save_scene (self);
  g_clear_pointer (&self->scene.frame, gst_sample_unref);
}

ToolAlbum *
tool_album_new (ToolEvents *events)
{
  ToolAlbum *self = g_new (ToolAlbum, 1);

  *self = (ToolAlbum){ .events = events,
    .writer = g_thread_pool_new (do_job, self, 1, FALSE, NULL),
    .scene_due = GST_CLOCK_STIME_NONE };
  return self;
}

void
tool_album_free (ToolAlbum *self)
{
  g_thread_pool_free (self->writer, FALSE, TRUE);
  g_clear_pointer (&self->encoder, tool_crop_free_encoder);
  g_free (self);
}
