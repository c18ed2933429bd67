/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-clconvert
 * @title: clconvert
 *
 * Converts, crops, turns and resizes in one pass, to the format and size that
 * downstream asks for.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! clconvert left=40 video-direction=90r \
 *     ! video/x-raw,format=BGRx,width=360,height=420 ! autovideosink
 * ]|
 *
 * Since: 0.4
 */

#include "gst/base/gstclregionmeta.h"
#include "gst/base/gstcltransform.h"
#include "gst/ops/gstclconversion.h"
#include "gstclelements.h"
#include "gst/base/gstclmovedboxes.h"
#include "gst/base/gstclsizing.h"

GST_DEBUG_CATEGORY_STATIC (gst_cl_convert_debug);
#define GST_CAT_DEFAULT gst_cl_convert_debug

typedef struct {
  GstClInterpolation interpolation;
  GstClCrop crop;
  GstVideoOrientationMethod direction;
  gint black_level, white_level;
} Settings;

G_DECLARE_FINAL_TYPE (
    GstClConvert, gst_cl_convert, GST, CL_CONVERT, GstClTransform)

struct _GstClConvert {
  GstClTransform parent;

  /* Under the object lock. */
  Settings settings;

  /* The streaming thread's. @incoming is from the last caps event. */
  Settings current;
  GstClJudge judge;
  GstVideoInfo incoming;
  GstVideoOrientationMethod tagged;
  GstClView view;
  /* Upstream has been told that any strides will do, which downstream may not
   * take. So frames are not passed through again until there are new caps. */
  gboolean has_worked;
  GstClTimeline time;
  GstClConversion conversion;
};

#define parent_class gst_cl_convert_parent_class
G_DEFINE_TYPE_WITH_CODE (GstClConvert, gst_cl_convert, GST_TYPE_CL_TRANSFORM,
    G_IMPLEMENT_INTERFACE (GST_TYPE_VIDEO_DIRECTION, NULL));
GST_ELEMENT_REGISTER_DEFINE (
    clconvert, "clconvert", GST_RANK_NONE, gst_cl_convert_get_type ());

static void
check_settings (const Settings *s, const GstVideoInfo *info, GstClJudge *judge)
{
  if (s->crop.left + s->crop.right >= info->width)
    gst_cl_judge_fault (judge,
        "left=%d and right=%d leave nothing of a width of %d", s->crop.left,
        s->crop.right, info->width);
  if (s->crop.top + s->crop.bottom >= info->height)
    gst_cl_judge_fault (judge,
        "top=%d and bottom=%d leave nothing of a height of %d", s->crop.top,
        s->crop.bottom, info->height);
  if (s->white_level >= 0 && s->black_level >= s->white_level)
    gst_cl_judge_fault (judge, "black-level=%d is not below white-level=%d",
        s->black_level, s->white_level);
  if (s->direction == GST_VIDEO_ORIENTATION_CUSTOM)
    gst_cl_judge_fault (judge, "video-direction=custom has no meaning here");
}

/* Brings the view up to date, or posts an error and returns FALSE. */
static gboolean
read_settings (GstClConvert *self)
{
  g_autoptr (GError) error = NULL;
  const Settings *s = &self->current;

  GST_OBJECT_LOCK (self);
  check_settings (&self->settings, &self->incoming, &self->judge);
  if (gst_cl_judge_approves (&self->judge))
    self->current = self->settings;
  GST_OBJECT_UNLOCK (self);

  if (!gst_cl_judge_report (&self->judge, self, &error)) {
    GST_ELEMENT_ERROR (
        self, RESOURCE, SETTINGS, ("%s", error->message), (NULL));
    return FALSE;
  }
  self->view = gst_cl_view (self->incoming.width, self->incoming.height,
      &s->crop,
      s->direction == GST_VIDEO_ORIENTATION_AUTO ? self->tagged : s->direction);
  return TRUE;
}

