/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclparallel.h"

#include "gstclnvidia.h"

#include <string.h>

#define GST_CAT_DEFAULT gst_cl_decode_debug

/* Shorter GOPs are taken several at a time, since each worker decodes one key
 * frame twice. */
#define LEAST_PACKETS 24
/* In bytes, for all of a recording's workers: the frames of a CPU's decoders,
 * and the packets, which is a quarter of what a clrecord beside this keeps. */
#define MOST_HOST_FRAME_BYTES (512 << 20)
#define MOST_PACKET_BYTES (64 << 20)
/* A GPU's frames take at most one part in this many of its memory. */
#define GPU_MEMORY_PARTS 4
/* Workers beyond a GPU's engines: one whose frames are going out, and one that
 * waits for that. */
#define WAITING_WORKERS 2
/* A shorter recording is over before more decoders have opened. */
#define LEAST_DURATION SECONDS (30)

typedef struct {
  GstClParallel *parent;
  /* The streaming thread's: packets and events that are yet to be passed on. */
  GQueue items;
  gsize bytes;
  /* For the worker. Unless the GOP is cut short, the next one's key frame comes
   * last. If it is, there is only its own key frame. */
  GPtrArray *packets;
  /* It is closed when its frames have gone out, so that no decoder's pool grows
   * beyond one GOP. */
  GstClInstance *instance;

  /* Under the lock, until it is done. */
  GQueue frames;
  gboolean has_faults, is_done;
} Gop;

struct _GstClParallel {
  GstClDecoder *decoder;
  guint decoders;
  GThreadPool *workers;
  GMutex lock;
  GCond changed;
  /* Atomic. */
  gint is_stopping;

  /* The main decoder's, when the first of the GOPs that are held began. */
  GstClChoice choice;
  GstSegment segment;
  GstCaps *frame_caps;
  GstVideoInfo info;
  GstClCapacity capacity;
  gboolean knows_capacity, is_counted;

  /* Those that workers have been given, and the one that is still coming. */
  GQueue gops;
  Gop *growing;
  /* The first GOP has been judged. Its worker's frames are good, and they are
   * used, which needs those of the GOP before to have been good too. */
  gboolean is_judged, is_good, is_used;
};

/* Atomic: the recordings that the process is decoding. */
static gint recordings;

static void
free_gop (gpointer data)
{
  Gop *gop = data;

  g_queue_clear_full (&gop->items, (GDestroyNotify) gst_mini_object_unref);
  g_queue_clear_full (&gop->frames, (GDestroyNotify) gst_buffer_unref);
  g_clear_pointer (&gop->instance, gst_cl_instance_close);
  g_ptr_array_unref (gop->packets);
  g_free (gop);
}

static GstClockTime
get_pts (const Gop *gop, guint packet)
{
  return GST_BUFFER_PTS (gop->packets->pdata[packet]);
}

static gboolean
take_caps (gpointer gop, GstCaps *caps)
{
  return gst_caps_is_equal (caps, ((Gop *) gop)->parent->frame_caps);
}

static GstFlowReturn
take_frame (gpointer data, GstBuffer *frame)
{
  Gop *gop = data;
  GstMapInfo map;

  /* The key frames will be compared. Downloading them here spares the streaming
   * thread that wait. */
  if ((frame->pts == get_pts (gop, 0) ||
          frame->pts == get_pts (gop, gop->packets->len - 1)) &&
      gst_buffer_map (frame, &map, GST_MAP_READ))
    gst_buffer_unmap (frame, &map);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&gop->parent->lock);
  gop->has_faults |= GST_BUFFER_FLAG_IS_SET (frame, GST_BUFFER_FLAG_CORRUPTED);
  g_queue_push_tail (&gop->frames, frame);
  if (gop->frames.length == 1)
    g_cond_broadcast (&gop->parent->changed);
  return gop->frames.length > gop->packets->len ? GST_FLOW_ERROR : GST_FLOW_OK;
}

