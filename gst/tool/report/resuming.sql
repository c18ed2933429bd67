-- SPDX-License-Identifier: LGPL-2.1-or-later
-- What a crash has left, and which of a run's inputs the report has already.
-- constant: $CANDIDATES = 16, the most files with one head against which a new file's bytes are compared.
-- constant: $UNMARKED = 3, the seconds of a reading that may be too few to leave a mark.

-- name: is-whole
SELECT CASE WHEN page_count * page_size > :largest THEN 1
  ELSE (SELECT quick_check = 'ok' FROM pragma_quick_check) END FROM report, pragma_page_count, pragma_page_size;

-- name: set-interval
-- Intervals follow the local clock where a record agrees with that, so the counts are made again if it differs in
-- January or July.
UPDATE report SET (interval, zone) = (wanted, local) FROM (SELECT iif(:minutes, round(:minutes * 60000),
  interval) AS wanted, later('2026-01-01T00:00:00', 0) || later('2026-07-01T00:00:00', 0) AS local FROM report)
WHERE (interval, zone) IS NOT (wanted, local) RETURNING 1;

-- name: count-again
DELETE FROM counts;
DELETE FROM tallies;
INSERT INTO changes SELECT 1, reading, type, number, moment, day, last_day, json FROM records
WHERE type NOT IN ('begin', 'object', 'leg');

-- name: input-files
SELECT DISTINCT uri FROM pieces WHERE uri GLOB 'file:*';

-- name: open-claims
-- With the `end` that the event gets, if it has begun.
SELECT reading, event, clip || suffix, snapshot || suffix, parts, is_camera, (SELECT json_set(json_remove(json,
    '$.boxes', '$.snapshot'), '$.type', 'end', '$.end', json -> 'start', '$.interrupted', json('true')) FROM records
  WHERE reading = c.reading AND type = 'begin' AND number = event)
FROM (SELECT *, iif(copy > 1, '-' || copy, '') AS suffix FROM claims WHERE state = 'open') c
  JOIN readings ON readings.id = reading ORDER BY c.id + 0;

-- name: recover-file
INSERT INTO files (claim, part, path, bytes) SELECT id, :part, :path, size(:path, 1) FROM claims
WHERE reading = :reading AND event = :event AND size(:path, 1) ON CONFLICT DO NOTHING RETURNING 1;

-- name: drop-open-claim
DELETE FROM claims WHERE reading = :reading AND event = :event AND state = 'open';

-- name: note-given
INSERT OR IGNORE INTO given VALUES (:owner, :source);

-- name: find-camera
UPDATE readings SET state = 'open' WHERE id = (SELECT min(id) FROM readings WHERE source = :source AND is_camera
  AND state != 'open') RETURNING id;

-- name: last-event
SELECT last_event FROM readings WHERE id = :reading;

-- name: last-object
SELECT last_object FROM readings WHERE id = :reading;

-- name: find-earlier
-- The reading of an unchanged file, or with :content of a moved one, if no part of it is to be read again. It may have
-- yielded to a reading of its own kind, unless that has taken all its seconds and is no longer among the inputs.
SELECT id FROM readings r WHERE (source = :source OR (content = :content AND id NOT IN inputs_now))
  AND (owner, span, settings) = (:owner, :span, :settings) AND has_succeeded
  AND NOT EXISTS (SELECT 1 FROM records WHERE reading = r.id AND type = 'done' AND json ->> 'status' = 'failed')
  AND (yields_to IS NULL OR EXISTS (SELECT 1 FROM readings WHERE id = r.yields_to AND kind = r.kind
    AND (id IN inputs_now OR EXISTS (SELECT 1 FROM stretches WHERE reading = r.id)))) ORDER BY id DESC;

