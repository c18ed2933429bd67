-- SPDX-License-Identifier: LGPL-2.1-or-later
-- The tables, and the page's data, which types.d.ts describes. Each script that is named in outputs.query gives a
-- file's rows. The tables and views that these read are in report/schema.sql and report/changes.sql.
-- constant: $BLOCK = 1000, as in report/changes.sql.
-- constant: $OBJECT_BLOCK = 500, likewise.
-- constant: $LEAST_OVERLAP = 0.25, in seconds. A stretch that reaches less far into an interval has not watched it.
-- constant: $NOTES = 5, the latest warnings and changes of view that the page lists for an input.

-- name: commit
-- Ends a transaction, and marks the files that show what it has changed.
DELETE FROM counts WHERE reading IN (SELECT reading FROM dirty) AND count = 0;
DELETE FROM tallies WHERE reading IN (SELECT reading FROM dirty WHERE type IN ('end', 'track')) AND count = 0;
WITH RECURSIVE days (day, last_day) AS (
  SELECT day, last_day FROM dirty
  WHERE type IN ('watched', 'offline', 'warning', 'scene', 'crossing', 'zone', 'sum') OR last_day > day
  UNION SELECT date(day, '+1 day'), last_day FROM days WHERE day < last_day),
tables (name, types) AS (VALUES ('inputs.csv', '*'), ('index.html', '*'), ('events.csv', 'end'),
  ('crossings.csv', 'crossing'), ('counts.csv', 'crossing'), ('counts.csv', 'sum'), ('counts.csv', 'watched'),
  ('objects.csv', 'track'), ('visits.csv', 'zone'), ('movements.csv', 'movement'), ('movements.csv', 'sum')),
stale (name, query, day, block) AS (
  SELECT name, iif(name = 'index.html', 'entries', name), NULL, NULL FROM tables, dirty WHERE type GLOB types
  UNION SELECT 'events.jsonl', 'events.jsonl', NULL, NULL FROM dirty
    WHERE type NOT IN ('status', 'watched', 'view', 'track', 'leg', 'scene')
  UNION SELECT 'page/recordings.js', 'entries', NULL, NULL FROM dirty
    WHERE reading NOT IN (SELECT id FROM readings WHERE id = reading AND is_camera)
  UNION SELECT 'page/' || day || '.js', 'day', day, NULL FROM days
  UNION SELECT 'page/' || day || '-' || block || '.js', 'block', day, block FROM dirty WHERE type = 'end'
  UNION SELECT 'page/' || day || '-objects-' || block || '.js', 'objects', day, block FROM dirty WHERE type = 'track')
INSERT INTO outputs (name, query, day, block, stale_since) SELECT *, unixepoch() FROM stale WHERE true
ON CONFLICT DO UPDATE SET stale_since = excluded.stale_since WHERE stale_since IS NULL;
DELETE FROM dirty;
COMMIT;

-- name: check-outputs
-- Marks what is missing or has been changed by someone else, and the page, whose code may be newer.
INSERT INTO outputs (name, query) SELECT column1, column1
FROM (VALUES ('inputs.csv'), ('events.csv'), ('crossings.csv'), ('counts.csv'), ('objects.csv'), ('visits.csv'),
  ('movements.csv'), ('events.jsonl')) WHERE true ON CONFLICT DO NOTHING;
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

-- name: objects.csv
SELECT * FROM objects;

-- name: visits.csv
-- A visit that is still going on has no `leave`.
SELECT input, entry.number AS id, entry.json ->> 'zone' AS zone, entry.start AS enter, exit.start AS leave,
  (exit.json ->> 'seconds') * 1.0 AS seconds, entry.time, entry.json ->> 'category' AS category,
  entry.json ->> 'label' AS label
FROM readings r CROSS JOIN records entry
  ON entry.reading + 0 = r.id + 0 AND entry.type = 'zone' AND entry.json ->> 'kind' = 'enter'
  LEFT JOIN records exit ON exit.json ->> 'kind' = 'leave' AND exit.id = (SELECT min(id) FROM records
    WHERE (reading, type, number) = (r.id, 'zone', entry.number) AND id > entry.id AND json ->> 'kind' != 'dwell'
      AND json ->> 'zone' = entry.json ->> 'zone')
WHERE NOT is_hidden ORDER BY input, source, span, r.id, entry.id;

-- name: movements.csv
SELECT input, start AS "from", interval_stop(start, interval) AS "to", line AS first_line, direction AS last_line,
  category, count
