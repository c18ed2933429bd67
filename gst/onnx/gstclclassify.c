/* SPDX-License-Identifier: LGPL-2.1-or-later */

/**
 * SECTION:element-clclassify
 * @title: clclassify
 *
 * Names the objects that have an id, by showing each to a YOLO detector a few
 * times. The crops are made on the OpenCL device, and frames pass through
 * unchanged.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 v4l2src ! clconvert ! clmotion \
 *     ! clclassify model=yolox_nano.onnx ! cloverlay ! videoconvert \
 *     ! autovideosink
 * ]|
 *
 * Since: 0.3
 */

#include "gst/base/gstclboxes.h"
#include "gst/base/gstclmessages.h"
#include "gst/base/gstclregionmeta.h"
#include "gst/base/gstcltransform.h"
#include "gst/cl/gstclerror.h"
#include "gst/elements/gstclelements.h"
#include "gstclcrop.h"
#include "gstcllooks.h"
#include "gstclnames.h"
#include "gstclpackage.h"

GST_DEBUG_CATEGORY_STATIC (classify_debug);
#define GST_CAT_DEFAULT classify_debug

/* The grey that every family pads with. */
#define PAD_VALUE 114
/* The looks at one frame of a file. A camera has one under way at a time, so
 * that all cameras take turns. */
#define MOST_LOOKS 4
/* The score of a person or a vehicle that shows which way up a crop is. A model
 * seldom gives it to anything that lies on its side. */
#define UPRIGHT_SCORE 0.7
/* Other properties have their field's offset as their id. */
#define PROP_KNOWN_LABELS 1

G_DECLARE_FINAL_TYPE (
    GstClClassify, gst_cl_classify, GST, CL_CLASSIFY, GstClTransform)

/* One object's crop on its way through the model. */
typedef struct {
  GstClClassify *element;
  /* A picture for each turn, or NULL until it is first needed. */
  GstClStorage *crop;
  gint id;
  GstClCropPlace place;
  /* The turn to try first, and then the one that @answer is from. */
  guint turn;
  gboolean is_upright;
  GstClAnswer answer;
  GError *error;
} Look;

struct _GstClClassify {
  GstClTransform parent;

  /* Under the object lock. */
  gchar *path, *labels_path, *provider;
  GstClFamily family;
  GstClLookParams params;

  /* These do not change from PAUSED on. */
  GstClModel *model;
  GstClDecoding decoding;
  gchar *model_name;
  GArray *labels;

  /* The streaming thread's. */
  GstClTimeline time;
  GstClIdCheck ids;
  GstClLooks *history;
  GstClCropper cropper;
  /* The looks that each turn has made upright. They tell how the camera is
   * mounted. */
  guint64 upright[GST_CL_TURNS];
  GstClLookParams current;
  /* The frame in hand's array of GstClObject, and how many of @looks it has. */
  GArray *objects;
  Look looks[MOST_LOOKS];
  guint count;
  gboolean has_new_caps, is_live;
  /* The model's thread has the first look, and gives it back through @done. */
  gboolean is_waiting;
  GAsyncQueue *done;
};

#define parent_class gst_cl_classify_parent_class
G_DEFINE_TYPE (GstClClassify, gst_cl_classify, GST_TYPE_CL_TRANSFORM);

static gboolean
infer (Look *look, guint8 *pictures, guint turn, GstClFindings *findings)
{
  const GstClClassify *self = look->element;
  const GstClRect object =
      gst_cl_crop_from_frame (&look->place, turn, look->answer.object);
  GstClModelOutput output = { 0 };
  gboolean ok = gst_cl_model_run (self->model,
                    pictures + turn * gst_cl_model_input_size (self->model),
                    &output, &look->error) &&
      gst_cl_decoding_find (&self->decoding, self->model, &output, self->labels,
          &object, findings, &look->error);

  g_free (output.values);
  for (guint c = 0; ok && c < GST_CL_CATEGORY_COUNT; c++)
    findings->sightings[c].rect =
        gst_cl_crop_to_frame (&look->place, turn, findings->sightings[c].rect);
  return ok;
}

/* Detectors learn from upright pictures, and take a person who is not upright
 * for an animal, or for nothing. So a doubtful crop is turned. Each turn is one
 * more chance of a false answer, so only a sure one replaces the first. In any
 * thread. */
