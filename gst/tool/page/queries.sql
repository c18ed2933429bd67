-- SPDX-License-Identifier: LGPL-2.1-or-later
-- The tables, and the page's data, which types.d.ts describes. Each script that is named in outputs.query gives a
-- file's rows. The tables and views that these read are in report/schema.sql and report/changes.sql.
-- constant: $BLOCK = 1000, as in report/changes.sql.
-- constant: $LEAST_OVERLAP = 250, in milliseconds. A stretch that reaches less far into an interval has not watched it.
-- constant: $NOTES = 5, the latest warnings and changes of view that the page lists for an input.

-- name: commit
-- Ends a transaction, and marks the files that show what it has changed.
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

-- name: check-outputs
-- Marks what is missing or has been changed by someone else, and the page, whose code may be newer.
INSERT INTO outputs (name, query) SELECT column1, column1
FROM (VALUES ('inputs.csv'), ('events.csv'), ('crossings.csv'), ('counts.csv'), ('events.jsonl')) WHERE true
ON CONFLICT DO NOTHING;
UPDATE outputs SET stale_since = 0 WHERE bytes = 0 OR bytes != size(name, 0);
INSERT INTO changes VALUES (0, (SELECT max(id) FROM readings WHERE is_camera), 'status', 0, 0, '', '', NULL);

-- name: stale-outputs
-- A table of more than :large bytes waits for :patience seconds. index.html comes last, since it names the scripts.
SELECT name, query, day, block FROM outputs
WHERE name NOT GLOB '*..*' AND stale_since IS NOT NULL AND (name GLOB '*.js' OR name = 'index.html'
  OR bytes <= :large OR abs(unixepoch() - stale_since) >= :patience) ORDER BY name = 'index.html', name;

-- name: output-written
-- A script with no rows has been deleted. Each has a version in its address, since browsers cache them.
DELETE FROM outputs WHERE name = :name AND :bytes = 0;
UPDATE outputs SET bytes = :bytes, stale_since = NULL, version = lower(hex(randomblob(6))) WHERE name = :name;

-- name: nothing
SELECT 1 WHERE false;

-- name: inputs.csv
SELECT * FROM inputs;

-- name: events.csv
SELECT * FROM events;

-- name: crossings.csv
SELECT * FROM crossings;

-- name: counts.csv
-- Each interval that was watched has rows, with 0, for each line and for each category that has crossed.
WITH RECURSIVE crossed AS MATERIALIZED (SELECT id, (SELECT nullif(json_group_array(DISTINCT category), '[]')
  FROM counts WHERE reading = id) AS categories FROM readings),
watched (reading, view, categories, is_dated, start, last) AS (
  SELECT s.reading, v.json, coalesce(categories, iif(v.json ->> 'model', '["unknown"]', '[""]')), s.time IS NOT NULL,
    interval_start(s.milliseconds, s.time IS NOT NULL, interval),
    s.milliseconds + max((s.stop - s.start) * 1000 - $LEAST_OVERLAP, 0)
  FROM report, crossed CROSS JOIN stretches s ON s.reading = crossed.id CROSS JOIN records v ON v.id = s.number
  WHERE json_array_length(v.json, '$.upright-lines') OR json_array_length(v.json, '$.level-lines')
  UNION ALL SELECT reading, view, categories, is_dated,
    interval_start(interval_stop(start, is_dated, interval), is_dated, interval), last
  FROM watched, report WHERE interval_stop(start, is_dated, interval) <= last),
rows AS (SELECT reading, day != 'undated' AS is_dated, start, line, direction, category, count FROM counts
  UNION ALL SELECT reading, is_dated, start, line.value, column2, category.value, 0 FROM watched
    CROSS JOIN (VALUES ('upright', 'left'), ('upright', 'right'), ('level', 'up'), ('level', 'down'))
    CROSS JOIN json_each(view -> (column1 || '-lines')) line CROSS JOIN json_each(categories) category)
SELECT input, iif(is_dated, clock(start), start / 1e3) AS "from",
  iif(is_dated, clock(interval_stop(start, 1, interval)), (start + interval) / 1e3) AS "to",
  line, direction, category, sum(count) AS count
FROM rows CROSS JOIN readings r ON r.id = reading, report WHERE NOT is_hidden
GROUP BY input, source, span, r.id, is_dated, start, line, direction, category
ORDER BY input, source, span, r.id, is_dated, start, line, direction, category;

