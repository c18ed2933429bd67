/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-clsrc
 * @title: clsrc
 *
 * Reads a camera or a recording, and gives parsed packets whose times have been
 * repaired. A camera's failure is no error: it is tried again, and time goes
 * on.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 -m clsrc uri=rtsp://camera.example/stream ! cldecode \
 *     ! clmotion ! fakesink
 * ]|
 *
 * Since: 0.4
 */

#include "gst/base/gstclsettings.h"
#include "gstcladdress.h"
#include "gstcldate.h"
#include "gstcljoin.h"
#include "gstclreader.h"

#define GST_CAT_DEFAULT gst_cl_src_debug

/* How long a camera's packet usually takes to come out, in RTSP's jitter buffer
 * and in parsers. */
#define LATENCY SECONDS (0.5)
/* Seconds: as long as a margin of clrecord's can be. */
#define MAX_MARGIN 3600

/* The other properties are plain fields, whose ids are their offsets. */
enum {
  PROP_URI = 1,
  PROP_PASSWORD,
  PROP_FRAMERATE,
  PROP_CAMERA,
  PROP_DELAY,
};

G_DECLARE_FINAL_TYPE (GstClSrc, gst_cl_src, GST, CL_SRC, GstElement)

struct _GstClSrc {
  GstElement parent;

  /* Under the object lock. */
  gchar *uri, *user, *password, *trust, *start_time;
  GValue pieces;
  gint fps_n, fps_d;
  gdouble margin;
  gboolean is_told_camera, waits;
  /* Atomic. */
  gint is_camera;

  /* Under the state lock: what the last seek asked for. */
  GstClSrcSettings settings;
  GstSegment segment;
  guint32 seqnum;
  GstClOutput output;
  /* From PAUSED up. It is changed under both locks. */
  GstClReader *reader;
};

#define parent_class gst_cl_src_parent_class
G_DEFINE_TYPE (GstClSrc, gst_cl_src, GST_TYPE_ELEMENT);
GST_ELEMENT_REGISTER_DEFINE (
    clsrc, "clsrc", GST_RANK_NONE, gst_cl_src_get_type ());

/* A URI is often pasted with spaces around it. A path keeps its own. */
static gchar *
trim (const gchar *text)
{
  g_autofree gchar *trimmed = g_strstrip (g_strdup (text));

  return gst_cl_address_is_uri (trimmed) ? g_steal_pointer (&trimmed) :
                                           g_strdup (text);
}

static gboolean
is_garbled (const gchar *text)
{
  return !gst_cl_address_is_uri (text) && gst_cl_address_is_garbled (text) &&
      !g_file_test (text, G_FILE_TEST_EXISTS);
}

/* The URI to open for @text, with the password that the properties give. */
static gchar *
resolve (GstClSrc *self, const gchar *text, GError **error)
{
  if (!text || !*text || is_garbled (text)) {
    gst_cl_fail (error, GST_RESOURCE_ERROR_SETTINGS,
        "The input is neither a file nor a URI such as "
        "rtsp://USER:PASSWORD@HOST/PATH");
    return NULL;
  }

  g_autofree gchar *path = gst_cl_address_is_uri (text) ?
      g_filename_from_uri (text, NULL, NULL) :
      g_strdup (text);
  return path ? gst_filename_to_uri (path, error) :
                gst_cl_address_escape (text, self->user, self->password, error);
}

/* @text as it may be shown. */
static gchar *
show (GstClSrc *self, const gchar *text)
{
  g_autofree gchar *uri = resolve (self, text, NULL);

  return uri ? gst_cl_address_hide (text) : g_strdup (text ? "***" : NULL);
}

static void
clear_settings (GstClSrcSettings *settings)
{
  g_clear_pointer (&settings->uris, g_strfreev);
  g_clear_pointer (&settings->names, g_strfreev);
  g_clear_pointer (&settings->trust, g_free);
}

/* Tools print a fingerprint in either case, and with colons between its bytes.
 */
