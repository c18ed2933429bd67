/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclmodel.h"

#include <math.h>
#include <string.h>

#include "gstclprovider.h"

/* The side of the picture for a model that takes any. A crop of one object
 * needs no more, and every family's strides divide it. */
#define FREE_SIDE 320
/* As clyuvnorm's `width`. */
#define LARGEST_SIDE 16384
/* A small detector gains nothing from more. */
#define MOST_THREADS 8

typedef struct {
  GstClModel public;
  /* Under the lock. */
  gchar *key;
  guint users;

  OrtSession *session;
  OrtMemoryInfo *memory;
  gchar *input, *output;
  GThreadPool *thread;
} Model;

typedef struct {
  GDestroyNotify func;
  gpointer data;
} Task;

static GMutex lock;
static GList *models;
/* They last as long as the process. */
static const OrtApi *api;
static OrtEnv *environment;
static OrtAllocator *allocator;

gboolean
gst_cl_model_fail (
    const GstClModel *model, GError **error, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *cause = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autofree gchar *text =
      g_strdup_printf ("Cannot use the model %s: %s", model->path, cause);
  g_autofree gchar *valid = g_utf8_make_valid (text, -1);
  g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
      g_strchomp (valid));
  return FALSE;
}

/* Takes @status. */
static gboolean
check (Model *self, OrtStatus *status, GError **error)
{
  if (!status)
    return TRUE;

  gst_cl_model_fail (&self->public, error, "%s",
      api->GetErrorCode (status) == ORT_INVALID_PROTOBUF ?
          "it is not an ONNX file" :
          api->GetErrorMessage (status));
  api->ReleaseStatus (status);
  return FALSE;
}

#define CALL(function, ...) check (self, api->function (__VA_ARGS__), error)

static gchar *
take_string (gchar *text)
{
  gchar *copy = g_strdup (text);

  if (text)
    allocator->Free (allocator, text);
  return copy;
}

static gboolean
open_session (Model *self, const gchar *provider, GError **error)
{
  OrtSessionOptions *options = NULL;

  if (!g_file_test (self->public.path, G_FILE_TEST_IS_REGULAR))
    return gst_cl_model_fail (&self->public, error, "there is no such file");
  if (!api && !(api = OrtGetApiBase ()->GetApi (ORT_API_VERSION)))
    return gst_cl_model_fail (&self->public, error,
        "ONNX Runtime is older than the one that this was built with");

  /* Its threads would spin after each run, on the cores that decode. */
  gboolean ok = (environment ||
                    CALL (CreateEnv, ORT_LOGGING_LEVEL_FATAL, "clclassify",
                        &environment)) &&
      CALL (GetAllocatorWithDefaultOptions, &allocator) &&
      CALL (CreateCpuMemoryInfo, OrtArenaAllocator, OrtMemTypeDefault,
          &self->memory) &&
      CALL (CreateSessionOptions, &options) &&
      CALL (AddSessionConfigEntry, options, "session.intra_op.allow_spinning",
          "0") &&
      CALL (SetIntraOpNumThreads, options,
          MIN (g_get_num_processors (), MOST_THREADS)) &&
      check (self, gst_cl_provider_append (api, options, provider), error) &&
      CALL (CreateSession, environment, self->public.path, options,
          &self->session);
  api->ReleaseSessionOptions (options);
  return ok;
}

static gchar *
describe_shape (const gint64 *sides, gsize count)
{
  GString *text = g_string_new (NULL);

  for (gsize i = 0; i < count; i++) {
    g_string_append (text, i ? " x " : "");
    if (sides[i] < 0)
      g_string_append (text, "any");
    else
      g_string_append_printf (text, "%" G_GINT64_FORMAT, sides[i]);
  }
  return g_string_free (text, FALSE);
}

/* Reads the @sides of a tensor of floats, which must have @rank of them, and a
 * batch of one. @what and @wanted are for the error. */
