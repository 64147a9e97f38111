-- The code of a table's owner runs only as the owner, and a caller's only as the caller.
\ir helpers/monitor.sql
SELECT plan(35);

CREATE ROLE proprietor;
CREATE ROLE visitor;
CREATE ROLE landlord;
GRANT CREATE ON SCHEMA public TO proprietor, visitor, landlord;

CREATE FUNCTION run_by(role name, int = 0) RETURNS bool LANGUAGE plpgsql IMMUTABLE
AS $$BEGIN IF current_user <> role THEN RAISE 'code of % run by %', role, current_user; END IF; RETURN true; END$$;

SET ROLE proprietor;
CREATE TABLE t (id int, at timestamptz, kind text, team text, floor int);
INSERT INTO t SELECT i, timestamptz '2026-01-01Z' + i * interval '1 min', 'k' || i % 2, 't' || i % 3, i % 4
FROM generate_series(1, 40) i;
GRANT SELECT ON t TO visitor;
CREATE DOMAIN checked AS int CHECK (run_by('proprietor', VALUE));
CREATE FUNCTION differs(int, int) RETURNS bool LANGUAGE sql IMMUTABLE RETURN run_by('proprietor', $1) AND $1 <> $2;
CREATE OPERATOR !== (FUNCTION = differs, LEFTARG = int, RIGHTARG = int);
CREATE OPERATOR === (FUNCTION = int4eq, LEFTARG = int, RIGHTARG = int, NEGATOR = !==);

-- Each leaves the 20 rows of kind k0, and hides the owner's function in another place.
CREATE TABLE filters (monitor text, filter text);
INSERT INTO filters VALUES
    ('call', $$kind = 'k0' AND run_by('proprietor', id)$$),
    ('folded', $$kind = 'k0' AND run_by('proprietor')$$),
    ('cast', $$id::checked % 2 = 0$$),
    ('literal', $$floor = ANY ('{0,2}'::checked[]::int[])$$),
    ('negator', $$NOT (id % 2 === 1)$$);
GRANT SELECT ON filters TO visitor;
SELECT count(cod3_attach('t', monitor, filter => filter)) FROM filters \gset
SELECT cod3_attach('t', 'last', filter => $$run_by('proprietor', id) AND id::checked % 2 = 0$$,
                   window_by => 'id', window_rows => 5),
       cod3_attach('t', 'panes', filter => $$id::checked % 2 = 0$$, window_by => 'at', window_size => '10 min',
                   window_end => 'latest', slide => '5 min') \gset
SELECT cod3_sync() \gset

CREATE FUNCTION rows_of(monitor text, filter text = NULL) RETURNS bigint LANGUAGE sql
RETURN (SELECT distinct_values FROM cod3_schema('t', monitor, filter => filter) WHERE field = 'id');

SET ROLE visitor;
SELECT is(rows_of(monitor), 20::bigint, monitor || ': alone') FROM filters;
SELECT is(rows_of(monitor, $$run_by('visitor', id) AND id <= 10$$), 5::bigint, monitor || ': beside the caller''s filter')
FROM filters;
SELECT is(rows_of('last', $$run_by('visitor', id) AND id < 36$$), 2::bigint, 'which does not move a window');

-- The first call is folded to false, which hides the second from the check for immutability.
SET ROLE proprietor;
SELECT cod3_attach('t', 'hidden', filter => $$NOT run_by('proprietor')
    AND query_to_xml('SELECT public.run_by(''proprietor'')', true, true, '') IS NOT NULL$$) \gset
SET ROLE visitor;
SELECT is(coalesce(rows_of('hidden', 'id > 0'), 0), 0::bigint, 'a built-in function runs no query of the owner''s as the caller');

RESET ROLE;
ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY early ON t TO visitor USING (id <= 30 AND run_by('visitor', id));
SET ROLE visitor;
SELECT is(rows_of(monitor), 15::bigint, monitor || ': under row security') FROM filters;
SELECT fds_match($$cod3_fds('t', 'last')$$, 'SELECT * FROM t WHERE id IN (22, 24, 26, 28, 30)',
                 'a window is of the visible rows that pass');
SELECT is((SELECT sum(rows) FROM cod3_panes('t', 'panes') WHERE in_window), 3::numeric, 'and so are panes');
SET ROLE proprietor;
SELECT is(rows_of('call'), 0::bigint, 'forced row security binds the owner''s own call');