static gchar *
read_trust (const gchar *text, GError **error)
{
  g_autofree gchar *lower = g_ascii_strdown (text ? text : "", -1);
  GString *digits = g_string_new (lower);

  g_string_replace (digits, ":", "", 0);
  g_string_replace (digits, " ", "", 0);
  if (!g_regex_match_simple (
          "^([0-9a-f]{64},?)*$", digits->str, G_REGEX_RAW, 0))
    gst_cl_fail (error, GST_RESOURCE_ERROR_SETTINGS,
        "trust takes a SHA-256 fingerprint of 64 hexadecimal digits");
  return g_string_free (digits, FALSE);
}

/* Under the object lock. */
static gboolean
read_settings (GstClSrc *self, GError **error)
{
  GstClSrcSettings *settings = &self->settings;
  guint count = 1 + gst_value_array_get_size (&self->pieces);

  clear_settings (settings);
  *settings = (GstClSrcSettings){ .uris = g_new0 (gchar *, count + 1),
    .names = g_new0 (gchar *, count + 1),
    .trust = read_trust (self->trust, error),
    .start_date = gst_cl_date_parse (self->start_time),
    .margin = SECONDS (self->margin),
    .fps_n = self->fps_n,
    .fps_d = self->fps_d };
  for (guint i = 0; i < count; i++) {
    const gchar *text = i == 0 ?
        self->uri :
        g_value_get_string (gst_value_array_get_value (&self->pieces, i - 1));

    if (*error || !(settings->uris[i] = resolve (self, text, error)))
      return FALSE;
    settings->names[i] = show (self, text);
    if (count > 1 && !gst_uri_has_protocol (settings->uris[i], "file"))
      return gst_cl_fail (error, GST_RESOURCE_ERROR_SETTINGS,
          "Only files can be joined, and %s is not one", settings->names[i]);
  }
  settings->waits = self->waits && g_str_has_prefix (settings->uris[0], "http");
  g_atomic_int_set (&self->is_camera,
      self->is_told_camera || gst_cl_address_is_camera (settings->uris[0]));

  if (self->start_time && *self->start_time && !settings->start_date)
    return gst_cl_fail (error, GST_RESOURCE_ERROR_SETTINGS,
        "start-time takes a date and a time, such as 2026-03-01T07:14:45");
  return !*error;
}

static void
start (GstClSrc *self)
{
  gst_cl_output_start (&self->output, &self->segment, self->seqnum);

  GstClReader *reader = gst_cl_reader_new (
      &self->settings, &self->output, &self->segment, &self->is_camera);
  GST_OBJECT_LOCK (self);
  self->reader = reader;
  GST_OBJECT_UNLOCK (self);
}

/* Downstream must be flushing, or have stopped. */
static void
stop (GstClSrc *self)
{
  GST_OBJECT_LOCK (self);
  GstClReader *reader = g_steal_pointer (&self->reader);
  GST_OBJECT_UNLOCK (self);

  gst_cl_output_flush (&self->output);
  g_clear_pointer (&reader, gst_cl_reader_free);
  gst_cl_output_stop (&self->output);
}

static gboolean
push_event (GstElement *element, GstPad *pad, gpointer event)
{
  gst_pad_push_event (pad, gst_event_ref (event));
  return TRUE;
}

/* Takes @event. */
static void
push_to_all (GstClSrc *self, GstEvent *event)
{
  gst_event_set_seqnum (event, self->seqnum);
  gst_element_foreach_src_pad (GST_ELEMENT (self), push_event, event);
  gst_event_unref (event);
}

