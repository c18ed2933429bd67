-- SPDX-License-Identifier: LGPL-2.1-or-later
-- How records become rows, and what follows from each change. The triggers are temporary, so they are no part of the
-- stored format.

-- name: version
PRAGMA user_version;

-- name: is-whole
SELECT CASE WHEN page_count * page_size > :largest THEN 1 ELSE (SELECT quick_check = 'ok' FROM pragma_quick_check(1)) END
FROM report, pragma_page_count, pragma_page_size;

-- name: copy
VACUUM INTO :path;

-- name: connect
PRAGMA foreign_keys = ON;
PRAGMA temp_store = MEMORY;

-- The time, or 0 for a clock that is not set: before 2026, or ten years past the last event that was stored.
CREATE TEMP VIEW present AS SELECT iif(t BETWEEN 1767225600 AND coalesce(clock, t) + 3650 * 86400, t, 0) AS now, clock
FROM report, (SELECT (julianday() - 2440587.5) * 86400 AS t);
CREATE TEMP VIEW rivals AS SELECT p.reading, q.reading AS other
FROM pieces p JOIN twins ON piece = p.id JOIN pieces q ON q.id = twins.other;
CREATE TEMP VIEW stretches AS SELECT * FROM records WHERE type = 'watched';
CREATE TEMP VIEW shares AS SELECT *, (SELECT total(min(stop, p.stop) - max(start, p.start)) FROM stretches
  WHERE reading = p.reading AND start < p.stop AND stop > p.start) AS seconds FROM pieces p;
CREATE TEMP VIEW inputs_now AS SELECT r.id FROM readings r JOIN given USING (owner, source);

-- This run's inputs, and what the transaction in hand has changed. A script of the page has 1000 events of a reading.
CREATE TEMP TABLE given (owner, source, PRIMARY KEY (source, owner));
CREATE TEMP TABLE dirty (reading, type, day, last_day, block, UNIQUE (reading, type, day, last_day, block));
CREATE TEMP VIEW changes (sign, reading, type, number, milliseconds, day, last_day, json) AS VALUES (0,0,0,0,0,0,0,0);
CREATE TEMP TRIGGER changed INSTEAD OF INSERT ON changes BEGIN
  INSERT INTO dirty VALUES (new.reading, new.type, new.day, new.last_day, iif(new.type = 'end', new.number / 1000, 0))
  ON CONFLICT DO NOTHING;
  INSERT INTO counts SELECT new.day, new.reading, interval_start(new.milliseconds, new.day != 'undated', interval),
    coalesce(new.json ->> 'line', ''), coalesce(new.json ->> 'direction', ''), coalesce(new.json ->> 'category', ''),
    new.sign * iif(new.type = 'sum', new.json ->> 'count', 1)
  FROM report WHERE new.sign AND new.type IN ('crossing', 'sum') ON CONFLICT DO UPDATE SET count = count + excluded.count;
  INSERT INTO tallies SELECT new.reading, new.day, coalesce(new.json -> 'zones', 'null'),
    coalesce(new.json -> 'categories', 'null'), new.sign
  WHERE new.sign AND new.type = 'end' ON CONFLICT DO UPDATE SET count = count + excluded.count;
END;
CREATE TEMP TRIGGER claim_deleted AFTER DELETE ON claims BEGIN
  DELETE FROM records WHERE reading = old.reading AND type IN ('begin', 'end') AND number = old.event;
END;

-- Gives an event's records the paths that its files have now. `lead` is about the first clip only.
CREATE TEMP VIEW relisting (claim) AS VALUES (0);
CREATE TEMP TRIGGER relist INSTEAD OF INSERT ON relisting BEGIN
  UPDATE records SET json = json_patch(json, json_object(
    'clip', (SELECT path FROM files WHERE type = 'end' AND claim = new.claim AND part > 0 ORDER BY part),
    'clips', json((SELECT nullif(json_group_array(path), '[]')
      FROM (SELECT path FROM files WHERE type = 'end' AND claim = new.claim AND part > 0 ORDER BY part))),
    'snapshot', (SELECT path FROM files WHERE claim = new.claim AND part = 0),
    'lead', json((SELECT json -> 'lead' FROM files WHERE claim = new.claim AND part = 1))))
  WHERE (reading, number) = (SELECT reading, event FROM claims WHERE id = new.claim) AND type IN ('begin', 'end');
