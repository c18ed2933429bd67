/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclmedia.h"

#include <stdlib.h>
#include <string.h>

GST_DEBUG_CATEGORY (gst_cl_src_debug);
GST_DEBUG_CATEGORY (gst_cl_decode_debug);
GST_DEBUG_CATEGORY (gst_cl_record_debug);

GstClPacket *
gst_cl_packet_copy (const GstClPacket *packet)
{
  gst_buffer_ref (packet->buffer);
  gst_caps_ref (packet->caps);
  return g_memdup2 (packet, sizeof *packet);
}

void
gst_cl_packet_free (gpointer packet)
{
  gst_buffer_unref (((GstClPacket *) packet)->buffer);
  gst_caps_unref (((GstClPacket *) packet)->caps);
  g_free (packet);
}

GstClockTimeDiff
gst_cl_running_time (GstPad *pad, GstClockTime timestamp)
{
  g_autoptr (GstEvent) event =
      gst_pad_get_sticky_event (pad, GST_EVENT_SEGMENT, 0);
  const GstSegment *segment;
  GstClockTime time;

  if (!event || !GST_CLOCK_TIME_IS_VALID (timestamp))
    return GST_CLOCK_STIME_NONE;
  gst_event_parse_segment (event, &segment);
  if (segment->format != GST_FORMAT_TIME)
    return timestamp;
  gint sign = gst_segment_to_running_time_full (
      segment, GST_FORMAT_TIME, timestamp, &time);
  return sign ? sign * (GstClockTimeDiff) time : GST_CLOCK_STIME_NONE;
}

/* A double would round a camera's time after a hundred days. A @factor of 0 is
 * that of a pad with no segment yet. */
static GstClockTimeDiff
scale (GstClockTimeDiff time, gdouble factor)
{
  return factor == 1 || factor == 0 ?
      time :
      (GstClockTimeDiff) ((gdouble) time * factor);
}

void
gst_cl_pace_follow (GstClPace *pace, const GstSegment *segment)
{
  GstClLeg leg = { .speed = ABS (segment->rate * segment->applied_rate) };

  pace->rate = ABS (segment->rate);
  pace->is_reverse = segment->rate < 0;
  if (pace->now.speed == 0) {
    pace->before = pace->now = leg;
  } else if (leg.speed != pace->now.speed) {
    leg.start = segment->base;
    leg.footage = gst_cl_pace_get_footage_time (pace, leg.start);
    pace->before = pace->now;
    pace->now = leg;
  }
}

GstClockTimeDiff
gst_cl_pace_get_footage_time (
    const GstClPace *pace, GstClockTimeDiff running_time)
{
  const GstClLeg *leg =
      running_time < pace->now.start ? &pace->before : &pace->now;

  return leg->footage + scale (running_time - leg->start, leg->speed);
}

GstClockTimeDiff
gst_cl_pace_get_playing_time (const GstClPace *pace, GstClockTime duration)
{
  return scale (duration, pace->rate > 0 ? 1 / pace->rate : 1);
}

GstClockTime
gst_cl_frame_duration (const GstBuffer *buffer)
{
  return GST_BUFFER_DURATION_IS_VALID (buffer) && buffer->duration > 0 ?
      buffer->duration :
      GST_SECOND / ASSUMED_RATE;
}

GstCaps *
gst_cl_unix_time_caps (void)
{
  static GstStaticCaps caps = GST_STATIC_CAPS (GST_CL_UNIX_TIME_CAPS);
  g_autoptr (GstCaps) kept = gst_static_caps_get (&caps);

  return kept;
}

static gint
compare_times (gconstpointer a, gconstpointer b)
{
  return (*(const gint64 *) a > *(const gint64 *) b) -
      (*(const gint64 *) a < *(const gint64 *) b);
}

GstClockTimeDiff
gst_cl_median (GstClockTimeDiff *times, guint count)
{
  qsort (times, count, sizeof *times, compare_times);
  return times[count / 2];
}

gboolean
gst_cl_caps_are (const GstCaps *caps, const gchar *prefix)
{
  return gst_caps_get_size (caps) > 0 &&
      g_str_has_prefix (
          gst_structure_get_name (gst_caps_get_structure (caps, 0)), prefix);
}

gboolean
gst_cl_caps_are_alike (const GstCaps *a, const GstCaps *b)
{
  static const gchar *const fields[] = { "mpegversion", "width", "height",
    "rate", "channels" };
  const GstStructure *s = gst_caps_get_structure (a, 0),
                     *t = gst_caps_get_structure (b, 0);

  for (guint i = 0; a != b && i < G_N_ELEMENTS (fields); i++) {
    gint in_a = 0, in_b = 0;

    gst_structure_get_int (s, fields[i], &in_a);
    gst_structure_get_int (t, fields[i], &in_b);
    if (in_a != in_b)
      return FALSE;
  }
  return gst_structure_has_name (s, gst_structure_get_name (t));
}

/* GST_READ_UINT32_BE() would load a word that is not aligned. */
static gsize
read_length (const guint8 *bytes)
{
  return (gsize) bytes[0] << 24 | GST_READ_UINT24_BE (bytes + 1);
}

/* The bytes of the NAL unit at @unit, which has @left up to its packet's end.
 */
static gsize
measure_unit (const guint8 *unit, gsize left, gboolean has_length)
{
  gsize size = has_length ? read_length (unit - 4) : 0;

  while (!has_length && size < left &&
      (size + 3 > left || GST_READ_UINT24_BE (unit + size) > 1))
    size++;
  return MIN (size, left);
}

