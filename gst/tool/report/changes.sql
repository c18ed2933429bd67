-- SPDX-License-Identifier: LGPL-2.1-or-later
-- A connection's views, and what follows from each change. These are temporary, and no part of the stored format.
-- constant: $FIRST_TIME = 1767225600, the start of 2026. A clock that says less has not been set.
-- constant: $LONGEST_REST = 315360000, ten years. A clock that is further past the last event is wrong.
-- constant: $BLOCK = 1000, the events of a reading in one script of the page, so that a busy day is not written whole.
-- constant: $OBJECT_BLOCK = 500, likewise for objects, which have their paths with them.

-- name: connect
PRAGMA foreign_keys = ON;
PRAGMA temp_store = MEMORY;
-- `given` has this run's inputs, and `dirty` what the transaction in hand has changed.
CREATE TEMP TABLE given (owner, source, PRIMARY KEY (source, owner));
CREATE TEMP TABLE dirty (reading, type, day, last_day, block, UNIQUE (reading, type, day, last_day, block));
CREATE TEMP VIEW inputs_now AS SELECT r.id FROM readings r JOIN given USING (owner, source);
CREATE TEMP VIEW stretches AS SELECT * FROM records WHERE type = 'watched';
CREATE TEMP VIEW shares AS SELECT *, (SELECT total(min(stop, p.stop) - max(start, p.start)) FROM stretches
  WHERE reading = p.reading AND start < p.stop AND stop > p.start) AS seconds FROM pieces p;
CREATE TEMP VIEW rivals AS SELECT p.reading, q.reading AS other
FROM pieces p JOIN twins ON piece = p.id JOIN pieces q ON q.id = twins.other;
-- The events as the page has them. Each of their `parts` is a clip and the time of its first frame.
CREATE TEMP VIEW shown_events AS SELECT id, day, number, json_set(
    json_remove(json, '$.type', '$.input', '$.labels', '$.written', '$.clip', '$.clips'),
    '$.reading', reading, '$.time', time,
    '$.parts', json((SELECT json_group_array(json_array(path, f.start)) FROM claims c JOIN files f ON claim = c.id
      WHERE c.reading = e.reading AND event = e.number AND part > 0))) AS json
FROM records e WHERE type = 'end' AND NOT (SELECT is_hidden FROM readings WHERE id = reading);
CREATE TEMP VIEW present AS SELECT iif(t BETWEEN $FIRST_TIME AND coalesce(clock, t) + $LONGEST_REST, t, 0) AS now, clock
FROM report, (SELECT (julianday() - 2440587.5) * 86400 AS t);

-- Adds to the table `counts`. Like the three below it, this view is a procedure, which an INSERT calls.
CREATE TEMP VIEW counting (reading, start, type, json, count) AS VALUES (0, 0, 0, 0, 0);
CREATE TEMP TRIGGER count INSTEAD OF INSERT ON counting BEGIN
  INSERT INTO counts VALUES (iif(typeof(new.start) = 'text', substr(new.start, 1, 10), 'undated'), new.reading,
    new.start, new.type, coalesce(new.json ->> 'line', new.json ->> 'zone', ''),
    coalesce(new.json ->> 'direction', new.json ->> 'last_line', ''), coalesce(new.json ->> 'category', ''), new.count)
  ON CONFLICT DO UPDATE SET count = count + excluded.count;
  -- An interval may start on the day before.
  INSERT INTO dirty SELECT new.reading, 'sum', substr(new.start, 1, 10), substr(new.start, 1, 10), 0
  WHERE typeof(new.start) = 'text' ON CONFLICT DO NOTHING;
END;

-- A record that has come has the sign 1, and one that has gone has -1. The page has what an object did with its track.
CREATE TEMP VIEW changes (sign, reading, type, number, moment, day, last_day, json) AS VALUES (0,0,0,0,0,0,0,0);
CREATE TEMP TRIGGER changed INSTEAD OF INSERT ON changes BEGIN
  INSERT INTO dirty VALUES (new.reading, new.type, new.day, new.last_day,
    CASE new.type WHEN 'end' THEN new.number / $BLOCK WHEN 'track' THEN new.number / $OBJECT_BLOCK ELSE 0 END)
  ON CONFLICT DO NOTHING;
  INSERT INTO dirty SELECT reading, type, day, last_day, number / $OBJECT_BLOCK FROM records
  WHERE new.type IN ('crossing', 'zone', 'leg') AND (reading, type, number) = (new.reading, 'track', new.number)
  ON CONFLICT DO NOTHING;
  INSERT INTO counting SELECT new.reading, interval_start(new.moment, interval),
    iif(new.type = 'sum', new.json ->> 'of', new.type), new.json,
    new.sign * iif(new.type = 'sum', new.json ->> 'count', 1) FROM report
  WHERE new.sign AND (new.type IN ('crossing', 'movement', 'sum')
    OR (new.type = 'zone' AND new.json ->> 'kind' = 'enter'));
  INSERT INTO tallies SELECT new.reading, new.type, new.day, coalesce(new.json -> 'zones', 'null'),
    coalesce(new.json -> 'categories', '[' || (new.json -> 'category') || ']', 'null'), new.sign
  WHERE new.sign AND new.type IN ('end', 'track') ON CONFLICT DO UPDATE SET count = count + excluded.count;