END;
CREATE TEMP TRIGGER file_added AFTER INSERT ON files BEGIN UPDATE report SET bytes = bytes + new.bytes; END;
CREATE TEMP TRIGGER file_deleted AFTER DELETE ON files BEGIN UPDATE report SET bytes = bytes - old.bytes; END;
CREATE TEMP TRIGGER file_updated AFTER UPDATE OF claim, path, bytes ON files BEGIN
  UPDATE report SET bytes = bytes + new.bytes - old.bytes;
  INSERT INTO relisting SELECT old.claim WHERE new.claim IS NULL OR new.path != old.path;
END;

-- name: follow-changes
-- A takeover goes without these, and everything is counted after it.
CREATE TEMP TRIGGER record_added AFTER INSERT ON records BEGIN
  INSERT INTO changes VALUES (1, new.reading, new.type, new.number, new.milliseconds, new.day, new.last_day, new.json);
END;
CREATE TEMP TRIGGER record_deleted AFTER DELETE ON records BEGIN
  INSERT INTO changes VALUES (-1, old.reading, old.type, old.number, old.milliseconds, old.day, old.last_day, old.json);
END;
-- A stretch that has grown changes only its last days.
CREATE TEMP TRIGGER record_updated AFTER UPDATE ON records BEGIN
  INSERT INTO changes VALUES (-1, old.reading, old.type, old.number, old.milliseconds,
    iif(new.type = 'watched' AND new.stop >= old.stop, old.last_day, old.day), old.last_day, old.json);
  INSERT INTO changes VALUES (1, new.reading, new.type, new.number, new.milliseconds,
    iif(new.type = 'watched' AND new.stop >= old.stop, old.last_day, new.day), new.last_day, new.json);
END;
CREATE TEMP TRIGGER reading_updated AFTER UPDATE OF input, state, is_hidden, removal ON readings BEGIN
  INSERT INTO changes VALUES (0, new.id, 'status', 0, 0, '', '', NULL);
  INSERT INTO changes SELECT 0, reading, type, number, 0, day, last_day, NULL FROM records
  WHERE (new.is_hidden != old.is_hidden OR new.input != old.input) AND reading = new.id;
END;
CREATE TEMP TRIGGER reading_deleted AFTER DELETE ON readings BEGIN
  INSERT INTO changes VALUES (0, old.id, 'status', 0, 0, '', '', NULL);
END;

-- name: begin
BEGIN IMMEDIATE;

-- name: commit
-- Marks the files that show what has changed.
DELETE FROM counts WHERE reading IN (SELECT reading FROM dirty) AND count = 0;
DELETE FROM tallies WHERE reading IN (SELECT reading FROM dirty WHERE type = 'end') AND count = 0;
WITH RECURSIVE days (day, last_day) AS (
  SELECT day, last_day FROM dirty WHERE type IN ('watched', 'offline', 'warning', 'crossing', 'sum') OR last_day > day
  UNION SELECT date(day, '+1 day'), last_day FROM days WHERE day < last_day),
tables (name, types) AS (VALUES ('inputs.csv', '*'), ('index.html', '*'), ('events.csv', 'end'),
  ('crossings.csv', 'crossing'), ('counts.csv', 'crossing'), ('counts.csv', 'sum'), ('counts.csv', 'watched')),
stale (name, query, day, block) AS (
  SELECT name, iif(name = 'index.html', 'entries', name), NULL, NULL FROM tables, dirty WHERE type GLOB types
  UNION SELECT 'events.jsonl', 'events.jsonl', NULL, NULL FROM dirty WHERE type NOT IN ('status', 'watched', 'view')
  UNION SELECT 'page/recordings.js', 'entries', NULL, NULL FROM dirty
    WHERE reading NOT IN (SELECT id FROM readings WHERE id = reading AND is_camera)
  UNION SELECT 'page/' || day || '.js', 'day', day, NULL FROM days
  UNION SELECT 'page/' || day || '-' || block || '.js', 'block', day, block FROM dirty WHERE type = 'end')
INSERT INTO outputs (name, query, day, block, stale_since) SELECT *, unixepoch() FROM stale WHERE true
ON CONFLICT DO UPDATE SET stale_since = excluded.stale_since WHERE stale_since IS NULL;
DELETE FROM dirty;
COMMIT;