static void
run_model (Look *look)
{
  /* More cameras are on their side than upside down. */
  static const guint order[GST_CL_TURNS] = { 0, 1, 3, 2 };
  guint8 *pictures =
      _gst_cl_storage_map (look->crop, GST_MAP_READ, &look->error);
  GstClAnswer *answer = &look->answer;
  const guint first = look->turn;

  if (!pictures)
    return;
  for (guint i = 0; i < GST_CL_TURNS && !look->is_upright; i++) {
    const guint turn = (first + order[i]) % GST_CL_TURNS;
    GstClFindings found;

    if (!infer (look, pictures, turn, &found))
      break;

    gdouble person = found.sightings[GST_CL_CATEGORY_PERSON].label.confidence,
            vehicle = found.sightings[GST_CL_CATEGORY_VEHICLE].label.confidence;
    answer->any_person = MAX (answer->any_person, person);
    look->is_upright = MAX (person, vehicle) >= UPRIGHT_SCORE;
    if (i == 0 || look->is_upright) {
      g_free (answer->findings.classes);
      answer->findings = found;
      look->turn = turn;
    } else {
      g_free (found.classes);
    }
  }
  _gst_cl_storage_unmap (look->crop, NULL);
}

static void
run_for_camera (gpointer data)
{
  Look *look = data;

  run_model (look);
  g_async_queue_push (look->element->done, look);
}

static gboolean
take_answer (GstClClassify *self, Look *look, GError **error)
{
  if (look->error) {
    g_propagate_error (error, g_steal_pointer (&look->error));
    return FALSE;
  }

  const GstClSighting *sightings = look->answer.findings.sightings;
  GstClLabel best = { 0 };
  for (guint c = 0; c < GST_CL_CATEGORY_COUNT; c++)
    best = sightings[c].label.confidence > best.confidence ?
        sightings[c].label :
        best;
  GST_DEBUG_OBJECT (self,
      "a look at object %d finds %s, %.2f, turned by %u degrees", look->id,
      gst_cl_label_name (&best), best.confidence,
      look->turn * 360 / GST_CL_TURNS);
  self->upright[look->turn] += look->is_upright;
  gst_cl_looks_add (self->history, look->id, &look->answer);
  return TRUE;
}

static gboolean
upstream_is_live (GstClClassify *self)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  gboolean is_live = FALSE;

  if (gst_pad_peer_query (GST_BASE_TRANSFORM_SINK_PAD (self), query))
    gst_query_parse_latency (query, &is_live, NULL, NULL);
  return is_live;
}

/* Prepares @look for @object. FALSE if that is outside the frame. */
static gboolean
aim (GstClClassify *self, const GstClObject *object, Look *look)
{
  GstClStorage *crop = look->crop ?
      look->crop :
      _gst_cl_storage_new (self->parent.context,
          GST_CL_TURNS * gst_cl_model_input_size (self->model));

  g_free (look->answer.findings.classes);
  *look = (Look){
    .element = self,
    .crop = crop,
    .id = object->id,
    .answer.object = gst_cl_rect_from_box (&object->box),
  };
  for (guint turn = 1; turn < GST_CL_TURNS; turn++) {
    if (self->upright[turn] > self->upright[look->turn])
      look->turn = turn;
  }
  return gst_cl_crop_place (&look->place, &object->box,
      &self->parent.input.video,
      (const gint[]){ self->model->width, self->model->height },
      gst_cl_looks_is_close (self->history, object->id));
}