GstClEntry
gst_cl_find_entry (const GstCaps *caps, GstBuffer *packet)
{
  return gst_cl_read_entry (caps, packet, NULL);
}

GstClEntry
gst_cl_read_entry (const GstCaps *caps, GstBuffer *packet, GByteArray *sps)
{
  gboolean is_hevc = gst_cl_caps_are (caps, "video/x-h265");
  gboolean has_lengths =
      gst_structure_has_field (gst_caps_get_structure (caps, 0), "codec_data");
  GstClEntry entry = GST_CL_ENTRY_CLOSED, if_predicted = GST_CL_ENTRY_NONE;
  GstMapInfo map;

  if (!(is_hevc || gst_cl_caps_are (caps, "video/x-h264")) ||
      !gst_buffer_map (packet, &map, GST_MAP_READ))
    return entry;
  /* Each NAL unit follows a length of four bytes, or a start code. */
  for (gsize at = 0; at + 7 <= map.size;
       at += has_lengths ? 4 + read_length (map.data + at) : 1) {
    const guint8 *unit = map.data + at + 4;
    guint type = is_hevc ? *unit >> 1 : *unit & 31;

    if (!has_lengths && GST_READ_UINT24_BE (unit - 3) != 1)
      continue;
    /* An SEI message of type 6 is a recovery point. */
    if (type == (is_hevc ? 39 : 6) && unit[1 + is_hevc] == 6)
      if_predicted = GST_CL_ENTRY_GRADUAL;
    if (sps && type == (is_hevc ? 33 : 7))
      g_byte_array_append (
          sps, unit, measure_unit (unit, map.size - at - 4, has_lengths));
    if (is_hevc ? type > 31 : type != 1 && type != 5)
      continue;
    /* H.265 has IRAP pictures, of which 19 and 20 are IDR. H.264 has IDR
     * pictures, and I slices, whose header starts with 0 and then 2 or 7 in
     * Exp-Golomb code. */
    if (is_hevc ? type < 16 :
                  type != 5 && unit[1] >> 4 != 0xb && unit[1] != 0x88)
      entry = if_predicted;
    else if (is_hevc ? type != 19 && type != 20 : type != 5)
      entry = GST_CL_ENTRY_OPEN;
    break;
  }
  gst_buffer_unmap (packet, &map);
  return entry;
}

GstEvent *
gst_cl_notice_post (GstElement *element, GstStructure *notice)
{
  if (gst_structure_has_name (notice, "warning"))
    gst_element_message_full (element, GST_MESSAGE_WARNING, GST_STREAM_ERROR,
        GST_STREAM_ERROR_FAILED,
        g_strdup (gst_structure_get_string (notice, "reason")), NULL, __FILE__,
        GST_FUNCTION, __LINE__);
  else
    gst_element_post_message (element,
        gst_message_new_element (
            GST_OBJECT (element), gst_structure_copy (notice)));
  return gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM, notice);
}

GstStructure *
gst_cl_notice_new_warning (const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  g_autofree gchar *reason = g_strdup_vprintf (format, args);
  va_end (args);
  return gst_structure_new ("warning", "reason", G_TYPE_STRING, reason, NULL);
}

GstStructure *
gst_cl_notice_new_lost (const GstSegment *segment, GstClockTime start,
    GstClockTime end, const gchar *reason)
{
  if (end <= start ||
      !gst_segment_clip (segment, GST_FORMAT_TIME, start, end, &start, &end))
    return NULL;
  return gst_structure_new (GST_CL_LOST, "running-time", G_TYPE_UINT64,
      gst_segment_to_running_time (segment, GST_FORMAT_TIME, start), "duration",
      G_TYPE_UINT64, (guint64) scale (end - start, ABS (segment->applied_rate)),
      "reason", G_TYPE_STRING, reason, NULL);
}

gboolean
gst_cl_fail (GError **error, GstResourceError code, const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  if (error && !*error)
    *error = g_error_new_valist (GST_RESOURCE_ERROR, code, format, args);
  va_end (args);
  return FALSE;
}

gchar *
gst_cl_message_describe (GstMessage *message)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *debug = NULL;

  if (message->type == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, &error, &debug);
  else
    gst_message_parse_warning (message, &error, &debug);

  /* The first line of the details is a place in GStreamer's source. */
  const gchar *details = debug ? strrchr (g_strchomp (debug), '\n') : NULL;
  gboolean is_vague = error->domain != GST_STREAM_ERROR ||
      error->code == GST_STREAM_ERROR_FAILED;
  return details && is_vague ?
      g_strdup_printf ("%s (%s)", error->message, details + 1) :
      g_strdup (error->message);
}

GstElement *
gst_cl_bin_add (gpointer parent, const gchar *line, GError **error)
{
  g_autoptr (GError) cause = NULL;
  GstElement *bin = gst_parse_bin_from_description_full (
      line, TRUE, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &cause);

  if (bin)
    gst_bin_add (parent, bin);
  else
    gst_cl_fail (error, GST_RESOURCE_ERROR_FAILED,
        "GStreamer lacks a plugin: %s", cause->message);
  return bin;
}

void
gst_cl_bin_remove (GstElement *child)
{
  gst_element_set_locked_state (child, TRUE);
  gst_element_set_state (child, GST_STATE_NULL);
  gst_bin_remove (GST_BIN (GST_OBJECT_PARENT (child)), child);
}
