/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-clredact
 * @title: clredact
 *
 * Hides fixed zones, the frame's boxes, and what is set in the request pad
 * `mask`. It finds nothing itself.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! clredact zones="window: 0.6,0.1,0.9,0.4" \
 *     ! videoconvert ! autovideosink
 * ]|
 *
 * Since: 0.4
 */

#include "gst/base/gstclboxes.h"
#include "gst/base/gstclregionmeta.h"
#include "gst/base/gstclshapesetting.h"
#include "gst/ops/gstclredaction.h"
#include "gstclelements.h"
#include "gst/base/gstclpairing.h"
#include "gst/base/gstclsizing.h"

GST_DEBUG_CATEGORY_STATIC (gst_cl_redact_debug);
#define GST_CAT_DEFAULT gst_cl_redact_debug

/* A mask that is further than this from its frame says nothing about it. */
#define MASK_LIFE GST_SECOND
/* Each place costs every row some time. Beyond this many, places are joined. */
#define MOST_PLACES 1024

typedef struct {
  GstClRedactParams params;
  gboolean boxes;
  gdouble margin, hold;
} Settings;

/* Where a box is or was, from 0 to 1 across the frame, so that it outlasts a
 * change of size. */
typedef struct {
  gdouble left, top, right, bottom;
  /* The `elapsed` of the first frame without the box, or GST_CLOCK_TIME_NONE.
   */
  GstClockTime gone;
} Place;

G_DECLARE_FINAL_TYPE (GstClRedact, gst_cl_redact, GST, CL_REDACT, GstClPairing)

struct _GstClRedact {
  GstClPairing parent;

  /* Under the object lock. */
  Settings settings;
  GstClShapeSetting zones;
  gchar *only;

  /* The streaming thread's. */
  Settings current;
  GStrv filter;
  GstClJudge judge;
  GstClOnlyCheck only_check;
  GstClTimeline time;
  /* The last boxes that were read, for a frame of this size, and the Places. */
  GArray *objects, *places;
  gint objects_width, objects_height;
  /* The mask in use, and the `elapsed` at which it was first paired. */
  guint32 mask_serial;
  GstClockTime mask_since;
  gboolean lacks_mask;
  GstClRedaction *redaction;
};

#define parent_class gst_cl_redact_parent_class
G_DEFINE_TYPE (GstClRedact, gst_cl_redact, GST_TYPE_CL_PAIRING);
GST_ELEMENT_REGISTER_DEFINE (
    clredact, "clredact", GST_RANK_NONE, gst_cl_redact_get_type ());

static gboolean
read_settings (GstClRedact *self, GError **error)
{
  GST_OBJECT_LOCK (self);
  gst_cl_shape_setting_check (
      &self->zones, "zones", GST_CL_SHAPES_ZONES, &self->judge);
  if (gst_cl_judge_approves (&self->judge)) {
    self->current = self->settings;
    gst_cl_shape_setting_accept (&self->zones);
    g_strfreev (self->filter);
    self->filter = self->only ? gst_cl_only_parse (self->only) : NULL;
  }
  GST_OBJECT_UNLOCK (self);
  return gst_cl_judge_report (&self->judge, self, error);
}

static gboolean
is_chosen (GstClRedact *self, const GstClObject *object)
{
  return gst_cl_only_takes (self->filter, &object->label, FALSE) ||
      (gst_cl_only_doubts (self->filter, &object->label) &&
          !self->current.params.invert);
}

static gboolean
contains (const Place *outer, const Place *inner)
{
  return outer->left <= inner->left && outer->top <= inner->top &&
      outer->right >= inner->right && outer->bottom >= inner->bottom;
}

static void
add_place (GstClRedact *self, Place place)
{
  GArray *places = self->places;

  for (guint i = places->len; i-- > 0;) {
    if (contains (&place, &g_array_index (places, Place, i)))
      g_array_remove_index (places, i);
  }
  /* Joining hides more, and with `invert` would show more. */
  if (places->len >= MOST_PLACES && !self->current.params.invert) {
    const Place *oldest = &g_array_index (places, Place, 0);
    Place *next = &g_array_index (places, Place, 1);

    *next = (Place){
      .left = MIN (oldest->left, next->left),
      .top = MIN (oldest->top, next->top),
      .right = MAX (oldest->right, next->right),
      .bottom = MAX (oldest->bottom, next->bottom),
      .gone = next->gone,
    };
    g_array_remove_index (places, 0);
  }
  g_array_append_val (places, place);
}

