/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclmessages.h"

#include "gstclprotocol.h"

GstStructure *
gst_cl_message_new (const gchar *name, const GstClMoment *when)
{
  return gst_structure_new (name, "running-time", G_TYPE_UINT64,
      when->running_time, "stream-time", G_TYPE_UINT64, when->stream_time,
      NULL);
}

void
gst_cl_message_add_unix_time (GstStructure *structure, const GstClMoment *when)
{
  if (when->has_unix_time)
    gst_structure_set (
        structure, "unix-time", G_TYPE_UINT64, when->unix_time, NULL);
}

void
gst_cl_message_post (gpointer element, GstStructure *structure)
{
  gst_element_post_message (
      element, gst_message_new_element (element, structure));
}

static GValue
array_of_ints (const gint *numbers, guint count)
{
  GValue array = G_VALUE_INIT;

  gst_value_array_init (&array, count);
  for (guint i = 0; i < count; i++) {
    GValue number = G_VALUE_INIT;

    g_value_set_int (g_value_init (&number, G_TYPE_INT), numbers[i]);
    gst_value_array_append_and_take_value (&array, &number);
  }
  return array;
}

static GValue
array_of_box (const GstClBox *box)
{
  const gint numbers[] = { box->x, box->y, box->width, box->height };

  return array_of_ints (numbers, G_N_ELEMENTS (numbers));
}

static GValue
array_of_boxes (const GArray *boxes)
{
  GValue array = G_VALUE_INIT;

  gst_value_array_init (&array, boxes->len);
  for (guint i = 0; i < boxes->len; i++) {
    GValue box = array_of_box (&g_array_index (boxes, GstClBox, i));

    gst_value_array_append_and_take_value (&array, &box);
  }
  return array;
}

static GValue
array_of_names (const GPtrArray *names)
{
  GValue array = G_VALUE_INIT;

  gst_value_array_init (&array, names->len);
  for (guint i = 0; i < names->len; i++) {
    GValue name = G_VALUE_INIT;

    g_value_set_string (g_value_init (&name, G_TYPE_STRING), names->pdata[i]);
    gst_value_array_append_and_take_value (&array, &name);
  }
  return array;
}

static void
take_field (GstStructure *structure, const gchar *name, GValue value)
{
  gst_structure_take_value (structure, name, &value);
}

static gint
compare_names (gconstpointer a, gconstpointer b)
{
  return g_strcmp0 (*(const gchar *const *) a, *(const gchar *const *) b);
}

/* Each different label or category, sorted. */
static GValue
array_of_labels (const GArray *labels, gboolean categories)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();

  for (guint i = 0; i < labels->len; i++) {
    const GstClLabel *label = &g_array_index (labels, GstClLabel, i);
    const gchar *name = categories ? gst_cl_category_name (label->category) :
                                     gst_cl_label_name (label);

    if (!g_ptr_array_find_with_equal_func (names, name, g_str_equal, NULL))
      g_ptr_array_add (names, (gpointer) name);
  }
  g_ptr_array_sort (names, compare_names);
  return array_of_names (names);
}

typedef struct {
  const gchar *label;
  guint count;
} Kind;

static gint
commonest_first (gconstpointer one, gconstpointer other)
{
  const Kind *a = one, *b = other;

  /* Those with no label come last. */
  if (!a->label || !b->label)
    return !a->label - !b->label;
  return a->count != b->count ? (a->count > b->count ? -1 : 1) :
                                g_strcmp0 (a->label, b->label);
}

/* A user's own labels may be in any language, so only known ones get a plural.
 */
static void
append_kind (GString *text, const Kind *kind)
{
  static const gchar *const irregular[][2] = { { "person", "people" },
    { "people", "people" }, { "man", "men" }, { "woman", "women" },
    { "human body", "human bodies" }, { "human foot", "human feet" },
    { "sheep", "sheep" }, { "cattle", "cattle" }, { "deer", "deer" },
    { "fish", "fish" }, { "mouse", "mice" }, { "goose", "geese" },
    { "canary", "canaries" }, { "butterfly", "butterflies" },
    { "ostrich", "ostriches" }, { "bat (animal)", "bats" },
    { "jaguar (animal)", "jaguars" } };
  const gchar *word = kind->label ? kind->label : "object", *ending = "";

  if (kind->count > 1 &&
      (!kind->label || gst_cl_category_of (word) != GST_CL_CATEGORY_OTHER))
    ending = g_str_has_suffix (word, "s") || g_str_has_suffix (word, "x") ?
        "es" :
        "s";
  for (guint i = 0; *ending && i < G_N_ELEMENTS (irregular); i++) {
    if (g_ascii_strcasecmp (word, irregular[i][0]) == 0) {
      word = irregular[i][1];
      ending = "";
    }
  }
  g_string_append_printf (
      text, "%s%u %s%s", text->len ? ", " : "", kind->count, word, ending);
}