static gboolean
read_shape (Model *self, const OrtTensorTypeAndShapeInfo *tensor, gsize rank,
    gint64 *sides, gboolean *is_half, const gchar *what, const gchar *wanted,
    GError **error)
{
  ONNXTensorElementDataType type;
  gsize count;

  if (!tensor)
    return gst_cl_model_fail (
        &self->public, error, "its %s is not a tensor", what);
  if (!CALL (GetTensorElementType, tensor, &type) ||
      !CALL (GetDimensionsCount, tensor, &count))
    return FALSE;

  g_autofree gint64 *all = g_new0 (gint64, count + 1);
  if (!CALL (GetDimensions, tensor, all, count))
    return FALSE;

  g_autofree gchar *shape = describe_shape (all, count);
  if (count != rank || all[0] > 1 || all[0] == 0 ||
      (rank == 4 && all[1] != 3 && all[1] >= 0))
    return gst_cl_model_fail (&self->public, error,
        "its %s is %s, and a YOLO detector's is %s", what, shape, wanted);
  memcpy (sides, all, rank * sizeof *all);
  *is_half = type == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16;
  return *is_half || type == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT ||
      gst_cl_model_fail (
          &self->public, error, "its %s is neither float32 nor float16", what);
}

static gboolean
read_input (Model *self, GError **error)
{
  const OrtTensorTypeAndShapeInfo *tensor;
  OrtTypeInfo *type = NULL;
  gint64 sides[4] = { 0 };
  gsize count;

  if (!CALL (SessionGetInputCount, self->session, &count))
    return FALSE;
  if (count != 1)
    return gst_cl_model_fail (&self->public, error,
        "it has %" G_GSIZE_FORMAT " inputs, and a YOLO detector has one",
        count);

  gboolean ok = CALL (SessionGetInputTypeInfo, self->session, 0, &type) &&
      CALL (CastTypeInfoToTensorInfo, type, &tensor) &&
      read_shape (self, tensor, 4, sides, &self->public.is_half, "input",
          "1 x 3 x height x width", error);
  api->ReleaseTypeInfo (type);
  if (ok && MAX (sides[2], sides[3]) > LARGEST_SIDE)
    return gst_cl_model_fail (&self->public, error,
        "its input is larger than %d pixels", LARGEST_SIDE);
  self->public.height = sides[2] > 0 ? sides[2] : FREE_SIDE;
  self->public.width = sides[3] > 0 ? sides[3] : FREE_SIDE;
  return ok;
}

static gboolean
read_names (Model *self, GError **error)
{
  OrtModelMetadata *metadata = NULL;
  gchar *input = NULL, *output = NULL, *names = NULL;
  gboolean ok =
      CALL (SessionGetInputName, self->session, 0, allocator, &input) &&
      CALL (SessionGetOutputName, self->session, 0, allocator, &output) &&
      CALL (SessionGetModelMetadata, self->session, &metadata) &&
      CALL (ModelMetadataLookupCustomMetadataMap, metadata, allocator, "names",
          &names);

  api->ReleaseModelMetadata (metadata);
  self->input = take_string (input);
  self->output = take_string (output);
  self->public.names = take_string (names);
  return ok;
}

/* A run on a black picture shows the output's layout even where the file does
 * not say, and finds most faults before any video is read. */
static gboolean
try_out (Model *self, GError **error)
{
  g_autofree gpointer picture =
      g_malloc0 (gst_cl_model_input_size (&self->public));

  return gst_cl_model_run (&self->public, picture, &self->public.sample, error);
}

static void
do_task (gpointer data, gpointer unused)
{
  g_autofree Task *task = data;

  task->func (task->data);
}

static void
free_model (Model *self)
{
  g_thread_pool_free (self->thread, FALSE, TRUE);
  if (api) {
    api->ReleaseSession (self->session);
    api->ReleaseMemoryInfo (self->memory);
  }
  g_free (self->input);
  g_free (self->output);
  g_free (self->public.sample.values);
  g_free (self->public.names);
  g_free (self->public.path);
  g_free (self->key);
  g_free (self);
}