END;
CREATE TEMP TRIGGER claim_deleted AFTER DELETE ON claims BEGIN
  DELETE FROM records WHERE reading = old.reading AND type IN ('begin', 'end') AND number = old.event;
  DELETE FROM records WHERE reading = old.reading AND type IN ('object', 'track', 'leg') AND number = old.object;
  DELETE FROM records WHERE (reading, type, number) = (old.reading, 'scene', old.id);
END;

-- Ends the claim of an object or a scene, and gives it an age if it has none, and no finished event to go with.
CREATE TEMP VIEW ageing (claim) AS VALUES (0);
CREATE TEMP TRIGGER age INSTEAD OF INSERT ON ageing BEGIN
  UPDATE claims SET state = NULL WHERE id = new.claim;
  INSERT INTO ages (claim, written, is_doubted) SELECT id, now, now < coalesce(clock, 1) FROM claims o, present
  WHERE id = new.claim AND NOT EXISTS (SELECT 1 FROM ages WHERE claim = o.id)
    AND NOT EXISTS (SELECT 1 FROM claims WHERE reading = o.reading AND event = o.last_event AND state IS NOT 'open');
END;
-- The claims that go with an age, which has no part: its own, and those of an event's objects.
CREATE TEMP VIEW holdings AS SELECT turn, c.id AS claim, c.reading, c.event, c.object
FROM ages a CROSS JOIN claims e ON e.id = a.claim CROSS JOIN claims c
  ON c.id = e.id OR (c.reading = e.reading AND c.last_event = e.event) WHERE a.part IS NULL;

-- Gives an event's or an object's records the paths that its files have now. `lead` is about the first clip only.
CREATE TEMP VIEW relisting (claim) AS VALUES (0);
CREATE TEMP TRIGGER relist INSTEAD OF INSERT ON relisting BEGIN
  UPDATE records SET json = json_patch(json, json_object(
    'clip', (SELECT path FROM files WHERE type = 'end' AND claim = new.claim AND part > 0 ORDER BY part),
    'clips', json((SELECT nullif(json_group_array(path), '[]')
      FROM (SELECT path FROM files WHERE type = 'end' AND claim = new.claim AND part > 0 ORDER BY part))),
    'snapshot', (SELECT path FROM files WHERE claim = new.claim AND part = 0),
    'lead', json((SELECT json -> 'lead' FROM files WHERE claim = new.claim AND part = 1))))
  WHERE (reading, number) = (SELECT reading, event FROM claims WHERE id = new.claim) AND type IN ('begin', 'end');
  UPDATE records SET json = json_patch(json, json_object('picture', (SELECT path FROM files WHERE claim = new.claim)))
  WHERE (reading, number) = (SELECT reading, object FROM claims WHERE id = new.claim) AND type IN ('object', 'track')
    AND (type = 'track' OR json ->> 'kind' = 'leave');
END;
CREATE TEMP TRIGGER file_added AFTER INSERT ON files BEGIN UPDATE report SET bytes = bytes + new.bytes; END;
CREATE TEMP TRIGGER file_deleted AFTER DELETE ON files BEGIN UPDATE report SET bytes = bytes - old.bytes; END;
CREATE TEMP TRIGGER file_updated AFTER UPDATE OF claim, path, bytes ON files BEGIN
  UPDATE report SET bytes = bytes + new.bytes - old.bytes;
  INSERT INTO relisting SELECT old.claim WHERE new.claim IS NULL OR new.path != old.path; END;

-- name: follow-changes
-- A takeover goes without these, and everything is counted after it. A stretch that has grown changes its last days.
CREATE TEMP TRIGGER record_added AFTER INSERT ON records BEGIN INSERT INTO changes
  VALUES (1, new.reading, new.type, new.number, new.moment, new.day, new.last_day, new.json); END;
CREATE TEMP TRIGGER record_deleted AFTER DELETE ON records BEGIN INSERT INTO changes
  VALUES (-1, old.reading, old.type, old.number, old.moment, old.day, old.last_day, old.json); END;
CREATE TEMP TRIGGER record_updated AFTER UPDATE ON records BEGIN
  INSERT INTO changes VALUES (-1, old.reading, old.type, old.number, old.moment,
    iif(new.type = 'watched' AND new.stop >= old.stop, old.last_day, old.day), old.last_day, old.json);
  INSERT INTO changes VALUES (1, new.reading, new.type, new.number, new.moment,
    iif(new.type = 'watched' AND new.stop >= old.stop, old.last_day, new.day), new.last_day, new.json); END;
CREATE TEMP TRIGGER reading_updated AFTER UPDATE OF input, state, is_hidden, removal ON readings BEGIN
  INSERT INTO changes VALUES (0, new.id, 'status', 0, 0, '', '', NULL);
  INSERT INTO changes SELECT 0, reading, type, number, 0, day, last_day, NULL FROM records
  WHERE (new.is_hidden != old.is_hidden OR new.input != old.input) AND reading = new.id; END;
CREATE TEMP TRIGGER reading_deleted AFTER DELETE ON readings BEGIN
  INSERT INTO changes VALUES (0, old.id, 'status', 0, 0, '', '', NULL); END;