static void
update_places (GstClRedact *self)
{
  const Settings *s = &self->current;
  const GstClockTime now = self->time.now.elapsed;
  gdouble margin = s->params.invert ? 0 : s->margin,
          hold = s->params.invert || !s->boxes ? 0 : s->hold;

  for (guint i = self->places->len; i-- > 0;) {
    Place *place = &g_array_index (self->places, Place, i);

    place->gone = MIN (place->gone, now);
    if (now - place->gone >= hold * GST_SECOND)
      g_array_remove_index (self->places, i);
  }
  for (guint i = 0; s->boxes && self->objects && i < self->objects->len; i++) {
    const GstClObject *object = &g_array_index (self->objects, GstClObject, i);
    const GstClBox *b = &object->box;

    if (is_chosen (self, object))
      add_place (self,
          (Place){
              .left = (b->x - margin * b->width) / self->objects_width,
              .top = (b->y - margin * b->height) / self->objects_height,
              .right = (b->x + (1 + margin) * b->width) / self->objects_width,
              .bottom =
                  (b->y + (1 + margin) * b->height) / self->objects_height,
              .gone = GST_CLOCK_TIME_NONE,
          });
  }
}

static void
list_parts (GstClRedact *self, gint width, gint height)
{
  for (guint i = 0; i < self->zones.shapes->len; i++) {
    const GstClShape *zone = self->zones.shapes->pdata[i];
    g_autofree cl_float2 *corners = g_new (cl_float2, zone->count);

    for (guint j = 0; j < zone->count; j++)
      corners[j] = (cl_float2){
        .s = { zone->points[j].x * width, zone->points[j].y * height },
      };
    gst_cl_redaction_add_polygon (self->redaction, corners, zone->count);
  }
  for (guint i = 0; i < self->places->len; i++) {
    const Place *p = &g_array_index (self->places, Place, i);

    gst_cl_redaction_add_rectangle (self->redaction, p->left * width,
        p->top * height, p->right * width, p->bottom * height);
  }
}

/* Why the mask cannot be used for @input, or NULL. One with no timestamp is as
 * old as the time for which it has been in use. */
static const gchar *
find_mask_fault (GstClRedact *self, GstBuffer *input)
{
  const GstClReference *mask = &GST_CL_PAIRING (self)->reference;
  const GstClMoment *now = &self->time.now;

  if (!mask->buffer)
    return "There is no mask";
  if (mask->serial != self->mask_serial) {
    self->mask_serial = mask->serial;
    self->mask_since = now->elapsed;
  }

  gdouble age =
      GST_CLOCK_STIME_IS_VALID (mask->time) && GST_BUFFER_PTS_IS_VALID (input) ?
      ((gdouble) now->running_time - mask->time) * now->speed :
      (gdouble) (now->elapsed - self->mask_since);
  if (age < -MASK_LIFE)
    return "The first mask is over a second later";
  return age > MASK_LIFE ? "The latest mask is over a second old" : NULL;
}

/* Whether the pad `mask` is there and has nothing to go by. */
static gboolean
check_mask (GstClRedact *self, GstBuffer *input)
{
  const gchar *fault =
      GST_CL_PAIRING (self)->has_pad ? find_mask_fault (self, input) : NULL;

  if (fault && !self->lacks_mask)
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("%s, so whole frames are hidden", fault), (NULL));
  else if (!fault && self->lacks_mask)
    GST_INFO_OBJECT (self, "there is a mask again");
  self->lacks_mask = fault != NULL;
  return self->lacks_mask;
}

static void
gst_cl_redact_record (
    GstClTransform *trans, GstClJob *job, const GstClFrame *frame)
{
  GstClRedact *self = GST_CL_REDACT (trans);
  const GstClReference *paired = &GST_CL_PAIRING (self)->reference;
  const GstSegment *segment = &GST_BASE_TRANSFORM (trans)->segment;
  const GstVideoInfo *info = &trans->input.video;
  GstClImage mask;

  if (!read_settings (self, _gst_cl_job_error (job)))
    return;
  gst_cl_timeline_frame (&self->time, segment, info, frame->input);
  if (!gst_cl_buffer_is_skipped (frame->input)) {
    g_clear_pointer (&self->objects, g_array_unref);
    self->objects =
        gst_cl_boxes_read (frame->input, info, segment, &self->time.now);
    self->objects_width = info->width;
    self->objects_height = info->height;
  }
  gst_cl_boxes_check_only (
      &self->only_check, self, self->filter, self->objects);
  update_places (self);
  GST_LOG_OBJECT (self, "%u places of boxes", self->places->len);

  /* All but no part is the whole frame. */
  GstClRedactParams params = self->current.params;
  gboolean hides_all = check_mask (self, frame->input),
           has_mask = paired->buffer && !hides_all;
  params.invert |= hides_all;
  gst_cl_redaction_begin (self->redaction, info->width, info->height);
  if (!hides_all)
    list_parts (self, info->width, info->height);
  if (has_mask)
    mask = gst_cl_image_bind (
        job, paired->buffer, &paired->info, GST_CL_IMAGE_READ_LUMA);
  gst_cl_redaction_run (job, self->redaction, frame->in,
      has_mask ? &mask : NULL, frame->out, info, &params);
}