-- name: parse
-- The columns are the parameters of the scripts below. A time past 1e9 seconds is damage.
SELECT line ->> 'type' AS type,
  EXISTS (SELECT 1 FROM readings WHERE id = coalesce(nullif(:reading, 0), line ->> 'reading')) AS is_known,
  coalesce(nullif(:reading, 0), line ->> 'reading') AS reading,
  CAST(coalesce(line ->> 'event', line ->> 'id') AS INTEGER) AS number,
  max(0.0, min(1e9, CAST(coalesce(line ->> 'start', line ->> 'at') AS REAL))) AS start,
  max(0.0, min(1e9, CAST(coalesce(line ->> 'end', line ->> 'at') AS REAL))) AS stop,
  iif(line ->> 'time' GLOB '????-??-??T*' AND julianday(line ->> 'time'), line ->> 'time', NULL) AS time,
  json_remove(line, '$.reading') AS json
FROM (SELECT :line AS line) WHERE CASE WHEN json_valid(line) THEN json_type(line, '$.type') = 'text' END;

-- name: add-other
INSERT INTO records (reading, type, number, start, stop, time, until, json)
SELECT id, :type, :number, :start, :stop, :time, iif(:stop > :start, later(:time, :stop - :start), NULL),
  json_insert(:json, '$.input', input) FROM readings WHERE id = :reading;
UPDATE readings SET is_camera = 1 WHERE :type = 'offline' AND id = :reading;

-- name: add-view
INSERT INTO records (reading, type, json) VALUES (:reading, 'view', :json);
UPDATE readings SET last_view = last_insert_rowid(), is_camera = is_camera OR :json ->> 'camera' IS 1 WHERE id = :reading;

-- name: add-watched
-- A stretch is told of again and again as it grows. A new one ends the time offline before it.
UPDATE records SET stop = :stop, until = later(time, :stop - start) WHERE start = :start AND id = (SELECT max(id)
  FROM stretches WHERE reading = :reading AND number = (SELECT last_view FROM readings WHERE id = :reading));
INSERT INTO records (reading, type, number, start, stop, time, until)
SELECT id, 'watched', last_view, coalesce(:start, 0), coalesce(:stop, 0), later(:time, 0), later(:time, :stop - :start)
FROM readings WHERE id = :reading AND changes() = 0;
UPDATE records SET until = later(:time, 0) WHERE until IS NULL AND julianday(:time) + 1 / 86400.0 >= julianday(time)
  AND id = (SELECT max(id) FROM records WHERE reading = :reading AND type = 'offline' AND number IS NULL);

-- name: add-label
UPDATE records SET json = json_set(json, '$.label', :json ->> 'label', '$.category', :json ->> 'category')
WHERE reading = :reading AND type = 'crossing' AND number = :number
  AND id > (SELECT last_view FROM readings WHERE id = :reading);

-- name: add-claim
-- Version 1 listed the `files` that an event may write: .mp4, .mkv and .jpg.
INSERT INTO claims (reading, event, clip, snapshot, copy) VALUES (:reading, coalesce(:number, 0),
  coalesce(:json ->> 'clip', substr(:json ->> '$.files[0]', -4, -4096)),
  coalesce(:json ->> 'snapshot', substr(:json ->> '$.files[2]', -4, -4096)), coalesce(:json ->> 'copy', 1))
ON CONFLICT DO NOTHING;
UPDATE readings SET last_event = max(last_event, coalesce(:number, 0)) WHERE id = :reading;

-- name: add-file
-- A part that could not be written has no path.
INSERT INTO claims (reading, event, parts) VALUES (:reading, :number, :json ->> 'part')
ON CONFLICT DO UPDATE SET parts = max(parts, excluded.parts);
INSERT INTO files (claim, part, path, bytes) SELECT id, :json ->> 'part', :json ->> 'path', size(:json ->> 'path', 0)
FROM claims WHERE reading = :reading AND event = :number AND :json ->> 'path' IS NOT NULL
ON CONFLICT DO UPDATE SET path = excluded.path, bytes = excluded.bytes;
INSERT INTO ages (claim, part, written, is_doubted) SELECT id, :json ->> 'part', now, now < coalesce(clock, 1)
FROM claims, present WHERE reading = :reading AND event = :number AND changes() AND :json ->> 'part' > 0;

