-- SPDX-License-Identifier: LGPL-2.1-or-later
-- How objects become rows. These scripts have the parameters that adding.sql describes.

-- name: add-object
INSERT INTO claims (reading, object, state) VALUES (:reading, :number, 'present') ON CONFLICT DO NOTHING;
INSERT INTO records (reading, type, number, start, time, json)
VALUES (:reading, 'object', :number, :json ->> 'at', :time, :json);
UPDATE readings SET last_object = :number WHERE id = :reading AND last_object < :number;

-- name: add-track
-- Each has all that is known of its object, and perhaps a leg of the path. What the object did gets its latest label.
-- The claim is missing if the report has been moved since the object appeared.
INSERT INTO claims (reading, object, state) VALUES (:reading, :number, 'present') ON CONFLICT DO NOTHING;
UPDATE records SET stop = :stop, until = later(time, :stop - start), json = json_remove(:json, '$.path', '$.at')
WHERE (reading, type, number) = (:reading, 'track', :number);
INSERT INTO records (reading, type, number, start, stop, time, until, json) SELECT :reading, 'track', :number, :start,
  :stop, :time, later(:time, :stop - :start), json_remove(:json, '$.path', '$.at') WHERE changes() = 0;
INSERT INTO records (reading, type, number, start, json)
SELECT :reading, 'leg', :number, :json ->> 'at', :json -> 'path' WHERE :json ->> 'path' IS NOT NULL;
UPDATE records SET json = json_set(json, '$.label', :json ->> 'label', '$.category', :json ->> 'category')
WHERE reading = :reading AND type IN ('crossing', 'zone', 'movement') AND number = :number
  AND (json ->> 'label', json ->> 'category') != (:json ->> 'label', :json ->> 'category');
-- An object that has gone has an age of its own, unless its last event has ended. That event then takes it along.
UPDATE claims SET state = 'gone', last_event = :json ->> '$.events[#-1]'
WHERE (reading, object) = (:reading, :number) AND :json ->> 'gone';
INSERT INTO relisting SELECT id FROM claims WHERE (reading, object, state) = (:reading, :number, 'gone');
INSERT INTO ageing SELECT id FROM claims WHERE (reading, object, state) = (:reading, :number, 'gone');

-- name: add-picture
-- An id that has come back after a hole has a second picture, which takes the place of the first.
INSERT INTO claims (reading, object, state) VALUES (:reading, :number, 'present') ON CONFLICT DO NOTHING;
UPDATE files SET claim = NULL WHERE claim = (SELECT id FROM claims WHERE reading = :reading AND object = :number);
INSERT INTO files (claim, part, path, bytes) SELECT id, 0, :json ->> 'path', :json ->> 'bytes'
FROM claims WHERE reading = :reading AND object = :number;

-- name: add-scene
INSERT INTO claims (reading, state) VALUES (:reading, 'gone');
INSERT INTO files (claim, part, path, bytes) SELECT max(id), 0, :json ->> 'path', :json ->> 'bytes' FROM claims;
INSERT INTO records (reading, type, number, start, time) SELECT :reading, 'scene', max(id), :start, :time FROM claims;
INSERT INTO ageing SELECT max(id) FROM claims;