-- name: take-earlier
-- A moved file's records get its new name. A reading that has twins is settled again, since version 1 let them overlap.
UPDATE records SET json = json_set(json, '$.input', :input)
WHERE :content IS NOT NULL AND reading = :reading AND json ->> 'input' != '' AND type != 'done';
UPDATE readings SET input = :input, source = :source WHERE :content IS NOT NULL AND id = :reading;
UPDATE readings SET state = 'pending' WHERE id = :reading AND EXISTS (SELECT 1 FROM rivals WHERE reading = :reading);

-- name: take-earlier-piece
UPDATE pieces SET input = :input, uri = :uri WHERE reading = :reading AND position = :position AND uri != :uri;
UPDATE records SET json = json_set(json, '$.input', :input)
WHERE changes() AND (reading, type, number) = (:reading, 'done', :position);
UPDATE pieces SET fingerprint = fingerprint(uri, size, modified)
WHERE reading = :reading AND position = :position AND fingerprint IS NULL;
SELECT json ->> 'events', json ->> 'seconds', time FROM records
WHERE (reading, type, number) = (:reading, 'done', :position);

-- name: insert-reading
INSERT INTO readings (input, is_camera, owner, source, span, content, settings)
VALUES (:input, :is_camera, :owner, :source, :span, :content, :settings) RETURNING id;

-- name: insert-piece
-- With its twins, as far as they can be told before it is read: the same file unchanged, a failure at its path, a file
-- of version 1 that has been moved (if its date of change has a fraction, and so is its own), or one of the same start
-- whose bytes are the first of this one's. If too little of that was read to leave a mark, its head is enough.
INSERT INTO pieces (reading, position, input, uri, size, modified, fingerprint, named_date, date, start)
VALUES (:reading, :position, :input, :uri, :size, :modified, :fingerprint, :date, :date, iif(:position, NULL, 0));
INSERT INTO changes VALUES (0, :reading, 'status', 0, 0, '', '', NULL);
WITH others AS NOT MATERIALIZED (SELECT p.*, state FROM shares p CROSS JOIN readings r ON r.id = reading
  WHERE reading != :reading AND owner = (SELECT owner FROM readings WHERE id = :reading)),
found (id) AS (SELECT id FROM others WHERE uri = :uri AND ((size, modified) = (:size, :modified) AND size >= 0
    OR EXISTS (SELECT 1 FROM records WHERE (reading, type, number) = (others.reading, 'done', position)
      AND (json ->> 'status', json ->> 'seconds') = ('failed', 0)))
  UNION SELECT id FROM others WHERE (modified, size) = (:modified, :size) AND modified % 1000000 AND fingerprint IS NULL
    AND :date IN (named_date, date)
  UNION SELECT id FROM (SELECT * FROM others WHERE substr(fingerprint, 1, 16) = substr(:fingerprint, 1, 16)
      AND size BETWEEN 1 AND :size AND :date IN (named_date, date)
        ORDER BY uri = :uri DESC, size DESC LIMIT $CANDIDATES) WHERE fingerprint = fingerprint(:uri, size, NULL)
      OR (size < :size AND state != 'open' AND trim(coalesce(marks, ''), 'A') = '' AND seconds < $UNMARKED))
INSERT INTO twins SELECT iif(column1, mine.id, found.id), iif(column1, found.id, mine.id), 0
FROM found, pieces mine, (VALUES (0), (1)) WHERE mine.reading = :reading AND mine.position = :position;

-- name: forget-failures
-- Readings that have no results, of this file or of the same recording where it was before.
DELETE FROM readings WHERE id IN (SELECT reading FROM pieces WHERE uri = :uri
    UNION SELECT other FROM rivals WHERE :position = 0 AND reading = :reading AND other NOT IN inputs_now)
  AND id != :reading AND state != 'open' AND NOT is_camera AND owner = (SELECT owner FROM readings WHERE id = :reading)
  AND NOT EXISTS (SELECT 1 FROM records WHERE reading = readings.id AND type IN ('watched', 'end'));
