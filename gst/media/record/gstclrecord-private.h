/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* clrecord's own files. gstclrecord.c calls gstclrecordpads.c, and both call
 * gstclrecordevents.c. */

#pragma once

#include "gstclrecorder.h"

/* The pads for packets, by stream and medium. */
extern const gchar *const gst_cl_record_pad_names[GST_CL_STREAMS][GST_CL_MEDIA];

typedef struct {
  GstClStream stream;
  GstClMedium medium;
  /* The streaming thread's. @next is the running time of a packet that has
   * none. A track rests from the end of a segment, and in reverse playback. */
  GstClPace pace;
  GstClockTimeDiff next;
  gboolean is_resting;
  /* Under the element's lock. */
  gboolean has_had_eos;
} GstClRecordTrack;

G_DECLARE_FINAL_TYPE (GstClRecord, gst_cl_record, GST, CL_RECORD, GstElement)

struct _GstClRecord {
  GstElement parent;

  /* Under the object lock. */
  gchar *folder, *prefix;
  gdouble before, after, max_duration;
  gboolean keeps_going;
  /* An EOS message that waits for PLAYING, and its sequence number. */
  gboolean has_ended, is_playing;
  guint32 seqnum;

  GstPad *trigger;
  GstClRecordTrack tracks[GST_CL_STREAMS][GST_CL_MEDIA];
  /* The trigger's streaming thread's. */
  GstClPace pace;

  /* Guards the fields below. Streaming threads use the recorder without it,
   * since they end first. It is held while `format-name` names an event of the
   * application's own, and the handler may emit `start` or `stop`. */
  GRecMutex lock;
  /* From PAUSED up. */
  GstClRecorder *recorder;
  /* The newest video packet's running time and footage time, or
   * GST_CLOCK_STIME_NONE. */
  GstClockTimeDiff newest, newest_footage;
  /* It is between `start` and `stop`, and the recorder has an event for that.
   */
  gboolean is_started, has_own_event;

  /* Atomic. */
  gint has_failed, has_overflowed;
};

/* gstclrecordevents.c */

/* A text property, or @otherwise if it is empty. */
gchar *gst_cl_record_copy_text (
    GstClRecord *self, gchar *const *property, const gchar *otherwise);

/* Finds now, and not at the next event, that nothing can be written. */
gboolean gst_cl_record_check_folder (GstClRecord *self);

/* @time is the running time, which names the clip. */
void gst_cl_record_begin (GstClRecord *self, GstClCause cause, guint event,
    guint64 time, GstClockTimeDiff footage);

/* The video has stopped. If more comes before `stop`, it has another event. */
void gst_cl_record_break_own_event (GstClRecord *self);

/* Whether every linked pad for video has had EOS. */
gboolean gst_cl_record_video_has_ended (GstClRecord *self);

/* A video packet has come, at this running time and footage time. */
void gst_cl_record_note_picture (
    GstClRecord *self, GstClockTimeDiff time, GstClockTimeDiff footage);

/* The action signals. */
void gst_cl_record_start (GstClRecord *self);
void gst_cl_record_stop (GstClRecord *self);

/* gstclrecordpads.c */

GstPad *gst_cl_record_add_pad (GstClRecord *self, const gchar *name);

/* Makes @pad as it is before any data. */
gboolean gst_cl_record_open_pad (
    GstElement *element, GstPad *pad, gpointer unused);

void gst_cl_record_release_pad (GstElement *element, GstPad *pad);
