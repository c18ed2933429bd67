/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The parts of a report. Each file calls only those that come before it here,
 * and toolreport.c calls them all. */

#pragma once

#include "toolerror.h"
#include "toolinput.h"
#include "toolsql.h"

/* toolfolders.c: the folders in which clips and pictures are. A store may say
 * anything, so its paths are followed only into these, and through no link. */
typedef struct {
  /* The report's folder, as it was given and made absolute. */
  gchar *given;
  /* The real paths of that, and of the folders of --clips and --snapshots. */
  GPtrArray *roots;
  GSList *former_roots;
  /* The devices and inodes of the inputs, which are never removed. */
  GHashTable *input_files;
} ToolFolders;

/* Adds a folder, and makes it if it is missing. The first is the report's. */
void tool_folders_add (ToolFolders *self, const gchar *folder);
void tool_folders_protect (ToolFolders *self, const gchar *input_path);
/* From a file to the way there from the report, in UTF-8, and back. Any thread
 * may call these two. @is_ours, unless NULL, says if it is in the folders. */
gchar *tool_folders_relate (
    const ToolFolders *self, const gchar *folder, const gchar *name);
gchar *tool_folders_locate (
    const ToolFolders *self, const gchar *listed, gboolean *is_ours);
/* The path of a listed clip or picture that may be changed, or NULL. */
gchar *tool_folders_resolve (const ToolFolders *self, const gchar *listed);
void tool_folders_remove (const ToolFolders *self, const gchar *listed);

/* toolfunctions.c */
void tool_functions_register (ToolSql *sql, ToolFolders *folders);

/* toolstore.c: report.sqlite. A failure is left in @sql.error. */
typedef struct {
  const gchar *folder;
  ToolFolders folders;
  ToolSql sql;
  /* It holds the lock against other programs. */
  gint folder_fd;
  gboolean is_damaged;
  /* Of ToolWarning, and all that have been given in this run. */
  GQueue warnings;
  GHashTable *given;
} ToolStore;

typedef struct {
  gint reading;
  gchar *reason;
  const ToolInput *input;
} ToolWarning;

/* Opens the store, takes over a journal, or starts a store. If one was open, it
 * has been moved or deleted. Returns whether the store is another than that. */
gboolean tool_store_open (ToolStore *self);
/* Adds a record's JSON. A @reading of 0 stands for the one in the @line. */
gboolean tool_store_add (ToolStore *self, gint reading, const gchar *line);
/* Adds each whole line of a file. Returns how many were not understood. */
guint tool_store_add_lines (ToolStore *self, const gchar *path);
/* With a @reading of 0, it is about the whole report. Each is given once a run.
 */
void tool_store_warn (ToolStore *self, gint reading, const gchar *format, ...)
    G_GNUC_PRINTF (3, 4);
/* As tool_sql_take_error(). Of damage, it says what can be saved. */
GError *tool_store_take_error (ToolStore *self);

/* toolinbox.c: records on their way to the store. Each is also appended to a
 * hidden file, so that a crash loses none. */
typedef struct {
  /* It is never held during a system call, and guards the next two. */
  GMutex lock;
  GArray *news;
  gint *file;
  /* The keeper's: news that are yet to be committed, and the file's number. */
  GArray *batch;
  gint number;
} ToolInbox;

/* Takes in what a crash has left, and starts a file. */
void tool_inbox_open (ToolInbox *self, ToolStore *store);
/* Any thread may call this. It takes @record, whose reading is at @reading. */
void tool_inbox_add (
    ToolInbox *self, const gint *reading, GstStructure *record);
void tool_inbox_take_in (ToolInbox *self, ToolStore *store, gboolean is_last);

/* toolfiles.c: the names of an event's files, which are a listed stem, -@copy
 * unless that is 1, and an ending. */
typedef struct {
  const gchar *clip, *snapshot;
} ToolStems;

/* With @asks_store false, any thread may call this. */
gboolean tool_files_are_taken (
    ToolStore *store, ToolStems stems, gint copy, gboolean asks_store);
/* Frees the plain names, if an earlier reading of the recording has them. */
void tool_files_move_aside (ToolStore *store, gint reading, ToolStems stems);
/* Deletes and renames files as the store says. */
void tool_files_sweep (ToolStore *store);
/* Ends the events that a crash has left open. */
void tool_files_recover (ToolStore *store);

/* toolsettling.c: gives each second of a recording to one reading. With
 * @closes_all, none is still being read. */
void tool_settle (ToolStore *store, gboolean closes_all);

/* toolresuming.c: gives each input its reading. If they @have_begun, that is a
 * new one, which a later run will not take for the whole file. */
void tool_resume (ToolStore *store, GPtrArray *inputs, gboolean have_begun);
/* Likewise, for those that have none yet, while others are being read. */
void tool_resume_latecomers (ToolStore *store, GPtrArray *inputs);

/* toolkeeping.c: --keep-size, --keep-days and full disks. */
typedef struct {
  goffset size;
  gdouble days;
  /* Atomic: the folder in which a write has just found no space, or NULL. */
  const gchar *full_folder;
  /* Bytes that the next writing of the tables will free, and that the report's
   * own files had after thinning. */
  gdouble owed, after_thinning;
  gboolean has_measured;
  GSList *disks;
} ToolLimits;

void tool_limits_keep (ToolLimits *self, ToolStore *store);

/* toolkeeper.c: does the report's work, on its own thread or a recording's. */
struct _ToolReport {
  /* Of ToolInput, and of ToolWarning for the program to tell. */
  GPtrArray *inputs;
  GAsyncQueue *warnings;
  ToolInbox inbox;
  /* Under the inbox's lock: the clips' names that were last claimed. */
  GQueue names;
  GThread *keeper;
  /* An item wakes the keeper, and the report itself ends it. */
  GAsyncQueue *alarm;

  /* It is held while the disk is written, so no camera's thread takes it. */
  GMutex lock;
  ToolStore store;
  ToolLimits limits;
  gboolean has_failed, is_lost;
};

/* Each includes those before it. */
typedef enum {
  TOOL_TAKE_IN,
  TOOL_KEEP_LIMITS,
  TOOL_REFRESH,
  TOOL_MAKE_EXACT,
  TOOL_CLOSE
} ToolTask;

/* The thread's function. */
gpointer tool_keeper_run (gpointer report);
void tool_keeper_work (ToolReport *self, ToolTask task);
gboolean tool_keeper_make_room (ToolReport *self, const gchar *folder);