/* Chooses the frame's looks. Without any, its pixels stay where they are. */
static gboolean
gst_cl_classify_prepare (GstClTransform *trans, GstClJob *job, GstBuffer *input)
{
  GstClClassify *self = GST_CL_CLASSIFY (trans);
  const GstSegment *segment = &GST_BASE_TRANSFORM (self)->segment;
  const GstVideoInfo *info = &trans->input.video;
  const GstClObject *object;

  GST_CL_SNAPSHOT (self, params, self->current);
  if (self->has_new_caps)
    self->is_live = upstream_is_live (self);
  if (self->is_waiting && g_async_queue_try_pop (self->done)) {
    self->is_waiting = FALSE;
    take_answer (self, &self->looks[0], _gst_cl_job_error (job));
  }

  gst_cl_timeline_frame (&self->time, segment, info, input);
  g_clear_pointer (&self->objects, g_array_unref);
  self->objects = gst_cl_boxes_read (input, info, segment, &self->time.now);
  gst_cl_boxes_check_ids (&self->ids, self, self->objects);
  gst_cl_looks_see (self->history, self->objects, self->time.now.elapsed);

  self->count = 0;
  while (!self->is_waiting && self->count < (self->is_live ? 1 : MOST_LOOKS) &&
      (object = gst_cl_looks_take_next (self->history, &self->current,
           self->objects, info->width, info->height))) {
    if (aim (self, object, &self->looks[self->count]))
      self->count++;
    else
      gst_cl_looks_add (self->history, object->id, NULL);
  }
  return self->count > 0 || (self->has_new_caps && !self->is_waiting);
}

static void
gst_cl_classify_record (
    GstClTransform *trans, GstClJob *job, const GstClFrame *frame)
{
  GstClClassify *self = GST_CL_CLASSIFY (trans);
  const gboolean is_yolox = self->decoding.family == GST_CL_FAMILY_YOLOX;
  const gdouble range = is_yolox ? 1 : G_MAXUINT8;
  const GstClTensorType type =
      self->model->is_half ? GST_CL_TENSOR_FLOAT16 : GST_CL_TENSOR_FLOAT32;
  const GstClTensorParams params = {
    .color = is_yolox ? GST_CL_TENSOR_BGR : GST_CL_TENSOR_RGB,
    .layout = GST_CL_TENSOR_NCHW,
    .encoding = { .type = type, .quant_scale = 1 },
    .interpolation = GST_CL_INTERPOLATION_LINEAR,
    .pad_value = PAD_VALUE,
    .std = { range, range, range },
  };

  if (!frame->in)
    return;
  /* New caps get a crop that nobody looks at, so that no later frame waits for
   * the compiler. */
  if (self->count == 0)
    aim (self, &(GstClObject){ .box = { .width = 1, .height = 1 } },
        &self->looks[0]);
  for (guint i = 0; i < MAX (self->count, 1); i++)
    gst_cl_cropper_run (job, &self->cropper, frame->in, &self->looks[i].place,
        _gst_cl_job_bind_storage (job, self->looks[i].crop, GST_MAP_WRITE),
        &params);
  self->has_new_caps = FALSE;
}

static GstFlowReturn
gst_cl_classify_complete (
    GstClTransform *trans, GstBuffer *buffer, GError **error)
{
  GstClClassify *self = GST_CL_CLASSIFY (trans);

  if (self->is_live && self->count > 0) {
    self->is_waiting = TRUE;
    gst_cl_model_enqueue (self->model, run_for_camera, &self->looks[0]);
  }
  for (guint i = 0; !self->is_live && i < self->count; i++) {
    run_model (&self->looks[i]);
    if (!take_answer (self, &self->looks[i], error))
      return GST_FLOW_ERROR;
  }

  for (guint i = 0; i < self->objects->len; i++) {
    GstClObject *object = &g_array_index (self->objects, GstClObject, i);

    if (object->has_id)
      object->label =
          gst_cl_looks_get_label (self->history, &self->current, object);
  }
  gst_cl_objects_attach_labels (buffer, &trans->input.video, self->objects,
      self->model_name, &self->time.now);
  return GST_FLOW_OK;
}

static gboolean
gst_cl_classify_set_caps (
    GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  GST_CL_CLASSIFY (trans)->has_new_caps = TRUE;
  return GST_BASE_TRANSFORM_CLASS (parent_class)
      ->set_caps (trans, incaps, outcaps);
}

static gboolean
gst_cl_classify_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  GstClClassify *self = GST_CL_CLASSIFY (trans);

  if (gst_cl_event_is_end (event))
    gst_cl_boxes_check_ids (&self->ids, self, NULL);
  if (GST_EVENT_TYPE (event) == GST_EVENT_GAP) {
    gst_cl_timeline_gap (&self->time, &trans->segment, event);
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP ||
      gst_cl_event_is_offline (event)) {
    /* Another tracker may use its ids again. */
    gst_cl_timeline_restart (&self->time);
    gst_cl_looks_free (self->history);
    self->history = gst_cl_looks_new (self->labels);
    memset (self->upright, 0, sizeof self->upright);
  }
  return GST_BASE_TRANSFORM_CLASS (parent_class)->sink_event (trans, event);
}