static gboolean
gst_cl_redact_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP)
    gst_cl_timeline_restart (&GST_CL_REDACT (trans)->time);
  return GST_BASE_TRANSFORM_CLASS (parent_class)->sink_event (trans, event);
}

static gboolean
gst_cl_redact_start (GstBaseTransform *trans)
{
  GstClRedact *self = GST_CL_REDACT (trans);

  self->redaction = gst_cl_redaction_new ();
  self->places = g_array_new (FALSE, FALSE, sizeof (Place));
  self->time = (GstClTimeline){ 0 };
  self->lacks_mask = FALSE;
  return TRUE;
}

static gboolean
gst_cl_redact_stop (GstBaseTransform *trans)
{
  GstClRedact *self = GST_CL_REDACT (trans);

  g_clear_pointer (&self->redaction, gst_cl_redaction_free);
  g_clear_pointer (&self->places, g_array_unref);
  g_clear_pointer (&self->objects, g_array_unref);
  g_clear_pointer (&self->filter, g_strfreev);
  gst_cl_shape_setting_clear (&self->zones);
  gst_cl_only_check_clear (&self->only_check);
  gst_cl_judge_clear (&self->judge);
  return TRUE;
}

#define FIELD(field) GST_CL_FIELD (GstClRedact, field)

static void
install_properties (GstClRedactClass *klass)
{
  static const GEnumValue methods[] = {
    { GST_CL_REDACT_PIXELATE, "About eight blocks along a side", "pixelate" },
    { GST_CL_REDACT_BLUR, "Those blocks, blended", "blur" },
    { GST_CL_REDACT_FILL, "One colour", "fill" },
    { 0 },
  };

  gst_cl_settings_install (klass, FIELD (settings.params.method),
      g_param_spec_enum ("method", "Method", "What hidden parts look like",
          gst_cl_settings_enum ("GstClRedactMethod", methods),
          GST_CL_REDACT_PIXELATE, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, FIELD (settings.params.color),
      g_param_spec_uint ("color", "Color",
          "The colour of a fill, as big-endian ARGB, which is never blended", 0,
          G_MAXUINT32, 0xff000000, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, FIELD (zones.text),
      g_param_spec_string ("zones", "Zones",
          "Zones to hide, from 0 to 1: x1,y1,x2,y2 or a polygon's corners, "
          "separated by ;",
          NULL, GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, FIELD (settings.boxes),
      g_param_spec_boolean ("boxes", "Boxes", "Hide the frame's boxes", TRUE,
          GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, FIELD (only),
      g_param_spec_string ("only", "Only",
          "Only boxes with one of these labels or categories, between commas, "
          "and those with no label",
          NULL, GST_CL_PARAM_LIVE));
  gst_cl_settings_install (klass, FIELD (settings.margin),
      g_param_spec_double ("margin", "Margin",
          "Grows each side of a box by this share of its width or height", 0,
          100, 0.1, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, FIELD (settings.hold),
      g_param_spec_double ("hold", "Hold",
          "Seconds for which a box's place stays hidden after it has gone", 0,
          G_MAXINT, 0.5, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, FIELD (settings.params.invert),
      g_param_spec_boolean ("invert", "Invert",
          "Hide all but the zones, the boxes and the mask", FALSE,
          GST_CL_PARAM_NUMBER));
}

static void
gst_cl_redact_class_init (GstClRedactClass *klass)
{
  GstBaseTransformClass *trans_class = GST_BASE_TRANSFORM_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (
      gst_cl_redact_debug, "clredact", 0, "OpenCL redaction");
  gst_cl_metas_register ();

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL redaction", "Filter/Effect/Video",
      "Hides zones, boxes or what a mask marks", GST_CL_AUTHOR);
  gst_cl_transform_class_add_pads (klass,
      GST_CL_VIDEO_CAPS (GST_CL_PICTURE_FORMATS),
      GST_CL_VIDEO_CAPS (GST_CL_PICTURE_FORMATS));
  gst_cl_pairing_class_add_pad (klass, "mask", GST_CL_VIDEO_CAPS ("GRAY8"));
  install_properties (klass);

  trans_class->transform_caps = gst_cl_keep_format;
  trans_class->sink_event = gst_cl_redact_sink_event;
  trans_class->start = gst_cl_redact_start;
  trans_class->stop = gst_cl_redact_stop;
  GST_CL_TRANSFORM_CLASS (klass)->record = gst_cl_redact_record;
  GST_CL_PAIRING_CLASS (klass)->allows_empty = TRUE;
}

static void
gst_cl_redact_init (GstClRedact *self)
{
  gst_cl_settings_init (self);
}