/* A seek before PAUSED says what to read at first. */
static gboolean
seek (GstClSrc *self, GstEvent *event)
{
  g_autoptr (GRecMutexLocker) locker =
      g_rec_mutex_locker_new (GST_STATE_GET_LOCK (self));
  gboolean is_running = self->reader != NULL;
  GstSeekType start_type, stop_type;
  GstSeekFlags flags;
  GstFormat format;
  gint64 from, to;
  gdouble rate;

  /* Each sink sends the same seek. */
  if (gst_event_get_seqnum (event) == self->seqnum)
    return TRUE;
  gst_event_parse_seek (
      event, &rate, &format, &flags, &start_type, &from, &stop_type, &to);
  if (g_atomic_int_get (&self->is_camera) || format != GST_FORMAT_TIME ||
      rate <= 0 || !(flags & GST_SEEK_FLAG_FLUSH) ||
      (flags & GST_SEEK_FLAG_SEGMENT) ||
      !gst_segment_do_seek (&self->segment, rate, format, flags, start_type,
          from, stop_type, to, NULL))
    return FALSE;

  GST_INFO_OBJECT (self, "seeking to %" GST_SEGMENT_FORMAT, &self->segment);
  self->seqnum = gst_event_get_seqnum (event);
  if (is_running) {
    push_to_all (self, gst_event_new_flush_start ());
    stop (self);
    push_to_all (self, gst_event_new_flush_stop (TRUE));
    start (self);
  }
  return TRUE;
}

static gboolean
gst_cl_src_send_event (GstElement *element, GstEvent *taken)
{
  GstClSrc *self = GST_CL_SRC (element);
  g_autoptr (GstEvent) event = taken;
  gboolean is_end = GST_EVENT_TYPE (event) == GST_EVENT_EOS;
  gboolean is_complaint = gst_event_has_name (event, GST_CL_RECONNECT);

  if (GST_EVENT_TYPE (event) == GST_EVENT_SEEK)
    return seek (self, event);
  if (!is_end && !is_complaint)
    return GST_EVENT_TYPE (event) == GST_EVENT_LATENCY;

  GST_OBJECT_LOCK (self);
  GstClReader *reader = self->reader;
  if (reader && is_end)
    g_atomic_int_set (&reader->is_ending, TRUE);
  else if (reader && !reader->complaint)
    gst_structure_get (gst_event_get_structure (event), "reason", G_TYPE_STRING,
        &reader->complaint, "running-time", G_TYPE_UINT64,
        &reader->complaint_time, NULL);
  GST_OBJECT_UNLOCK (self);
  gst_cl_alarm_ring (&self->output.alarm);
  return reader != NULL;
}

static gboolean
take_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  return gst_cl_src_send_event (GST_ELEMENT (parent), event);
}

static gboolean
answer (GstPad *pad, GstObject *parent, GstQuery *query)
{
  GstClSrc *self = GST_CL_SRC (parent);
  gboolean is_camera = g_atomic_int_get (&self->is_camera);
  GstClockTimeDiff duration;
  GstFormat format;

  GST_CL_SNAPSHOT (self, output.duration, duration);
  switch (GST_QUERY_TYPE (query)) {
    case GST_QUERY_LATENCY:
      gst_query_set_latency (
          query, is_camera, is_camera ? LATENCY : 0, GST_CLOCK_TIME_NONE);
      return TRUE;
    case GST_QUERY_DURATION:
      gst_query_parse_duration (query, &format, NULL);
      gst_query_set_duration (query, format, duration);
      return format == GST_FORMAT_TIME && duration > 0;
    case GST_QUERY_SEEKING:
      gst_query_parse_seeking (query, &format, NULL, NULL, NULL);
      gst_query_set_seeking (query, format,
          format == GST_FORMAT_TIME && !is_camera, 0, duration ? duration : -1);
      return TRUE;
    default:
      return gst_pad_query_default (pad, parent, query);
  }
}

static GstPad *
add_pad (GstClSrc *self, GstClMedium medium, const gchar *name)
{
  GstPad *pad = gst_pad_new_from_template (
      gst_element_get_pad_template (GST_ELEMENT (self), name), name);

  gst_pad_set_element_private (pad, &self->output);
  gst_pad_set_event_function (pad, take_event);
  gst_pad_set_query_function (pad, answer);
  gst_pad_use_fixed_caps (pad);
  gst_element_add_pad (GST_ELEMENT (self), pad);
  return self->output.outlets[medium].pad = pad;
}

