-- SPDX-License-Identifier: LGPL-2.1-or-later
-- report.sqlite, version 2. This is a stored format: once it is released, a change needs a new version and a migration.

-- name: version
PRAGMA user_version;

-- name: copy
VACUUM INTO :path;

-- name: create
-- The file has a hidden name until it is complete and on the disk, so it needs no journal yet.
-- Small pages keep an empty report small, and a commit light. With auto_vacuum, the file shrinks as limits remove rows.
PRAGMA journal_mode = MEMORY;
PRAGMA synchronous = OFF;
PRAGMA page_size = 2048;
PRAGMA auto_vacuum = FULL;
PRAGMA user_version = 2;

CREATE TABLE report (
  interval INTEGER NOT NULL,  -- Milliseconds in a row of the counts
  zone TEXT,                  -- The time zone to which `counts` is aligned
  inbox INTEGER NOT NULL,     -- The number of the last inbox file that has been taken in
  clock REAL,                 -- The latest time at which an event was stored, in seconds since 1970
  bytes INTEGER NOT NULL);    -- The sum of files.bytes
INSERT INTO report (interval, inbox, bytes) VALUES (15 * 60000, 0, 0);

-- One reading of a file or of joined files, or all that a camera has shown.
CREATE TABLE readings (
  id INTEGER PRIMARY KEY AUTOINCREMENT, input TEXT NOT NULL, is_camera INTEGER NOT NULL,
  owner TEXT NOT NULL,        -- Its group in a key file, or ''
  source TEXT NOT NULL,       -- Each piece's URI, size and date of change, or a camera's name
  span TEXT NOT NULL,         -- --from and --to in nanoseconds, as FROM-TO
  content TEXT,               -- A checksum that stays the same when the pieces are moved
  settings TEXT,              -- A checksum of the options that change results
  kind TEXT AS (coalesce(settings, '') || (source GLOB '* * * * *')),  -- The same, and whether it has several pieces
  state TEXT NOT NULL DEFAULT 'open',  -- Then 'pending', and 'settled' once it shares no second with another
  has_succeeded INTEGER NOT NULL DEFAULT 0, is_hidden INTEGER NOT NULL DEFAULT 0,
  yields_to INTEGER,          -- The reading to which it has given up seconds
  last_event INTEGER NOT NULL DEFAULT 0, last_object INTEGER NOT NULL DEFAULT 0,
  old_events INTEGER NOT NULL DEFAULT 0,  -- Those up to this number are from version 1, which kept no objects
  last_view INTEGER NOT NULL DEFAULT 0,   -- The latest `view` record. In version 1, objects' ids started again there.
  removal TEXT);              -- JSON: how many `events` limits have removed, and the last one's `end` and `time`
CREATE UNIQUE INDEX readings_in_order ON readings (input, source, span, id);
CREATE INDEX readings_by_source ON readings (source);
CREATE INDEX readings_by_content ON readings (content);
CREATE INDEX readings_by_state ON readings (state);

-- A reading's files. A time in the file, plus `shift`, is one in the reading, of which it fills `start` to `stop`.
CREATE TABLE pieces (
  id INTEGER PRIMARY KEY, reading INTEGER NOT NULL REFERENCES readings ON DELETE CASCADE, position INTEGER NOT NULL,
  input TEXT NOT NULL, uri TEXT, size INTEGER, modified INTEGER, fingerprint TEXT,
  named_date INTEGER,         -- Its start by its name or --start, in microseconds since 1970, or 0
  date INTEGER,               -- The same, or else its container's
  shift REAL NOT NULL DEFAULT 0, start REAL, stop REAL NOT NULL DEFAULT 1e10,
  is_replaced INTEGER NOT NULL DEFAULT 0, marks TEXT, UNIQUE (reading, position));
CREATE INDEX pieces_by_uri ON pieces (uri);
CREATE INDEX pieces_by_change ON pieces (modified);
CREATE INDEX pieces_by_head ON pieces (substr(fingerprint, 1, 16));
CREATE INDEX pieces_by_date ON pieces (date);

-- Pieces that are the same recording. Each pair is there both ways round.
CREATE TABLE twins (
  piece INTEGER REFERENCES pieces ON DELETE CASCADE, other INTEGER REFERENCES pieces ON DELETE CASCADE,
  is_by_marks INTEGER NOT NULL, PRIMARY KEY (piece, other)) WITHOUT ROWID;