static gboolean
read_caps (GstClConvert *self, GstEvent *event)
{
  GstClJudge trial = { 0 };
  GstVideoInfo info;
  GstCaps *caps;

  gst_event_parse_caps (event, &caps);
  if (!gst_video_info_from_caps (&info, caps))
    return FALSE;
  if (!self->incoming.finfo ||
      !gst_video_info_is_equal (&info, &self->incoming)) {
    self->has_worked = FALSE;
    gst_cl_conversion_clear (&self->conversion);
  }
  self->incoming = info;

  /* The last good settings may not suit these caps. */
  check_settings (&self->current, &info, &trial);
  if (!gst_cl_judge_approves (&trial))
    gst_cl_judge_clear (&self->judge);
  gst_cl_judge_clear (&trial);
  return read_settings (self);
}

/* Notes the orientation in the tag @event. If that is followed here, the event
 * that comes back says that the picture is upright. */
static GstEvent *
read_tags (GstClConvert *self, GstEvent *event)
{
  GstVideoOrientationMethod direction;
  GstTagList *tags;

  gst_event_parse_tag (event, &tags);
  GST_CL_SNAPSHOT (self, settings.direction, direction);
  if (!gst_video_orientation_from_tag (tags, &self->tagged) ||
      direction != GST_VIDEO_ORIENTATION_AUTO)
    return event;

  tags = gst_tag_list_copy (tags);
  gst_tag_list_add (
      tags, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, "rotate-0", NULL);
  gst_event_unref (event);
  return gst_event_new_tag (tags);
}

static gboolean
gst_cl_convert_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  GstClConvert *self = GST_CL_CONVERT (trans);

  if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS && !read_caps (self, event)) {
    gst_event_unref (event);
    return FALSE;
  }
  if (GST_EVENT_TYPE (event) == GST_EVENT_TAG)
    event = read_tags (self, event);
  else if (GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START)
    self->tagged = GST_VIDEO_ORIENTATION_IDENTITY;
  else if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP)
    gst_cl_timeline_restart (&self->time);
  return GST_BASE_TRANSFORM_CLASS (parent_class)->sink_event (trans, event);
}

static gboolean
is_whole (GstClConvert *self)
{
  return gst_cl_view_is_whole (
      &self->view, self->incoming.width, self->incoming.height);
}

static GstCaps *
gst_cl_convert_fixate_caps (GstBaseTransform *trans, GstPadDirection direction,
    GstCaps *caps, GstCaps *othercaps)
{
  GstClConvert *self = GST_CL_CONVERT (trans);
  GstVideoInfo picture = self->incoming;
  g_autoptr (GstCaps) offered = othercaps;
  /* With no peer, GstBaseTransform proposes the input's own caps. */
  g_autoptr (GstCaps) accepted = gst_pad_is_linked (trans->srcpad) ?
      gst_caps_ref (offered) :
      gst_cl_free_format (trans, direction, caps, NULL);

  picture.width = self->view.width;
  picture.height = self->view.height;
  if (self->view.across_x == 0) {
    picture.par_n = self->incoming.par_d;
    picture.par_d = self->incoming.par_n;
  }
  return gst_cl_choose_picture (&picture, accepted);
}

static gboolean
changes_geometry (GstClConvert *self)
{
  const GstVideoInfo *out = &GST_CL_TRANSFORM (self)->output.video;

  return !is_whole (self) || out->width != self->view.width ||
      out->height != self->view.height;
}

static gboolean
gst_cl_convert_set_caps (
    GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  GstClConvert *self = GST_CL_CONVERT (trans);
  const GstVideoInfo *in = &self->incoming,
                     *out = &GST_CL_TRANSFORM (trans)->output.video;

  if (!GST_BASE_TRANSFORM_CLASS (parent_class)
           ->set_caps (trans, incaps, outcaps))
    return FALSE;

  gboolean passes = !self->has_worked && !changes_geometry (self) &&
      in->finfo == out->finfo &&
      (!GST_VIDEO_INFO_IS_YUV (in) || gst_cl_yuv_is_alike (in, out)) &&
      gst_caps_features_is_equal (gst_caps_get_features (incaps, 0),
          gst_caps_get_features (outcaps, 0));
  GST_INFO_OBJECT (self, "%s %s %dx%d, seen as %dx%d, to %s %dx%d",
      passes ? "passing" : "converting", in->finfo->name, in->width, in->height,
      self->view.width, self->view.height, out->finfo->name, out->width,
      out->height);
  gst_base_transform_set_passthrough (trans, passes);
  return TRUE;
}