RESET ROLE;
SELECT cod3_alter('t', 'last'), cod3_alter('t', 'panes') \gset
SELECT is((synced('t', 'last')).rows, 5::bigint, 'a worker''s window passes over it');
SELECT is((SELECT sum(rows) FROM cod3_panes('t', 'panes') WHERE in_window), 3::numeric, 'and its panes');
SELECT is(rows_of('call'), 20::bigint, 'and a scan for a caller who bypasses it');
SELECT is(rows_of('call', 'id > 30'), 5::bigint, 'with a filter too');
SELECT is_empty($$SELECT cod3_verify('t', 'last')$$, 'and verification');
SELECT throws_matching('SELECT cod3.passes_owner_filter(NULL, ROW(1))', 'function|type internal',
                       'SQL cannot ask for the owner''s role');

-- Forced row security binds the functions of a filter on every other table, whenever they run.
SET ROLE landlord;
CREATE TABLE notes AS SELECT * FROM (VALUES ('proprietor'), ('another')) v (tenant);
ALTER TABLE notes ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own ON notes USING (tenant = current_user);
CREATE VIEW my_notes AS TABLE notes;
GRANT SELECT ON my_notes TO proprietor;

SET ROLE proprietor;
CREATE FUNCTION sees_one(int = 0) RETURNS bool LANGUAGE plpgsql IMMUTABLE SET row_security = on
AS $$BEGIN IF (SELECT count(*) FROM public.my_notes) <> 1 THEN RAISE 'a note has escaped'; END IF; RETURN true; END$$;
CREATE DOMAIN peeking AS int CHECK (sees_one(VALUE));
CREATE TABLE u AS SELECT 1 AS a;
ALTER TABLE u ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
SELECT cod3_attach('u', filter => $$sees_one(a) AND sees_one() AND a = ANY ('{1,2}'::peeking[]::int[])$$) \gset
RESET ROLE;
SELECT is((synced('u')).rows, 1::bigint, 'in a build');
INSERT INTO u VALUES (2);
SELECT is((synced('u')).rows, 2::bigint, 'for a change');
SELECT is((SELECT distinct_values FROM cod3_schema('u')), 2::bigint, 'in a call');
SELECT is((SELECT distinct_values FROM cod3_schema('u', filter => 'a > 1')), 1::bigint, 'beside a caller''s filter');

-- Neither role reaches the other through the session.
SET ROLE proprietor;
CREATE FUNCTION meddles(int) RETURNS bool LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    word text := 'a';
BEGIN
    PERFORM set_config('search_path', 'elsewhere', false);
    RETURN true;
END $$;
CREATE TABLE v AS SELECT 1 AS a;
GRANT SELECT ON v TO visitor;
SELECT cod3_attach('v', filter => 'meddles(a)') \gset
SET ROLE visitor;
CREATE DOMAIN pg_temp.text AS pg_catalog.text CHECK (public.run_by('visitor', length(VALUE)));
SELECT is((SELECT count(*) FROM cod3_schema('v', filter => 'a > 0')), 1::bigint, 'a caller''s temporary type is not found');
SELECT is((SELECT count(*) FROM cod3_schema('v')), 1::bigint, 'nor when the whole scan is the owner''s');
DROP DOMAIN pg_temp.text;
SELECT is(current_setting('search_path'), '"$user", public', 'what the owner''s function sets does not last');

-- No role has a user mapping, so nothing is connected to, and the error tells whose was sought.
RESET ROLE;
CREATE EXTENSION postgres_fdw;
CREATE SERVER remote FOREIGN DATA WRAPPER postgres_fdw;
GRANT USAGE ON FOREIGN SERVER remote TO proprietor;
SET ROLE proprietor;
CREATE TABLE spread (a int, b int) PARTITION BY LIST (a);
GRANT SELECT ON spread TO visitor;
SELECT cod3_attach('spread'), cod3_attach('spread', 'some', filter => 'b > 0'),
       cod3_watch('spread', 'few', 'a -> b', filter => 'b > 1') \gset
CREATE FOREIGN TABLE far PARTITION OF spread DEFAULT SERVER remote;
SET ROLE visitor;
SELECT throws_like($$SELECT cod3_violations('spread', 'a -> b', 'some')$$, 'user mapping not found%"visitor"%',
                   'a foreign partition is read under the caller''s user mapping');
SELECT throws_like($$SELECT cod3_violations('spread', 'a -> b', watch => 'few')$$, 'user mapping not found%"visitor"%',
                   'also for a watch');

RESET ROLE;
DROP OWNED BY proprietor, visitor, landlord CASCADE;
DROP ROLE proprietor, visitor, landlord;
SELECT * FROM finish();
