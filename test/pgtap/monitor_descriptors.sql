-- What SQL repeats of a monitor's settings agrees with their descriptors in store/definition.c, and
-- every type of setting is stored, shown, reset and renamed.
\ir helpers/monitor.sql
SELECT plan(12);

CREATE TABLE t (at timestamptz, a int, b int, c int, d int, doc jsonb);
SELECT cod3_attach('t') \gset

-- The hint for an unknown setting lists the descriptors.
CREATE TABLE descriptors (name text);
DO $$
DECLARE
    hint text;
BEGIN
    PERFORM cod3_alter('t', reset => '{unknown}');
EXCEPTION WHEN invalid_parameter_value THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    INSERT INTO descriptors SELECT string_to_table(substring(hint, 'are (.*)\.$'), ', ');
END $$;

-- Reading a definition checks that each column has the type of its descriptor.
CREATE VIEW columns AS
SELECT attname::text COLLATE "default" AS name, atttypid AS type FROM pg_attribute
WHERE attrelid = 'cod3.monitor'::regclass AND attnum > 0 AND NOT attisdropped
    AND attname <> ALL ('{id, revision, schema_name, table_name, name, owner, key_of, guard}');
CREATE VIEW arguments AS
SELECT proname, name COLLATE "default", type FROM pg_proc, unnest(proargnames, proargtypes::oid[]) a (name, type)
WHERE proname IN ('cod3_attach', 'cod3_alter') AND name <> ALL ('{rel, monitor, reset}');

SELECT bag_eq('SELECT name FROM columns', 'TABLE descriptors', 'cod3.monitor has a column for each descriptor');
SELECT bag_eq(format('SELECT name, type FROM arguments WHERE proname = %L', function), 'TABLE columns',
              function || ' has an argument of the same type')
FROM unnest('{cod3_attach, cod3_alter}'::text[]) function;
SELECT doesnt_match(pg_get_function_arguments('cod3_alter'::regproc), 'DEFAULT (?!NULL)',
                    'cod3_alter changes no setting by default');

CREATE FUNCTION settings(name text = 'default') RETURNS jsonb LANGUAGE sql
RETURN (SELECT settings FROM cod3_monitors WHERE monitor = name);

SELECT format('SELECT cod3_attach(''t'', ''nulls'', %s)', string_agg(quote_ident(name) || ' => NULL', ', '))
FROM descriptors \gexec
SELECT is(settings(), settings('nulls'), 'the defaults that cod3_attach declares are those of the descriptors');
SELECT ok(settings() @> '{"nulls": "equal", "capture": "trigger", "fds": true, "clean": false}'
          AND NOT settings() ?| '{max_lhs, window_end, alpha}', 'only some defaults are shown');

SELECT cod3_alter('t', fields => '{at,a,b,c,doc}', exclude => '{doc.x}', max_lhs => 0, nulls => 'DISTINCT',
                  filter => 'd>0', window_by => 'at', window_size => '2 hours', window_end => 'Latest',
                  slide => '1 hour', fds => false, clean => true, clean_rules => '{a->b, relevance}',
                  group_size => 3, alpha => 0, state_capacity => 1, time_budget => '2 s',
                  mandatory => '{a}', hidden => '{b, doc.y}') \gset
CREATE TABLE given AS SELECT settings() || '{"fields": ["at", "a", "b", "c", "doc"], "exclude": ["doc.x"],
    "max_lhs": 0, "nulls": "distinct", "filter": "(d > 0)", "window_by": "at", "window_size": "02:00:00",
    "window_end": "latest", "slide": "01:00:00", "fds": false, "clean": true,
    "clean_rules": ["relevance", "a -> b"], "group_size": 3, "alpha": 0, "state_capacity": 1,
    "time_budget": "00:00:02", "mandatory": ["a"], "hidden": ["b", "doc.y"]}' AS settings;
SELECT is(settings(), (TABLE given), 'values are shown in their standard form');
SELECT cod3_alter('t') \gset
SELECT is(settings(), (TABLE given), 'and stay so when loaded and stored again');

ALTER TABLE t RENAME at TO at2;
ALTER TABLE t RENAME a TO a2;
ALTER TABLE t RENAME d TO d2;
ALTER TABLE t RENAME doc TO doc2;
SELECT is(settings(), (TABLE given) || '{"fields": ["at2", "a2", "b", "c", "doc2"], "exclude": ["doc2.x"],
    "filter": "(d2 > 0)", "window_by": "at2", "clean_rules": ["relevance", "a2 -> b"], "mandatory": ["a2"],
    "hidden": ["b", "doc2.y"]}', 'every setting that names a field follows a rename');

SELECT cod3_alter('t', reset => '{window_by, slide}') \gset
SELECT ok(NOT settings() ?| '{window_by, window_size, window_end, slide}', 'a window is reset with its field');
SELECT cod3_alter('t', window_by => 'a2', window_rows => 5000000000, reset => '{mandatory}') \gset
SELECT ok(settings() @> '{"window_rows": 5000000000, "window_end": "now"}', 'a window always shows its end');
SELECT cod3_alter('t', reset => ARRAY(SELECT upper(name) FROM descriptors)) \gset
SELECT is(settings(), settings('nulls'), 'every setting can be reset');

SELECT * FROM finish();
