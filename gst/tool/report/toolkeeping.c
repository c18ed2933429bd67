/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "toolreport-private.h"

#include "toolpages.h"

#include <glib/gstdio.h>
#include <sys/statvfs.h>

/* What is kept free for the clips that are being written: this many bytes, or
 * on a small disk this part of it. Each time that the margin proves too small,
 * one more is kept. In a quota, which is not seen, it is that part of ours. */
#define MARGIN ((goffset) 256 << 20)
#define MARGIN_PART 10
#define MOST_MARGINS 4
/* The pause after a look at every file has found that too few can go. */
#define HOPELESS_PAUSE (5 * G_TIME_SPAN_MINUTE)
/* The share of --keep-size above which the report's own files are thinned, and
 * the one that is worth a pass over the store, or an early large table. */
#define OWN_SHARE 0.5
#define SLACK 0.1
/* How many times over a record takes its bytes, in the store and outside. */
#define COPIES_IN_STORE 1.5
#define COPIES_IN_OUTPUTS 1.5

typedef struct {
  /* The bytes of the clips and pictures, of the report's own files, and of the
   * largest of those. */
  gdouble media, own, largest;
} Sizes;

typedef struct {
  gint id, claim;
} Listing;

typedef struct {
  dev_t device;
  guint times_full;
  /* When it is next looked at, if removing has not helped. */
  gint64 next_look;
  /* The bytes of our files after room was last made in its quota. */
  gdouble after_quota;
} Disk;

static Sizes
measure (ToolLimits *self, ToolSql *sql)
{
  g_autoptr (ToolRows) row = tool_sql_query (sql, "sizes", "");

  if (!tool_sql_next (sql, row))
    return (Sizes){ 0 };
  self->owed *= sqlite3_column_int (row, 3);
  return (Sizes){ .media = sqlite3_column_double (row, 0),
    .own = sqlite3_column_double (row, 1) - self->owed,
    .largest = sqlite3_column_double (row, 2) };
}

/* Where events alone fill the share, it waits until there is more to gain. */
static void
thin (ToolLimits *self, ToolStore *store)
{
  gdouble own = measure (self, &store->sql).own, removed = 1;

  self->after_thinning = MIN (self->after_thinning, own);
  if (own <=
      MAX (OWN_SHARE * self->size, self->after_thinning + SLACK * self->size))
    return;
  while (removed > 0 && own > (OWN_SHARE - SLACK / 2) * self->size) {
    tool_sql_begin (&store->sql);
    removed = tool_sql_run (&store->sql, "thin", "d:share",
        1 - (OWN_SHARE - SLACK) * self->size / own);
    if (!tool_sql_commit (&store->sql))
      return;
    if (removed > 0)
      tool_store_warn (store, 0,
          "The report's own files have passed half of keep-size, so its oldest "
          "crossings and objects are removed. counts.csv keeps their sums.");
    self->owed += COPIES_IN_OUTPUTS * removed;
    own = self->after_thinning = measure (self, &store->sql).own;
  }
}

static gdouble
find_excess (ToolLimits *self, ToolSql *sql)
{
  Sizes sizes = self->size ? measure (self, sql) : (Sizes){ 0 };

  return sizes.media + sizes.own - self->size;
}

static void
remove_oldest (ToolLimits *self, ToolStore *store)
{
  ToolSql *sql = &store->sql;

  tool_sql_begin (sql);
  if (!tool_sql_run (sql, "check-clock", "") && self->days && !sql->error)
    tool_store_warn (store, 0,
        "The computer's clock seems not to be set, so keep-days waits for it");
  /* Someone may have deleted or moved files since they were stored. */
  if (!self->has_measured && (self->has_measured = find_excess (self, sql) > 0))
    tool_sql_run (sql, "measure", "");

  gdouble excess = find_excess (self, sql);
  gdouble expired =
      self->days ? tool_sql_run (sql, "last-expired", "d:days", self->days) : 0;
  gboolean has_cost_event = FALSE;
  while (excess > 0 || expired > 0) {
    g_autoptr (ToolRows) oldest = tool_sql_query (sql, "oldest", "");

    if (!tool_sql_next (sql, oldest) ||
        (excess <= 0 && sqlite3_column_double (oldest, 0) > expired))
      break;

    gdouble records = sqlite3_column_double (oldest, 2);
    excess -= sqlite3_column_double (oldest, 1) +
        (COPIES_IN_STORE + COPIES_IN_OUTPUTS) * records;
    self->owed += COPIES_IN_OUTPUTS * records;
    has_cost_event |= sqlite3_column_int (oldest, 3) &&
        sqlite3_column_double (oldest, 0) > expired;
    tool_sql_run (sql, "remove", "r:oldest", oldest);
  }
  if (has_cost_event && !tool_sql_run (sql, "has-events", "") && !sql->error)
    tool_store_warn (
        store, 0, "keep-size is too small even for the newest event");
  if (tool_sql_commit (&store->sql))
    tool_files_sweep (store);
}