/* A new view may need new caps, which the base class negotiates next. */
static GstFlowReturn
gst_cl_convert_submit_input_buffer (
    GstBaseTransform *trans, gboolean is_discont, GstBuffer *input)
{
  GstClConvert *self = GST_CL_CONVERT (trans);
  const GstClView before = self->view;

  if (!self->incoming.finfo || !read_settings (self)) {
    gst_buffer_unref (input);
    return GST_FLOW_NOT_NEGOTIATED;
  }

  gboolean stops_passing =
      gst_base_transform_is_passthrough (trans) && !is_whole (self);
  if (stops_passing)
    gst_base_transform_set_passthrough (trans, FALSE);
  if (stops_passing || self->view.width != before.width ||
      self->view.height != before.height ||
      !self->view.across_x != !before.across_x)
    gst_base_transform_reconfigure_src (trans);
  return GST_BASE_TRANSFORM_CLASS (parent_class)
      ->submit_input_buffer (trans, is_discont, input);
}

static gboolean
has_tag (const GstMeta *meta, const gchar *tag)
{
  return gst_meta_api_type_has_tag (meta->info->api, g_quark_from_string (tag));
}

/* Others' metas that depend on the picture's geometry can only follow a change
 * of size. */
static gboolean
gst_cl_convert_transform_meta (
    GstBaseTransform *trans, GstBuffer *outbuf, GstMeta *meta, GstBuffer *inbuf)
{
  GstClConvert *self = GST_CL_CONVERT (trans);
  GstVideoMetaTransform scaling = { .in_info = &self->incoming,
    .out_info = &GST_CL_TRANSFORM (trans)->output.video };

  if (!GST_BASE_TRANSFORM_CLASS (parent_class)
           ->transform_meta (trans, outbuf, meta, inbuf))
    return FALSE;
  if (!changes_geometry (self))
    return TRUE;
  if (gst_cl_boxes_are_in (meta))
    return FALSE;
  if (!has_tag (meta, GST_META_TAG_VIDEO_SIZE_STR) &&
      (is_whole (self) || !has_tag (meta, GST_META_TAG_VIDEO_ORIENTATION_STR)))
    return TRUE;
  if (is_whole (self) && meta->info->transform_func)
    meta->info->transform_func (outbuf, meta, inbuf,
        gst_video_meta_transform_scale_get_quark (), &scaling);
  return FALSE;
}

/* Which planes are needed depends on the output, so record() binds them. */
static gboolean
gst_cl_convert_prepare (GstClTransform *trans, GstClJob *job, GstBuffer *input)
{
  return FALSE;
}

static void
gst_cl_convert_record (
    GstClTransform *trans, GstClJob *job, const GstClFrame *frame)
{
  GstClConvert *self = GST_CL_CONVERT (trans);
  const GstSegment *segment = &GST_BASE_TRANSFORM (trans)->segment;
  const GstClMove move = {
    .from = &trans->input.video,
    .to = &trans->output.video,
    .view = self->view,
  };
  GstClImage in = gst_cl_image_bind (
      job, frame->input, move.from, gst_cl_convert_input_use (move.to));

  self->has_worked = TRUE;
  gst_cl_timeline_frame (&self->time, segment, move.from, frame->input);
  gst_cl_convert_run (job, &self->conversion, &in, move.from, frame->out,
      move.to,
      &(GstClConvertParams){
          .view = self->view,
          .interpolation = self->current.interpolation,
          .black_level = self->current.black_level,
          .white_level = self->current.white_level,
          .seconds = self->time.step,
      });
  if (changes_geometry (self))
    gst_cl_boxes_move (
        &move, frame->input, frame->output, segment, &self->time.now);
}

