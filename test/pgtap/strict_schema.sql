-- The rule schema(strict), against a comparison of the fields in plain SQL.
\ir helpers/monitor.sql
SELECT plan(32);
SELECT setseed(0.4) \gset

CREATE TYPE mood AS ENUM ('good');
CREATE TABLE t (id serial PRIMARY KEY, a int, m mood, doc jsonb);
INSERT INTO t (doc) VALUES ('{"x": 1, "y": "s"}'), ('{"x": "one", "z": true}');
SELECT cod3_attach('t', fds => false), cod3_watch('t', 'all', 'SCHEMA ( strict )'),
       cod3_watch('t', 'some', 'schema(strict)', filter => $$doc ? 'y'$$) \gset

CREATE FUNCTION changes(watch text) RETURNS text LANGUAGE sql AS $$
    SELECT cod3_sync();
    SELECT concat_ws(': ', holds, (SELECT string_agg(concat_ws(' ', change, field, type), ', ' ORDER BY change, field, type)
                                   FROM jsonb_to_recordset(evidence) AS (change text, field text, type text)))
    FROM cod3_watches WHERE name = watch
$$;
CREATE VIEW wanted AS
WITH found(change) AS (
    SELECT format('new doc.%s %s', key, jsonb_typeof(value)) FROM t, jsonb_each(doc)
    WHERE value <> 'null' AND (key, jsonb_typeof(value)) NOT IN (('x', 'number'), ('x', 'string'), ('y', 'string'), ('z', 'boolean'))
    UNION SELECT 'missing doc.x number' FROM t WHERE coalesce(doc -> 'x', 'null') = 'null')
SELECT CASE WHEN EXISTS (TABLE t) THEN concat_ws(': ', count(*) = 0, string_agg(change, ', ' ORDER BY change)) ELSE '' END FROM found;

SELECT is(changes('all'), 't', 'it holds at the start');
SELECT CASE WHEN random() < 0.4 THEN format('DELETE FROM t WHERE id %% 3 <> %s', step % 3)
            ELSE format('INSERT INTO t (doc) VALUES (%L)',
                        (ARRAY['{"x": 2}', '{"x": "s", "y": "t"}', '{"x": 1, "w": null}', '{"y": "s"}', '{"x": null}', '{"x": 1, "w": 1}',
                               '{"x": [1]}', NULL])[1 + floor(random() * 8)]) END,
       format($$SELECT is(changes('all'), (TABLE wanted), 'step %s')$$, step)
FROM generate_series(1, 20) AS step \gexec
DROP VIEW wanted;

TRUNCATE t;
SELECT is(changes('all'), '', 'without rows it is unknown');
INSERT INTO t (doc) VALUES ('{"x": 1, "y": "s"}'), ('{"x": 1, "z": false}');
SELECT is(changes('some'), 't', 'a filter leaves out the other kinds of document');
UPDATE t SET doc = doc || '{"y": null}' WHERE doc ? 'y';
SELECT is(changes('some'), 'f: missing doc.y string', 'and has required paths of its own');
SELECT cod3_unwatch('t', 'some') \gset

ALTER TABLE t RENAME doc TO "Body";
ALTER TABLE t RENAME a TO doc;
SELECT is(changes('all'), 't', 'renames are followed');
SELECT is_empty($$SELECT * FROM cod3_verify('t')$$, 'cod3_verify agrees');
ALTER TABLE t ALTER doc TYPE text, ADD b int, DROP m;
SELECT is(changes('all'), 'f: gone m public.mood, new b integer, new doc text', 'columns that go, come and change');
ALTER TABLE t DROP "Body";
SELECT matches(changes('all'), '^f: gone Body jsonb, gone m [^,]*, new', 'the paths of a dropped column are not named');
TRUNCATE t;
SELECT matches(changes('all'), '^f: gone', 'columns are judged without rows');
INSERT INTO t DEFAULT VALUES;
SELECT cod3_unwatch('t', 'all'), cod3_watch('t', 'all', 'schema(strict)') \gset
SELECT is(changes('all'), 't', 'making it anew accepts the schema');

SELECT refuses($$SELECT cod3_watch('t', 'w', 'schema(strict)', max_error => 0.1)$$, '22023', 'it has no error');
SELECT refuses($$SELECT cod3_violations('t', NULL, watch => 'all')$$, '22023', 'and no violations');
SELECT * FROM finish();