static GstPad *
gst_cl_src_request_new_pad (GstElement *element, GstPadTemplate *template,
    const gchar *name, const GstCaps *caps)
{
  GstClSrc *self = GST_CL_SRC (element);

  /* A camera is asked for its audio as the connection is made. */
  return self->reader || self->output.outlets[GST_CL_AUDIO].pad ?
      NULL :
      add_pad (self, GST_CL_AUDIO, "audio");
}

static void
gst_cl_src_release_pad (GstElement *element, GstPad *pad)
{
  GstClSrc *self = GST_CL_SRC (element);

  /* While its task runs, the pad stays, and its packets go nowhere. */
  if (self->reader)
    return;
  self->output.outlets[GST_CL_AUDIO].pad = NULL;
  gst_element_remove_pad (element, pad);
}

static GstStateChangeReturn
gst_cl_src_change_state (GstElement *element, GstStateChange transition)
{
  GstClSrc *self = GST_CL_SRC (element);
  GstState next = GST_STATE_TRANSITION_NEXT (transition);
  g_autoptr (GError) error = NULL;

  GST_OBJECT_LOCK (self);
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    read_settings (self, &error);
  GST_OBJECT_UNLOCK (self);
  if (error) {
    GST_ELEMENT_ERROR (
        self, RESOURCE, SETTINGS, ("%s", error->message), (NULL));
    return GST_STATE_CHANGE_FAILURE;
  }
  /* The pads are shut before their tasks are joined: a probe may block one. */
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    gst_cl_output_flush (&self->output);

  GstStateChangeReturn result =
      GST_ELEMENT_CLASS (parent_class)->change_state (element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
    stop (self);
    gst_segment_init (&self->segment, GST_FORMAT_TIME);
    self->seqnum = GST_SEQNUM_INVALID;
    self->output.duration = self->output.group = self->is_camera = 0;
  }
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    start (self);
  if (self->reader) {
    g_atomic_int_set (&self->reader->is_playing, next == GST_STATE_PLAYING);
    if (transition == GST_STATE_CHANGE_PLAYING_TO_PAUSED)
      g_atomic_int_set (&self->reader->was_paused, TRUE);
    gst_cl_alarm_ring (&self->output.alarm);
  }
  return next == GST_STATE_PAUSED &&
          (g_atomic_int_get (&self->is_camera) || self->settings.waits) ?
      GST_STATE_CHANGE_NO_PREROLL :
      result;
}

/* Under the object lock: whether the property reads as @value. */
static gboolean
has_value (GstClSrc *self, guint id, const GValue *value)
{
  g_autofree gchar *shown = id == PROP_URI ? show (self, self->uri) : NULL;

  if (id == PROP_URI)
    return g_strcmp0 (shown, g_value_get_string (value)) == 0;
  if (id == PROP_FRAMERATE)
    return gst_value_get_fraction_numerator (value) == self->fps_n &&
        gst_value_get_fraction_denominator (value) == self->fps_d;
  return id == PROP_CAMERA &&
      g_value_get_boolean (value) ==
      (self->is_told_camera || g_atomic_int_get (&self->is_camera));
}

static void
gst_cl_src_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GstClSrc *self = GST_CL_SRC (object);

  if (id > PROP_DELAY) {
    gst_cl_settings_set (object, id, value, pspec);
    return;
  }

  GST_OBJECT_LOCK (self);
  gboolean is_same = has_value (self, id, value);
  gboolean is_refused = !is_same && self->reader;
  if (is_same || is_refused) {
    GST_DEBUG_OBJECT (self, "%s stays as it is", pspec->name);
  } else if (id == PROP_URI) {
    g_free (self->uri);
    self->uri =
        g_value_get_string (value) ? trim (g_value_get_string (value)) : NULL;
  } else if (id == PROP_PASSWORD) {
    g_free (self->password);
    self->password = g_value_dup_string (value);
  } else if (id == PROP_FRAMERATE) {
    self->fps_n = gst_value_get_fraction_numerator (value);
    self->fps_d = gst_value_get_fraction_denominator (value);
  } else {
    self->is_told_camera = g_value_get_boolean (value);
  }
  GST_OBJECT_UNLOCK (self);
  if (is_refused)
    GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS,
        ("%s was not changed: it can only be set up to the READY state",
            pspec->name),
        (NULL));
}