static gboolean
gst_cl_convert_stop (GstBaseTransform *trans)
{
  GstClConvert *self = GST_CL_CONVERT (trans);

  gst_cl_judge_clear (&self->judge);
  gst_cl_conversion_clear (&self->conversion);
  self->incoming.finfo = NULL;
  self->time = (GstClTimeline){ 0 };
  return TRUE;
}

#define SETTING(field) GST_CL_FIELD (GstClConvert, settings.field)

static void
install_side (GstClConvertClass *klass, GstClField field, const gchar *name,
    const gchar *nick)
{
  gst_cl_settings_install (klass, field,
      g_param_spec_int (name, nick, "Pixels to cut off at this side, first", 0,
          GST_CL_LONGEST_SIDE - 1, 0, GST_CL_PARAM_NUMBER));
}

static void
install_properties (GstClConvertClass *klass)
{
  static const GEnumValue interpolations[] = {
    { GST_CL_INTERPOLATION_LINEAR, "Blend four pixels", "linear" },
    { GST_CL_INTERPOLATION_ANTIALIAS, "Blend more as the picture shrinks",
        "antialias" },
    { GST_CL_INTERPOLATION_NEAREST, "Take the pixel under the centre",
        "nearest" },
    { 0 },
  };

  gst_cl_settings_install (klass, SETTING (interpolation),
      g_param_spec_enum ("interpolation", "Interpolation", "How to resize",
          gst_cl_settings_enum ("GstClConvertInterpolation", interpolations),
          GST_CL_INTERPOLATION_ANTIALIAS, GST_CL_PARAM_NUMBER));
  install_side (klass, SETTING (crop.left), "left", "Left");
  install_side (klass, SETTING (crop.right), "right", "Right");
  install_side (klass, SETTING (crop.top), "top", "Top");
  install_side (klass, SETTING (crop.bottom), "bottom", "Bottom");
  gst_cl_settings_install (klass, SETTING (direction),
      g_param_spec_enum ("video-direction", "Video direction",
          "How to turn or flip the picture, after it is cropped",
          GST_TYPE_VIDEO_ORIENTATION_METHOD, GST_VIDEO_ORIENTATION_IDENTITY,
          GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, SETTING (black_level),
      g_param_spec_int ("black-level", "Black level",
          "The GRAY16_LE value that becomes 0 (-1: found from the scene)", -1,
          G_MAXUINT16, -1, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, SETTING (white_level),
      g_param_spec_int ("white-level", "White level",
          "The GRAY16_LE value that becomes 255 (-1: found from the scene)", -1,
          G_MAXUINT16, -1, GST_CL_PARAM_NUMBER));
}

static void
gst_cl_convert_class_init (GstClConvertClass *klass)
{
  GstBaseTransformClass *trans_class = GST_BASE_TRANSFORM_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (
      gst_cl_convert_debug, "clconvert", 0, "OpenCL converter");
  gst_cl_metas_register ();

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL converter", "Filter/Converter/Video/Scaler/Colorspace",
      "Converts, crops, turns and resizes", GST_CL_AUTHOR);
  gst_cl_transform_class_add_pads (klass,
      GST_CL_VIDEO_CAPS (
          GST_CL_PICTURE_FORMATS ", P010_10LE, I420_10LE, GRAY16_LE"),
      GST_CL_VIDEO_CAPS (GST_CL_PICTURE_FORMATS));
  install_properties (klass);

  trans_class->transform_caps = gst_cl_free_format;
  trans_class->fixate_caps = gst_cl_convert_fixate_caps;
  trans_class->set_caps = gst_cl_convert_set_caps;
  trans_class->sink_event = gst_cl_convert_sink_event;
  trans_class->submit_input_buffer = gst_cl_convert_submit_input_buffer;
  trans_class->transform_meta = gst_cl_convert_transform_meta;
  trans_class->stop = gst_cl_convert_stop;
  GST_CL_TRANSFORM_CLASS (klass)->prepare = gst_cl_convert_prepare;
  GST_CL_TRANSFORM_CLASS (klass)->record = gst_cl_convert_record;
}

static void
gst_cl_convert_init (GstClConvert *self)
{
  gst_cl_settings_init (self);
}
