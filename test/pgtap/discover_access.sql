-- Discovery sees what the caller may see, and no more.
\ir helpers/oracle.sql
\ir helpers/errors.sql
SET client_min_messages = warning;
BEGIN;
SELECT plan(20);

CREATE ROLE analyst;
CREATE TABLE staff (id int, team text, floor int, salary int);
INSERT INTO staff VALUES (1, 'red', 1, 10), (2, 'red', 1, 20), (3, 'blue', 2, 20), (4, 'red', 3, 30);
CREATE VIEW teams AS SELECT team, floor FROM staff;
CREATE VIEW as_caller WITH (security_invoker) AS TABLE staff;
CREATE SCHEMA closed;
CREATE TABLE closed.staff AS TABLE staff;
GRANT SELECT ON teams, as_caller, closed.staff TO analyst;
SELECT 'closed.staff'::regclass::oid AS closed_staff \gset

SET ROLE analyst;
SELECT refuses($$SELECT cod3_discover('staff')$$, '42501', 'dependencies need a privilege');
SELECT refuses($$SELECT cod3_discover_keys('staff')$$, '42501', 'and so do keys');
SELECT discovery_matches($$'teams'$$, 'teams', 'a view lends its owner''s rights');
SELECT throws_ok($$SELECT cod3_discover('as_caller')$$, '42501', NULL, 'unless it is security_invoker');
SELECT throws_ok(format('SELECT cod3_discover(%s::regclass)', :closed_staff), '42501', NULL,
                 'an OID is no way into a closed schema');
RESET ROLE;

GRANT SELECT (id, team, floor) ON staff TO analyst;
SET ROLE analyst;
SELECT refuses($$SELECT cod3_discover('staff')$$, '42501', 'every column must be readable', 'fields');
SELECT discovery_matches($$'staff', exclude => '{salary}'$$, 'SELECT id, team, floor FROM staff',
                         'column privileges suffice');
SELECT refuses($$SELECT cod3_discover('staff', '{id,team}', filter => 'salary > 15')$$, '42501',
               'a filter cannot probe a hidden column');
RESET ROLE;

GRANT SELECT ON staff TO analyst;
ALTER TABLE staff ENABLE ROW LEVEL SECURITY;
CREATE POLICY lower_floors ON staff USING (floor < 3);
\set team_to_floor 'SELECT FROM cod3_discover(''staff'') WHERE lhs = ''{team}'' AND rhs = ''floor'''
SELECT is_empty(:'team_to_floor', 'the owner sees the row that breaks team -> floor');

SET ROLE analyst;
SELECT isnt_empty(:'team_to_floor', 'row security hides it from others');
SELECT discovery_matches($$'staff'$$, 'staff', 'row security');
SELECT discovery_matches($$'staff', sample_rows => 4$$, 'staff', 'row security in a sample');
SELECT lives_ok($$SELECT cod3_discover('staff', filter => '1 / (salary - 30) < 1')$$,
                'a filter never runs on a hidden row');
SET row_security = off;
SELECT throws_ok($$SELECT cod3_discover('staff')$$, '42501', NULL, 'row_security = off is no bypass');

SELECT throws_ok(format('SET cod3.%s = 100000', setting), '42501', NULL, 'a user cannot set ' || setting)
FROM unnest('{max_memory,max_results}'::text[]) AS setting;
RESET ROLE;

SELECT * FROM finish();
ROLLBACK;