-- name: events.jsonl
SELECT json FROM readings r CROSS JOIN records e ON reading + 0 = r.id + 0
WHERE NOT is_hidden AND type NOT IN ('view', 'watched', 'sum') AND (type NOT IN ('done', 'error', 'warning')
  OR EXISTS (SELECT 1 FROM pieces WHERE reading = r.id AND NOT is_replaced AND (type != 'done' OR position = number)))
ORDER BY input, source, span, r.id, e.id;

-- name: block
SELECT json_set(json_remove(json, '$.type', '$.input', '$.labels', '$.written'), '$.reading', reading, '$.time', time)
FROM records WHERE type = 'end' AND day = :day AND number BETWEEN $BLOCK * :block AND $BLOCK * (:block + 1) - 1
  AND NOT (SELECT is_hidden FROM readings WHERE id = reading);

-- name: day
-- What was watched and lost on a day, its counts, and the events that go on into it from an earlier one.
SELECT json_patch(iif(type = 'end', json, '{}'),
  json_object('type', type, 'reading', reading, 'start', start, 'end', stop, 'time', time, 'until', until))
FROM records INDEXED BY spans_by_day
WHERE (type IN ('watched', 'offline', 'warning') OR (type = 'end' AND last_day > day))
  AND last_day >= :day AND day <= :day AND (type != 'end' OR day < :day) AND (type != 'warning' OR stop > start)
  AND NOT (SELECT is_hidden FROM readings WHERE id = reading)
UNION ALL SELECT json_object('type', 'count', 'reading', reading, 'line', line, 'direction', direction, 'category',
  category, 'count', count, 'from', iif(day = 'undated', start / 1e3, clock(start)),
  'to', iif(day = 'undated', (start + interval) / 1e3, clock(interval_stop(start, 1, interval))))
FROM counts, report WHERE day = :day AND NOT (SELECT is_hidden FROM readings WHERE id = reading);

-- name: entries
-- Cameras change all the time, and are in index.html. The rest are in a script of their own. What a subquery gives is
-- text unless it goes through json().
SELECT json_object('type', 'entry', 'reading', r.id, 'input', input, 'camera', json(iif(is_camera, 'true', 'false')),
  'statuses', json(statuses), 'removal', json(removal), 'hasCounts', EXISTS (SELECT 1 FROM counts WHERE reading = r.id),
  'extent', json((SELECT json_array(min(time), max(until)) FROM stretches WHERE reading = shown)),
  'spans', json((SELECT json_group_array(json_array(day, last_day))
    FROM (SELECT DISTINCT day, last_day FROM records WHERE reading = shown AND type IN ('watched', 'offline')))),
  'tallies', json((SELECT json_group_array(json_array(day, count, json(zones), json(categories)))
    FROM tallies WHERE reading = shown)),
  'outages', (SELECT count(*) FROM records WHERE reading = shown AND type = 'offline'),
  'warnings', (SELECT count(*) FROM records WHERE reading = r.id AND type = 'warning'),
  'notes', json((SELECT json_group_array(json(json)) FROM (SELECT json FROM records WHERE id IN (
    SELECT max(id) FROM records WHERE reading = shown AND type = 'offline' AND number IS NULL
    UNION ALL SELECT * FROM (SELECT id FROM records WHERE reading = r.id AND type = 'warning' AND number IS NULL
      ORDER BY id DESC LIMIT $NOTES)
    UNION ALL SELECT * FROM (SELECT id FROM records WHERE reading = shown AND type = 'tamper' AND number IS NULL
      AND json ->> 'kind' != 'clear' ORDER BY id DESC LIMIT $NOTES)) ORDER BY id))))
FROM (SELECT reading AS listed, json_group_array(json_object('input', input, 'status', status, 'seconds', seconds,
    'reason', reason)) AS statuses FROM statuses WHERE is_camera = (:name = 'index.html') GROUP BY reading)
  CROSS JOIN (SELECT *, iif(is_hidden, NULL, id) AS shown FROM readings) r ON r.id = listed
UNION ALL SELECT json_object('type', 'script', 'name', name, 'day', day, 'version', version) FROM outputs
WHERE :name = 'index.html' AND name GLOB 'page/*';