FROM counts CROSS JOIN readings r ON r.id = reading, report WHERE type = 'movement' AND NOT is_hidden
ORDER BY input, source, span, r.id, day != 'undated', seconds(start), line, direction, category;

-- name: counts.csv
-- Each interval that was watched has rows, with 0, for each line and for each category that has crossed. `first` and
-- `last` are a stretch's ends, in seconds.
WITH RECURSIVE crossed AS MATERIALIZED (SELECT id, (SELECT nullif(json_group_array(DISTINCT category), '[]')
  FROM counts WHERE reading = id AND type = 'crossing') AS categories FROM readings),
intervals (reading, view, categories, start, first, last) AS (
  SELECT s.reading, v.json, coalesce(categories, iif(v.json ->> 'model', '["unknown"]', '[""]')),
    interval_start(s.moment, interval), seconds(s.moment), seconds(s.moment) + s.stop - s.start
  FROM report, crossed CROSS JOIN stretches s ON s.reading = crossed.id CROSS JOIN records v ON v.id = s.number
  WHERE json_array_length(v.json, '$.upright-lines') OR json_array_length(v.json, '$.level-lines')
  UNION ALL SELECT reading, view, categories, interval_start(interval_stop(start, interval), interval), first, last
  FROM intervals, report WHERE seconds(interval_stop(start, interval)) <= last - $LEAST_OVERLAP),
watched AS MATERIALIZED (SELECT reading, view, categories, start, seconds(start) AS key,
  min(last, seconds(interval_stop(start, interval))) - max(first, seconds(start)) AS seconds FROM intervals, report),
rows AS (SELECT reading, start, seconds(start) AS key, line, direction, category, count, 0 AS seconds FROM counts
  WHERE type = 'crossing'
  UNION ALL SELECT reading, start, watched.key, line.value, column2, category.value, 0, seconds FROM watched
    CROSS JOIN (VALUES ('upright', 'left'), ('upright', 'right'), ('level', 'up'), ('level', 'down'))
    CROSS JOIN json_each(view -> (column1 || '-lines')) line CROSS JOIN json_each(categories) category)
SELECT input, start AS "from", interval_stop(start, interval) AS "to", line, direction, category, sum(count) AS count,
  total(seconds) AS seconds
FROM rows CROSS JOIN readings r ON r.id = reading, report WHERE NOT is_hidden
GROUP BY input, source, span, r.id, typeof(start), key, line, direction, category
ORDER BY input, source, span, r.id, typeof(start), key, line, direction, category;

-- name: events.jsonl
SELECT json FROM readings r CROSS JOIN records e ON reading + 0 = r.id + 0
WHERE NOT is_hidden AND type NOT IN ('view', 'watched', 'track', 'leg', 'movement', 'scene', 'sum')
  AND (type NOT IN ('done', 'error', 'warning') OR EXISTS (
    SELECT 1 FROM pieces WHERE reading = r.id AND NOT is_replaced AND (type != 'done' OR position = number)))
ORDER BY input, source, span, r.id, e.id;

-- name: block
SELECT json FROM shown_events WHERE day = :day AND number BETWEEN $BLOCK * :block AND $BLOCK * (:block + 1) - 1;

-- name: objects
-- Each of an object's `passes` is a line or a zone, the direction or '', and the start of the interval that counts it.
SELECT json_set(json_remove(json, '$.type', '$.input', '$.confidence'), '$.reading', reading, '$.time', time,
  '$.legs', json((SELECT json_group_array(json_array(start, json(json))) FROM records
    WHERE (reading, type, number) = (o.reading, 'leg', o.number))),
  '$.passes', json((SELECT json_group_array(json_array(coalesce(json ->> 'line', json ->> 'zone'),
      coalesce(json ->> 'direction', ''), interval_start(moment, interval)))
    FROM (SELECT json, moment FROM records WHERE reading = o.reading AND type IN ('crossing', 'zone')
      AND number = o.number AND (type = 'crossing' OR json ->> 'kind' = 'enter') ORDER BY start), report)))
FROM records o WHERE type = 'track' AND day = :day
  AND number BETWEEN $OBJECT_BLOCK * :block AND $OBJECT_BLOCK * (:block + 1) - 1
  AND NOT (SELECT is_hidden FROM readings WHERE id = reading);