CREATE INDEX twins_by_other ON twins (other);

-- The program's records, and these:
--   view      The lines and zones of a file or a connection
--   watched   A stretch whose results are this reading's
--   track     An object, with its latest label, its `events`, its `picture`, and the frames' `width` and `height`
--   leg       A part of an object's path, as a JSON string that toolpath.h describes
--   movement  The first `line` and the `last_line` of an object that crossed more than one, at its first crossing
--   scene     A picture of the view
--   sum       The `count` of crossings, entries to zones or movements that limits have removed
-- `number` is that of an event, an object, a `done`'s piece, a stretch's view or a scene's claim. `start` and `stop`
-- are seconds in the reading, and `time` and `until` are the same by the clock, in ISO 8601.
CREATE TABLE records (
  id INTEGER PRIMARY KEY, reading INTEGER NOT NULL REFERENCES readings ON DELETE CASCADE, type TEXT NOT NULL,
  number INTEGER, start REAL, stop REAL, time TEXT, until TEXT, json TEXT,
  day TEXT AS (coalesce(date(substr(time, 1, 10)), 'undated')),
  last_day TEXT AS (coalesce(date(substr(until, 1, 10)), day)),
  moment AS (coalesce(time, start, 0.0)));
-- With + 0, only the queries that ask for this index get it.
CREATE INDEX records_in_order ON records (reading + 0);
CREATE INDEX records_by_type ON records (reading, type, number);
CREATE INDEX events_by_day ON records (day, number) WHERE type = 'end';
CREATE INDEX objects_by_day ON records (day, number) WHERE type = 'track';
CREATE INDEX spans_by_day ON records (last_day, day)
  WHERE type IN ('watched', 'offline', 'warning', 'scene') OR (type IN ('end', 'track') AND last_day > day);

-- The hold of an `event`, an `object` or else a scene on its files. An event's are named `clip` or `snapshot`, then
-- -COPY unless that is 1, and an ending.
CREATE TABLE claims (
  id INTEGER PRIMARY KEY, reading INTEGER NOT NULL REFERENCES readings ON DELETE CASCADE, event INTEGER,
  object INTEGER, last_event INTEGER,  -- The event with which the object goes
  clip TEXT, snapshot TEXT, copy INTEGER NOT NULL DEFAULT 1, parts INTEGER NOT NULL DEFAULT 0,
  -- An event is 'open' and an object is 'present' until it ends. Then this is NULL, or 'untidy' if a lower copy may
  -- have become free.
  state TEXT DEFAULT 'open',
  UNIQUE (reading, event), UNIQUE (reading, object));
CREATE INDEX claims_by_last_event ON claims (reading, last_event) WHERE last_event IS NOT NULL;
CREATE INDEX claims_by_state ON claims (state) WHERE state IS NOT NULL;

-- Part 0 is a snapshot or a picture, and the others are clips. With no claim, the file is yet to be deleted, and with a
-- `former` path, it is yet to be renamed.
CREATE TABLE files (
  id INTEGER PRIMARY KEY, claim INTEGER REFERENCES claims ON DELETE SET NULL, part INTEGER NOT NULL,
  path TEXT NOT NULL, former TEXT, bytes INTEGER NOT NULL,
  start REAL,  -- Of a clip's first frame, in the reading
  UNIQUE (claim, part));
CREATE INDEX files_by_path ON files (path);
CREATE INDEX files_to_rename ON files (former) WHERE former IS NOT NULL;

-- What limits can remove, in the order in which it was stored: a `part` of a long event, or with none, a claim.
-- `written` is 0 if the clock was not set, and `is_doubted` if the clock was behind a time that it had shown before.
CREATE TABLE ages (
  turn INTEGER PRIMARY KEY, claim INTEGER NOT NULL REFERENCES claims ON DELETE CASCADE, part INTEGER,
  written REAL NOT NULL, is_doubted INTEGER NOT NULL);
CREATE INDEX ages_by_claim ON ages (claim);
CREATE INDEX ages_doubted ON ages (written) WHERE is_doubted;

-- Running sums, so that no refresh reads all the records. A count's `start` is a time, or else seconds. Its `type` is
-- 'crossing', 'zone' with the zone as its `line`, or 'movement' with the last line as its `direction`. A tally's is
-- 'end' or 'track'.
CREATE TABLE counts (day TEXT, reading INTEGER, start, type TEXT, line TEXT, direction TEXT, category TEXT,
  count INTEGER, PRIMARY KEY (day, reading, start, type, line, direction, category)) WITHOUT ROWID;