static void
gst_cl_src_get_property (
    GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GstClSrc *self = GST_CL_SRC (object);

  if (id > PROP_DELAY) {
    gst_cl_settings_get (object, id, value, pspec);
  } else if (id == PROP_DELAY) {
    g_value_set_uint64 (value, gst_cl_output_get_delay (&self->output));
  } else {
    GST_OBJECT_LOCK (self);
    if (id == PROP_URI)
      g_value_take_string (value, show (self, self->uri));
    else if (id == PROP_FRAMERATE)
      gst_value_set_fraction (value, self->fps_n, self->fps_d);
    else
      g_value_set_boolean (
          value, self->is_told_camera || g_atomic_int_get (&self->is_camera));
    GST_OBJECT_UNLOCK (self);
  }
}

static GstStructure *
gst_cl_src_describe (GstClSrc *self)
{
  GstStructure *about = gst_structure_new_empty ("input");
  g_autoptr (GError) error = NULL;

  GST_OBJECT_LOCK (self);
  g_autofree gchar *uri = resolve (self, self->uri, &error);
  g_free (read_trust (self->trust, &error));
  GST_OBJECT_UNLOCK (self);

  g_autofree gchar *path = uri ? g_filename_from_uri (uri, NULL, NULL) : NULL;
  gint64 date = path ? gst_cl_date_from_path (path, NULL) : 0;
  gst_structure_set (about, "camera", G_TYPE_BOOLEAN,
      uri && gst_cl_address_is_camera (uri), NULL);
  if (error)
    gst_structure_set (about, "problem", G_TYPE_STRING, error->message, NULL);
  if (path)
    gst_structure_set (about, "file", G_TYPE_STRING, uri, NULL);
  if (date)
    gst_structure_set (about, "unix-time", G_TYPE_UINT64, date, NULL);
  return about;
}

static GVariant *
gst_cl_src_sort_pieces (GstClSrc *self, const gchar *const *paths)
{
  g_autoptr (GPtrArray) recordings = gst_cl_join_sort (paths);
  GVariantBuilder builder;

  g_variant_builder_init (&builder, G_VARIANT_TYPE ("aau"));
  for (guint i = 0; i < recordings->len; i++) {
    const GArray *indices = recordings->pdata[i];

    g_variant_builder_add_value (&builder,
        g_variant_new_fixed_array (G_VARIANT_TYPE_UINT32, indices->data,
            indices->len, sizeof (guint)));
  }
  return g_variant_ref_sink (g_variant_builder_end (&builder));
}

static void
gst_cl_src_finalize (GObject *object)
{
  GstClSrc *self = GST_CL_SRC (object);

  g_free (self->uri);
  g_free (self->password);
  clear_settings (&self->settings);
  gst_cl_settings_clear (object);
  G_OBJECT_CLASS (parent_class)->finalize (object);
}

#define FIELD(field) GST_CL_FIELD (GstClSrc, field)
#define STRING(name, nick, blurb) \
  g_param_spec_string (name, nick, blurb, NULL, GST_CL_PARAM_CAPS)

