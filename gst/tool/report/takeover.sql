-- SPDX-License-Identifier: LGPL-2.1-or-later
-- What only the journal of version 1 has. Its other lines are records, as in adding.sql.
-- constant: $FIRST_YEAR = '2019'. Clocks that have not been set start in 1970, 2000 or 2016.
-- constant: $MOST_IDS = 1000000000, which leaves as many for new objects. A higher id is damage.

-- name: add-reading
-- A file's source was "URI SIZE MODIFIED " for each piece, and then its span. An input was a group's if its name had
-- no folder, and did not end as its file's did.
INSERT INTO readings (id, input, is_camera, settings, source, span, owner)
SELECT :reading, input, :json ->> 'camera' IS 1, :json ->> 'settings', files, substr(source, length(files) + 1),
  iif(source GLOB 'file:*' AND input NOT GLOB '*/*' AND NOT instr(source || ' ', substr(input, -4) || ' '), input, '')
FROM (SELECT *, iif(source GLOB 'file:* *-*', rtrim(source, '0123456789-'), source) AS files
  FROM (SELECT :json ->> 'input' AS input, :json ->> 'source' AS source)) WHERE :reading BETWEEN 1 AND 1e9;
INSERT INTO pieces (reading, position, input, named_date, start, uri, size, modified)
SELECT :reading, key, value, date_in_name(value), iif(key = 0, 0, NULL), iif(span = '', source, words ->> (3 * key)),
  words ->> (3 * key + 1), words ->> (3 * key + 2)
FROM (SELECT source, span, iif(span = '', '[]', '[' || replace(json_quote(source), ' ', '","') || ']') AS words
  FROM readings WHERE id = :reading), json_each(:json, '$.pieces') WHERE typeof(key) = 'integer' AND type = 'text';

-- name: add-label
UPDATE records SET json = json_set(json, '$.label', :json ->> 'label', '$.category', :json ->> 'category')
WHERE reading = :reading AND type IN ('crossing', 'movement') AND number = :number
  AND id > (SELECT last_view FROM readings WHERE id = :reading);

-- name: add-removed
DELETE FROM claims WHERE reading = :reading AND event = :number;
UPDATE readings SET removal = :json, last_event = max(last_event, :number) WHERE id = :reading;

-- name: add-withdrawn
DELETE FROM readings WHERE id = :reading;

-- name: finish-takeover
-- The files of what was removed are gone already. Events are put in the order of their writing.
DELETE FROM files WHERE claim IS NULL;
DELETE FROM ages WHERE claim IN (SELECT id FROM claims WHERE event IS NOT NULL);
INSERT INTO ages (claim, written, is_doubted) SELECT id, written, written = 0 FROM (SELECT claims.id,
    iif(json ->> 'written' >= $FIRST_YEAR, coalesce(unixepoch(json ->> 'written'), 0), 0) AS written
  FROM records JOIN claims ON claims.reading = records.reading AND event = number WHERE type = 'end')
ORDER BY written = 0, written, id;
UPDATE readings SET old_events = last_event, last_object = min($MOST_IDS, max(last_object, (
  SELECT coalesce(max(number), 0) FROM records WHERE reading = readings.id AND type IN ('crossing', 'zone'))));
UPDATE report SET interval = round(:interval * 1000) WHERE :interval BETWEEN 1 AND 86400;
UPDATE pieces SET fingerprint = fingerprint(uri, size, modified), date = (SELECT round(seconds(moment) * 1e6)
  FROM records WHERE reading = pieces.reading AND type = 'done' AND number = position);
-- Where joined pieces lay was not stored, so that is taken from their lengths.
UPDATE pieces SET (start, shift) = (before, before), stop = iif(next IS NULL, stop, before + seconds)
FROM (SELECT reading AS whose, number, json ->> 'seconds' AS seconds, lead(number) OVER so_far AS next,
    total(json ->> 'seconds') OVER so_far - (json ->> 'seconds') AS before
  FROM records WHERE type = 'done' WINDOW so_far AS (PARTITION BY reading ORDER BY number))
WHERE reading = whose AND position = number AND before IS NOT NULL;
INSERT INTO twins SELECT p.id, q.id, 0 FROM pieces p JOIN pieces q USING (modified, size, uri)
  JOIN readings a ON a.id = p.reading JOIN readings b ON b.id = q.reading WHERE a.id != b.id AND a.owner = b.owner;
-- Every row stays, but where version 1 itself would have replaced a reading by another.
UPDATE readings SET state = iif(EXISTS (SELECT 1 FROM readings b WHERE b.id != readings.id AND span != ''
  AND (b.source, b.span, b.owner) = (readings.source, readings.span, readings.owner)), 'pending', 'settled');
INSERT INTO outputs (name, query, stale_since) VALUES ('results.js', 'nothing', 0);