/* An array of GstClLabel in words, such as "2 people, 1 car". */
static gchar *
describe_labels (const GArray *labels)
{
  g_autoptr (GArray) kinds = g_array_new (FALSE, FALSE, sizeof (Kind));
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < labels->len; i++) {
    Kind kind = { .label = g_array_index (labels, GstClLabel, i).name };
    guint k = 0;

    while (k < kinds->len && g_array_index (kinds, Kind, k).label != kind.label)
      k++;
    if (k == kinds->len)
      g_array_append_val (kinds, kind);
    g_array_index (kinds, Kind, k).count++;
  }
  g_array_sort (kinds, commonest_first);
  for (guint k = 0; k < kinds->len; k++)
    append_kind (text, &g_array_index (kinds, Kind, k));
  return g_string_free (text, FALSE);
}

GstStructure *
gst_cl_message_new_motion (const GstClEventNotice *notice, gboolean with_labels)
{
  static const gchar *const kinds[] = {
    [GST_CL_EVENT_BEGIN] = "motion_begin",
    [GST_CL_EVENT_MOTION] = "motion",
    [GST_CL_EVENT_FINISH] = "motion_finished",
  };
  GstStructure *s = gst_cl_message_new ("motion", &notice->when);

  if (notice->kind != GST_CL_EVENT_FINISH)
    take_field (s, "boxes", array_of_boxes (notice->boxes));
  gst_structure_set (s, "event", G_TYPE_UINT, notice->event, NULL);
  take_field (s, "ids",
      array_of_ints ((const gint *) notice->ids->data, notice->ids->len));
  take_field (s, "zones", array_of_names (notice->zones));
  if (with_labels) {
    take_field (s, "labels", array_of_labels (notice->labels, FALSE));
    take_field (s, "categories", array_of_labels (notice->labels, TRUE));
  }
  if (with_labels && notice->kind == GST_CL_EVENT_FINISH) {
    g_autofree gchar *words = describe_labels (notice->labels);

    gst_structure_set (s, "description", G_TYPE_STRING, words, NULL);
  }
  gst_cl_message_add_unix_time (s, &notice->when);
  /* Programs written for motioncells tell the kind by the last field. */
  gst_structure_set (
      s, kinds[notice->kind], G_TYPE_UINT64, notice->when.pts, NULL);
  return s;
}

void
gst_cl_message_post_count (const GstClCountNotice *notice, gpointer element)
{
  gboolean crossing = notice->kind < GST_CL_COUNT_ENTER;
  const gchar *kind = gst_cl_count_kind_name (notice->kind);
  GstStructure *s =
      gst_cl_message_new (crossing ? "crossing" : "zone", &notice->when);

  gst_structure_set (s, "id", G_TYPE_INT, notice->id, NULL);
  if (crossing)
    gst_structure_set (s, "line", G_TYPE_STRING, notice->name, "direction",
        G_TYPE_STRING, kind, NULL);
  else
    gst_structure_set (s, "zone", G_TYPE_STRING, notice->name, "kind",
        G_TYPE_STRING, kind, "seconds", G_TYPE_DOUBLE, notice->seconds, NULL);
  gst_structure_set (
      s, "label", G_TYPE_STRING, gst_cl_label_name (&notice->label), NULL);
  gst_cl_message_add_unix_time (s, &notice->when);
  gst_structure_set (s, "category", G_TYPE_STRING,
      gst_cl_category_name (notice->label.category), NULL);
  gst_cl_message_post (element, s);
}

void
gst_cl_message_post_object (const GstClRosterNotice *notice, gpointer element)
{
  static const gchar *const kinds[] = {
    [GST_CL_ROSTER_APPEAR] = "appear",
    [GST_CL_ROSTER_LABEL] = "label",
    [GST_CL_ROSTER_LEAVE] = "leave",
  };
  GstStructure *s = gst_cl_message_new ("object", &notice->place.when);

  gst_structure_set (s, "id", G_TYPE_INT, notice->id, NULL);
  take_field (s, "box", array_of_box (&notice->place.box));
  gst_structure_set (s, "score", G_TYPE_DOUBLE, notice->score, "label",
      G_TYPE_STRING, gst_cl_label_name (&notice->label), "category",
      G_TYPE_STRING, gst_cl_category_name (notice->label.category),
      "confidence", G_TYPE_DOUBLE, notice->label.confidence, NULL);
  take_field (s, "events",
      array_of_ints ((const gint *) notice->events->data, notice->events->len));
  gst_cl_message_add_unix_time (s, &notice->place.when);
  gst_structure_set (s, "kind", G_TYPE_STRING, kinds[notice->kind], NULL);
  gst_cl_message_post (element, s);
}

gboolean
gst_cl_event_is_offline (GstEvent *event)
{
  return GST_EVENT_TYPE (event) == GST_EVENT_CUSTOM_DOWNSTREAM &&
      gst_event_has_name (event, GST_CL_OFFLINE);
}

gboolean
gst_cl_event_is_end (GstEvent *event)
{
  return GST_EVENT_TYPE (event) == GST_EVENT_EOS ||
      GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT_DONE ||
      gst_cl_event_is_offline (event);
}
