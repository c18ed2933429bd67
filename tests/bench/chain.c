/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "feed.h"

typedef struct {
  const Footage *footage;
  guint frames, with_boxes;
  gint64 batch_start;
} Tally;

static GstPadProbeReturn
map_frame (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  GstMapInfo map;

  if (gst_buffer_map (GST_PAD_PROBE_INFO_BUFFER (info), &map, GST_MAP_READ))
    gst_buffer_unmap (GST_PAD_PROBE_INFO_BUFFER (info), &map);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
take_frame (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER (info);
  Tally *tally = data;
  guint frames = tally->footage->frames, batch = frames / BATCHES;

  map_frame (pad, info, NULL);
  tally->with_boxes +=
      gst_buffer_get_video_region_of_interest_meta_id (buffer, 0) != NULL;

  if (++tally->frames % batch == 0) {
    if (tally->frames > WARM_PASSES * frames)
      report ("sample",
          (gdouble) (g_get_monotonic_time () - tally->batch_start) / batch);
    tally->batch_start = g_get_monotonic_time ();
  }
  if (tally->frames == PASSES * frames)
    footage_save_result (tally->footage, buffer);
  return GST_PAD_PROBE_OK;
}

void
measure_pipeline (const Footage *footage, const gchar *what)
{
  Feed feed = feed_start (footage, what + strlen ("pool:"),
      g_str_has_prefix (what, "pool:"), 0, footage->frames);
  g_autoptr (GstElement) side =
      gst_bin_get_by_name (GST_BIN (feed.pipeline), "side");
  Tally tally = { .footage = footage };

  if (side)
    gst_pad_add_probe (
        side->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, map_frame, NULL, NULL);
  gst_pad_add_probe (feed.sink->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      take_frame, &tally, NULL);
  for (guint i = 0; i < PASSES * footage->frames; i++)
    feed_push (&feed, i);
  feed_drain (&feed);
  report ("boxes", (gdouble) tally.with_boxes / tally.frames);
}