static GArray *
read_labels (GstClClassify *self, GError **error)
{
  g_autofree gchar *path = NULL;
  GstClFamily family;
  gboolean is_guess = FALSE;

  g_object_get (self, "family", &family, "labels", &path, NULL);
  if (!gst_cl_decoding_init (&self->decoding, self->model, family, error))
    return NULL;

  GArray *labels = gst_cl_names_read (self->model, path && *path ? path : NULL,
      self->decoding.classes, &is_guess, error);
  if (labels &&
      !gst_cl_decoding_check (&self->decoding, self->model,
          &self->model->sample, labels->len, error))
    g_clear_pointer (&labels, g_array_unref);
  if (labels && is_guess)
    GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS,
        ("The model does not name or count its classes, so they are taken to "
         "be COCO's. If they are not, give it a file of labels."),
        (NULL));
  return labels;
}

static gboolean
gst_cl_classify_start (GstBaseTransform *trans)
{
  GstClClassify *self = GST_CL_CLASSIFY (trans);
  g_autofree gchar *path = NULL, *provider = NULL;
  g_autoptr (GError) error = NULL;
  GArray *labels = NULL;

  g_object_get (self, "model", &path, "provider", &provider, NULL);
  if (!path || !*path)
    gst_cl_settings_error (
        &error, "clclassify needs a model: set it to an ONNX file");
  else if ((self->model = gst_cl_model_obtain (
                path, provider ? provider : "cpu", &error)))
    labels = read_labels (self, &error);
  if (!labels) {
    g_clear_pointer (&self->model, gst_cl_model_release);
    _gst_cl_post_error (GST_ELEMENT (self), error);
    return FALSE;
  }

  GST_OBJECT_LOCK (self);
  self->labels = labels;
  GST_OBJECT_UNLOCK (self);
  g_autofree gchar *file = g_filename_display_basename (path);
  self->model_name = g_strndup (file,
      strlen (file) -
          (g_str_has_suffix (file, ".onnx") ? strlen (".onnx") : 0));
  self->history = gst_cl_looks_new (labels);
  self->done = g_async_queue_new ();
  return TRUE;
}

static gboolean
gst_cl_classify_stop (GstBaseTransform *trans)
{
  GstClClassify *self = GST_CL_CLASSIFY (trans);

  if (self->is_waiting)
    g_async_queue_pop (self->done);
  self->is_waiting = FALSE;
  for (guint i = 0; i < MOST_LOOKS; i++) {
    g_clear_pointer (&self->looks[i].crop, _gst_cl_storage_free);
    g_clear_pointer (&self->looks[i].answer.findings.classes, g_free);
    g_clear_error (&self->looks[i].error);
  }
  GST_OBJECT_LOCK (self);
  g_clear_pointer (&self->labels, g_array_unref);
  GST_OBJECT_UNLOCK (self);
  g_clear_pointer (&self->done, g_async_queue_unref);
  g_clear_pointer (&self->objects, g_array_unref);
  g_clear_pointer (&self->history, gst_cl_looks_free);
  g_clear_pointer (&self->model, gst_cl_model_release);
  g_clear_pointer (&self->model_name, g_free);
  gst_cl_cropper_clear (&self->cropper);
  memset (self->upright, 0, sizeof self->upright);
  self->time = (GstClTimeline){ 0 };
  self->ids = (GstClIdCheck){ 0 };
  return TRUE;
}

static void
gst_cl_classify_get_property (
    GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GstClClassify *self = GST_CL_CLASSIFY (object);

  if (id != PROP_KNOWN_LABELS) {
    gst_cl_settings_get (object, id, value, pspec);
    return;
  }

  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();
  GST_OBJECT_LOCK (self);
  for (guint i = 0; self->labels && i < self->labels->len; i++) {
    if (g_array_index (self->labels, GstClLabel, i).name)
      g_strv_builder_add (
          names, g_array_index (self->labels, GstClLabel, i).name);
  }
  GST_OBJECT_UNLOCK (self);
  g_value_take_boxed (value, g_strv_builder_end (names));
}