CREATE INDEX counts_by_reading ON counts (reading, count);
CREATE TABLE tallies (reading INTEGER, type TEXT, day TEXT, zones TEXT, categories TEXT, count INTEGER,
  PRIMARY KEY (reading, type, day, zones, categories)) WITHOUT ROWID;

-- The page's files and the tables. `query` makes the file, for its `day` and its `block` of events or objects.
CREATE TABLE outputs (name TEXT PRIMARY KEY, query TEXT NOT NULL, day TEXT, block INTEGER, version TEXT,
  bytes INTEGER NOT NULL DEFAULT 0, stale_since REAL) WITHOUT ROWID;

CREATE VIEW statuses AS
SELECT r.id AS reading, is_camera, p.input,
  CASE WHEN done.id THEN json_extract(done.json, '$.status')
    WHEN NOT is_camera THEN iif(state = 'open', 'reading', 'interrupted')
    WHEN loss.id THEN iif(loss.type = 'error', 'failed', 'offline') ELSE iif(state = 'open', 'online', 'stopped')
  END AS status,
  CASE WHEN done.id THEN json_extract(done.json, '$.events') WHEN position > 0 THEN 0 WHEN is_camera THEN last_event
    ELSE (SELECT count(*) FROM records WHERE reading = r.id AND type = 'end') END AS events,
  CASE WHEN done.id THEN json_extract(done.json, '$.seconds') * 1.0 WHEN position > 0 THEN 0.0
    ELSE (SELECT total(stop - start) FROM records WHERE reading = r.id AND type = 'watched') END AS seconds,
  CASE WHEN done.id THEN done.time WHEN position = 0
    THEN (SELECT time FROM records WHERE reading = r.id AND type = 'watched' ORDER BY number, id) END AS time,
  json_extract(coalesce(done.json, loss.json), '$.reason') AS reason
FROM readings r CROSS JOIN pieces p ON p.reading = r.id AND NOT is_replaced
  LEFT JOIN records done ON NOT is_camera AND done.id = (SELECT id FROM records
    WHERE reading = r.id AND type = 'done' AND number = position)
  LEFT JOIN records loss ON is_camera AND loss.id = (SELECT max(id) FROM records
    WHERE reading = r.id AND type IN ('offline', 'error') AND number IS NULL AND id > last_view)
ORDER BY r.input, source, span, r.id, position;

-- The views for users' own queries, from which the tables are written.
CREATE VIEW inputs AS SELECT input, status, events, seconds, time, reason FROM statuses;

CREATE VIEW events AS
SELECT input, number AS event, start, stop AS "end", time, json_extract(json, '$.objects') AS objects,
  (SELECT group_concat(value, ';') FROM json_each(json_quote(json_extract(e.json, '$.zones')))) AS zones,
  (SELECT group_concat(value, ';') FROM json_each(json_quote(json_extract(e.json, '$.categories')))) AS categories,
  (SELECT group_concat(value, ';') FROM json_each(json_quote(json_extract(e.json, '$.labels')))) AS labels,
  json_extract(json, '$.clip') AS clip, json_extract(json, '$.snapshot') AS snapshot
FROM readings r CROSS JOIN records e ON reading = r.id AND type = 'end' WHERE NOT is_hidden
ORDER BY input, source, span, r.id, number;

CREATE VIEW crossings AS
SELECT input, start AS at, time, number AS id, json_extract(json, '$.line') AS line,
  json_extract(json, '$.direction') AS direction, json_extract(json, '$.category') AS category,
  json_extract(json, '$.label') AS label
FROM readings r CROSS JOIN records c ON reading + 0 = r.id + 0 AND type = 'crossing' WHERE NOT is_hidden
ORDER BY input, source, span, r.id, c.id;

CREATE VIEW objects AS
SELECT input, number AS id, start, stop AS "end", time, json_extract(json, '$.events[0]') AS event,
  json_extract(json, '$.category') AS category, json_extract(json, '$.label') AS label,
  json_extract(json, '$.confidence') * 1.0 AS confidence, json_extract(json, '$.picture') AS picture
FROM readings r CROSS JOIN records o ON reading = r.id AND type = 'track' WHERE NOT is_hidden
ORDER BY input, source, span, r.id, number;
