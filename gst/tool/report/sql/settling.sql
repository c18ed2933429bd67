-- SPDX-License-Identifier: LGPL-2.1-or-later
-- Gives each second of a recording to one reading. Stretches differ by a frame or two, so less than 0.3 seconds is none.

-- name: settle-singles
UPDATE readings SET state = 'settled', is_hidden = 0 WHERE state = 'pending' AND NOT EXISTS (SELECT 1 FROM rivals WHERE reading = id);
SELECT EXISTS (SELECT 1 FROM readings WHERE state = 'pending');

-- name: rank
-- A reading waits while another of this run may still take seconds from one of its rivals. Of those that are ready,
-- and their rivals, the better is the one that has succeeded, has the latest settings, has more seconds, is among this
-- run's inputs, comes first by name, or is newer. Joining counts as a setting.
CREATE TEMP TABLE IF NOT EXISTS ranks (reading INTEGER PRIMARY KEY, kind, is_ready, rank);
CREATE TEMP TABLE IF NOT EXISTS taken (rival, shift, is_alike, start, stop);
DELETE FROM ranks;
WITH busy AS (SELECT other FROM rivals WHERE reading IN (SELECT id FROM readings WHERE state = 'open')),
ready AS (SELECT id FROM readings WHERE state = 'pending'
  EXCEPT SELECT * FROM busy EXCEPT SELECT other FROM rivals WHERE reading IN busy),
involved AS (SELECT *, coalesce(settings, id) || (SELECT max(position) > 0 FROM pieces WHERE reading = r.id) AS kind,
    (SELECT round(total(stop - start), 1) FROM stretches WHERE reading = r.id) AS seconds
  FROM readings r WHERE id IN (SELECT * FROM ready UNION SELECT other FROM rivals WHERE reading IN ready))
INSERT INTO ranks SELECT id, kind, id IN ready,
  row_number() OVER (ORDER BY has_succeeded DESC, latest DESC, seconds DESC, id IN inputs_now DESC, input, id DESC)
FROM (SELECT *, max(id) OVER (PARTITION BY kind, has_succeeded) AS latest FROM involved);
-- Version 1 did not store where joined pieces lay. A reading that starts with the same pieces knows.
UPDATE pieces SET (shift, start, stop) = (q.shift, q.start, q.stop) FROM twins, pieces q, readings mine, readings theirs
WHERE pieces.reading IN (SELECT reading FROM ranks) AND pieces.marks IS NULL AND piece = pieces.id AND q.id = other
  AND q.marks IS NOT NULL AND q.position = pieces.position AND mine.id = pieces.reading AND theirs.id = q.reading
  AND instr(theirs.source, mine.source) = 1;
SELECT reading FROM ranks ORDER BY rank;

-- name: find-taken
-- The seconds of :reading that a better one has too. A time here, plus `shift`, is the rival's.
DELETE FROM taken;
INSERT INTO taken SELECT * FROM (
  SELECT q.reading, q.shift - p.shift, better.kind = own.kind,
    max(mine.start, p.start, max(theirs.start, q.start) - q.shift + p.shift) AS start,
    min(mine.stop, p.stop, min(theirs.stop, q.stop) - q.shift + p.shift) AS stop
  FROM ranks own CROSS JOIN pieces p ON p.reading = own.reading CROSS JOIN twins ON piece = p.id
    CROSS JOIN pieces q ON q.id = other CROSS JOIN ranks better ON better.reading = q.reading AND better.rank < own.rank
    CROSS JOIN stretches theirs ON theirs.reading = q.reading CROSS JOIN stretches mine ON mine.reading = own.reading
  WHERE own.reading = :reading) WHERE start <= stop;
SELECT rival, :reading AS reading, start, stop FROM taken ORDER BY start;