/* Goes through our files on the disk @device, oldest first, up to @bytes of
 * them, and returns how many there were. On a disk that is quite full, the
 * store can be told only after they have gone. */
static gdouble
visit_oldest (ToolStore *store, dev_t device, gdouble bytes, GArray *removed)
{
  g_autoptr (ToolRows) rows = tool_sql_query (&store->sql, "files-by-age", "");
  gdouble found = 0;

  while (found < bytes && tool_sql_next (&store->sql, rows)) {
    g_autofree gchar *path =
        tool_folders_resolve (&store->folders, tool_rows_get_text (rows, 1));
    Listing file = { .id = sqlite3_column_int (rows, 0),
      .claim = sqlite3_column_int (rows, 2) };
    GStatBuf status;

    if (!path || g_lstat (path, &status) != 0 || status.st_dev != device)
      continue;
    found += status.st_size;
    if (removed && g_unlink (path) == 0)
      g_array_append_val (removed, file);
  }
  return found;
}

static Disk *
find_disk (ToolLimits *self, dev_t device)
{
  for (GSList *link = self->disks; link; link = link->next) {
    if (((Disk *) link->data)->device == device)
      return link->data;
  }
  self->disks = g_slist_prepend (
      self->disks, g_memdup2 (&(Disk){ .device = device }, sizeof (Disk)));
  return self->disks->data;
}

/* @is_full: a write there has just found no space. */
static void
free_disk (
    ToolLimits *self, ToolStore *store, const gchar *root, gboolean is_full)
{
  g_autoptr (GArray) removed = g_array_new (FALSE, FALSE, sizeof (Listing));
  Sizes sizes = measure (self, &store->sql);
  struct statvfs room;
  GStatBuf status;

  if (g_stat (root, &status) != 0 || statvfs (root, &room) != 0)
    return;

  Disk *disk = find_disk (self, status.st_dev);
  /* Each of the report's own files is there twice while it is replaced. */
  gdouble margin =
      MIN (MARGIN, (gdouble) room.f_blocks * room.f_frsize / MARGIN_PART);
  gdouble lacking = margin - (gdouble) room.f_bavail * room.f_frsize +
      (root == store->folders.roots->pdata[0] && margin ? sizes.largest : 0);
  disk->times_full = MIN (disk->times_full + is_full, MOST_MARGINS - 1);
  gdouble wanted = lacking + margin * disk->times_full;
  gboolean is_quota = is_full && wanted <= 0 && sizes.media > disk->after_quota;
  if (is_quota)
    wanted = sizes.media / MARGIN_PART;
  if (wanted <= 0 || (!is_full && g_get_monotonic_time () < disk->next_look))
    return;

  gdouble ours = visit_oldest (store, disk->device, wanted, NULL);
  if (ours < wanted && !is_quota) {
    disk->next_look = g_get_monotonic_time () + HOPELESS_PAUSE;
    wanted = ours < lacking ? 0 : lacking;
  }
  if (ours < lacking && !store->sql.error)
    tool_store_warn (store, 0,
        "The disk of %s is nearly full. Removing the report's files there "
        "would not free enough, so none is removed.",
        root);

  gdouble freed = visit_oldest (store, status.st_dev, wanted, removed);
  if (is_quota)
    disk->after_quota = sizes.media - freed;
  if (removed->len > 0)
    tool_store_warn (store, 0,
        "The disk of %s is nearly full, so the report's oldest files there are "
        "removed",
        root);
  tool_sql_begin (&store->sql);
  for (guint i = 0; i < removed->len; i++) {
    Listing file = g_array_index (removed, Listing, i);
    gint turn = tool_sql_run (
        &store->sql, "remove-file", "i:id i:claim", file.id, file.claim);

    tool_sql_run (&store->sql, "remove", "i:turn", turn);
  }
  tool_sql_commit (&store->sql);
}

void
tool_limits_keep (ToolLimits *self, ToolStore *store)
{
  const GPtrArray *roots = store->folders.roots;
  const gchar *full = g_atomic_pointer_get (&self->full_folder);

  if (!self->size && !self->days)
    return;
  g_atomic_pointer_compare_and_exchange (&self->full_folder, full, NULL);
  if (full)
    free_disk (self, store, full, TRUE);
  if (self->size)
    thin (self, store);
  remove_oldest (self, store);
  if (self->size && self->owed > SLACK * self->size)
    tool_pages_write (&store->sql, store->folder, TRUE);
  for (guint i = 0; i < roots->len; i++)
    free_disk (self, store, roots->pdata[i], FALSE);
}
