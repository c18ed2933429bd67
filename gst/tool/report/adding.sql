-- SPDX-License-Identifier: LGPL-2.1-or-later
-- How records become rows. The script add-TYPE, or else add-other, has the columns of `parse` as its parameters.
-- constant: $LATEST = 1e9, in seconds. A later time is damage.

-- name: parse
SELECT line ->> 'type' AS type, EXISTS (SELECT 1 FROM readings WHERE id = reading) AS is_known, reading,
  CAST(coalesce(line ->> 'event', line ->> 'id') AS INTEGER) AS number, json_remove(line, '$.reading') AS json,
  max(0.0, min($LATEST, CAST(coalesce(line ->> 'start', line ->> 'at') AS REAL))) AS start,
  max(0.0, min($LATEST, CAST(coalesce(line ->> 'end', line ->> 'at') AS REAL))) AS stop,
  iif(line ->> 'time' GLOB '????-??-??T*' AND julianday(line ->> 'time'), line ->> 'time', NULL) AS time
FROM (SELECT :line AS line, coalesce(nullif(:reading, 0), :line ->> 'reading') AS reading)
WHERE CASE WHEN json_valid(line) THEN json_type(line, '$.type') = 'text' END;

-- name: add-other
INSERT INTO records (reading, type, number, start, stop, time, until, json)
SELECT id, :type, :number, :start, :stop, :time, iif(:stop > :start, later(:time, :stop - :start), NULL),
  json_insert(:json, '$.input', input) FROM readings WHERE id = :reading;
UPDATE readings SET is_camera = 1 WHERE :type = 'offline' AND id = :reading;

-- name: add-view
INSERT INTO records (reading, type, json) VALUES (:reading, 'view', :json);
UPDATE readings SET last_view = last_insert_rowid(), is_camera = is_camera OR :json ->> 'camera' IS 1
WHERE id = :reading;

-- name: add-watched
-- A stretch is told of again and again as it grows. A new one ends the time offline before it.
UPDATE records SET stop = :stop, until = later(time, :stop - start) WHERE start = :start AND id = (SELECT max(id)
  FROM stretches WHERE reading = :reading AND number = (SELECT last_view FROM readings WHERE id = :reading));
INSERT INTO records (reading, type, number, start, stop, time, until) SELECT id, 'watched', last_view, :start, :stop,
  later(:time, 0), later(:time, :stop - :start) FROM readings WHERE id = :reading AND changes() = 0 AND :stop >= :start;
UPDATE records SET until = later(:time, 0) WHERE until IS NULL AND unixepoch(:time) + 1 >= unixepoch(time)
  AND id = (SELECT max(id) FROM records WHERE reading = :reading AND type = 'offline' AND number IS NULL);

-- name: add-crossing
-- An object has a movement from when it crosses a second line.
INSERT INTO records (reading, type, number, start, stop, time, json)
SELECT id, 'crossing', :number, :start, :stop, :time, json_insert(:json, '$.input', input)
FROM readings WHERE id = :reading;
UPDATE records SET json = json_set(json, '$.last_line', :json ->> 'line')
WHERE (reading, type, number) = (:reading, 'movement', :number)
  AND id > (SELECT last_view FROM readings WHERE id = :reading);
INSERT INTO records (reading, type, number, start, time, json)
SELECT reading, 'movement', number, start, time, json_object('line', json ->> 'line', 'last_line', :json ->> 'line',
  'label', :json ->> 'label', 'category', :json ->> 'category')
FROM records WHERE changes() = 0 AND json ->> 'line' != :json ->> 'line' AND id = (SELECT min(id) FROM records
  WHERE (reading, type, number) = (:reading, 'crossing', :number)
    AND id > (SELECT last_view FROM readings WHERE id = :reading));

-- name: add-claim
-- Version 1 listed the `files` that an event may write: .mp4, .mkv and .jpg.
INSERT INTO claims (reading, event, copy, clip, snapshot) VALUES (:reading, :number, coalesce(:json ->> 'copy', 1),
  coalesce(:json ->> 'clip', substr(:json ->> '$.files[0]', -4, -length(:json))),
  coalesce(:json ->> 'snapshot', substr(:json ->> '$.files[2]', -4, -length(:json)))) ON CONFLICT DO NOTHING;
UPDATE readings SET last_event = max(last_event, :number) WHERE id = :reading;

-- name: add-file
-- A part that could not be written has no path.
INSERT INTO claims (reading, event, parts) VALUES (:reading, :number, :json ->> 'part')
ON CONFLICT DO UPDATE SET parts = max(parts, excluded.parts);
INSERT INTO files (claim, part, path, bytes, start)
SELECT id, :json ->> 'part', :json ->> 'path', size(:json ->> 'path', 0), :json ->> 'start'
FROM claims WHERE reading = :reading AND event = :number AND :json ->> 'path' IS NOT NULL
ON CONFLICT DO UPDATE SET path = excluded.path, bytes = excluded.bytes;
INSERT INTO ages (claim, part, written, is_doubted) SELECT id, :json ->> 'part', now, now < coalesce(clock, 1)
FROM claims, present WHERE reading = :reading AND event = :number AND changes() AND :json ->> 'part' > 0;

