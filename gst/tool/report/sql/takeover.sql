-- SPDX-License-Identifier: LGPL-2.1-or-later
-- What only the journal of version 1 has. Its other lines are records, as in adding.sql.

-- name: add-reading
-- A file's source was "URI SIZE MODIFIED" for each piece, and then its span. An input was a group's if its name was
-- not its file's.
INSERT INTO readings (id, input, is_camera, owner, source, span, settings)
SELECT :reading, input, :json ->> 'camera' IS 1, iif(source GLOB 'file:*' AND NOT names_file(input, source), input, ''),
  iif(is_file, rtrim(source, '0123456789-'), source), iif(is_file, substr(source, length(rtrim(source, '0123456789-')) + 1), ''),
  :json ->> 'settings'
FROM (SELECT *, source GLOB 'file:* *-*' AS is_file
  FROM (SELECT coalesce(:json ->> 'input', '') AS input, coalesce(:json ->> 'source', '') AS source))
WHERE typeof(:reading) = 'integer' AND :reading BETWEEN 1 AND 1e9 AND NOT :is_known;
INSERT INTO pieces (reading, position, input, uri, size, modified, named_date, start)
SELECT :reading, piece.key, piece.value, iif(span = '', source, words ->> (3 * piece.key)), words ->> (3 * piece.key + 1),
  words ->> (3 * piece.key + 2), date_in_name(piece.value), iif(piece.key = 0, 0, NULL)
FROM (SELECT *, iif(span = '', '[]', '[' || replace(json_quote(source), ' ', '","') || ']') AS words
  FROM readings WHERE id = :reading AND NOT :is_known), json_each(:json, '$.pieces') piece
WHERE typeof(piece.key) = 'integer' AND piece.type = 'text';

-- name: add-removed
DELETE FROM claims WHERE reading = :reading AND event = :number;
UPDATE readings SET removal = json_remove(:json, '$.event'), last_event = max(last_event, coalesce(:number, 0)) WHERE id = :reading;

-- name: add-withdrawn
DELETE FROM readings WHERE id = :reading;

-- name: finish-takeover
-- The files of what was removed are gone already. Events are put in the order of their writing, in which a year before
-- 2019 was a clock that had not been set.
DELETE FROM files WHERE claim IS NULL;
DELETE FROM ages;
INSERT INTO ages (claim, written, is_doubted) SELECT id, written, written = 0
FROM (SELECT claims.id, iif(json ->> 'written' >= '2019', coalesce(unixepoch(json ->> 'written'), 0), 0) AS written
  FROM records JOIN claims ON claims.reading = records.reading AND event = number WHERE type = 'end')
ORDER BY written = 0, written, id;
UPDATE report SET interval = iif(:interval BETWEEN 1 AND 86400, round(:interval * 1000), interval), clock = (SELECT nullif(max(written), 0) FROM ages WHERE written <= unixepoch());
UPDATE report SET clock = NULL WHERE clock < unixepoch() - 3650 * 86400;
UPDATE pieces SET fingerprint = fingerprint(uri, size, modified), date = (SELECT round((julianday(time) - 2440587.5) * 864e5) * 1000
  FROM records WHERE reading = pieces.reading AND type = 'done' AND number = position);
-- Where joined pieces lay was not stored, so that is taken from their lengths.
UPDATE pieces SET (start, shift) = (before, before), stop = iif(next IS NULL, stop, before + seconds)
FROM (SELECT reading AS whose, number, json ->> 'seconds' AS seconds, lead(number) OVER pieces_so_far AS next,
    total(json ->> 'seconds') OVER pieces_so_far - (json ->> 'seconds') AS before
  FROM records WHERE type = 'done' WINDOW pieces_so_far AS (PARTITION BY reading ORDER BY number))
WHERE reading = whose AND position = number AND before IS NOT NULL;
INSERT INTO twins SELECT p.id, q.id, 0 FROM pieces p JOIN pieces q USING (modified, size, uri)
  JOIN readings a ON a.id = p.reading JOIN readings b ON b.id = q.reading WHERE a.id != b.id AND a.owner = b.owner;
-- Every row stays, but where version 1 itself would have replaced a reading by another.
UPDATE readings SET state = iif(EXISTS (SELECT 1 FROM readings b WHERE b.id != readings.id AND span != ''
  AND (b.source, b.span, b.owner) = (readings.source, readings.span, readings.owner)), 'pending', 'settled');
INSERT INTO outputs (name, query, stale_since) VALUES ('results.js', 'nothing', 0);