static void
install_properties (GObjectClass *klass)
{
  gst_cl_settings_install (klass, FIELD (pieces),
      gst_param_spec_array ("pieces", "Pieces",
          "The files that follow uri in one recording",
          STRING ("piece", "Piece", "A path or a URI"), GST_CL_PARAM_CAPS));
  gst_cl_settings_install (
      klass, FIELD (user), STRING ("user", "User", "The name to log in with"));
  gst_cl_settings_install (klass, FIELD (trust),
      STRING ("trust", "Trust",
          "SHA-256 fingerprints of TLS certificates to accept, between "
          "commas"));
  gst_cl_settings_install (klass, FIELD (start_time),
      STRING ("start-time", "Start time",
          "When the recording began, such as 2026-03-01T07:14:45"));
  gst_cl_settings_install (klass, FIELD (margin),
      g_param_spec_double ("margin", "Margin",
          "Seconds to read beyond each end of a seek, for the margins of clips",
          0, MAX_MARGIN, 0, GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, FIELD (waits),
      g_param_spec_boolean ("wait", "Wait",
          "Try an http URI again if it does not answer at the start", FALSE,
          GST_CL_PARAM_CAPS));

  klass->set_property = gst_cl_src_set_property;
  klass->get_property = gst_cl_src_get_property;
  g_object_class_install_property (klass, PROP_URI,
      STRING ("uri", "URI", "A URI or a path. A password reads back as ***."));
  g_object_class_install_property (klass, PROP_PASSWORD,
      g_param_spec_string ("password", "Password",
          "The password to log in with, exactly as it is", NULL,
          GST_CL_PARAM_CAPS & ~G_PARAM_READABLE));
  g_object_class_install_property (klass, PROP_FRAMERATE,
      gst_param_spec_fraction ("framerate", "Frame rate",
          "For a stream that states no rate (0/1: 25, with a warning)", 0, 1,
          1000, 1, 0, 1, GST_CL_PARAM_CAPS));
  g_object_class_install_property (klass, PROP_CAMERA,
      g_param_spec_boolean ("camera", "Camera",
          "The input never ends. From PAUSED up, it also tells what was found.",
          FALSE, GST_CL_PARAM_CAPS));
  g_object_class_install_property (klass, PROP_DELAY,
      g_param_spec_uint64 ("delay", "Delay",
          "Nanoseconds of video that wait for downstream", 0, G_MAXUINT64, 0,
          G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

static void
gst_cl_src_class_init (GstClSrcClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

  gst_element_class_set_static_metadata (element_class,
      "Camera and recording source", "Source/File/Network",
      "Reads a camera or a recording, and gives packets with repaired times",
      GST_CL_AUTHOR);
  gst_element_class_add_pad_template (element_class,
      gst_pad_template_new ("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_CAPS_ANY));
  gst_element_class_add_pad_template (element_class,
      gst_pad_template_new (
          "audio", GST_PAD_SRC, GST_PAD_REQUEST, GST_CAPS_ANY));
  install_properties (G_OBJECT_CLASS (klass));

  /**
   * GstClSrc::describe:
   *
   * Returns: (transfer full): what `uri` tells before anything is read: the
   * boolean `camera`, a `problem` if it is not understood, a `file`'s URI,
   * and the `unix-time` in its name
   *
   * Since: 0.4
   */
  g_signal_new_class_handler ("describe", G_TYPE_FROM_CLASS (klass),
      G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK (gst_cl_src_describe),
      NULL, NULL, NULL, GST_TYPE_STRUCTURE, 0);

  /**
   * GstClSrc::sort-pieces:
   * @paths: (array zero-terminated=1): files, in any order
   *
   * Returns: (transfer full): an `aau` with an array for each camera, of the
   * indices of its files in the order of playing
   *
   * Since: 0.4
   */
  g_signal_new_class_handler ("sort-pieces", G_TYPE_FROM_CLASS (klass),
      G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK (gst_cl_src_sort_pieces),
      NULL, NULL, NULL, G_TYPE_VARIANT, 1, G_TYPE_STRV);

  G_OBJECT_CLASS (klass)->finalize = gst_cl_src_finalize;
  element_class->change_state = gst_cl_src_change_state;
  element_class->send_event = gst_cl_src_send_event;
  element_class->request_new_pad = gst_cl_src_request_new_pad;
  element_class->release_pad = gst_cl_src_release_pad;
}

static void
gst_cl_src_init (GstClSrc *self)
{
  gst_cl_settings_init (self);
  gst_segment_init (&self->segment, GST_FORMAT_TIME);
  GST_OBJECT_FLAG_SET (self, GST_ELEMENT_FLAG_SOURCE);
  self->fps_d = 1;
  self->output.element = GST_ELEMENT (self);
  add_pad (self, GST_CL_VIDEO, "src");
}
