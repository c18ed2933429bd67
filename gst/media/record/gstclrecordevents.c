/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Names clrecord's events, and keeps the one that is the application's own. */

#include "gstclrecord-private.h"

#include <errno.h>

/* The number of the application's own events. A trigger counts from 1. */
#define OWN_EVENT 0

const gchar *const gst_cl_record_pad_names[GST_CL_STREAMS][GST_CL_MEDIA] = {
  { "video", "audio" },
  { "fallback_video", "fallback_audio" },
};

gchar *
gst_cl_record_copy_text (
    GstClRecord *self, gchar *const *property, const gchar *otherwise)
{
  GST_OBJECT_LOCK (self);
  gchar *text = g_strdup (*property && **property ? *property : otherwise);
  GST_OBJECT_UNLOCK (self);
  return text;
}

gboolean
gst_cl_record_check_folder (GstClRecord *self)
{
  g_autofree gchar *folder = gst_cl_record_copy_text (self, &self->folder, ".");
  g_autofree gchar *name = g_utf8_make_valid (folder, -1);
  g_autofree gchar *path = g_build_filename (folder, "trial", NULL);
  GstClHidden *trial = gst_cl_hidden_new (path, NULL, NULL);
  const gchar *cause = g_strerror (errno);

  if (trial)
    gst_cl_hidden_close (trial, GST_CL_DISCARD, NULL);
  else
    GST_ELEMENT_ERROR (self, RESOURCE, OPEN_WRITE,
        ("Cannot write in the folder %s: %s", name, cause), (NULL));
  return trial != NULL;
}

void
gst_cl_record_begin (GstClRecord *self, GstClCause cause, guint event,
    guint64 time, GstClockTimeDiff footage)
{
  g_autofree gchar *folder = gst_cl_record_copy_text (self, &self->folder, ".");
  g_autofree gchar *prefix =
      gst_cl_record_copy_text (self, &self->prefix, "event");
  g_autofree gchar *name = NULL;
  guint64 seconds = time / GST_SECOND;

  g_signal_emit_by_name (self, "format-name", event, time, &name);
  if (!name)
    name =
        g_strdup_printf ("%s-%02uh%02um%02us", prefix, (guint) (seconds / 3600),
            (guint) (seconds / 60 % 60), (guint) (seconds % 60));

  g_autofree gchar *stem = g_build_filename (
      folder, g_strdelimit (name, G_DIR_SEPARATOR_S, '_'), NULL);
  g_atomic_int_set (&self->has_overflowed, FALSE);
  gst_cl_recorder_begin (self->recorder, cause, event, footage, stem);
}

/* Under the lock: begins or finishes the application's event at the newest
 * packet. With no packet yet, it begins at the first. */
static void
set_own_event (GstClRecord *self, gboolean is_open)
{
  if (is_open == self->has_own_event ||
      !GST_CLOCK_STIME_IS_VALID (self->newest))
    return;
  self->has_own_event = is_open;
  if (is_open)
    gst_cl_record_begin (self, GST_CL_BY_APPLICATION, OWN_EVENT,
        MAX (self->newest, 0), self->newest_footage);
  /* A handler of `format-name` may have stopped it. */
  if (!self->has_own_event)
    gst_cl_recorder_finish (
        self->recorder, GST_CL_BY_APPLICATION, self->newest_footage);
}

void
gst_cl_record_break_own_event (GstClRecord *self)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->lock);

  set_own_event (self, FALSE);
  self->newest = self->newest_footage = GST_CLOCK_STIME_NONE;
}

gboolean
gst_cl_record_video_has_ended (GstClRecord *self)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->lock);
  gboolean has_ended = FALSE;

  for (guint i = 0; i < GST_CL_STREAMS; i++) {
    g_autoptr (GstPad) pad = gst_element_get_static_pad (
        GST_ELEMENT (self), gst_cl_record_pad_names[i][GST_CL_VIDEO]);

    if (self->tracks[i][GST_CL_VIDEO].has_had_eos)
      has_ended = TRUE;
    else if (pad && gst_pad_is_linked (pad))
      return FALSE;
  }
  return has_ended;
}

static void
set_started (GstClRecord *self, gboolean is_started)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->lock);

  self->is_started = is_started;
  set_own_event (self, is_started);
}

void
gst_cl_record_start (GstClRecord *self)
{
  set_started (self, TRUE);
  if (gst_cl_record_video_has_ended (self))
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("The video has ended, so there is nothing to record"), (NULL));
}

void
gst_cl_record_stop (GstClRecord *self)
{
  set_started (self, FALSE);
}

void
gst_cl_record_note_picture (
    GstClRecord *self, GstClockTimeDiff time, GstClockTimeDiff footage)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->lock);

  if (!GST_CLOCK_STIME_IS_VALID (self->newest) || time > self->newest) {
    self->newest = time;
    self->newest_footage = footage;
  }
  set_own_event (self, self->is_started);
}
