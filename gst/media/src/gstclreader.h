/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* clsrc's own thread. It opens one source after another: a recording's pieces,
 * or a camera's connections. Their packets become one stream.
 *
 *   gstclreader.c    follows a source, and holds its first packets
 *   gstclplaylist.c  says where a piece lies in the whole, and what is next
 *   gstclcamera.c    says where a connection lies in running time, and retries
 */

#pragma once

#include "gstclsource.h"

/* clsrc's properties, once they have been checked. */
typedef struct {
  /* Each piece's URI with its password, and what messages call the piece. */
  GStrv uris, names;
  gchar *trust;
  /* Nanoseconds since 1970, or 0. */
  gint64 start_date;
  gint fps_n, fps_d;
  /* What is read beyond each end of a segment. */
  GstClockTimeDiff margin;
  /* An http URI that does not answer is tried again. */
  gboolean waits;
} GstClSrcSettings;

/* A piece that has been given its place. Times are those of the whole. */
typedef struct {
  GstClockTimeDiff start, end;
  /* The date at its start, and the one that it gives for its first picture. */
  gint64 date, own_date;
  gboolean is_named;
  /* What is added to a time of the whole to make it the file's timestamp. */
  GstClockTimeDiff to_stamp;
} GstClPiece;

typedef struct {
  guint index;
  GstClPiece piece, last;
  /* The last picture's caps, or NULL before the first piece that has one. */
  GstCaps *caps;
  /* What `start-time` adds to the pieces' own dates, once that is known. */
  GstClockTimeDiff bias;
  /* The latest pictures, and the first of them that this piece repeats. */
  GArray *recent;
  guint repeated, repeated_end;
  /* The piece's head has been read, and it is to be opened again with a seek.
   */
  gboolean wants_seek;
  GstClockTimeDiff target;
  GError *error;
} GstClPlaylist;

typedef struct {
  /* Why it is offline, or NULL. */
  GError *loss;
  GstClockTimeDiff pause;
  /* The running time less the system clock's, and the last packet's arrival. */
  GstClockTimeDiff to_running, last_arrival;
  /* When this connection was opened, and the running time of its first picture.
   */
  GstClockTimeDiff opened, began;
  gboolean needs_key;
} GstClCamera;

typedef struct {
  const GstClSrcSettings *settings;
  GstClOutput *output;
  GstClRequest request;
  GstSegment segment;
  GThread *thread;
  /* Atomic: the element is PLAYING, the application has sent EOS, and no more
   * is wanted of this source. */
  gint is_playing, is_ending, is_source_done;
  /* Atomic: the element has left PLAYING, and that is yet to be dealt with. */
  gint was_paused;
  /* Under the element's object lock: why downstream asks for a new connection,
   * or NULL, and at which running time. */
  gchar *complaint;
  GstClockTimeDiff complaint_time;

  /* The rest is the thread's, or while a source runs, that of its packets. The
   * first ones are held until it is known what to add to their times. */
  GstClSource *source;
  GstClApproach approach;
  GQueue held;
  guint pictures;
  gboolean is_placed;
  GstClockTimeDiff shift;
  GstClPlaylist playlist;
  GstClCamera camera;
} GstClReader;

/* Starts reading what @segment asks for. @camera_flag is the request's
 * `is_camera`. */
GstClReader *gst_cl_reader_new (const GstClSrcSettings *settings,
    GstClOutput *output, const GstSegment *segment, gint *camera_flag);

/* The output must have been flushed. */
void gst_cl_reader_free (GstClReader *self);

/* The rest is for the three files. Each kind of input says whether enough is
 * held to place it, places it, and takes each packet once it is shifted. After
 * each source, it says whether to open another. */
gboolean gst_cl_playlist_can_place (GstClReader *self);
void gst_cl_playlist_place (GstClReader *self, const GstClPacket *first);
void gst_cl_playlist_take (GstClReader *self, GstClPacket *packet);
gboolean gst_cl_playlist_go_on (GstClReader *self, const GError *error);
/* The time in the next source's file at which to start. */
GstClockTimeDiff gst_cl_playlist_get_target (const GstClReader *self);
void gst_cl_playlist_clear (GstClPlaylist *playlist);

gboolean gst_cl_camera_can_place (GstClReader *self, const GstClPacket *last);
void gst_cl_camera_place (GstClReader *self, const GstClPacket *first);
void gst_cl_camera_take (GstClReader *self, GstClPacket *packet);
gboolean gst_cl_camera_go_on (GstClReader *self, const GError *error);

static inline gboolean
gst_cl_reader_is_running (GstClReader *self)
{
  return gst_cl_output_is_open (self->output) &&
      !g_atomic_int_get (&self->is_ending);
}

/* Ends the present source early. */
static inline void
gst_cl_reader_leave_source (GstClReader *self)
{
  g_atomic_int_set (&self->is_source_done, TRUE);
  gst_cl_alarm_ring (&self->output->alarm);
}