-- name: find-near-damage
-- A better reading gives back the seconds around damage that :reading did not meet, in which it saw concealed frames.
SELECT :reading AS rival, rival AS reading, max(t.start + shift, w.start - 2) AS start, min(t.stop + shift, w.stop + 5) AS stop
FROM taken t CROSS JOIN records w ON w.reading = rival AND type = 'warning'
WHERE t.start + shift < w.stop + 5 AND t.stop + shift > w.start - 2 AND EXISTS (SELECT 1 FROM stretches
  WHERE reading = :reading AND (w.start + w.stop) / 2 - shift BETWEEN start AND stop) ORDER BY 3;

-- name: find-given-back
-- The seconds that a better reading gives back, where :reading has more around them:
-- - all of an event of which the rival has only a part, unless that is a long one;
-- - or else, with the same settings, the 5 seconds in which the rival was still learning the scene, or was cut off.
WITH events AS MATERIALIZED (SELECT start, stop FROM records e WHERE reading = :reading AND type = 'end'),
held AS (SELECT start - 1 AS start, stop + 1 AS stop FROM events e
  WHERE (SELECT total(min(stop, e.stop) - max(start, e.start)) FROM taken WHERE start < e.stop AND stop > e.start) <= :reach
    AND NOT EXISTS (SELECT 1 FROM taken t JOIN records f ON f.reading = rival AND f.type = 'end'
      WHERE t.start < e.stop AND t.stop > e.start AND f.start - shift < e.stop AND f.stop - shift > e.start
        AND (f.start - shift < e.start - 1 OR f.stop - shift > e.stop + 1))),
windows AS (SELECT * FROM held
  UNION SELECT t.start - 1, t.start + 5 FROM taken t, events e WHERE is_alike AND t.start BETWEEN e.start + 1 AND e.stop
    AND NOT EXISTS (SELECT 1 FROM held WHERE t.start BETWEEN start AND stop)
  UNION SELECT t.stop - 5, t.stop + 1 FROM taken t, events e WHERE is_alike AND t.stop BETWEEN e.start AND e.stop - 1
    AND NOT EXISTS (SELECT 1 FROM held WHERE t.stop BETWEEN start AND stop))
SELECT :reading AS rival, rival AS reading, max(t.start, w.start) + shift AS start, min(t.stop, w.stop) + shift AS stop
FROM windows w JOIN taken t ON t.start < w.stop AND t.stop > w.start
WHERE (SELECT total(min(stop, w.stop) - max(start, w.start)) FROM stretches WHERE reading = :reading AND start < w.stop AND stop > w.start)
  - (SELECT total(min(stop, w.stop) - max(start, w.start)) FROM taken WHERE start < w.stop AND stop > w.start) > 0.3
ORDER BY 3;

-- name: cede
-- :reading gives up the seconds from :start to :stop. An event that has some of its seconds left is cut to those.
INSERT INTO records (reading, type, number, start, stop, time, until)
SELECT reading, type, number, :stop, stop, later(time, :stop - start), until FROM stretches
WHERE reading = :reading AND start < :stop AND stop > :stop + 0.3;
UPDATE records SET stop = :start, until = later(time, :start - start)
WHERE reading = :reading AND type = 'watched' AND start < :start - 0.3 AND stop > :start;
DELETE FROM records WHERE reading = :reading AND type = 'watched' AND start < :stop AND stop > :start;
DELETE FROM records AS r WHERE reading = :reading AND type IN ('crossing', 'sum', 'zone', 'tamper')
  AND start BETWEEN :start - 0.3 AND :stop + 0.3
  AND NOT EXISTS (SELECT 1 FROM stretches WHERE reading = :reading AND start <= r.start AND stop > r.start);
DELETE FROM claims WHERE reading = :reading AND event IN (SELECT number FROM records e WHERE reading = :reading AND type = 'end'
  AND start <= :stop + 0.3 AND stop >= :start - 0.3
  AND NOT EXISTS (SELECT 1 FROM stretches WHERE reading = :reading AND start <= e.stop AND stop > e.start));