static void
work (gpointer data, gpointer parent)
{
  GstClParallel *self = parent;
  Gop *gop = data;
  GstClOwner owner = { .bin = self->decoder->bin,
    .sink = self->decoder->sink,
    .src = self->decoder->outlet.pad,
    .frame_caps = self->frame_caps,
    .take_caps = take_caps,
    .take_frame = take_frame,
    .data = gop };

  gop->instance = gst_cl_instance_open (
      &owner, &self->choice, gop->packets->pdata[0], NULL);
  gboolean ok = gop->instance != NULL;
  for (guint i = 0; ok && i < gop->packets->len; i++)
    ok = !g_atomic_int_get (&self->is_stopping) &&
        gst_cl_instance_feed (gop->instance, gop->packets->pdata[i],
            self->choice.caps, &self->segment) == GST_FLOW_OK;
  if (ok)
    gst_cl_instance_drain (gop->instance);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gop->has_faults |= !ok;
  gop->is_done = TRUE;
  g_cond_broadcast (&self->changed);
}

static gboolean
are_same (GstVideoInfo *info, GstBuffer *one, GstBuffer *other)
{
  GstVideoFrame a, b;

  if (one->pts != other->pts ||
      !gst_video_frame_map (&a, info, one, GST_MAP_READ))
    return FALSE;

  gboolean is_mapped = gst_video_frame_map (&b, info, other, GST_MAP_READ);
  gboolean is_same = is_mapped;
  for (guint p = 0; is_same && p < GST_VIDEO_INFO_N_PLANES (info); p++) {
    gint components[GST_VIDEO_MAX_COMPONENTS];

    gst_video_format_info_component (info->finfo, p, components);
    gsize length = (gsize) GST_VIDEO_INFO_COMP_WIDTH (info, *components) *
        GST_VIDEO_INFO_COMP_PSTRIDE (info, *components);
    is_same = length > 0;
    for (gsize y = 0;
         is_same && y < (gsize) GST_VIDEO_INFO_COMP_HEIGHT (info, *components);
         y++)
      is_same = memcmp ((guint8 *) a.data[p] + y * a.info.stride[p],
                    (guint8 *) b.data[p] + y * b.info.stride[p], length) == 0;
  }
  if (is_mapped)
    gst_video_frame_unmap (&b);
  gst_video_frame_unmap (&a);
  return is_same;
}

/* Waits for the first GOP's worker, and for the next one's key frame. */
static void
judge (GstClParallel *self)
{
  GstClDecoder *decoder = self->decoder;
  Gop *gop = g_queue_peek_head (&self->gops),
      *next = g_queue_peek_nth (&self->gops, 1);
  gboolean was_good = self->is_good;

  g_mutex_lock (&self->lock);
  while (!gop->is_done || (next && !next->is_done && !next->frames.head))
    g_cond_wait (&self->changed, &self->lock);
  GstBuffer *key = next ? g_queue_peek_head (&next->frames) : NULL;
  g_mutex_unlock (&self->lock);

  self->is_good = key && !gop->has_faults &&
      gop->frames.length == gop->packets->len &&
      !GST_BUFFER_FLAG_IS_SET (key, GST_BUFFER_FLAG_CORRUPTED) &&
      are_same (&self->info, gop->frames.tail->data, key);
  /* After damage, the main decoder goes on until its losses are accounted for.
   */
  self->is_used = self->is_good && was_good &&
      gst_cl_decoder_can_rest (decoder, &self->choice, self->frame_caps);
  self->is_judged = TRUE;
  GST_LOG_OBJECT (decoder->bin, "the GOP at %" GST_TIME_FORMAT " is from %s",
      GST_TIME_ARGS (get_pts (gop, 0)),
      self->is_used ? "a worker" : "the main decoder");
  if (!self->is_used) {
    g_queue_clear_full (&gop->frames, (GDestroyNotify) gst_buffer_unref);
    g_clear_pointer (&gop->instance, gst_cl_instance_close);
  }
}

