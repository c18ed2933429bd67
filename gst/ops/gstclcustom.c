/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gstclcustom.h"

#include "gstcllaunch.h"

struct _GstClCustom {
  /* The C that declares the uniforms and reads their values. */
  gchar *head;
  gchar *name, *text;
};

/* A uniform's value, as a kernel reads it. */
typedef union {
  cl_int integer;
  cl_float real;
} Value;

/* Returns the uniform's type in C, or NULL if it can have none. */
static const gchar *
read_uniform (const GValue *given, Value *value)
{
  g_auto (GValue) number = G_VALUE_INIT;
  GType type = G_VALUE_TYPE (given);

  g_value_init (&number, G_TYPE_DOUBLE);
  if (type == G_TYPE_BOOLEAN)
    g_value_set_double (&number, g_value_get_boolean (given));
  else if (type == G_TYPE_STRING || !g_value_transform (given, &number))
    return NULL;

  gdouble exact = g_value_get_double (&number);
  if (type == G_TYPE_DOUBLE || type == G_TYPE_FLOAT ||
      type == GST_TYPE_FRACTION) {
    value->real = exact;
    return "float";
  }
  if (exact < G_MININT32 || exact > G_MAXINT32)
    return NULL;
  value->integer = exact;
  return "int";
}

gchar *
gst_cl_uniforms_find_fault (const GstStructure *uniforms)
{
  /* Frame's own members, and the keywords that a person might take for a name.
   * The compiler tells of the others. */
  static const gchar *const taken[] = { "width", "height", "time", "auto",
    "bool", "case", "char", "const", "constant", "default", "double", "float",
    "global", "half", "int", "kernel", "local", "long", "private", "short",
    "signed", "static", "switch", NULL };

  for (gint i = 0; uniforms && i < gst_structure_n_fields (uniforms); i++) {
    const gchar *name = gst_structure_nth_field_name (uniforms, i);
    Value value;

    if (!g_regex_match_simple ("^[A-Za-z_][A-Za-z0-9_]*\\z", name, 0, 0))
      return g_strdup_printf ("uniforms: \"%s\" is no C identifier", name);
    if (g_strv_contains (taken, name))
      return g_strdup_printf (
          "uniforms: \"%s\" is a keyword, or is in Frame already", name);
    if (!read_uniform (gst_structure_get_value (uniforms, name), &value))
      return g_strdup_printf (
          "uniforms: \"%s\" is not a boolean, a real number "
          "or an integer that an int holds",
          name);
  }
  return NULL;
}

static gint
compare_names (gconstpointer one, gconstpointer other)
{
  return g_strcmp0 (*(const gchar *const *) one, *(const gchar *const *) other);
}

/* Sorted, so that their order in the property needs no compile. */
static GPtrArray *
list_names (const GstStructure *uniforms)
{
  GPtrArray *names = g_ptr_array_new ();

  for (gint i = 0; uniforms && i < gst_structure_n_fields (uniforms); i++)
    g_ptr_array_add (
        names, (gpointer) gst_structure_nth_field_name (uniforms, i));
  g_ptr_array_sort (names, compare_names);
  return names;
}

static gchar *
write_head (const GstStructure *uniforms)
{
  g_autoptr (GPtrArray) names = list_names (uniforms);
  g_autoptr (GString) members = g_string_new (""), reads = g_string_new ("");

  for (guint i = 0; i < names->len; i++) {
    const gchar *name = names->pdata[i];
    const gchar *type =
        read_uniform (gst_structure_get_value (uniforms, name), &(Value){ 0 });

    g_string_append_printf (members, "%s %s;\n", type, name);
    g_string_append_printf (
        reads, "frame->%s = as_%s (values[%u]);\n", name, type, i);
  }
  return g_strdup_printf (
      "typedef struct Frame {\n"
      "const struct gst_cl_reader *gst_cl_reader;\n"
      "int width, height;\nfloat time;\n%s} Frame;\n"
      "static inline __attribute__ ((always_inline)) void\n"
      "gst_cl_read_uniforms (Frame *frame, global const int *values) {\n%s}\n",
      members->str, reads->str);
}

