/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "feed.h"

static void
check_bus (Feed *feed, GstMessageType also)
{
  GstMessage *message =
      gst_bus_timed_pop_filtered (GST_ELEMENT_BUS (feed->pipeline),
          GST_CLOCK_TIME_NONE, GST_MESSAGE_ERROR | also);
  GError *error = NULL;

  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, &error, NULL);
  check (error);
  gst_message_unref (message);
}

Feed
feed_start (const Footage *footage, const gchar *elements, gboolean in_pool,
    guint first, guint count)
{
  g_autofree gchar *description =
      g_strdup_printf ("identity name=first ! %s ! fakesink name=sink "
                       "async=false enable-last-sample=false",
          elements);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&footage->info);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  GError *error = NULL;
  Feed feed = {
    .pipeline = gst_parse_launch (description, &error),
    .pad = gst_pad_new ("src", GST_PAD_SRC),
    .frames = g_ptr_array_new (),
  };
  GstBufferPool *pool = NULL;
  GstSegment segment;

  check (error);
  feed.sink = gst_bin_get_by_name (GST_BIN (feed.pipeline), "sink");
  gst_pad_link (feed.pad,
      gst_bin_get_by_name (GST_BIN (feed.pipeline), "first")->sinkpads->data);
  gst_pad_set_active (feed.pad, TRUE);
  if (gst_element_set_state (feed.pipeline, GST_STATE_PLAYING) ==
      GST_STATE_CHANGE_FAILURE)
    check_bus (&feed, 0);

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_pad_push_event (feed.pad, gst_event_new_stream_start ("footage"));
  gst_pad_push_event (feed.pad, gst_event_new_caps (caps));
  gst_pad_push_event (feed.pad, gst_event_new_segment (&segment));
  if (in_pool && gst_pad_peer_query (feed.pad, query)) {
    gst_query_parse_nth_allocation_pool (query, 0, &pool, NULL, NULL, NULL);
    gst_buffer_pool_set_active (pool, TRUE);
  }

  for (guint i = 0; i < count; i++) {
    GstBuffer *buffer = NULL;

    if (pool)
      gst_buffer_pool_acquire_buffer (pool, &buffer, NULL);
    else
      buffer = gst_buffer_new_allocate (NULL, footage->info.size, NULL);
    gst_buffer_fill (
        buffer, 0, footage_frame (footage, first + i), footage->info.size);
    g_ptr_array_add (feed.frames, buffer);
  }
  return feed;
}

void
feed_push (Feed *feed, guint index)
{
  GstBuffer *buffer = feed->frames->pdata[index % feed->frames->len];
  GstMapInfo map;

  /* This makes the device's copy stale, so that every frame is uploaded. */
  if (gst_buffer_map (buffer, &map, GST_MAP_WRITE))
    gst_buffer_unmap (buffer, &map);
  GST_BUFFER_PTS (buffer) =
      gst_util_uint64_scale (feed->pushed++, GST_SECOND, 30);
  if (gst_pad_push (feed->pad, gst_buffer_ref (buffer)) != GST_FLOW_OK)
    check_bus (feed, 0);
}

void
feed_drain (Feed *feed)
{
  gst_pad_push_event (feed->pad, gst_event_new_eos ());
  check_bus (feed, GST_MESSAGE_EOS);
}
