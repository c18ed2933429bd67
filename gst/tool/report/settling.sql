-- SPDX-License-Identifier: LGPL-2.1-or-later
-- Gives each second of a recording to one reading. Times are in seconds.
-- constant: $SLIVER = 0.3, by which two readings' stretches may differ, since a last frame's length is a guess.
-- constant: $DRIFT = 1, by which two readings may differ on when an event starts or ends.
-- constant: $LEARNING = 5, for which the analysis may be wrong after a start, or near damage.
-- constant: $LONGEST_WHOLE = 60. A longer event may be divided between two readings.

-- name: widen
-- If an earlier range of the same files ended or began during an event, and this one goes on from there, it is made
-- to hold all of that event. It returns the seconds to add before and after.
SELECT max(iif(e.stop >= old_to - $DRIFT AND :from <= min(old_to + $DRIFT, e.start + $LONGEST_WHOLE),
    max(:from - e.start + $LEARNING, 0), 0)) AS before,
  max(iif(old_from > 0 AND e.start <= old_from + $LEARNING AND :to >= max(old_from - $DRIFT, e.stop - $LONGEST_WHOLE),
    max(e.stop + $LEARNING - :to, 0), 0)) AS after
FROM (SELECT id, span / 1e9 AS old_from, nullif(substr(span, instr(span, '-') + 1), '') / 1e9 AS old_to FROM readings
  WHERE (source, owner, settings) = (:source, :owner, :settings)) r JOIN records e ON reading = r.id AND type = 'end'
GROUP BY NULL HAVING before OR after;

-- name: close-readings
-- A stretch is told of only now and then, so after a crash a file's last one is taken as far as its results go.
UPDATE records SET stop = reached, until = later(time, reached - start)
FROM (SELECT max(iif(type = 'watched', records.id, 0)) AS last, max(coalesce(stop, start)) AS reached FROM records
  WHERE reading IN (SELECT id FROM readings WHERE state = 'open' AND NOT is_camera) AND type != 'warning'
    GROUP BY reading) WHERE id = last AND stop < reached;
INSERT INTO ageing SELECT id FROM claims WHERE state = 'present';
UPDATE readings SET state = iif(is_camera, 'settled', 'pending') WHERE state = 'open';

-- name: settle-singles
UPDATE readings SET state = 'settled', is_hidden = 0
WHERE state = 'pending' AND NOT EXISTS (SELECT 1 FROM rivals WHERE reading = id);
SELECT EXISTS (SELECT 1 FROM readings WHERE state = 'pending');

-- name: rank
-- A reading waits while another of this run may still take seconds from one of its rivals. Of those that are ready,
-- and their rivals, the better is the one that has succeeded, is of the latest kind, has more seconds, is among this
-- run's inputs, comes first by name, or is newer.
CREATE TEMP TABLE IF NOT EXISTS ranks (reading INTEGER PRIMARY KEY, kind, is_ready, rank);
CREATE TEMP TABLE IF NOT EXISTS taken (rival, shift, is_alike, start, stop);
DELETE FROM ranks;
WITH busy AS (SELECT other FROM rivals WHERE reading IN (SELECT id FROM readings WHERE state = 'open')),
ready AS (SELECT id FROM readings WHERE state = 'pending'
  EXCEPT SELECT * FROM busy EXCEPT SELECT other FROM rivals WHERE reading IN busy)
INSERT INTO ranks SELECT id, kind, id IN ready,
  row_number() OVER (ORDER BY has_succeeded DESC, latest DESC, seconds DESC, id IN inputs_now DESC, input, id DESC)
FROM (SELECT *, max(id) OVER (PARTITION BY kind, has_succeeded) AS latest,
    (SELECT round(total(stop - start), 1) FROM stretches WHERE reading = r.id) AS seconds
  FROM readings r WHERE id IN (SELECT * FROM ready UNION SELECT other FROM rivals WHERE reading IN ready));
-- Version 1 did not store where joined pieces lay. A reading that starts with the same pieces knows.
UPDATE pieces SET (shift, start, stop) = (q.shift, q.start, q.stop) FROM twins, pieces q, readings mine, readings theirs
WHERE pieces.reading IN (SELECT reading FROM ranks) AND pieces.marks IS NULL AND piece = pieces.id AND q.id = other
  AND q.marks IS NOT NULL AND q.position = pieces.position AND mine.id = pieces.reading AND theirs.id = q.reading
  AND instr(theirs.source, mine.source) = 1;
SELECT reading FROM ranks ORDER BY rank;