/* Passes on the oldest packet or event. */
static void
step (GstClParallel *self)
{
  Gop *gop = g_queue_peek_head (&self->gops);

  if (!self->is_judged)
    judge (self);

  gpointer item = g_queue_pop_head (&gop->items);
  if (self->is_used && GST_IS_BUFFER (item))
    gst_cl_decoder_push_decoded (
        self->decoder, item, g_queue_pop_head (&gop->frames));
  else
    gst_cl_decoder_push (self->decoder, item);

  if (!gop->items.head) {
    free_gop (g_queue_pop_head (&self->gops));
    self->is_judged = FALSE;
  }
}

static void
hand_out (GstClParallel *self)
{
  g_queue_push_tail (&self->gops, self->growing);
  g_thread_pool_push (self->workers, g_steal_pointer (&self->growing), NULL);
}

void
gst_cl_parallel_finish (GstClParallel *self)
{
  /* The last GOP cannot be checked. Its key frame checks the one before. */
  if (self->growing) {
    g_ptr_array_set_size (self->growing->packets, 1);
    hand_out (self);
  }
  while (self->gops.head)
    step (self);
}

/* How many GOPs like the growing one may be with workers at once. */
static guint
count_workers (GstClParallel *self)
{
  guint sharers = MAX (g_atomic_int_get (&recordings), 1);
  gsize count = self->decoders ?
      MAX (self->decoders, 2) :
      self->capacity.engines / sharers + WAITING_WORKERS;
  gsize memory = self->capacity.memory ?
      self->capacity.memory / GPU_MEMORY_PARTS / sharers :
      MOST_HOST_FRAME_BYTES;

  if (!self->decoders && self->capacity.engines < 2 * sharers)
    return 1;
  if (self->growing)
    count = MIN (count,
        MIN (memory / self->info.size / self->growing->packets->len,
            MOST_PACKET_BYTES / MAX (self->growing->bytes, 1)));
  return count;
}

/* A GOP is judged by the next, so the two must be with workers together. */
static gboolean
is_full (GstClParallel *self)
{
  return self->gops.length >= MAX (count_workers (self), 2);
}

/* A source may give video as it is made, and yet not say that it is live. To
 * hold its GOPs would delay it. */
static gboolean
is_long_recording (GstPad *sink)
{
  g_autoptr (GstQuery) query = gst_query_new_seeking (GST_FORMAT_TIME);
  gboolean is_seekable = FALSE;
  gint64 duration = -1;

  if (gst_pad_peer_query (sink, query))
    gst_query_parse_seeking (query, NULL, &is_seekable, NULL, NULL);
  return is_seekable &&
      (!gst_pad_peer_query_duration (sink, GST_FORMAT_TIME, &duration) ||
          duration < 0 || duration >= LEAST_DURATION);
}

/* libav patches damage from what earlier GOPs have left in its buffers. So on a
 * CPU even one decoder is a worker, which starts each GOP afresh. */
static gboolean
wants_workers (GstClParallel *self)
{
  if (!gst_cl_nvidia_is_decoder (self->decoder->choice.name))
    return self->decoders > 0;
  return self->decoders ? self->decoders > 1 :
                          is_long_recording (self->decoder->sink);
}

/* Returns whether workers can take over from the main decoder. */
static gboolean
engage (GstClParallel *self)
{
  GstClDecoder *decoder = self->decoder;

  if (!decoder->instance || decoder->outlet.segment.rate < 0 ||
      !wants_workers (self))
    return FALSE;
  gst_caps_take (
      &self->frame_caps, gst_pad_get_current_caps (decoder->outlet.pad));
  if (!self->frame_caps ||
      !gst_cl_decoder_can_rest (decoder, &decoder->choice, self->frame_caps) ||
      !gst_cl_choice_is_same (decoder->choice.caps, decoder->caps) ||
      !gst_video_info_from_caps (&self->info, self->frame_caps))
    return FALSE;

  if (!self->knows_capacity || self->choice.name != decoder->choice.name) {
    g_autoptr (GstElement) element = gst_bin_get_by_name (
        GST_BIN (gst_cl_instance_get_bin (decoder->instance)), "decoder");

    self->capacity = gst_cl_nvidia_get_capacity (element);
    self->knows_capacity = TRUE;
    GST_INFO_OBJECT (decoder->bin, "%s has %u engines, and gets %u workers",
        decoder->choice.name, self->capacity.engines, count_workers (self));
  }
  gst_clear_caps (&self->choice.caps);
  self->choice = decoder->choice;
  self->choice.caps = gst_caps_ref (decoder->caps);
  self->segment = decoder->outlet.segment;
  self->is_good = FALSE;
  return count_workers (self) > 1;
}

