/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclcontext-private.h"

#include "gstclcores.h"
#include "gstcldriver.h"
#include "gstclerror.h"

#define GST_CAT_DEFAULT gst_cl_debug_category ()

/* A GWeakRef to each living context: one takes hundreds of milliseconds to
 * make, and as long again for each program. */
static GSList *living;
G_LOCK_DEFINE_STATIC (living);

G_DEFINE_TYPE (GstClContext, gst_cl_context, GST_TYPE_OBJECT);

/* A freed buffer's unmapping may still be queued, and Intel's runtime aborts if
 * the process exits meanwhile. */
static void
close_queue (cl_command_queue *queue)
{
  if (*queue)
    GST_CL_CALL (NULL, clFinish, *queue);
  GST_CL_RELEASE (clReleaseCommandQueue, queue);
}

static void
gst_cl_context_finalize (GObject *object)
{
  GstClContext *self = GST_CL_CONTEXT (object);

  g_clear_pointer (&self->compiler, gst_cl_compiler_free);
  close_queue (&self->upload);
  close_queue (&self->compute);
  close_queue (&self->download);
  GST_CL_RELEASE (clReleaseContext, &self->handle);
  g_clear_pointer (&self->device, _gst_cl_device_free);
  for (guint i = 0; i < G_N_ELEMENTS (self->submit_locks); i++)
    g_mutex_clear (&self->submit_locks[i]);

  G_OBJECT_CLASS (gst_cl_context_parent_class)->finalize (object);
}

static void
gst_cl_context_class_init (GstClContextClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_cl_context_finalize;
  /* A threshold that an application sets by name needs the category made. */
  gst_cl_debug_category ();
}

static void
gst_cl_context_init (GstClContext *self)
{
  for (guint i = 0; i < G_N_ELEMENTS (self->submit_locks); i++)
    g_mutex_init (&self->submit_locks[i]);
}

static gboolean
choose_memory_path (GstClContext *self, GError **error)
{
  g_autofree gchar *path = g_strdup (g_getenv ("GST_CL_MEMORY"));

  if (!path || !*g_strstrip (path)) {
    self->unified = self->device->shares_host_memory != CL_FALSE;
    return TRUE;
  }

  self->unified = g_ascii_strcasecmp (path, "unified") == 0;
  if (self->unified || g_ascii_strcasecmp (path, "discrete") == 0)
    return TRUE;

  g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
      "GST_CL_MEMORY=\"%s\" is neither \"discrete\" nor \"unified\"", path);
  return FALSE;
}

static gboolean
open_device (GstClContext *self, cl_context wrapped, GError **error)
{
  cl_command_queue *queues[] = { &self->upload, &self->compute,
    &self->download };
  cl_context_properties properties[] = { CL_CONTEXT_PLATFORM,
    (cl_context_properties) self->device->platform, 0 };
  g_autoptr (GstClDriverCall) call = gst_cl_driver_enter ();
  cl_int status;

  if (wrapped) {
    if (!GST_CL_CALL (error, clRetainContext, wrapped))
      return FALSE;
    self->handle = wrapped;
    self->wrapped = TRUE;
  } else {
    self->handle =
        clCreateContext (properties, 1, &self->device->id, NULL, NULL, &status);
    if (!gst_cl_check (status, "clCreateContext", error))
      return FALSE;
  }

  for (guint i = 0; i < G_N_ELEMENTS (queues); i++) {
    *queues[i] =
        clCreateCommandQueue (self->handle, self->device->id, 0, &status);
    if (!gst_cl_check (status, "clCreateCommandQueue", error))
      return FALSE;
  }

  self->compiler = gst_cl_compiler_new (self);
  gst_cl_driver_guard_exit ();
  gst_cl_cores_share_out (self);
  GST_INFO_OBJECT (self, "opened %s, with %s memory", self->device->name,
      self->unified ? "unified" : "discrete");
  return TRUE;
}

static GstClContext *
find_living (const GstClContext *like, cl_context wrapped)
{
  for (GSList *link = living, *next; link; link = next) {
    g_autoptr (GstClContext) other = g_weak_ref_get (link->data);

    next = link->next;
    if (!other) {
      g_weak_ref_clear (link->data);
      g_free (link->data);
      living = g_slist_delete_link (living, link);
    } else if (other->device->id == like->device->id &&
        other->unified == like->unified &&
        (other->handle == wrapped || (!wrapped && !other->wrapped))) {
      return g_steal_pointer (&other);
    }
  }
  return NULL;
}

/* Takes @device, which is NULL when @error is already set. */
static GstClContext *
obtain (GstClDevice *device, cl_context wrapped, GError **error)
{
  if (!device)
    return NULL;

  g_autoptr (GstClContext) fresh =
      gst_object_ref_sink (g_object_new (GST_TYPE_CL_CONTEXT, NULL));
  fresh->device = device;
  if (device->problem) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
        "%s cannot be used: %s", device->name, device->problem);
    return NULL;
  }
  if (!choose_memory_path (fresh, error))
    return NULL;

  G_LOCK (living);
  GstClContext *context = find_living (fresh, wrapped);
  if (!context && open_device (fresh, wrapped, error)) {
    context = g_steal_pointer (&fresh);
    living = g_slist_prepend (living, g_new (GWeakRef, 1));
    g_weak_ref_init (living->data, context);
  }
  G_UNLOCK (living);

  return context;
}

