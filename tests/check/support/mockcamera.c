/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mockcamera.h"

#define CAPS "image/jpeg,width=16,height=16,framerate=5/1"
/* Bytes. Nothing decodes them. */
#define PACKET_SIZE 16
/* Where a connection's timestamps start, which leaves room for leaps back. */
#define FIRST_STAMP SECONDS (1000000)

Camera camera;

typedef GstElement MockCamera;
typedef GstElementClass MockCameraClass;

static GstURIType
get_uri_type (GType type)
{
  return GST_URI_SRC;
}

static const gchar *const *
get_protocols (GType type)
{
  static const gchar *const protocols[] = { "rtpmock", NULL };

  return protocols;
}

static gchar *
get_uri (GstURIHandler *handler)
{
  return g_strdup (CAMERA_URI);
}

static gboolean
set_uri (GstURIHandler *handler, const gchar *uri, GError **error)
{
  return TRUE;
}

static void
init_handler (gpointer interface, gpointer data)
{
  GstURIHandlerInterface *handler = interface;

  handler->get_type = get_uri_type;
  handler->get_protocols = get_protocols;
  handler->get_uri = get_uri;
  handler->set_uri = set_uri;
}

static GType mock_camera_get_type (void);
G_DEFINE_TYPE_WITH_CODE (MockCamera, mock_camera, GST_TYPE_ELEMENT,
    G_IMPLEMENT_INTERFACE (GST_TYPE_URI_HANDLER, init_handler));

/* Posts the mood's error, if it has one. */
static gboolean
fails (GstElement *element)
{
  if (camera.mood == CAMERA_DOWN)
    GST_ELEMENT_ERROR (element, RESOURCE, OPEN_READ, ("No route"), (NULL));
  else if (camera.mood == CAMERA_REFUSING)
    GST_ELEMENT_ERROR (element, RESOURCE, NOT_AUTHORIZED, ("401"), (NULL));
  else
    return FALSE;
  return TRUE;
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) {
    GstClockTimeDiff now = camera_now ();

    g_array_append_val (camera.tries, now);
    if (fails (element))
      return GST_STATE_CHANGE_FAILURE;
    camera.pad = element->srcpads->data;
    camera.frames = camera.is_broken = 0;
  } else if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
    camera.pad = NULL;
  }

  GstStateChangeReturn result = GST_ELEMENT_CLASS (mock_camera_parent_class)
                                    ->change_state (element, transition);
  return GST_STATE_TRANSITION_NEXT (transition) == GST_STATE_PAUSED ?
      GST_STATE_CHANGE_NO_PREROLL :
      result;
}

static void
mock_camera_class_init (MockCameraClass *klass)
{
  static GstStaticPadTemplate src = GST_STATIC_PAD_TEMPLATE (
      "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS (CAPS));

  gst_element_class_set_static_metadata (
      klass, "Mock camera", "Source/Network", "Follows a script", "The tests");
  gst_element_class_add_static_pad_template (klass, &src);
  klass->change_state = change_state;
}

static void
mock_camera_init (MockCamera *self)
{
  GST_OBJECT_FLAG_SET (self, GST_ELEMENT_FLAG_SOURCE);
  gst_element_add_pad (self,
      gst_pad_new_from_template (
          gst_element_get_pad_template (self, "src"), "src"));
}

/* This takes the place of GLib's, for the plugins too. */
gint64
g_get_real_time (void)
{
  struct timespec now;

  if (camera.clock)
    return (CLOCK_START + camera_now ()) / GST_USECOND;
  clock_gettime (CLOCK_REALTIME, &now);
  return GST_TIMESPEC_TO_TIME (now) / GST_USECOND;
}

void
camera_set_up (void)
{
  gst_element_register (
      NULL, "mockcamera", GST_RANK_PRIMARY, mock_camera_get_type ());

  /* gst_uri_protocol_is_supported() keeps a reference to each that it finds. */
  g_autoptr (GstElementFactory) factory =
      gst_element_factory_find ("mockcamera");
  GST_OBJECT_FLAG_SET (factory, GST_OBJECT_FLAG_MAY_BE_LEAKED);

  camera = (Camera){ .clock = GST_TEST_CLOCK (gst_test_clock_new ()),
    .tries = g_array_new (FALSE, FALSE, sizeof (GstClockTimeDiff)) };
  gst_system_clock_set_default (GST_CLOCK (camera.clock));
}

void
camera_tear_down (void)
{
  gst_system_clock_set_default (NULL);
  gst_clear_object (&camera.clock);
  g_array_unref (camera.tries);
}

GstClockTimeDiff
camera_now (void)
{
  return gst_clock_get_time (GST_CLOCK (camera.clock));
}

void
camera_settle (void)
{
  for (;;) {
    if (!gst_test_clock_timed_wait_for_multiple_pending_ids (
            camera.clock, 1, PATIENCE * 1000, NULL))
      fail ("clsrc's thread has ended, or hangs");

    GstClockID due = gst_test_clock_process_next_clock_id (camera.clock);
    if (!due)
      return;
    gst_clock_id_unref (due);
  }
}

static void
start_stream (void)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (CAPS);
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_pad_push_event (camera.pad, gst_event_new_stream_start ("camera"));
  gst_pad_push_event (camera.pad, gst_event_new_caps (caps));
  gst_pad_push_event (camera.pad, gst_event_new_segment (&segment));
}

static void
send_packet (void)
{
  GstBuffer *packet =
      gst_buffer_new_wrapped (g_malloc0 (PACKET_SIZE), PACKET_SIZE);

  packet->offset = camera_now ();
  packet->pts = FIRST_STAMP + camera_now () + camera.offset;
  packet->duration = CAMERA_PERIOD;
  if (camera.frames++ % CAMERA_GOP)
    GST_BUFFER_FLAG_SET (packet, GST_BUFFER_FLAG_DELTA_UNIT);
  g_assert_cmpint (gst_pad_push (camera.pad, packet), ==, GST_FLOW_OK);
}

void
camera_step (void)
{
  gst_test_clock_advance_time (camera.clock, CAMERA_PERIOD);
  camera.offset += camera.drift;
  camera_settle ();
  if (!camera.pad || camera.is_broken || camera.mood == CAMERA_SILENT)
    return;

  /* clsrc's thread may close the connection as soon as it hears of its end. */
  g_autoptr (GstPad) pad = gst_object_ref (camera.pad);
  g_autoptr (GstElement) element = gst_pad_get_parent_element (pad);
  camera.is_broken = camera.mood != CAMERA_UP;
  if (camera.frames == 0)
    start_stream ();
  if (camera.mood == CAMERA_ENDING)
    gst_pad_push_event (pad, gst_event_new_eos ());
  else if (!fails (element))
    send_packet ();
  camera_settle ();
}
