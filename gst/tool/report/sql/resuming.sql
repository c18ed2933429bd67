-- SPDX-License-Identifier: LGPL-2.1-or-later
-- What a crash has left, and which of a run's inputs the report has already.

-- name: set-interval
-- Intervals follow the local clock, so the counts are made again for another time zone too.
UPDATE report SET (interval, zone) = (wanted, local) FROM (SELECT iif(:minutes, round(:minutes * 60000), interval) AS wanted,
  clock(1767225600000) || clock(1782864000000) AS local FROM report) WHERE (interval, zone) IS NOT (wanted, local);
SELECT changes();

-- name: count-again
DELETE FROM counts;
DELETE FROM tallies;
INSERT INTO changes SELECT 1, reading, type, number, milliseconds, day, last_day, json FROM records WHERE type != 'begin';

-- name: input-files
SELECT DISTINCT uri FROM pieces WHERE uri GLOB 'file:*';

-- name: recover-file
INSERT INTO files (claim, part, path, bytes) SELECT id, :part, :path, size(:path, 1) FROM claims
WHERE reading = :reading AND event = :event AND size(:path, 1) ON CONFLICT DO NOTHING RETURNING 1;

-- name: open-claims
SELECT reading, event, clip || suffix, snapshot || suffix, parts, is_camera, (SELECT json_set(
    json_remove(json, '$.boxes', '$.snapshot'), '$.type', 'end', '$.end', json -> 'start', '$.interrupted', json('true'))
  FROM records WHERE reading = c.reading AND type = 'begin' AND number = event)
FROM (SELECT *, iif(copy > 1, '-' || copy, '') AS suffix FROM claims WHERE state = 'open') c
  JOIN readings ON readings.id = reading ORDER BY c.id + 0;

-- name: drop-open-claim
DELETE FROM claims WHERE reading = :reading AND event = :event AND state = 'open';

-- name: close-readings
-- A stretch is told of only now and then, so a file's last one is taken as far as its results go.
UPDATE records SET stop = reached, until = later(time, reached - start)
FROM (SELECT max(iif(type = 'watched', records.id, 0)) AS last, max(coalesce(stop, start)) AS reached FROM records
  WHERE reading IN (SELECT id FROM readings WHERE state = 'open' AND NOT is_camera) AND type != 'warning' GROUP BY reading)
WHERE id = last AND stop < reached;
UPDATE readings SET state = iif(is_camera, 'settled', 'pending') WHERE state = 'open';

-- name: note-given
INSERT OR IGNORE INTO given VALUES (:owner, :source);

-- name: find-camera
UPDATE readings SET state = 'open' WHERE id = (SELECT min(id) FROM readings WHERE source = :source AND is_camera
  AND state != 'open') RETURNING id;

-- name: last-event
SELECT last_event FROM readings WHERE id = :reading;

-- name: find-earlier
-- The reading of an unchanged file, or with :content of a moved one, if no part of it is to be read again.
SELECT id FROM readings r WHERE (source = :source OR (content = :content AND id NOT IN inputs_now))
  AND (owner, span, settings) = (:owner, :span, :settings) AND has_succeeded
  AND NOT EXISTS (SELECT 1 FROM records WHERE reading = r.id AND type = 'done' AND json ->> 'status' = 'failed')
  AND (yields_to IS NULL OR EXISTS (SELECT 1 FROM readings WHERE id = r.yields_to AND settings = r.settings
    AND (SELECT max(position) > 0 FROM pieces WHERE reading = r.yields_to) = (SELECT max(position) > 0 FROM pieces WHERE reading = r.id)
    AND (id IN inputs_now OR EXISTS (SELECT 1 FROM stretches WHERE reading = r.id))))
ORDER BY id DESC;

-- name: take-earlier
-- A reading that has twins is settled again, since version 1 let readings overlap.
UPDATE records SET json = json_set(json, '$.input', :input) 
WHERE :content IS NOT NULL AND reading = :reading AND json ->> 'input' != '' AND type != 'done';
UPDATE readings SET input = :input, source = :source WHERE :content IS NOT NULL AND id = :reading;
UPDATE readings SET state = 'pending' WHERE id = :reading AND EXISTS (SELECT 1 FROM rivals WHERE reading = :reading);