/**
 * gst_cl_list_devices:
 * @error: return location for an error
 *
 * Lists every OpenCL device. Each structure has the uint `index` and the string
 * `name`, either of which selects the device, the string `kind` (`gpu`, `cpu`
 * or `other`), and the boolean `default`, which is %TRUE for the one that an
 * element takes when its `device` is unset. A device that cannot run the
 * elements also has the string `problem`, which says why.
 *
 * Returns: (transfer full) (element-type GstStructure): the devices, or %NULL
 *     with @error set if there is none
 *
 * Since: 0.2
 */
GList *
gst_cl_list_devices (GError **error)
{
  g_autoptr (GPtrArray) devices = gst_cl_device_list (error);
  g_autoptr (GstClDevice) best = _gst_cl_device_find (NULL, NULL);
  GList *list = NULL;

  for (guint i = 0; devices && i < devices->len; i++) {
    const GstClDevice *device = devices->pdata[i];
    GstStructure *entry = gst_structure_new ("device", "index", G_TYPE_UINT, i,
        "name", G_TYPE_STRING, device->name, "kind", G_TYPE_STRING,
        gst_cl_device_get_kind (device), "default", G_TYPE_BOOLEAN,
        best && best->id == device->id, NULL);

    if (device->problem)
      gst_structure_set (
          entry, "problem", G_TYPE_STRING, device->problem, NULL);
    list = g_list_append (list, entry);
  }
  return list;
}

/**
 * gst_cl_context_new:
 * @device: (nullable): `gpu`, `cpu`, an index or part of a name. %NULL means
 *     `$GST_CL_DEVICE`, or else the best device.
 * @error: return location for an error
 *
 * Gets the process's context for a device, and makes it if there is none.
 *
 * Returns: (transfer full) (nullable): the context, or %NULL on error
 */
GstClContext *
gst_cl_context_new (const gchar *device, GError **error)
{
  return obtain (_gst_cl_device_find (device, error), NULL, error);
}

/**
 * gst_cl_context_new_wrapped: (skip)
 * @handle: the application's OpenCL context, which is retained
 * @device: the device of @handle on which the elements are to run
 * @error: return location for an error
 *
 * Returns: (transfer full) (nullable): the context, or %NULL on error
 */
GstClContext *
gst_cl_context_new_wrapped (
    cl_context handle, cl_device_id device, GError **error)
{
  g_return_val_if_fail (handle != NULL && device != NULL, NULL);

  return obtain (gst_cl_device_new (device, error), handle, error);
}

/**
 * gst_cl_context_get_handle: (skip)
 * @context: a #GstClContext
 *
 * Returns: the OpenCL context, which lives at least as long as @context
 */
cl_context
gst_cl_context_get_handle (GstClContext *context)
{
  g_return_val_if_fail (GST_IS_CL_CONTEXT (context), NULL);

  return context->handle;
}

/**
 * gst_cl_context_get_device: (skip)
 * @context: a #GstClContext
 *
 * Returns: the device on which the elements run
 */
cl_device_id
gst_cl_context_get_device (GstClContext *context)
{
  g_return_val_if_fail (GST_IS_CL_CONTEXT (context), NULL);

  return context->device->id;
}

/**
 * gst_cl_context_to_gst_context:
 * @context: a #GstClContext
 * @persistent: whether elements keep it when they go back to %GST_STATE_NULL.
 *     Applications usually want %TRUE.
 *
 * Returns: (transfer full): a #GstContext for gst_element_set_context()
 */
GstContext *
gst_cl_context_to_gst_context (GstClContext *context, gboolean persistent)
{
  g_return_val_if_fail (GST_IS_CL_CONTEXT (context), NULL);

  GstContext *shared = gst_context_new (GST_CL_CONTEXT_TYPE, persistent);
  gst_structure_set (gst_context_writable_structure (shared), "context",
      GST_TYPE_CL_CONTEXT, context, NULL);
  return shared;
}

/**
 * gst_cl_context_from_gst_context:
 * @context: a #GstContext
 *
 * Returns: (transfer full) (nullable): the #GstClContext in @context, if any
 */
GstClContext *
gst_cl_context_from_gst_context (GstContext *context)
{
  GstClContext *found = NULL;

  g_return_val_if_fail (GST_IS_CONTEXT (context), NULL);

  if (gst_context_has_context_type (context, GST_CL_CONTEXT_TYPE))
    gst_structure_get (gst_context_get_structure (context), "context",
        GST_TYPE_CL_CONTEXT, &found, NULL);
  return found;
}
