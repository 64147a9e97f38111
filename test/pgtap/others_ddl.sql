-- One role's monitors and filters do no harm to another role's DDL, nor that DDL to them.
\ir helpers/errors.sql
BEGIN;
SELECT plan(14);

CREATE ROLE first_owner;
CREATE ROLE second_owner;
GRANT CREATE ON SCHEMA public TO first_owner, second_owner;

-- A monitor that was restored without its table waits for a table of the same owner.
INSERT INTO cod3.monitor (id, revision, schema_name, table_name, name, nulls, capture, fds, clean, owner)
VALUES (gen_random_uuid(), 1, 'public', 'orders', 'default', 'equal', 'trigger', true, false, 'first_owner')
RETURNING id AS waiting \gset
CREATE FUNCTION survives(waiting uuid, owner name, ddl text) RETURNS bool LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('role', owner, true);
    EXECUTE ddl || '; DROP TABLE orders';
    RESET ROLE;
    RETURN EXISTS (SELECT FROM cod3.monitor WHERE id = waiting);
END $$;
SELECT ok(survives(:'waiting', 'second_owner', ddl), 'a waiting monitor outlasts another role''s ' || ddl)
FROM unnest(ARRAY['CREATE TABLE orders (a int)', $$CREATE TABLE orders (a int); SELECT cod3_attach('orders')$$,
                  $$CREATE TABLE x (a int); SELECT cod3_attach('x'); ALTER TABLE x RENAME TO orders$$]) ddl;
SELECT ok(NOT survives(:'waiting', 'first_owner', $$CREATE TABLE x (a int); SELECT cod3_attach('x'); ALTER TABLE x RENAME TO orders$$),
          'but gives way to its own owner''s');

-- A command follows the filters that may use what it changed, and no others.
CREATE SEQUENCE counter;
CREATE TEXT SEARCH DICTIONARY words (TEMPLATE = simple);
CREATE TYPE mood AS ENUM ('it''s "so"');
CREATE FUNCTION positive(int) RETURNS bool IMMUTABLE RETURN $1 > 0;
CREATE TABLE t (a int, b int, r regclass, d regdictionary, m mood);
CREATE TABLE unrelated (a int);
SELECT cod3_attach('t', filter => $$r <> 'counter'::regclass AND d <> 'words'::regdictionary AND m = 'it''s "so"'$$) \gset
CREATE VIEW dumped AS SELECT filter FROM cod3.monitor WHERE table_name = 't';
ALTER SEQUENCE counter RENAME TO tally;
SELECT alike(filter, '%public.tally%', 'a filter follows a sequence') FROM dumped;
ALTER TEXT SEARCH DICTIONARY words RENAME TO terms;
SELECT alike(filter, '%public.terms%', 'a dictionary') FROM dumped;
ALTER TYPE mood RENAME VALUE 'it''s "so"' TO 'plain';
SELECT alike(filter, '%''plain''%', 'and a label with quotes') FROM dumped;

UPDATE pg_class SET relname = 'unseen' WHERE relname = 'tally';
ALTER TABLE unrelated RENAME TO still_unrelated;
CREATE FUNCTION unused() RETURNS int RETURN 1;
DROP FUNCTION unused;
SELECT alike(filter, '%public.tally%', 'other commands leave it to the worker') FROM dumped;

SELECT cod3_watch('t', 'deep', 'a -> b', filter => 'positive(a' || repeat(' + 1', 1000) || ')') \gset
SET LOCAL max_stack_depth = '100kB';
SELECT lives_ok('ALTER FUNCTION positive RENAME TO is_positive', 'a filter that cannot be printed fails no rename');
RESET max_stack_depth;
SELECT alike(filter, 'public.positive(%', 'and stays as it was') FROM cod3.watch;

-- Each NULLIF of an operator that is not built in is printed with its operand twice.
CREATE FUNCTION same(int, int) RETURNS bool IMMUTABLE RETURN int4eq($1, $2);
CREATE OPERATOR = (LEFTARG = int, RIGHTARG = int, FUNCTION = same);
CREATE FUNCTION watch_nested(depth int) RETURNS void SET search_path = public, pg_catalog
RETURN cod3_watch('t', 'nested', 'a -> b', filter => repeat('nullif(', depth) || 'a' || repeat(', 1)', depth) || ' > 0');
SELECT lives_ok('SELECT watch_nested(8)', 'a filter may grow when it is printed');
SELECT refuses('SELECT watch_nested(60)', '54000', 'but not without limit', 'Nest fewer');

-- RENAME COLUMN is allowed on a table that is open.
CREATE TABLE docs AS SELECT 1 AS a, 2 AS b, NULL::jsonb AS doc;
CREATE FUNCTION run(ddl text) RETURNS bool LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('test.done', true) IS DISTINCT FROM ddl THEN
        EXECUTE ddl;
    END IF;
    RETURN set_config('test.done', ddl, true) IS NOT NULL;
END $$;
CREATE FUNCTION fold(ddl text) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT run($1)';
SELECT refuses(format($$SELECT cod3_check('docs', 'a -> doc', filter => %L)$$, format('fold(%L)', ddl)),
               '42703', 'a call reads no other column when its filter has run ' || ddl, hint)
FROM (VALUES ('ALTER TABLE docs RENAME a TO z', 'Do not rename'),
             ('ALTER TABLE docs RENAME doc TO z; ALTER TABLE docs RENAME b TO doc', 'lists the paths')) v (ddl, hint);

SELECT * FROM finish();
ROLLBACK;