-- name: take-earlier-piece
UPDATE pieces SET input = :input, uri = :uri WHERE reading = :reading AND position = :position AND uri != :uri;
UPDATE records SET json = json_set(json, '$.input', :input)
WHERE changes() AND reading = :reading AND type = 'done' AND number = :position;
UPDATE pieces SET fingerprint = fingerprint(uri, size, modified)
WHERE reading = :reading AND position = :position AND fingerprint IS NULL;
SELECT json ->> 'events', json ->> 'seconds', time FROM records WHERE reading = :reading AND type = 'done' AND number = :position;

-- name: insert-reading
INSERT INTO readings (input, is_camera, owner, source, span, content, settings)
VALUES (:input, :is_camera, :owner, :source, :span, :content, :settings) RETURNING id;

-- name: insert-piece
-- Its twins, as far as they can be told before it is read: the same file unchanged, a failure at its path, a file of
-- version 1 that has been moved, or one of the same start whose bytes are the first of its own. If too little of that
-- was read to have marks, its head is enough.
INSERT INTO pieces (reading, position, input, uri, size, modified, fingerprint, named_date, date, start)
VALUES (:reading, :position, :input, :uri, :size, :modified, :fingerprint, :date, :date, iif(:position, NULL, 0));
INSERT INTO changes VALUES (0, :reading, 'status', 0, 0, '', '', NULL);
WITH others AS NOT MATERIALIZED (SELECT p.*, state FROM shares p CROSS JOIN readings r ON r.id = reading
  WHERE reading != :reading AND owner = (SELECT owner FROM readings WHERE id = :reading)),
found (id) AS (
  SELECT id FROM others WHERE uri = :uri AND ((size, modified) = (:size, :modified) AND size >= 0 OR EXISTS (
    SELECT 1 FROM records WHERE reading = others.reading AND type = 'done' AND number = position
      AND json ->> 'status' = 'failed' AND json ->> 'seconds' = 0))
  UNION SELECT id FROM others WHERE (modified, size) = (:modified, :size) AND modified % 1000000 AND fingerprint IS NULL
    AND :date IN (named_date, date)
  UNION SELECT id FROM (SELECT * FROM others WHERE substr(fingerprint, 1, 16) = substr(:fingerprint, 1, 16)
      AND size BETWEEN 1 AND :size AND :date IN (named_date, date) ORDER BY uri = :uri DESC, size DESC LIMIT 16)
    WHERE fingerprint = fingerprint(:uri, size, NULL) 
      OR (size < :size AND state != 'open' AND trim(coalesce(marks, ''), 'A') = '' AND seconds < 3))
INSERT INTO twins SELECT iif(column1, mine.id, found.id), iif(column1, found.id, mine.id), 0
FROM found, pieces mine, (VALUES (0), (1)) WHERE mine.reading = :reading AND mine.position = :position;

-- name: forget-failures
-- Readings that have no results, of this file or of the same recording where it was before.
DELETE FROM readings WHERE id IN (SELECT reading FROM pieces WHERE uri = :uri
    UNION SELECT other FROM rivals WHERE :position = 0 AND reading = :reading AND other NOT IN inputs_now)
  AND id != :reading AND state != 'open'
  AND owner = (SELECT owner FROM readings WHERE id = :reading) AND NOT is_camera AND NOT EXISTS (SELECT 1 FROM records WHERE reading = readings.id AND type IN ('watched', 'end'));

-- name: widen
-- If an earlier range of the same files ended or began during an event, and this one goes on from there, it is made
-- to hold all of that event, with 5 seconds for the analysis to learn the scene. It returns the seconds to add.
SELECT max(iif(e.stop >= old_to - 1 AND :from BETWEEN e.start - 5 AND min(old_to + 1, e.start + :reach), :from - e.start + 5, 0)) AS before,
  max(iif(old_from > 0 AND e.start <= old_from + 5 AND :to BETWEEN max(old_from - 1, e.stop - :reach) AND e.stop + 5, e.stop + 5 - :to, 0)) AS after
FROM (SELECT id, span / 1e9 AS old_from, nullif(substr(span, instr(span, '-') + 1), '') / 1e9 AS old_to FROM readings
  WHERE (source, owner, settings) = (:source, :owner, :settings)) r JOIN records e ON reading = r.id AND type = 'end'
GROUP BY NULL HAVING before OR after;

-- name: last-view
SELECT json FROM records WHERE id = (SELECT last_view FROM readings WHERE id = :reading);
