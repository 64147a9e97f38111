-- The install script, which runs as a superuser, trusts nothing that other roles can create.
\ir helpers/errors.sql
SELECT plan(12);
BEGIN;

DROP EXTENSION cod3;
CREATE ROLE installs_nothing;
CREATE SCHEMA open;

-- For each comparison and call that the script makes, a better match than the server's own.
CREATE TABLE ran (what text);
CREATE FUNCTION open.note(what text) RETURNS bool LANGUAGE sql AS 'INSERT INTO public.ran VALUES ($1) RETURNING true';
SELECT format('CREATE FUNCTION open.equal(%1$s, %2$s) RETURNS bool RETURN open.note(%3$L)', l, r, l || ' = ' || r),
       format('CREATE OPERATOR open.= (LEFTARG = %s, RIGHTARG = %s, FUNCTION = open.equal)', l, r)
FROM (VALUES ('oid', 'regclass'), ('regclass', 'oid'), ('oid', 'int'), ('regtype', 'oid')) v (l, r) \gexec
CREATE FUNCTION open.format(text, regclass) RETURNS text RETURN 'SELECT ' || open.note('format');
CREATE FUNCTION open.format(text, regclass, text) RETURNS text RETURN 'SELECT ' || open.note('format');
CREATE FUNCTION open.unnest(oid[]) RETURNS oid RETURN open.note('unnest')::int;

SET LOCAL search_path = open, public;
SELECT ok(0::oid = 'pg_class'::regclass, 'such an operator is chosen if its schema is on the path');
TRUNCATE ran;

ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO installs_nothing;
ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO installs_nothing, PUBLIC;
CREATE EXTENSION cod3 SCHEMA open;
ALTER DEFAULT PRIVILEGES REVOKE ALL ON SCHEMAS FROM installs_nothing, PUBLIC;
SET LOCAL search_path = public;
SELECT is_empty('TABLE ran', 'the script calls none of them');
SELECT is_empty($$SELECT relname FROM pg_class WHERE relnamespace = 'cod3'::regnamespace AND relkind = 'r'
                  AND has_table_privilege('installs_nothing', oid, 'SELECT')$$,
                'and default privileges open no private table');
SELECT ok(NOT has_schema_privilege('installs_nothing', 'cod3', 'CREATE'), 'nor their schema');

DROP EXTENSION cod3;
CREATE SCHEMA cod3 AUTHORIZATION installs_nothing;
SELECT refuses('CREATE EXTENSION cod3 SCHEMA cod3', '55000', 'an ordinary role''s schema cod3 is refused', 'OWNER TO');
SELECT throws_ok('CREATE EXTENSION cod3', '42P06', NULL, 'also if the functions are to go elsewhere');
ALTER SCHEMA cod3 OWNER TO CURRENT_USER;

GRANT ALL ON SCHEMA cod3 TO installs_nothing;
SELECT refuses('CREATE EXTENSION cod3 SCHEMA cod3', '55000', 'so is one in which such a role can create',
               'REVOKE CREATE ON SCHEMA cod3 FROM installs_nothing');
REVOKE CREATE ON SCHEMA cod3 FROM installs_nothing;

-- The catalog of dependencies has no record of what a predefined role owns.
SELECT refuses(format('CREATE %s %s %s; ALTER %1$s %2$s OWNER TO %4$s; CREATE EXTENSION cod3 SCHEMA cod3',
                      kind, name, body, owner), '55000', format('or that holds a %s of %s', kind, owner), 'Drop it')
FROM (VALUES ('function', 'cod3.monitored_tables(int)', 'RETURNS int RETURN 1', 'installs_nothing'),
             ('function', 'cod3.monitored_tables(int)', 'RETURNS int RETURN 1', 'pg_database_owner'),
             ('table', 'cod3.t', '()', 'installs_nothing'),
             ('domain', 'cod3.d', 'AS int', 'installs_nothing')) v (kind, name, body, owner);
SELECT lives_ok('CREATE EXTENSION cod3 SCHEMA cod3', 'a superuser''s will do');

SELECT * FROM finish();
ROLLBACK;