static gboolean
starts_gop (GstClParallel *self, GstBuffer *packet)
{
  return !GST_BUFFER_FLAG_IS_SET (packet, GST_BUFFER_FLAG_DELTA_UNIT) &&
      (self->growing ? self->growing->packets->len >= LEAST_PACKETS :
                       engage (self)) &&
      gst_cl_find_entry (self->choice.caps, packet) == GST_CL_ENTRY_CLOSED;
}

/* Returns FALSE if @packet is for the main decoder. */
static gboolean
hold_packet (GstClParallel *self, GstBuffer *packet)
{
  /* A pool may have too few buffers to go on without those that are held. */
  if (!GST_BUFFER_PTS_IS_VALID (packet) || packet->pool)
    return FALSE;
  if (starts_gop (self, packet)) {
    if (self->growing) {
      g_ptr_array_add (self->growing->packets, gst_buffer_ref (packet));
      while (is_full (self))
        step (self);
      hand_out (self);
    }
    self->growing = g_new (Gop, 1);
    *self->growing = (Gop){ .parent = self,
      .packets =
          g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref) };
  }
  if (!self->growing)
    return FALSE;

  g_ptr_array_add (self->growing->packets, gst_buffer_ref (packet));
  self->growing->bytes += gst_buffer_get_size (packet);
  return count_workers (self) > 1;
}

/* Whether the frames after @event are decoded as those before it are. */
static gboolean
is_harmless (GstEvent *event)
{
  GstTagList *tags;

  if (GST_EVENT_TYPE (event) != GST_EVENT_TAG)
    return GST_EVENT_TYPE (event) == GST_EVENT_CUSTOM_DOWNSTREAM &&
        !gst_event_has_name (event, GST_CL_OFFLINE);
  gst_event_parse_tag (event, &tags);
  return gst_tag_list_get_tag_size (tags, GST_TAG_IMAGE_ORIENTATION) == 0;
}

static void
set_counted (GstClParallel *self, gboolean is_counted)
{
  g_atomic_int_add (&recordings, is_counted - self->is_counted);
  self->is_counted = is_counted;
}

GstFlowReturn
gst_cl_parallel_push (GstClParallel *self, gpointer item)
{
  gboolean is_packet = GST_IS_BUFFER (item);
  gboolean holds = is_packet ? hold_packet (self, item) :
                               self->growing && is_harmless (item);

  if (!holds) {
    gst_cl_parallel_finish (self);
    set_counted (self, is_packet || GST_EVENT_TYPE (item) != GST_EVENT_EOS);
    return gst_cl_decoder_push (self->decoder, item);
  }

  /* A frame goes out for each packet that comes in, so that neither upstream
   * nor downstream waits while the other has a whole GOP. */
  g_queue_push_tail (&self->growing->items, item);
  if (is_full (self))
    step (self);
  return gst_cl_decoder_get_flow (self->decoder);
}

GstClParallel *
gst_cl_parallel_new (GstClDecoder *decoder, guint decoders)
{
  GstClParallel *self = g_new (GstClParallel, 1);

  *self = (GstClParallel){ .decoder = decoder,
    .decoders = decoders,
    .workers = g_thread_pool_new (
        work, self, decoders ? (gint) decoders : -1, FALSE, NULL) };
  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
  return self;
}

void
gst_cl_parallel_free (GstClParallel *self)
{
  g_atomic_int_set (&self->is_stopping, TRUE);
  g_thread_pool_free (self->workers, FALSE, TRUE);
  g_queue_clear_full (&self->gops, free_gop);
  g_clear_pointer (&self->growing, free_gop);
  set_counted (self, FALSE);
  gst_clear_caps (&self->choice.caps);
  gst_clear_caps (&self->frame_caps);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->changed);
  g_free (self);
}
