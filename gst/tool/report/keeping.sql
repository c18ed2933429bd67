-- SPDX-License-Identifier: LGPL-2.1-or-later
-- The names of clips and pictures, and what limits remove.
-- constant: $DAY = 86400, in seconds.

-- name: is-listed
SELECT EXISTS (SELECT 1 FROM files WHERE path = :path);

-- name: find-holders
-- The event of an earlier reading of :reading's recording that has one of these names.
SELECT DISTINCT claims.id, clip, snapshot, copy
FROM files JOIN claims ON claims.id = claim JOIN readings r ON r.id = reading
WHERE path IN (:clip || '.mp4', :clip || '.mkv', :snapshot || '.jpg') AND r.state != 'open' AND clip IS NOT NULL
  AND reading IN (SELECT other FROM rivals WHERE rivals.reading = :reading) ORDER BY copy;

-- name: find-untidy
SELECT id, clip, snapshot, copy FROM claims WHERE state = 'untidy' ORDER BY copy;

-- name: rename
UPDATE files SET former = coalesce(former, path), path = stem || new_suffix || substr(path, length(stem || suffix) + 1)
FROM (SELECT f.id AS file, iif(part, clip, snapshot) AS stem, iif(copy > 1, '-' || copy, '') AS suffix,
    iif(:copy > 1, '-' || :copy, '') AS new_suffix FROM claims c JOIN files f ON claim = c.id WHERE c.id = :claim)
WHERE id = file AND instr(path, stem || suffix) = 1 AND suffix != new_suffix;
UPDATE claims SET copy = :copy, state = NULL WHERE id = :claim;

-- name: files-to-delete
SELECT coalesce(former, path) FROM files f WHERE claim IS NULL
  AND NOT EXISTS (SELECT 1 FROM files WHERE path = coalesce(f.former, f.path) AND claim IS NOT NULL AND former IS NULL);

-- name: files-to-rename
DELETE FROM files WHERE claim IS NULL;
SELECT id, former, path FROM files WHERE former IS NOT NULL ORDER BY bytes;

-- name: renamed
UPDATE files SET path = iif(:is_done, path, former), former = NULL WHERE id = :id;

-- name: check-clock
-- What was stored while the clock was wrong counts from now. It returns whether the clock is set.
UPDATE ages SET written = now, is_doubted = now < coalesce(clock, 0) FROM present
WHERE is_doubted AND now > 0 AND (written = 0 OR now >= clock);
SELECT now > 0 FROM present;

-- name: last-expired
-- Events go in their order, so none goes while an earlier one is in date. Any dated after tomorrow is passed over.
SELECT max(turn) FROM ages, present WHERE written BETWEEN 1 AND now - :days * $DAY AND turn < coalesce((SELECT turn
  FROM ages, present WHERE written = 0 OR written BETWEEN now - :days * $DAY AND now + $DAY ORDER BY turn), 9e18);

-- name: sizes
-- The bytes of the clips and pictures, of the report's own files, and of the largest of those.
SELECT (SELECT bytes FROM report), total(bytes) + (SELECT page_count * page_size FROM pragma_page_count,
  pragma_page_size), max(bytes), max(name = 'events.jsonl' AND stale_since IS NOT NULL) FROM outputs;

-- name: measure
UPDATE files SET bytes = size(path, 1) WHERE bytes != size(path, 1);

-- name: oldest
-- With the bytes of its files, those of its records, and whether it is an event's.
SELECT turn, (SELECT total(bytes) FROM files WHERE claim = a.claim AND part = a.part)
    + (SELECT total(bytes) FROM holdings h CROSS JOIN files USING (claim) WHERE h.turn = a.turn),
  (SELECT total(length(json)) FROM holdings h CROSS JOIN records r ON r.reading = h.reading
    AND type IN ('begin', 'end', 'object', 'track', 'leg') AND number = coalesce(event, object)
    AND (type IN ('begin', 'end')) = (event IS NOT NULL) WHERE h.turn = a.turn),
  (SELECT event IS NOT NULL FROM claims WHERE id = claim)
