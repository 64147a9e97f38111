-- A monitor tells a role nothing that the role could not select.
\ir helpers/monitor.sql
SELECT plan(60);

CREATE ROLE keeper;
CREATE ROLE reader;
CREATE ROLE writer;
GRANT CREATE ON SCHEMA public TO keeper;

SET ROLE keeper;
CREATE TABLE staff (id int, team text, floor int, salary int);
INSERT INTO staff VALUES (1, 'red', 1, 10), (2, 'red', 1, 20), (3, 'blue', 2, 20);
GRANT INSERT ON staff TO writer;
CREATE FUNCTION run_by_keeper(int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
AS $$BEGIN IF current_user <> 'keeper' THEN RAISE 'run by %', current_user; END IF; RETURN true; END$$;
SELECT cod3_attach('staff'), cod3_attach('staff', 'open', '{team,floor}'),
       cod3_attach('staff', 'paid', '{team,floor}', filter => 'salary > 15 AND run_by_keeper(id)') \gset
SELECT cod3_sync() \gset

SET ROLE writer;
SELECT lives_ok($$INSERT INTO staff VALUES (4, 'red', 3, 30)$$, 'a writer needs no cod3 privilege');
SELECT refuses(format($$SELECT cod3_%s('staff')$$, name), '42501', 'a writer cannot call cod3_' || name)
FROM unnest('{fds,keys,sync,verify,attach,alter,detach}'::text[]) AS name;
SELECT is_empty('TABLE cod3_monitors', 'and sees no monitor');
SELECT throws_ok('TABLE cod3.' || relname, '42501', NULL, 'cod3.' || relname || ' is closed')
FROM pg_class WHERE relnamespace = 'cod3'::regnamespace AND relkind = 'r';

RESET ROLE;
\set paid 'SELECT team, floor FROM staff WHERE salary > 15'
SELECT monitor_matches('staff', 'the worker runs a filter as the owner', :'paid', 'paid');
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT fds_match($$cod3_fds('staff', 'paid')$$, :'paid', 'and so does a superuser''s fallback');
COMMIT;
SELECT is_empty($$SELECT cod3_verify('staff', 'paid')$$, 'and verification');

GRANT SELECT (id, team, floor) ON staff TO reader;
SET ROLE reader;
SELECT monitor_matches('staff', 'column privileges suffice', 'SELECT team, floor FROM staff', 'open');
SELECT refuses(format('SELECT cod3_' || call, monitor), '42501', format(call, monitor) || ' covers a hidden column')
FROM unnest('{default,paid}'::text[]) AS monitor,
     unnest(ARRAY[$$fds('staff', %L)$$, $$keys('staff', %L, false)$$, $$sync('staff', %L)$$,
                  $$verify('staff', %L)$$]) AS call;
SELECT results_eq('SELECT monitor FROM cod3_monitors', $$VALUES ('open')$$, 'only that monitor is listed');
SELECT lives_ok('SELECT cod3_sync()', 'syncing all passes over the others');

RESET ROLE;
GRANT SELECT ON staff TO reader;
ALTER TABLE staff ENABLE ROW LEVEL SECURITY;
CREATE POLICY lower_floors ON staff USING (floor < 3);
SET ROLE reader;
SELECT fds_match($$cod3_fds('staff', wait => false)$$, 'staff', 'row security gives the caller''s own rows');
SELECT keys_match($$cod3_keys('staff', 'open')$$, 'SELECT team, floor FROM staff', 'with the monitor''s fields');
SELECT is_empty('TABLE cod3_monitors', 'and hides the counts');
SELECT refuses($$SELECT cod3_verify('staff')$$, '42501', 'and refuses verification');

SET ROLE keeper;
ALTER TABLE staff FORCE ROW LEVEL SECURITY;
SELECT cod3_alter('staff') \gset
SELECT fds_match($$cod3_fds('staff')$$, 'staff', 'forced row security binds the owner');
SELECT cod3_attach('staff', 'broken', filter => 'team::int > 0') \gset
SET ROLE reader;
SELECT throws_like($$SELECT cod3_sync('staff', 'broken')$$, '%row security hides the reason', 'an error does not quote hidden rows');
RESET ROLE;
SELECT monitor_matches('staff', 'the worker builds from all rows even so', monitor => 'default');

-- These roles reach every table, but do not bypass row security.
CREATE FUNCTION rows_reached(statement text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    reached bigint;
BEGIN
    EXECUTE statement;
    GET DIAGNOSTICS reached = ROW_COUNT;
    RETURN reached;
EXCEPTION WHEN insufficient_privilege THEN
    RETURN 0;
END $$;
GRANT pg_read_all_data, pg_write_all_data TO writer;
SET ROLE writer;
SELECT is(rows_reached(statement), 0::bigint, 'the roles for all data cannot ' || statement)
FROM unnest(ARRAY['TABLE cod3.answer', 'TABLE cod3.left_sides', $$INSERT INTO cod3.queue VALUES (0, '')$$,
                  'UPDATE cod3.monitor SET filter = filter']) AS statement;
RESET ROLE;

-- Nor can they write if they do.
ALTER ROLE writer BYPASSRLS;
CREATE FUNCTION unguarded(replication_role text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    statement text;
BEGIN
    PERFORM set_config('session_replication_role', replication_role, true);
    SET LOCAL ROLE writer;
    FOR statement IN
        SELECT format(pattern, c.oid::regclass, attname)
        FROM pg_class c JOIN pg_attribute ON (attrelid, attnum) = (c.oid, 1),
             unnest(ARRAY['INSERT INTO %s DEFAULT VALUES', 'UPDATE %s SET %2$I = %2$I', 'DELETE FROM %s']) pattern
        WHERE relnamespace = 'cod3'::regnamespace AND relkind = 'r'
    LOOP
        BEGIN
            EXECUTE statement;
            RETURN NEXT statement;
        EXCEPTION WHEN insufficient_privilege THEN
        END;
    END LOOP;
    RESET ROLE;
END $$;
SELECT is(ARRAY(SELECT unguarded(role)), '{}', 'a role that bypasses row security writes no private table as ' || role)
FROM unnest('{origin,replica}'::text[]) role;
ALTER ROLE writer NOBYPASSRLS;

BEGIN;
REVOKE EXECUTE ON FUNCTION cod3_attach, cod3_alter FROM PUBLIC;
SET LOCAL ROLE keeper;
SELECT throws_ok($$SELECT cod3_attach('staff', 'more')$$, '42501', NULL, 'attaching can be kept to some roles');
COMMIT;

ALTER TABLE staff OWNER TO reader;
SELECT cod3_alter('staff', 'paid') \gset
SELECT throws_like($$SELECT cod3_sync('staff', 'paid')$$, '%run by reader', 'a filter runs as the new owner');

DROP OWNED BY keeper, reader, writer;
DROP ROLE keeper, reader, writer;
SELECT is_empty('TABLE cod3_monitors', 'DROP OWNED drops the monitors');
SELECT * FROM finish();
