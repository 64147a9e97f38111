--
-- The paths in json and jsonb columns are fields
--
CREATE TABLE events (id int, doc jsonb);
INSERT INTO events VALUES
    (1, '{"type": "push", "repo": {"id": 7, "name": "atlas"}, "tags": ["ci"]}'),
    (2, '{"type": "push", "repo": {"id": 8, "name": "birch"}, "tags": ["ci"]}'),
    (3, '{"type": "fork", "repo": {"id": 7, "name": "atlas"}, "tags": []}'),
    (4, '{"type": "star", "repo": {"id": 8, "name": "birch"}, "tags": [], "x-trace": "a1"}');

-- A document gives way to its leaves.  An array is one value, and an odd key is a JSON string.
SELECT lhs, rhs FROM cod3_discover('events', max_lhs => 1);

-- Naming an object covers everything below it.
SELECT lhs, rhs FROM cod3_discover('events', fields => '{doc.repo}');
SELECT fields FROM cod3_discover_keys('events', exclude => ARRAY['doc.repo.name', 'doc."x-trace"']);

-- min_support drops rare paths, and a filter picks one kind of document.
SELECT lhs, rhs FROM cod3_discover('events', exclude => '{id}', min_support => 0.5);
SELECT lhs, rhs FROM cod3_discover('events', fields => '{doc}', filter => $$doc->>'type' = 'push'$$);

-- Values compare as jsonb does: 7.0 is 7, so the id still determines the name and the reverse ...
INSERT INTO events VALUES (5, '{"repo": {"id": 7.0, "name": "atlas"}}');
SELECT lhs, rhs FROM cod3_discover('events', fields => '{doc.repo}');

-- ... but "7" is not, and now one name has two ids.
INSERT INTO events VALUES (6, '{"repo": {"id": "7", "name": "atlas"}}');
SELECT lhs, rhs FROM cod3_discover('events', fields => '{doc.repo}');

-- A missing key, a JSON null and an SQL NULL are all NULL.  A document that is not an object is
-- a value of the column's own field.  Here the column is json, which works the same.
CREATE TABLE replies (status text, body json);
INSERT INTO replies VALUES
    ('ok', '{"count": 1}'), ('empty', '{"count": null}'), ('empty', '{}'), ('empty', NULL),
    ('error', '"timed out"');
SELECT lhs, rhs FROM cod3_discover('replies');

-- Only documents have paths, and the elements of an array are not fields.
SELECT * FROM cod3_discover('events', fields => '{id.part}');
SELECT * FROM cod3_discover('events', fields => '{doc.tags[*]}');

DROP TABLE events, replies;