GstClModel *
gst_cl_model_obtain (const gchar *path, const gchar *provider, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  g_autofree gchar *name = gst_cl_provider_fold (provider);
  g_autofree gchar *file = g_canonicalize_filename (path, NULL);
  g_autofree gchar *key = g_strconcat (name, "\n", file, NULL);

  for (GList *link = models; link; link = link->next) {
    Model *model = link->data;

    if (g_str_equal (model->key, key)) {
      model->users++;
      return &model->public;
    }
  }

  Model *self = g_new (Model, 1);
  *self = (Model){
    .public = { .path = g_strdup (path) },
    .key = g_steal_pointer (&key),
    .users = 1,
    .thread = g_thread_pool_new (do_task, NULL, 1, FALSE, NULL),
  };
  if (!open_session (self, name, error) || !read_input (self, error) ||
      !read_names (self, error) || !try_out (self, error)) {
    free_model (self);
    return NULL;
  }
  models = g_list_prepend (models, self);
  return &self->public;
}

void
gst_cl_model_release (GstClModel *model)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  Model *self = (Model *) model;

  if (--self->users == 0) {
    models = g_list_remove (models, self);
    free_model (self);
  }
}

void
gst_cl_model_enqueue (GstClModel *model, GDestroyNotify func, gpointer data)
{
  g_thread_pool_push (((Model *) model)->thread,
      g_memdup2 (&(Task){ .func = func, .data = data }, sizeof (Task)), NULL);
}

gsize
gst_cl_model_input_size (const GstClModel *model)
{
  return (gsize) model->width * model->height * 3 * (model->is_half ? 2 : 4);
}

static gfloat
from_half (guint16 bits)
{
  gint exponent = bits >> 10 & 31, fraction = bits & 1023;
  gfloat size = exponent == 31 ?
      (fraction ? NAN : INFINITY) :
      ldexpf (fraction + (exponent ? 1024 : 0), MAX (exponent, 1) - 25);

  return bits >> 15 ? -size : size;
}

static gboolean
read_output (
    Model *self, OrtValue *value, GstClModelOutput *output, GError **error)
{
  OrtTensorTypeAndShapeInfo *tensor = NULL;
  gboolean is_half = FALSE;
  gint64 sides[3] = { 0 };
  gpointer data = NULL;
  gboolean ok = CALL (GetTensorTypeAndShape, value, &tensor) &&
      read_shape (self, tensor, 3, sides, &is_half, "output",
          "a table of boxes and their scores", error) &&
      CALL (GetTensorMutableData, value, &data);

  api->ReleaseTensorTypeAndShapeInfo (tensor);
  if (!ok)
    return FALSE;

  gsize count = sides[1] * sides[2];
  g_autofree gfloat *values = g_new (gfloat, count);
  for (gsize i = 0; i < count; i++) {
    values[i] =
        is_half ? from_half (((guint16 *) data)[i]) : ((gfloat *) data)[i];
    if (isnan (values[i]))
      return gst_cl_model_fail (&self->public, error, "its output has NaNs");
  }
  *output = (GstClModelOutput){
    .values = g_steal_pointer (&values),
    .rows = sides[1],
    .columns = sides[2],
  };
  return TRUE;
}

gboolean
gst_cl_model_run (GstClModel *model, gpointer picture, GstClModelOutput *output,
    GError **error)
{
  Model *self = (Model *) model;
  const gint64 shape[] = { 1, 3, model->height, model->width };
  OrtValue *in = NULL, *out = NULL;
  gboolean ok =
      CALL (CreateTensorWithDataAsOrtValue, self->memory, picture,
          gst_cl_model_input_size (model), shape, G_N_ELEMENTS (shape),
          model->is_half ? ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16 :
                           ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
          &in) &&
      CALL (Run, self->session, NULL, (const gchar *const *) &self->input,
          (const OrtValue *const *) &in, 1,
          (const gchar *const *) &self->output, 1, &out) &&
      read_output (self, out, output, error);

  api->ReleaseValue (in);
  api->ReleaseValue (out);
  return ok;
}
