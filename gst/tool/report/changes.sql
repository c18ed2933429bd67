-- SPDX-License-Identifier: LGPL-2.1-or-later
-- A connection's views, and what follows from each change. These are temporary, and no part of the stored format.
-- constant: $FIRST_TIME = 1767225600, the start of 2026. A clock that says less has not been set.
-- constant: $LONGEST_REST = 315360000, ten years. A clock that is further past the last event is wrong.
-- constant: $BLOCK = 1000, the events of a reading in one script of the page, so that a busy day is not written whole.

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
CREATE TEMP VIEW present AS SELECT iif(t BETWEEN $FIRST_TIME AND coalesce(clock, t) + $LONGEST_REST, t, 0) AS now, clock
FROM report, (SELECT (julianday() - 2440587.5) * 86400 AS t);

-- A record that has come has the sign 1, and one that has gone has -1.
CREATE TEMP VIEW changes (sign, reading, type, number, milliseconds, day, last_day, json) AS VALUES (0,0,0,0,0,0,0,0);
CREATE TEMP TRIGGER changed INSTEAD OF INSERT ON changes BEGIN
  INSERT INTO dirty VALUES (new.reading, new.type, new.day, new.last_day, iif(new.type = 'end', new.number / $BLOCK, 0))
  ON CONFLICT DO NOTHING;
  INSERT INTO counts SELECT new.day, new.reading, interval_start(new.milliseconds, new.day != 'undated', interval),
    coalesce(new.json ->> 'line', ''), coalesce(new.json ->> 'direction', ''), coalesce(new.json ->> 'category', ''),
    new.sign * iif(new.type = 'sum', new.json ->> 'count', 1) FROM report
  WHERE new.sign AND new.type IN ('crossing', 'sum') ON CONFLICT DO UPDATE SET count = count + excluded.count;
  INSERT INTO tallies SELECT new.reading, new.day, coalesce(new.json -> 'zones', 'null'),
    coalesce(new.json -> 'categories', 'null'), new.sign
  WHERE new.sign AND new.type = 'end' ON CONFLICT DO UPDATE SET count = count + excluded.count;
END;
CREATE TEMP TRIGGER claim_deleted AFTER DELETE ON claims BEGIN
  DELETE FROM records WHERE reading = old.reading AND type IN ('begin', 'end') AND number = old.event; END;

-- Gives an event's records the paths that its files have now. `lead` is about the first clip only.
CREATE TEMP VIEW relisting (claim) AS VALUES (0);
CREATE TEMP TRIGGER relist INSTEAD OF INSERT ON relisting BEGIN
  UPDATE records SET json = json_patch(json, json_object(
    'clip', (SELECT path FROM files WHERE type = 'end' AND claim = new.claim AND part > 0 ORDER BY part),
    'clips', json((SELECT nullif(json_group_array(path), '[]')
      FROM (SELECT path FROM files WHERE type = 'end' AND claim = new.claim AND part > 0 ORDER BY part))),
    'snapshot', (SELECT path FROM files WHERE claim = new.claim AND part = 0),
    'lead', json((SELECT json -> 'lead' FROM files WHERE claim = new.claim AND part = 1))))
  WHERE (reading, number) = (SELECT reading, event FROM claims WHERE id = new.claim) AND type IN ('begin', 'end');
END;
CREATE TEMP TRIGGER file_added AFTER INSERT ON files BEGIN UPDATE report SET bytes = bytes + new.bytes; END;
CREATE TEMP TRIGGER file_deleted AFTER DELETE ON files BEGIN UPDATE report SET bytes = bytes - old.bytes; END;
CREATE TEMP TRIGGER file_updated AFTER UPDATE OF claim, path, bytes ON files BEGIN
  UPDATE report SET bytes = bytes + new.bytes - old.bytes;
  INSERT INTO relisting SELECT old.claim WHERE new.claim IS NULL OR new.path != old.path; END;

-- name: follow-changes
-- A takeover goes without these, and everything is counted after it. A stretch that has grown changes its last days.
CREATE TEMP TRIGGER record_added AFTER INSERT ON records BEGIN INSERT INTO changes
  VALUES (1, new.reading, new.type, new.number, new.milliseconds, new.day, new.last_day, new.json); END;
CREATE TEMP TRIGGER record_deleted AFTER DELETE ON records BEGIN INSERT INTO changes
  VALUES (-1, old.reading, old.type, old.number, old.milliseconds, old.day, old.last_day, old.json); END;
CREATE TEMP TRIGGER record_updated AFTER UPDATE ON records BEGIN
  INSERT INTO changes VALUES (-1, old.reading, old.type, old.number, old.milliseconds,
    iif(new.type = 'watched' AND new.stop >= old.stop, old.last_day, old.day), old.last_day, old.json);
  INSERT INTO changes VALUES (1, new.reading, new.type, new.number, new.milliseconds,
    iif(new.type = 'watched' AND new.stop >= old.stop, old.last_day, new.day), new.last_day, new.json); END;
CREATE TEMP TRIGGER reading_updated AFTER UPDATE OF input, state, is_hidden, removal ON readings BEGIN
  INSERT INTO changes VALUES (0, new.id, 'status', 0, 0, '', '', NULL);
  INSERT INTO changes SELECT 0, reading, type, number, 0, day, last_day, NULL FROM records
  WHERE (new.is_hidden != old.is_hidden OR new.input != old.input) AND reading = new.id; END;
CREATE TEMP TRIGGER reading_deleted AFTER DELETE ON readings BEGIN
  INSERT INTO changes VALUES (0, old.id, 'status', 0, 0, '', '', NULL); END;
