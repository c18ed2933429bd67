/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstcljoin.h"

#include "gstcldate.h"
#include "gstclsource.h"

#include <string.h>

/* How often a file that is being probed is looked at for timeouts. */
#define TICK SECONDS (0.25)

typedef struct {
  guint index;
  const gchar *path;
  /* Its key for sorting by name, and its path with no date or time. */
  gchar *order, *family;
  gint64 date;
  GstClockTimeDiff length;
  gboolean is_named;
} File;

static void
wake (const GstClPacket *packet, gpointer output)
{
  gst_cl_alarm_ring (&((GstClOutput *) output)->alarm);
}

/* Reads as far as the first picture, for the file's length and its date. */
static void
probe (File *file)
{
  g_autofree gchar *uri = gst_filename_to_uri (file->path, NULL);
  GstClOutput output = { .element = NULL };
  gint is_camera = FALSE;
  GstClRequest request = { .uri = uri,
    .fps_d = 1,
    .is_camera = &is_camera,
    .output = &output,
    .func = wake,
    .data = &output };
  GstClSource *source =
      gst_cl_source_new (&request, (GstClApproach){ .with_libav = FALSE }, 0);

  gst_cl_source_start (source);
  while (!gst_cl_feed_get_state (gst_cl_source_get_feed (source)).has_video &&
      gst_cl_source_poll (source))
    gst_cl_alarm_sleep (&output.alarm, TICK);

  GstClFacts facts = gst_cl_source_get_state (source).facts;
  file->length = MAX (gst_cl_source_get_duration (source), 0);
  if (!file->is_named)
    file->date =
        gst_cl_date_is_clip (file->path) ? facts.clip_date : facts.date;
  gst_cl_source_free (source);
}

static gint
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(File **) a)->order, (*(File **) b)->order);
}

static gint
compare_dates (gconstpointer a, gconstpointer b)
{
  gint64 first = (*(File **) a)->date, second = (*(File **) b)->date;

  return first == second ? compare_names (a, b) : first < second ? -1 : 1;
}

/* Whether more than half of the shorter file's time is the other's too. */
static gboolean
coincide (const File *a, const File *b)
{
  return a->date && b->date &&
      MIN (a->date + a->length, b->date + b->length) - MAX (a->date, b->date) >
      MIN (a->length, b->length) / 2;
}

static gboolean
any_coincide (const GPtrArray *some, const GPtrArray *others)
{
  for (guint i = 0; i < some->len; i++) {
    for (guint j = 0; j < others->len; j++) {
      if (coincide (some->pdata[i], others->pdata[j]))
        return TRUE;
    }
  }
  return FALSE;
}

/* Whether the files can be put in order by their dates. Containers' dates that
 * are too close for the files to follow each other are those of copying. */
static gboolean
have_clocks (GPtrArray *files)
{
  g_ptr_array_sort (files, compare_dates);
  for (guint i = 0; i < files->len; i++) {
    const File *file = files->pdata[i], *last = files->pdata[i - (i > 0)];

    if (!file->date ||
        (!(file->is_named && last->is_named) && file->date != last->date &&
            coincide (file, last)))
      return FALSE;
  }
  return TRUE;
}

static guint
count_alike (const gchar *a, const gchar *b)
{
  guint count = 0;

  for (; *a && *b; a++, b++)
    count += *a == *b;
  return count;
}

/* Adds a family's files to the camera with the most similar names that has
 * nothing at their times, or else to a new one. */
static void
assign (GPtrArray *cameras, GPtrArray *family)
{
  const gchar *name = ((File *) family->pdata[0])->family;
  GPtrArray *best = NULL;
  gint most = -1;

  for (guint i = 0; i < cameras->len; i++) {
    GPtrArray *camera = cameras->pdata[i];
    gint alike = count_alike (name, ((File *) camera->pdata[0])->family);

    if (alike > most && !any_coincide (camera, family)) {
      best = camera;
      most = alike;
    }
  }
  if (!best)
    g_ptr_array_add (cameras, best = g_ptr_array_new ());
  g_ptr_array_extend (best, family, NULL, NULL);
}

static void
describe (File *file)
{
  g_autofree gchar *path = g_canonicalize_filename (file->path, NULL);
  g_autofree gchar *shown = g_filename_display_name (path);

  /* Numbers count as numbers, so that part10 follows part9. */
  file->order = g_utf8_collate_key_for_filename (shown, -1);
  file->date = gst_cl_date_from_path (path, &file->family);
  file->is_named = file->date != 0;

  /* With no time in a name, any number in it may be the piece's. */
  if (!file->is_named)
    g_strdelimit (file->family, "0123456789", '0');
}

GPtrArray *
gst_cl_join_sort (const gchar *const *paths)
{
  guint count = g_strv_length ((GStrv) paths);
  g_autofree File *all = g_new0 (File, count);
  g_autoptr (GPtrArray) files = g_ptr_array_new ();
  g_autoptr (GPtrArray) cameras =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  GPtrArray *result =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  gboolean names_suffice = TRUE;

  for (guint i = 0; i < count; i++) {
    all[i] = (File){ .index = i, .path = paths[i] };
    describe (&all[i]);
    names_suffice &=
        all[i].is_named && g_str_equal (all[i].family, all->family);
    g_ptr_array_add (files, &all[i]);
  }
  for (guint i = 0; i < count && count > 1 && !names_suffice; i++)
    probe (&all[i]);

  g_ptr_array_sort (files, compare_names);
  while (files->len > 0) {
    g_autoptr (GPtrArray) family = g_ptr_array_new ();
    const gchar *name = ((File *) files->pdata[0])->family;

    for (guint i = 0; i < files->len; i++) {
      if (g_str_equal (((File *) files->pdata[i])->family, name))
        g_ptr_array_add (family, g_ptr_array_steal_index (files, i--));
    }
    assign (cameras, family);
  }

  for (guint i = 0; i < cameras->len; i++) {
    GPtrArray *camera = cameras->pdata[i];
    GArray *indices = g_array_new (FALSE, FALSE, sizeof (guint));

    if (!have_clocks (camera))
      g_ptr_array_sort (camera, compare_names);
    for (guint j = 0; j < camera->len; j++)
      g_array_append_val (indices, ((File *) camera->pdata[j])->index);
    g_ptr_array_add (result, indices);
  }
  for (guint i = 0; i < count; i++) {
    g_free (all[i].order);
    g_free (all[i].family);
  }
  return result;
}