-- name: find-taken
-- The seconds of :reading that a better one has too. A time here, plus `shift`, is the rival's.
DELETE FROM taken;
INSERT INTO taken SELECT * FROM (SELECT q.reading, q.shift - p.shift, better.kind = own.kind,
    max(mine.start, p.start, max(theirs.start, q.start) - q.shift + p.shift) AS start,
    min(mine.stop, p.stop, min(theirs.stop, q.stop) - q.shift + p.shift) AS stop
  FROM ranks own CROSS JOIN pieces p ON p.reading = own.reading CROSS JOIN twins ON piece = p.id
    CROSS JOIN pieces q ON q.id = other CROSS JOIN ranks better ON better.reading = q.reading AND better.rank < own.rank
    CROSS JOIN stretches theirs ON theirs.reading = q.reading CROSS JOIN stretches mine ON mine.reading = own.reading
  WHERE own.reading = :reading) WHERE start <= stop;
SELECT rival, :reading AS reading, start, stop FROM taken ORDER BY start;

-- name: find-near-damage
-- A better reading gives back the seconds around damage that :reading did not meet, in which it saw concealed frames.
SELECT * FROM (SELECT :reading AS rival, rival AS reading, max(t.start + shift, w.start - $LEARNING) AS start,
    min(t.stop + shift, w.stop + $LEARNING) AS stop
      FROM taken t CROSS JOIN records w ON w.reading = rival AND type = 'warning'
  WHERE EXISTS (SELECT 1 FROM stretches WHERE reading = :reading
    AND (w.start + w.stop) / 2 - shift BETWEEN start AND stop)) WHERE start < stop ORDER BY start;

-- name: find-given-back
-- A better reading also gives back these seconds, where :reading has more around them: all of an event of which it
-- has only a part, or else, if both are of one kind, those in which it was still learning the scene or was cut off.
WITH events AS MATERIALIZED (SELECT start, stop FROM records e WHERE reading = :reading AND type = 'end'),
held AS (SELECT start - $DRIFT AS start, stop + $DRIFT AS stop FROM events e WHERE $LONGEST_WHOLE >= (
    SELECT total(min(stop, e.stop) - max(start, e.start)) FROM taken WHERE start < e.stop AND stop > e.start)
  AND NOT EXISTS (SELECT 1 FROM taken t CROSS JOIN records f ON f.reading = rival AND f.type = 'end'
    WHERE t.start < e.stop AND t.stop > e.start AND f.start - shift < e.stop AND f.stop - shift > e.start
      AND (f.start - shift < e.start - $DRIFT OR f.stop - shift > e.stop + $DRIFT))),
windows AS (SELECT * FROM held
  UNION SELECT t.start - $DRIFT, t.start + $LEARNING FROM taken t, events e WHERE is_alike
    AND t.start BETWEEN e.start + $DRIFT AND e.stop
      AND NOT EXISTS (SELECT 1 FROM held WHERE t.start BETWEEN start AND stop)
  UNION SELECT t.stop - $LEARNING, t.stop + $DRIFT FROM taken t, events e WHERE is_alike
    AND t.stop BETWEEN e.start AND e.stop - $DRIFT
      AND NOT EXISTS (SELECT 1 FROM held WHERE t.stop BETWEEN start AND stop))
SELECT :reading AS rival, rival AS reading, max(t.start, w.start) + shift AS start, min(t.stop, w.stop) + shift AS stop
FROM windows w JOIN taken t ON t.start < w.stop AND t.stop > w.start WHERE $SLIVER < (
  SELECT total(sign * (min(stop, w.stop) - max(start, w.start))) FROM (SELECT -1 AS sign, start, stop FROM taken
    UNION ALL SELECT 1, start, stop FROM stretches WHERE reading = :reading) WHERE start < w.stop AND stop > w.start)
ORDER BY 3;

-- name: cede
-- :reading gives up the seconds from :start to :stop. An event or an object that has some of its seconds left is cut
-- to those.
INSERT INTO records (reading, type, number, start, stop, time, until) SELECT reading, type, number, :stop, stop,
  later(time, :stop - start), until FROM stretches
    WHERE reading = :reading AND start < :stop AND stop > :stop + $SLIVER;
UPDATE records SET stop = :start, until = later(time, :start - start)
WHERE reading = :reading AND type = 'watched' AND start < :start - $SLIVER AND stop > :start;
DELETE FROM records WHERE reading = :reading AND type = 'watched' AND start < :stop AND stop > :start;
CREATE TEMP VIEW IF NOT EXISTS orphans AS SELECT * FROM records r WHERE NOT EXISTS (
  SELECT 1 FROM stretches WHERE reading = r.reading AND start <= coalesce(r.stop, r.start) AND stop > r.start);
DELETE FROM records WHERE id IN (SELECT id FROM orphans WHERE reading = :reading
  AND type IN ('crossing', 'movement', 'sum', 'zone', 'tamper') AND start BETWEEN :start - $SLIVER AND :stop + $SLIVER);