-- name: add-begin
INSERT INTO claims (reading, event) VALUES (:reading, coalesce(:number, 0)) ON CONFLICT DO NOTHING;
INSERT INTO records (reading, type, number, start, time, json)
SELECT reading, 'begin', event, :start, :time, :json FROM claims WHERE reading = :reading AND event = :number AND state = 'open';
INSERT INTO relisting SELECT id FROM claims WHERE :json ->> 'snapshot' IS NULL AND reading = :reading AND event = :number;

-- name: add-end
-- The record has the time of its end, and the row that of its start. In version 1, the record named the files.
INSERT INTO claims (reading, event) VALUES (:reading, coalesce(:number, 0)) ON CONFLICT DO NOTHING;
INSERT INTO records (reading, type, number, start, stop, time, until, json)
SELECT reading, 'end', event, coalesce(:start, 0), coalesce(:stop, 0), coalesce(later((SELECT time FROM records
    WHERE reading = :reading AND type = 'begin' AND number = event), 0), later(:time, :start - :stop)), :time, :json
FROM claims WHERE reading = :reading AND event = coalesce(:number, 0) AND state = 'open';
INSERT INTO files (claim, part, path, bytes) SELECT id, column1, column2, size(column2, 0)
FROM claims, (VALUES (0, :json ->> 'snapshot'), (1, :json ->> 'clip'))
WHERE reading = :reading AND event = :number AND state = 'open' AND column2 != '';
INSERT INTO relisting SELECT id FROM claims WHERE reading = :reading AND event = :number AND changes() = 0;
DELETE FROM ages WHERE (claim, part) = (SELECT id, parts FROM claims WHERE reading = :reading AND event = :number);
INSERT INTO ages (claim, written, is_doubted) SELECT id, now, now < coalesce(clock, 1)
FROM claims, present WHERE reading = :reading AND event = coalesce(:number, 0) AND state = 'open';
UPDATE report SET clock = now FROM present WHERE now > coalesce(report.clock, 0);
UPDATE claims SET state = NULL WHERE reading = :reading AND event = coalesce(:number, 0);
UPDATE readings SET last_event = max(last_event, coalesce(:number, 0)) WHERE id = :reading;

-- name: add-done
-- A reading has succeeded if it got to the end of its pieces, even if some of those had no picture.
INSERT INTO records (reading, type, number, time, json) VALUES (:reading, 'done',
  coalesce((SELECT max(number) + 1 FROM records WHERE reading = :reading AND type = 'done'), 0), :time, :json);
UPDATE readings SET state = 'pending', has_succeeded = (
  SELECT max(status IN ('complete', 'partial')) AND min(status IN ('complete', 'partial') OR (status, seconds) = ('failed', 0))
  FROM (SELECT json ->> 'status' AS status, json ->> 'seconds' AS seconds FROM records WHERE reading = :reading AND type = 'done')) IS 1
WHERE id = :reading AND NOT is_camera AND (SELECT number FROM records WHERE id = last_insert_rowid())
  >= (SELECT max(position) FROM pieces WHERE reading = :reading);

-- name: add-piece
-- Marks grow as a piece is read, so a recording that only begins alike stops being its twin.
UPDATE pieces SET stop = :start WHERE reading = :reading AND position = :number - 1;
UPDATE pieces SET start = :start, shift = :json ->> 'shift', date = :json ->> 'date', marks = :json ->> 'marks'
WHERE reading = :reading AND position = :number;
DELETE FROM twins WHERE is_by_marks AND piece = (SELECT id FROM pieces WHERE reading = :reading AND position = :number);
DELETE FROM twins WHERE is_by_marks AND other = (SELECT id FROM pieces WHERE reading = :reading AND position = :number);
INSERT INTO twins SELECT iif(column1, p.id, q.id), iif(column1, q.id, p.id), 1
FROM pieces p CROSS JOIN pieces q CROSS JOIN (VALUES (0), (1))
WHERE p.reading = :reading AND p.position = :number AND p.marks != '' AND (q.date = p.date OR q.uri = p.uri)
  AND q.reading != p.reading AND agree(p.marks, q.marks)
  AND (SELECT owner FROM readings WHERE id = q.reading) = (SELECT owner FROM readings WHERE id = p.reading)
ON CONFLICT DO NOTHING;

-- name: inbox
UPDATE report SET inbox = :number WHERE :number > 0;
SELECT inbox FROM report;