FROM ages a ORDER BY turn LIMIT 1;

-- name: has-events
SELECT EXISTS (SELECT 1 FROM ages CROSS JOIN claims ON id = claim WHERE event IS NOT NULL);

-- name: files-by-age
SELECT f.id, path, f.claim FROM ages a CROSS JOIN claims e ON e.id = a.claim
  CROSS JOIN claims c ON (a.part IS NULL AND c.reading = e.reading AND c.last_event = e.event) OR c.id = e.id
  CROSS JOIN files f ON f.claim = c.id AND iif(a.part IS NULL,
    NOT EXISTS (SELECT 1 FROM ages WHERE claim = c.id AND part = f.part), f.part = a.part) ORDER BY turn;

-- name: remove-file
-- It returns the turn of the part or the claim, if nothing is left of that.
UPDATE files SET claim = NULL WHERE id = :id;
SELECT turn FROM ages WHERE claim = :claim
  AND NOT EXISTS (SELECT 1 FROM files WHERE claim = :claim AND part = coalesce(ages.part, part));

-- name: remove
-- The reading notes how far removals have come, so that the page does not show peace.
UPDATE readings SET removal = json_object('events', 1 + coalesce(removal ->> 'events', 0), 'end', stop, 'time', until)
FROM ages JOIN claims c ON c.id = claim JOIN records e ON e.reading = c.reading AND type = 'end' AND number = event
WHERE turn = :turn AND part IS NULL AND readings.id = c.reading;
UPDATE files SET claim = NULL WHERE (claim, part) = (SELECT claim, part FROM ages WHERE turn = :turn);
DELETE FROM claims WHERE id IN (SELECT claim FROM holdings WHERE turn = :turn);
DELETE FROM ages WHERE turn = :turn;

-- name: thin
-- Removes the oldest :share of the objects, crossings and visits to zones, and of cameras' other notes. A `sum` for
-- each interval keeps the counts. It returns the bytes of what has gone.
CREATE TEMP VIEW IF NOT EXISTS details AS SELECT records.* FROM records CROSS JOIN readings ON readings.id = reading
WHERE type IN ('crossing', 'zone', 'movement', 'object', 'leg') OR (type = 'track' AND json ->> 'gone')
  OR (is_camera AND type IN ('tamper', 'warning', 'offline', 'online') AND records.id < last_view);
CREATE TEMP TABLE IF NOT EXISTS cut (last, bytes);
DELETE FROM cut;
INSERT INTO cut (last) SELECT id FROM details
ORDER BY id LIMIT 1 OFFSET (SELECT CAST((count(*) - 1) * :share AS INTEGER) FROM details);
INSERT INTO records (reading, type, start, time, json)
SELECT reading, 'sum', start, time, json_object('of', type, 'line', line, 'direction', direction, 'category', category,
  'count', count(*))
FROM (SELECT *, coalesce(json ->> 'line', json ->> 'zone') AS line, json ->> 'category' AS category,
    coalesce(json ->> 'direction', json ->> 'last_line') AS direction FROM records
  WHERE id <= (SELECT last FROM cut)
    AND (type IN ('crossing', 'movement') OR (type = 'zone' AND json ->> 'kind' = 'enter')))
GROUP BY reading, type, line, direction, category, interval_start(moment, (SELECT interval FROM report));
UPDATE cut SET bytes = (SELECT total(length(json)) FROM details WHERE id <= last);
DELETE FROM claims WHERE id IN (
  SELECT c.id FROM records r CROSS JOIN claims c ON c.reading = r.reading AND object = number
  WHERE r.id <= (SELECT last FROM cut) AND type = 'track' AND state IS NULL);
DELETE FROM records WHERE id IN (SELECT id FROM details WHERE id <= (SELECT last FROM cut));
SELECT bytes FROM cut;