/* What the first group of @pattern finds in our own text. */
static GPtrArray *
find_names (const gchar *pattern)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_MULTILINE, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);

  g_regex_match (regex, gst_cl_source_custom.text, 0, &match);
  for (; g_match_info_matches (match); g_match_info_next (match, NULL))
    g_ptr_array_add (names, g_match_info_fetch (match, 1));
  return names;
}

/* Our own text has names that a user may want too. So its functions and types
 * are renamed, and its macros end where the user's code starts. */
static void
append_our_text (GString *text)
{
  g_autoptr (GPtrArray) renamed = find_names (
      "^(?|((?!gst_cl_)[a-z]\\w*) \\(|\\} (\\w+);|constant \\w+ (\\w+)\\[)");
  g_autoptr (GPtrArray) macros = find_names ("^#define (\\w+)");

  for (guint i = 0; i < renamed->len; i++)
    g_string_append_printf (text, "#define %s gst_cl_%s\n",
        (gchar *) renamed->pdata[i], (gchar *) renamed->pdata[i]);
  g_string_append (text, "#define N 1\n");
  g_string_append (text, gst_cl_source_custom.text);
  g_ptr_array_extend_and_steal (macros, g_steal_pointer (&renamed));
  for (guint i = 0; i < macros->len; i++)
    g_string_append_printf (text, "#undef %s\n", (gchar *) macros->pdata[i]);
  g_string_append (text, "#undef N\n");
}

GstClCustom *
gst_cl_custom_new (
    const gchar *name, const gchar *code, const GstStructure *uniforms)
{
  GstClCustom *self = g_new0 (GstClCustom, 1);
  g_autofree gchar *quoted = g_strescape (name, NULL);

  self->head = write_head (uniforms);
  GString *text = g_string_new (self->head);
  append_our_text (text);
  g_string_append_printf (text, "#line 1 \"%s\"\n%s\n", quoted, code);
  self->text = g_string_free (text, FALSE);
  self->name =
      g_compute_checksum_for_string (G_CHECKSUM_SHA256, self->text, -1);
  return self;
}

void
gst_cl_custom_free (GstClCustom *self)
{
  g_free (self->head);
  g_free (self->name);
  g_free (self->text);
  g_free (self);
}

gboolean
gst_cl_custom_takes (const GstClCustom *self, const GstStructure *uniforms)
{
  g_autofree gchar *head = write_head (uniforms);

  return g_str_equal (head, self->head);
}

static cl_mem
bind_values (GstClJob *job, GstClTable *table, const GstStructure *uniforms)
{
  g_autoptr (GPtrArray) names = list_names (uniforms);
  g_autofree Value *values = g_new0 (Value, names->len);

  for (guint i = 0; i < names->len; i++)
    read_uniform (
        gst_structure_get_value (uniforms, names->pdata[i]), &values[i]);
  return names->len ?
      gst_cl_table_bind (job, table, values, names->len * sizeof *values) :
      NULL;
}

void
gst_cl_custom_launch (GstClJob *job, const GstClCustom *self,
    GstClTable *values, const GstClCustomFrame *frame, gboolean runs)
{
  const GstClSource source = {
    .name = self->name,
    .text = self->text,
    .can_rehearse = TRUE,
    .is_users = TRUE,
  };
  cl_mem uniforms = runs ? bind_values (job, values, frame->uniforms) : NULL;

  _gst_cl_job_launch (job, &source, "gst_cl_custom",
      gst_cl_grid_if (runs, gst_cl_grid_over (job, frame->in, 1)),
      GST_CL_ARGS (GST_CL_PICTURE (frame->in),
          GST_CL_PICTURE (frame->reference), GST_CL_PICTURE (frame->out),
          GST_CL_INT (frame->has_alpha),
          GST_CL_INT (frame->reference_has_alpha), GST_CL_FLOAT (frame->time),
          GST_CL_ARG (uniforms)),
      "-DIN_LAYOUT=%d -DREFERENCE_LAYOUT=%d -DOUT_LAYOUT=%d", frame->in->layout,
      frame->reference->layout, frame->out->layout);
}