DELETE FROM claims WHERE reading = :reading AND event IN (SELECT number FROM orphans WHERE reading = :reading
  AND type = 'end' AND start <= :stop + $SLIVER AND stop >= :start - $SLIVER);
DELETE FROM claims WHERE reading = :reading AND object IN (SELECT number FROM orphans WHERE reading = :reading
  AND type = 'track' AND start <= :stop + $SLIVER AND stop >= :start - $SLIVER);
INSERT INTO ageing SELECT id FROM claims WHERE reading = :reading AND last_event IS NOT NULL;
UPDATE records SET start = :stop, time = later(time, :stop - start), json = json_set(json, '$.start', round(:stop, 3))
WHERE reading = :reading AND type IN ('end', 'track') AND start >= :start AND start < :stop AND stop > :stop;
UPDATE records SET stop = :start, until = later(until, :start - stop), json = json_set(json, '$.end', round(:start, 3))
WHERE reading = :reading AND type IN ('end', 'track') AND start < :start AND stop > :start AND stop <= :stop;
UPDATE readings SET yields_to = :rival WHERE id = :reading;

-- name: finish-settling
-- A reading that has no seconds left keeps no results, and each `done` tells of what is left.
CREATE TEMP VIEW IF NOT EXISTS yielders AS SELECT reading FROM ranks CROSS JOIN readings ON id = reading
WHERE yields_to;
CREATE TEMP VIEW IF NOT EXISTS emptied AS
SELECT reading FROM ranks WHERE NOT EXISTS (SELECT 1 FROM stretches WHERE reading = ranks.reading);
DELETE FROM claims WHERE reading IN (SELECT * FROM yielders INTERSECT SELECT * FROM emptied);
DELETE FROM records WHERE reading IN emptied AND reading IN yielders AND type NOT IN ('done', 'error', 'warning');
UPDATE records SET json = json_set(json, '$.seconds', json(printf('%.3f', s.seconds)), '$.events', (
  SELECT count(*) FROM records e WHERE e.reading = s.reading AND e.type = 'end' AND e.start >= s.start
    AND e.start < s.stop))
FROM shares s WHERE s.reading IN yielders AND (records.reading, type, number) = (s.reading, 'done', position);
-- A piece with no seconds is no longer listed, unless it is the latest word on a file that failed.
UPDATE pieces SET is_replaced = 1 WHERE id IN (SELECT p.id FROM ranks CROSS JOIN shares p USING (reading)
  CROSS JOIN readings r ON r.id = p.reading CROSS JOIN twins ON piece = p.id CROSS JOIN shares q ON q.id = other
  WHERE p.seconds <= $SLIVER AND (SELECT state FROM readings WHERE id = q.reading) != 'open'
    AND iif(q.reading > p.reading,
    q.seconds > $SLIVER OR q.uri = p.uri OR r.id NOT IN inputs_now, q.seconds > $SLIVER AND has_succeeded));
-- A copy that is among the inputs stays, with no results, so that it is not read again.
DELETE FROM readings AS r WHERE id IN (SELECT reading FROM ranks)
  AND NOT EXISTS (SELECT 1 FROM pieces WHERE reading = r.id AND NOT is_replaced)
  AND NOT EXISTS (SELECT 1 FROM records WHERE reading = r.id AND type IN ('end', 'crossing', 'track'))
  AND NOT (has_succeeded AND yields_to IS NOT NULL AND id IN inputs_now
    AND NOT EXISTS (SELECT 1 FROM readings WHERE (source, owner) = (r.source, r.owner) AND id > r.id));
UPDATE readings SET state = 'settled', is_hidden = 0 WHERE id IN (SELECT reading FROM ranks WHERE is_ready);
UPDATE claims SET state = 'untidy' WHERE reading IN (SELECT reading FROM ranks) AND copy > 1 AND state IS NULL;
-- The earlier results that stay, for each new reading that may have been meant to replace them.
SELECT new.reading, total(q.seconds), min(old.input) FROM ranks new CROSS JOIN shares q ON q.id IN (
    SELECT other FROM pieces JOIN twins ON piece = id WHERE reading = new.reading)
      JOIN readings old ON old.id = q.reading
WHERE new.is_ready AND old.id < new.reading AND q.seconds > $SLIVER AND (old.kind != new.kind OR new.reading IN emptied
  OR EXISTS (SELECT 1 FROM records WHERE reading = new.reading AND type = 'done' AND json ->> 'status' != 'complete'))
GROUP BY new.reading;

-- name: hide
-- Until a reading is settled, the earlier results of its recording are shown in its place.
UPDATE readings AS r SET is_hidden = NOT is_hidden WHERE state IN ('open', 'pending') AND is_hidden != EXISTS (
  SELECT 1 FROM rivals JOIN stretches s ON s.reading = other WHERE rivals.reading = r.id AND other < r.id);