#define FIELD(field) GST_CL_FIELD (GstClClassify, field)

static void
install_properties (GstClClassifyClass *klass)
{
  static const GEnumValue families[] = {
    { GST_CL_FAMILY_AUTO, "Tell it by the output", "auto" },
    { GST_CL_FAMILY_YOLOX, "YOLOX", "yolox" },
    { GST_CL_FAMILY_YOLOV5, "YOLOv5, YOLOv6 and MegaDetector 5", "yolov5" },
    { GST_CL_FAMILY_YOLOV8, "YOLOv8 and YOLO11", "yolov8" },
    { GST_CL_FAMILY_YOLOV10, "YOLOv10, YOLO26 and MegaDetector 6", "yolov10" },
    { 0 },
  };

  gst_cl_settings_install (klass, FIELD (path),
      g_param_spec_string ("model", "Model", "A YOLO detector, as an ONNX file",
          NULL, GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, FIELD (family),
      g_param_spec_enum ("family", "Family", "The model's kind",
          gst_cl_settings_enum ("GstClClassifyFamily", families),
          GST_CL_FAMILY_AUTO, GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, FIELD (labels_path),
      g_param_spec_string ("labels", "Labels",
          "A text file with a name on each line (unset: the model's own, or "
          "COCO's)",
          NULL, GST_CL_PARAM_CAPS));
  gst_cl_settings_install (klass, FIELD (params.threshold),
      g_param_spec_double ("threshold", "Threshold",
          "The score, over its best looks, that gives an object a label", 0, 1,
          0.4, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, FIELD (params.max_looks),
      g_param_spec_uint ("max-looks", "Maximum looks",
          "The most frames in which an object is shown to the model while its "
          "size stays about the same",
          1, G_MAXINT, 6, GST_CL_PARAM_NUMBER));
  gst_cl_settings_install (klass, FIELD (provider),
      g_param_spec_string ("provider", "Provider",
          "ONNX Runtime's execution provider, such as openvino, with any "
          "options after a colon, as in cuda:device_id=1",
          "cpu", GST_CL_PARAM_CAPS));

  G_OBJECT_CLASS (klass)->get_property = gst_cl_classify_get_property;
  g_object_class_install_property (G_OBJECT_CLASS (klass), PROP_KNOWN_LABELS,
      g_param_spec_boxed ("known-labels", "Known labels",
          "The labels that it can give, from PAUSED on", G_TYPE_STRV,
          G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

static void
gst_cl_classify_class_init (GstClClassifyClass *klass)
{
  GstBaseTransformClass *trans_class = GST_BASE_TRANSFORM_CLASS (klass);
  GstClTransformClass *cl_class = GST_CL_TRANSFORM_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (classify_debug, "clclassify", 0, "Looks at objects");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Object classifier", "Filter/Analyzer/Video",
      "Names tracked objects with a neural detector", GST_CL_AUTHOR);
  gst_cl_transform_class_add_pads (
      klass, GST_CL_VIDEO_CAPS (GST_CL_PICTURE_FORMATS), NULL);
  install_properties (klass);
  gst_cl_metas_register ();

  trans_class->start = gst_cl_classify_start;
  trans_class->stop = gst_cl_classify_stop;
  trans_class->set_caps = gst_cl_classify_set_caps;
  trans_class->sink_event = gst_cl_classify_sink_event;
  cl_class->input_use = GST_CL_IMAGE_READ_COLOUR;
  cl_class->prepare = gst_cl_classify_prepare;
  cl_class->record = gst_cl_classify_record;
  cl_class->complete = gst_cl_classify_complete;
}

static void
gst_cl_classify_init (GstClClassify *self)
{
  gst_cl_settings_init (self);
}

static gboolean
plugin_init (GstPlugin *plugin)
{
  return gst_element_register (
      plugin, "clclassify", GST_RANK_NONE, gst_cl_classify_get_type ());
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, clvisiononnx,
    "Names for tracked objects, from ONNX Runtime", plugin_init, VERSION,
    "LGPL", GST_CL_PACKAGE_NAME, GST_CL_PACKAGE_ORIGIN)
