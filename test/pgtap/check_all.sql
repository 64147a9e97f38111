-- cod3_check_all agrees with the monitors and with plain SQL, in the caller's transaction.
\ir helpers/monitor.sql
SELECT plan(42);
SET client_min_messages = error;

CREATE FUNCTION verdicts(rels regclass[] = NULL) RETURNS text
RETURN (SELECT string_agg(name || ' ' || coalesce(holds::text, 'null'), ', ' ORDER BY name) FROM cod3_check_all(rels));
CREATE FUNCTION rows_of(query text) RETURNS bigint STRICT LANGUAGE plpgsql AS $$
DECLARE
    result bigint;
BEGIN
    EXECUTE 'SELECT count(*) FROM (' || query || ') q' INTO result;
    RETURN result;
END $$;

CREATE TABLE parent AS SELECT generate_series(0, 8) AS id;
CREATE TABLE t (id serial, at timestamptz DEFAULT now(), a int, b int, doc jsonb);
INSERT INTO t (a, b, doc) VALUES (1, 1, '{"k": 1}');
SELECT cod3_attach('t', fds => false), cod3_attach('t', 'last', fds => false, window_by => 'id', window_rows => 4, filter => 'b > 0') \gset
SELECT count(cod3_watch('t', monitor || ' ' || rule, rule, monitor, filter, severity => 'warning'))
FROM unnest('{default,last}'::text[]) monitor, (VALUES
    ('a -> b', NULL), ('unique(a, doc.k)', 'b < 3'), ('not_null(doc.k)', NULL), ('check(10 / a > 1)', 'a <> 0'),
    ('check(a >= b)', NULL), ('foreign key (a) references parent (id)', NULL), ('row_count(2, 6)', NULL),
    ('fresh(at, ''1 hour'')', 'a > 7'), ('schema(strict)', NULL)) AS v (rule, filter) \gset

SELECT setseed(0.5) \gset
SELECT $$INSERT INTO t (a, b, doc) SELECT random() * 10, random() * 3, jsonb_build_object('k', nullif((random() * 5)::int, 0))
         FROM generate_series(1, 4)$$,
       $$DELETE FROM t WHERE random() < 0.2$$,
       $$SELECT cod3_sync() OFFSET 1$$,
       $$SELECT bag_eq('SELECT name, rule, severity, holds, error FROM cod3_check_all()',
                       'SELECT name, rule, severity, holds, error FROM cod3_watches', 'it agrees with the monitors')$$,
       $$SELECT is(count(*) FILTER (WHERE rows_of(query) = violating_rows), 12::bigint, 'each query gives the violating rows')
         FROM cod3_check_all('{t}')$$
FROM generate_series(1, 10) \gexec
SELECT is(violating_rows, (SELECT count(*) FROM t WHERE a < b), 'it agrees with plain SQL')
FROM cod3_check_all() WHERE name = 'default check(a >= b)';
DROP TABLE t;

CREATE ROLE all_owner;
CREATE ROLE all_reader;
CREATE FUNCTION by_owner(int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN RETURN current_user = 'all_owner'; END $$;
CREATE TABLE u (a int, b int, secret int);
CREATE TABLE idle ();
INSERT INTO u VALUES (1, 1, 1), (2, 2, 2);
ALTER TABLE u OWNER TO all_owner;
ALTER FUNCTION by_owner OWNER TO all_owner;
GRANT SELECT ON parent TO all_owner;
SELECT cod3_attach('u', fds => false, exclude => '{secret}'), cod3_watch('u', 'key', 'unique(a)', filter => 'by_owner(secret)'),
       cod3_watch('u', 'owner', 'check(by_owner(b) AND by_owner(0))'), cod3_watch('u', 'shape', 'schema(strict)'),
       cod3_watch('u', 'parent', 'foreign key (a) references parent (id)') \gset
SELECT is(verdicts(), 'key true, owner true, parent true, shape true', 'filters and predicates run as the owner');
SELECT cod3_watch('u', 'raises', 'check(1 / (a - 1) > 0)') \gset
SELECT is(verdicts(), 'key true, owner true, parent true, raises null, shape true', 'also once one has raised an error');
SELECT cod3_unwatch('u', 'raises') \gset
SELECT is(verdicts('{u,u}'), verdicts(), 'a table may be named twice');
SELECT is(verdicts('{idle}'), NULL, 'only named tables are checked');
SELECT refuses($$SELECT verdicts('{}')$$, '22023', 'an empty list');
SELECT refuses($$SELECT verdicts('{u,NULL}')$$, '22023', 'a null in the list');
SELECT refuses($$SELECT verdicts('{4000000000}')$$, '42P01', 'a table that is gone');

BEGIN READ ONLY;
SELECT pg_stat_get_xact_numscans('u'::regclass) AS scans \gset
SELECT is(verdicts(), 'key true, owner true, parent true, shape true', 'it writes nothing');
SELECT is(pg_stat_get_xact_numscans('u'::regclass) - :scans, 1::bigint, 'and scans once for four rules');
COMMIT;

BEGIN;
INSERT INTO u VALUES (1, 3, 3);
DELETE FROM parent WHERE id = 2;
SELECT verdicts() AS written \gset
ALTER TABLE u DROP b;
DROP TABLE parent;
SELECT verdicts() AS dropped \gset
ROLLBACK;
SELECT is(:'written'::text, 'key false, owner true, parent false, shape true', 'it sees the transaction''s own writes');
SELECT is(:'dropped'::text, 'key false, owner null, parent null, shape false', 'and what it has dropped');
SELECT cod3_sync() \gset
SELECT is_empty('TABLE cod3_incidents', 'which opens no incident');

CREATE FUNCTION as_reader(rels regclass[] = NULL) RETURNS text SET role = all_reader RETURN verdicts(rels);
SELECT is(as_reader(), NULL, 'a stranger checks nothing');
SELECT refuses($$SELECT as_reader('{u}')$$, '42501', 'and is refused a table by name');
GRANT SELECT (a, b) ON u TO all_reader;
SELECT is(as_reader(), 'owner true, parent null, shape true', 'a reader needs the filter''s columns, and the parent''s key');
SELECT refuses($$SELECT as_reader('{u}')$$, '42501', 'a named table is not checked in part');
GRANT SELECT ON u, parent TO all_reader;
SELECT is(as_reader('{u}'), verdicts(), 'with those it gets all, still as the owner');
ALTER TABLE u ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
SELECT is(as_reader(), NULL, 'row security hides the watches');
SELECT is(verdicts(), 'key true, owner true, parent true, shape true', 'and no row from those who bypass it');

SELECT cod3_watch('u', 'seen', 'schema') \gset
SELECT is((holds, violating_rows, query)::text, '(,,)', 'the rule schema cannot be checked') FROM cod3_check_all() WHERE name = 'seen';
TRUNCATE u;
SELECT is((holds, rows_checked)::text, '(,0)', 'no rows prove nothing') FROM cod3_check_all() WHERE name = 'key';

DROP OWNED BY all_owner, all_reader;
DROP ROLE all_owner, all_reader;
