-- Watches through changes of columns and settings, what they refuse, and who may see them.
\ir helpers/monitor.sql
SELECT plan(34);

CREATE FUNCTION verdict(name text) RETURNS cod3_watches LANGUAGE sql AS $$
    SELECT cod3_sync();
    SELECT * FROM cod3_watches w WHERE w.name = $1;
$$;

CREATE TABLE t (zip int, city text, secret int, doc jsonb);
INSERT INTO t VALUES (1, 'Rome', 1, '{"v": 1}'), (2, 'Bari', 1, '{"v": 2}');
SELECT refuses($$SELECT cod3_watch('t', 'w', 'zip -> city')$$, '55000', 'a watch needs a monitor');
SELECT cod3_attach('t', exclude => '{secret}'), cod3_watch('t', 'postal', 'zip->city') \gset
SELECT refuses(format($$SELECT cod3_%s$$, call), code, call) FROM (VALUES
    ($$watch('t', 'postal', 'city -> zip')$$, '42710'), ($$watch('t', 'w', 'zip city')$$, '22023'),
    ($$watch('t', 'w', 'zap -> city')$$, '42703'), ($$watch('t', 'w', 'zip -> secret')$$, '42703'),
    ($$watch('t', NULL, 'zip -> city')$$, '22023'), ($$watch('t', 'w', NULL)$$, '22023'),
    ($$watch('t', 'w', 'zip -> city', max_error => 2)$$, '22023'),
    ($$watch('t', 'w', 'zip -> city', nulls => 'skip')$$, '22023'),
    ($$watch('t', 'w', 'schema', filter => 'zip = 1')$$, '22023'), ($$unwatch('t', 'w')$$, '22023')) AS v(call, code);

SELECT since FROM verdict('postal') \gset
INSERT INTO t VALUES (3, 'Pisa');
SELECT ok(holds AND since = :'since', 'since stays while the verdict does') FROM verdict('postal');
INSERT INTO t VALUES (1, 'Roma');
SELECT ok(NOT holds AND since > :'since', 'and moves when it turns') FROM verdict('postal');
ALTER TABLE t RENAME city TO "la città";
SELECT is(rule || ', ' || holds, 'zip -> "la città", false', 'a watch follows a renamed column') FROM verdict('postal');
ALTER TABLE t DROP "la città";
SELECT is(holds, NULL, 'and is unknown without it: ' || reason) FROM verdict('postal');

SELECT cod3_watch('t', 'path', '-> doc.w', nulls => 'equal'), cod3_watch('t', 'shape', 'SCHEMA') \gset
SELECT is(holds, NULL, 'a path that no row has: ' || reason) FROM verdict('path');
SELECT is(holds, true, 'a watch on the schema begins whole') FROM verdict('shape');
UPDATE t SET doc = NULL;
SELECT cod3_sync() \gset
UPDATE t SET doc = '{"v": 3}';
SELECT is(holds, true, 'a path that comes back is not new') FROM verdict('shape');
UPDATE t SET doc = '{"v": "3", "w": 1}';
SELECT is(holds, true, 'a path that has come is checked') FROM verdict('path');
SELECT is(evidence, '[{"field": "doc.v", "type": "string"}, {"field": "doc.w", "type": "number"}]',
          'a new path and a new type are') FROM verdict('shape');
UPDATE t SET doc = '{"v": 3}';
SELECT is(holds, NULL, 'a vanished path is unknown, not constant') FROM verdict('path');
SELECT is(holds, false, 'a watch on the schema stays broken') FROM verdict('shape');

CREATE ROLE watch_reader;
GRANT SELECT (zip) ON t TO watch_reader;
SELECT cod3_alter('t', fields => '{zip}'), cod3_watch('t', 'open', 'unique(zip)'),
       cod3_watch('t', 'filtered', 'unique(zip)', filter => 'secret = 1') \gset
SELECT cod3_sync() \gset
SET ROLE watch_reader;
SELECT set_eq('SELECT name FROM cod3_watches', '{open,path,postal}'::text[], 'a hidden column hides a filter, and old evidence');
SELECT refuses($$SELECT cod3_watch('t', 'w', 'unique(zip)')$$, '42501', 'only the owner can watch');
SELECT refuses($$SELECT cod3_unwatch('t', 'open')$$, '42501', 'or unwatch');
RESET ROLE;
ALTER TABLE t RENAME doc TO old_doc;
ALTER TABLE t ADD doc jsonb;
GRANT SELECT (doc) ON t TO watch_reader;
SELECT cod3_sync() \gset
SET ROLE watch_reader;
SELECT is_empty($$SELECT * FROM cod3_watches WHERE name = 'shape'$$, 'a readable column of the same name does not show it');
RESET ROLE;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
SET ROLE watch_reader;
SELECT is_empty('TABLE cod3_watches', 'row security hides all watches');
RESET ROLE;

SELECT cod3_unwatch('t', 'shape'), cod3_watch('t', 'shape', 'schema') \gset
SELECT is(holds, true, 'made anew, a watch on the schema is whole again') FROM verdict('shape');
BEGIN;
SELECT cod3_unwatch('t', 'open') \gset
ROLLBACK;
SELECT is(holds, false, 'a rolled-back unwatch changes nothing') FROM verdict('open');

SELECT cod3_watch('t', 'fragile', 'unique(zip)', filter => '1 / secret = 1') \gset
INSERT INTO t VALUES (9, 0);
SELECT lives_ok('SELECT cod3_sync()', 'an error in a watch''s filter does not fail the monitor');
SELECT is(array(SELECT name FROM cod3_watches WHERE holds IS NOT NULL ORDER BY 1), '{filtered, open, shape}',
          'and only that watch loses its verdict');
DROP TABLE t;
DROP ROLE watch_reader;
SELECT is_empty('SELECT 1 FROM cod3.watch UNION ALL SELECT 1 FROM cod3.verdict', 'watches go with their table');

CREATE TABLE big AS SELECT n, md5(n::text) AS note, n % 10 AS zip, n % 5 AS city FROM generate_series(1, 50000) AS n;
SELECT cod3_attach('big', fds => false), cod3_watch('big', 'cheap', 'zip -> city') \gset
SELECT is(holds, true, 'a watch needs no discovery') FROM verdict('cheap');
SELECT cmp_ok((synced('big')).memory_bytes, '<', 300000::bigint, 'and then memory follows its groups, not the rows');

SELECT * FROM finish();