-- name: add-begin
INSERT INTO claims (reading, event) VALUES (:reading, :number) ON CONFLICT DO NOTHING;
INSERT INTO records (reading, type, number, start, time, json) SELECT reading, 'begin', event, :start, :time, :json
FROM claims WHERE (reading, event, state) = (:reading, :number, 'open');
INSERT INTO relisting SELECT id FROM claims
WHERE :json ->> 'snapshot' IS NULL AND (reading, event) = (:reading, :number);

-- name: add-end
-- The record has the time of its end, and the row that of its start. In version 1, the record named the files. The
-- event's objects go with it from now on.
INSERT INTO claims (reading, event) VALUES (:reading, :number) ON CONFLICT DO NOTHING;
INSERT INTO records (reading, type, number, start, stop, time, until, json)
SELECT reading, 'end', event, coalesce(:start, 0), coalesce(:stop, 0), coalesce(later((SELECT time FROM records
    WHERE reading = :reading AND type = 'begin' AND number = event), 0), later(:time, :start - :stop)), :time, :json
FROM claims WHERE (reading, event, state) = (:reading, :number, 'open');
INSERT INTO files (claim, part, path, bytes) SELECT id, column1, column2, size(column2, 0)
FROM claims, (VALUES (0, :json ->> 'snapshot'), (1, :json ->> 'clip'))
WHERE (reading, event, state) = (:reading, :number, 'open') AND column2 != '';
INSERT INTO relisting SELECT id FROM claims
WHERE (reading, event, state) = (:reading, :number, 'open') AND changes() = 0;
DELETE FROM ages WHERE (claim, part) = (SELECT id, parts FROM claims WHERE reading = :reading AND event = :number);
DELETE FROM ages WHERE claim IN (SELECT id FROM claims WHERE reading = :reading AND last_event = :number);
INSERT INTO ages (claim, written, is_doubted) SELECT id, now, now < coalesce(clock, 1)
FROM claims, present WHERE (reading, event, state) = (:reading, :number, 'open');
UPDATE report SET clock = now FROM present WHERE now > coalesce(report.clock, 0);
UPDATE claims SET state = NULL WHERE reading = :reading AND event = :number;
UPDATE readings SET last_event = max(last_event, :number) WHERE id = :reading;

-- name: add-done
-- A reading has succeeded if it got to the end of its pieces, even if some of those had no picture.
INSERT INTO records (reading, type, number, time, json) VALUES (:reading, 'done',
  coalesce((SELECT max(number) + 1 FROM records WHERE reading = :reading AND type = 'done'), 0), :time, :json);
UPDATE readings SET state = 'pending', has_succeeded = (SELECT max(is_read) AND min(is_read OR is_empty) FROM (
  SELECT json ->> 'status' IN ('complete', 'partial') AS is_read, (json ->> 'status', json ->> 'seconds') = ('failed',
    0) AS is_empty FROM records WHERE reading = :reading AND type = 'done')) IS 1
WHERE id = :reading AND NOT is_camera AND (SELECT number FROM records WHERE id = last_insert_rowid())
  >= (SELECT max(position) FROM pieces WHERE reading = :reading);

-- name: add-piece
-- Marks grow as a piece is read, so a recording that only begins alike stops being its twin.
UPDATE pieces SET stop = :start WHERE reading = :reading AND position = :number - 1;
UPDATE pieces SET start = :start, shift = :json ->> 'shift', date = :json ->> 'date', marks = :json ->> 'marks'
WHERE reading = :reading AND position = :number;
WITH mine AS (SELECT id FROM pieces WHERE reading = :reading AND position = :number)
DELETE FROM twins WHERE is_by_marks AND (piece = (SELECT id FROM mine) OR other = (SELECT id FROM mine));
INSERT INTO twins SELECT iif(column1, p.id, q.id), iif(column1, q.id, p.id), 1
FROM pieces p CROSS JOIN pieces q CROSS JOIN (VALUES (0), (1)) WHERE p.reading = :reading AND p.position = :number
  AND p.marks != '' AND (q.date = p.date OR q.uri = p.uri) AND q.reading != p.reading AND agree(p.marks, q.marks)
  AND (SELECT owner FROM readings WHERE id = q.reading) = (SELECT owner FROM readings WHERE id = p.reading)
ON CONFLICT DO NOTHING;

-- name: inbox
UPDATE report SET inbox = :number WHERE :number > 0;
SELECT inbox FROM report;