UPDATE records SET start = :stop, time = later(time, :stop - start), json = json_set(json, '$.start', round(:stop, 3))
WHERE reading = :reading AND type = 'end' AND start >= :start AND start < :stop AND stop > :stop;
UPDATE records SET stop = :start, until = later(until, :start - stop), json = json_set(json, '$.end', round(:start, 3))
WHERE reading = :reading AND type = 'end' AND start < :start AND stop > :start AND stop <= :stop;
UPDATE readings SET yields_to = :rival WHERE id = :reading;

-- name: finish-settling
-- A reading that has no seconds left keeps no results, and each `done` tells of what is left.
CREATE TEMP VIEW IF NOT EXISTS yielders AS SELECT reading, EXISTS (SELECT 1 FROM stretches WHERE reading = ranks.reading) AS has_any
FROM ranks JOIN readings ON id = reading WHERE yields_to;
DELETE FROM claims WHERE reading IN (SELECT reading FROM yielders WHERE NOT has_any);
DELETE FROM records WHERE reading IN (SELECT reading FROM yielders WHERE NOT has_any) AND type NOT IN ('done', 'error', 'warning');
UPDATE records SET json = json_set(json, '$.seconds', json(printf('%.3f', s.seconds)), '$.events', (SELECT count(*) FROM records e
  WHERE e.reading = s.reading AND e.type = 'end' AND e.start >= s.start AND e.start < s.stop))
FROM shares s WHERE s.reading IN (SELECT reading FROM yielders) AND records.reading = s.reading AND type = 'done' AND number = position;
-- A piece with no seconds is no longer listed, unless it is the latest word on a file that failed.
UPDATE pieces SET is_replaced = 1 WHERE id IN (SELECT p.id FROM ranks CROSS JOIN shares p USING (reading)
  CROSS JOIN readings r ON r.id = p.reading CROSS JOIN twins ON piece = p.id CROSS JOIN shares q ON q.id = other
  WHERE p.seconds <= 0.3 AND (SELECT state FROM readings WHERE id = q.reading) != 'open' AND iif(q.reading > p.reading,
    q.seconds > 0.3 OR q.uri = p.uri OR r.id NOT IN inputs_now, q.seconds > 0.3 AND has_succeeded));
-- A copy that is among the inputs stays, with no results, so that it is not read again.
DELETE FROM readings AS r WHERE id IN (SELECT reading FROM ranks)
  AND NOT EXISTS (SELECT 1 FROM pieces WHERE reading = r.id AND NOT is_replaced)
  AND NOT EXISTS (SELECT 1 FROM records WHERE reading = r.id AND type IN ('end', 'crossing'))
  AND NOT (has_succeeded AND yields_to IS NOT NULL AND id IN inputs_now
    AND NOT EXISTS (SELECT 1 FROM readings WHERE (source, owner) = (r.source, r.owner) AND id > r.id));
UPDATE readings SET state = 'settled', is_hidden = 0 WHERE id IN (SELECT reading FROM ranks WHERE is_ready);
UPDATE claims SET state = 'untidy' WHERE reading IN (SELECT reading FROM ranks) AND copy > 1 AND state IS NULL;
-- The earlier results that stay, for each new reading that may have been meant to replace them.
SELECT new.reading, total(q.seconds), min(old.input) FROM ranks new CROSS JOIN shares q ON q.id IN (
    SELECT other FROM pieces JOIN twins ON piece = id WHERE reading = new.reading)
  JOIN readings old ON old.id = q.reading JOIN ranks ON ranks.reading = old.id
WHERE new.is_ready AND old.id < new.reading AND q.seconds > 0.3 AND (ranks.kind != new.kind
  OR NOT EXISTS (SELECT 1 FROM stretches WHERE reading = new.reading)
  OR EXISTS (SELECT 1 FROM records WHERE reading = new.reading AND type = 'done' AND json ->> 'status' != 'complete'))
GROUP BY new.reading;

-- name: hide
-- Until a reading is settled, the earlier results of its recording are shown in its place.
UPDATE readings AS r SET is_hidden = NOT is_hidden WHERE state IN ('open', 'pending') AND is_hidden != EXISTS (
  SELECT 1 FROM rivals JOIN stretches s ON s.reading = other WHERE rivals.reading = r.id AND other < r.id);