-- name: day
-- What was watched on a day and with which `view`, what was lost, its scenes and its counts. Of what goes on into it
-- from an earlier day, it has the events, and the days on which the objects appeared.
SELECT CASE type WHEN 'end' THEN (SELECT json_set(json, '$.type', 'end') FROM shown_events WHERE id = r.id)
  WHEN 'track' THEN json_object('type', type, 'reading', reading, 'day', day)
  ELSE json_patch('{}', json_object('type', type, 'reading', reading, 'start', start, 'end', stop, 'time', time,
    'until', until, 'picture', (SELECT path FROM files WHERE type = 'scene' AND claim = number),
    'view', (SELECT json_remove(json, '$.type', '$.input', '$.time') FROM records
      WHERE r.type = 'watched' AND id = r.number))) END
FROM records r INDEXED BY spans_by_day
WHERE (type IN ('watched', 'offline', 'warning', 'scene') OR (type IN ('end', 'track') AND last_day > day))
  AND last_day >= :day AND day <= :day AND (type NOT IN ('end', 'track') OR day < :day)
  AND (type != 'warning' OR stop > start) AND NOT (SELECT is_hidden FROM readings WHERE id = reading)
UNION ALL SELECT json_object('type', 'count', 'reading', reading, 'line', line, 'direction', direction, 'category',
  category, 'count', count, 'from', start, 'to', interval_stop(start, interval))
FROM counts, report WHERE day = :day AND type != 'movement'
  AND NOT (SELECT is_hidden FROM readings WHERE id = reading);

-- name: entries
-- Cameras change all the time, and are in index.html. The rest are in a script of their own. What a subquery gives is
-- text unless it goes through json().
SELECT json_object('type', 'entry', 'reading', r.id, 'input', input, 'camera', json(iif(is_camera, 'true', 'false')),
  'statuses', json(statuses), 'removal', json(removal), 'hasYielded', yields_to IS NOT NULL,
  'lastOldEvent', old_events,
  'oldEvents', (SELECT count(*) FROM records WHERE reading = shown AND type = 'end' AND number <= old_events),
  'counted', json((SELECT json_group_array(json_array(zone, category))
    FROM (SELECT DISTINCT iif(type = 'zone', line, '') AS zone, category FROM counts WHERE reading = shown))),
  'scene', (SELECT path FROM files
    WHERE claim = (SELECT max(number) FROM records WHERE reading = shown AND type = 'scene')),
  'open', json((SELECT json_group_array(json_set(json_remove(json, '$.type', '$.input', '$.boxes', '$.labels'),
      '$.end', (SELECT max(b.start, coalesce(max(stop), 0)) FROM stretches WHERE reading = shown),
      '$.parts', json((SELECT json_group_array(json_array(path, start)) FROM files WHERE claim = c.id AND part > 0))))
    FROM claims c INDEXED BY claims_by_state
      CROSS JOIN records b ON b.reading = c.reading AND type = 'begin' AND number = event
    WHERE r.state = 'open' AND c.state = 'open' AND c.reading = shown)),
  'extent', json((SELECT json_array(min(time), max(until)) FROM stretches WHERE reading = shown)),
  'spans', json((SELECT json_group_array(json_array(day, last_day))
    FROM (SELECT DISTINCT day, last_day FROM records WHERE reading = shown AND type IN ('watched', 'offline')))),
  'tallies', json((SELECT json_group_array(json_array(type, day, count, json(zones), json(categories)))
    FROM tallies WHERE reading = shown)),
  'outages', (SELECT count(*) FROM records WHERE reading = shown AND type = 'offline'),
  'warnings', (SELECT count(*) FROM records WHERE reading = r.id AND type = 'warning'),
  'notes', json((SELECT json_group_array(json(json)) FROM (SELECT json FROM records WHERE id IN (
    SELECT max(id) FROM records WHERE reading = shown AND type = 'offline' AND number IS NULL
    UNION ALL SELECT * FROM (SELECT id FROM records WHERE reading = r.id AND type = 'warning' AND number IS NULL
      ORDER BY id DESC LIMIT $NOTES)
    UNION ALL SELECT * FROM (SELECT id FROM records WHERE reading = shown AND type = 'tamper' AND number IS NULL
      AND json ->> 'kind' != 'clear' ORDER BY id DESC LIMIT $NOTES)) ORDER BY id))))
FROM (SELECT reading AS listed, json_group_array(json_object('input', input, 'status', status, 'events', events,
    'seconds', seconds, 'reason', reason)) AS statuses
  FROM statuses WHERE is_camera = (:name = 'index.html') GROUP BY reading)
  CROSS JOIN (SELECT *, iif(is_hidden, NULL, id) AS shown FROM readings) r ON r.id = listed
UNION ALL SELECT json_object('type', 'script', 'name', name, 'query', query, 'day', day, 'version', version)
FROM outputs WHERE :name = 'index.html' AND name GLOB 'page/*';
