-- A monitor stays with its own table, and one role's code never comes to run as another unapproved.
\ir helpers/monitor.sql

CREATE ROLE author;
CREATE ROLE heir;
CREATE ROLE outsider;
GRANT CREATE ON SCHEMA public TO author, heir, outsider;

-- The end of a temporary type takes its tables along, and fires no event trigger.
SET ROLE author;
CREATE TYPE pg_temp.shape AS (id int);
CREATE TABLE orders OF pg_temp.shape;
CREATE TABLE invoices OF pg_temp.shape;
SELECT cod3_attach('orders', filter => 'id > 0'), cod3_watch('orders', 'ids', 'unique(id)'), cod3_attach('invoices') \gset
CREATE TABLE kept (a int, b int, secret int, doc jsonb);
INSERT INTO kept VALUES (1, 1, 1, '{"x": 1}'), (2, 1, 2, '{"x": 1}'), (3, 2, 2, '{"x": 2}');
SELECT cod3_attach('kept', exclude => '{secret}', filter => 'a > b'), cod3_watch('kept', 'rule', 'b -> doc.x') \gset
BEGIN;
DISCARD TEMP;
CREATE TABLE invoices (id int);
SET ROLE heir;
CREATE TABLE orders (id int);
RESET ROLE;
SELECT plan(39); -- which is kept in a temporary table
SELECT is_empty($$SELECT FROM cod3_monitors WHERE rel = 'orders'::regclass UNION ALL
                  SELECT FROM cod3_watches WHERE name = 'ids'$$, 'another role''s later table gets no monitor');
SELECT is_empty($$SELECT FROM cod3_monitors WHERE rel = 'invoices'::regclass$$, 'nor does the same role''s');
SELECT is(array(SELECT table_name::text FROM cod3.monitored_tables() WHERE is_dumped), '{kept}', 'a dump leaves such monitors out');
SELECT bag_eq('SELECT last_error FROM cod3_monitors WHERE rel IS NULL',
              ARRAY['table public.orders is not the one that the monitor was attached to',
                    'table public.invoices is not the one that the monitor was attached to'], 'a superuser sees why');
SELECT lives_ok($$SELECT cod3_attach('invoices')$$, 'their names are free');
COMMIT;
SELECT cod3_sync() \gset
SELECT eventually($$SELECT count(*) = 2 AND (SELECT count(*) = 1 FROM cod3.watch) FROM cod3.monitor$$,
                  'a worker removes them');

-- Tables and columns swap names while the event trigger is off.
BEGIN;
ALTER EVENT TRIGGER cod3_follow_renames DISABLE;
ALTER TABLE kept RENAME TO spare;
ALTER TABLE invoices RENAME TO kept;
ALTER TABLE spare RENAME TO invoices;
ALTER TABLE invoices RENAME b TO spare;
ALTER TABLE invoices RENAME secret TO b;
ALTER TABLE invoices RENAME spare TO secret;
ALTER EVENT TRIGGER cod3_follow_renames ENABLE ALWAYS;
SELECT is(rel::text, 'invoices', 'a monitor stays with a table that is renamed unseen') FROM cod3_monitors WHERE settings ? 'filter';
COMMIT;
SELECT eventually($$SELECT rule = 'secret -> doc.x' FROM cod3_watches$$, 'a worker catches up with the columns');
SELECT results_eq($$SELECT table_name::text COLLATE "default", exclude, filter FROM cod3.monitor WHERE filter IS NOT NULL$$,
                  $$VALUES ('invoices', '{b}'::text[], '(a > secret)')$$, 'and with the table');
SELECT monitor_matches('invoices', 'after which it covers what it did', $$SELECT a, secret, doc -> 'x' AS "doc.x" FROM invoices WHERE a > 1$$);
DROP TABLE invoices, kept, orders;

CREATE EXTENSION citext;
CREATE TABLE member (a int);
ALTER EXTENSION citext ADD TABLE member;
SELECT cod3_attach('member') \gset
CREATE SCHEMA moved;
ALTER EXTENSION citext SET SCHEMA moved;
SELECT is(schema_name, 'moved', 'a monitor follows a table that moves with an extension') FROM cod3.monitor;
DROP EXTENSION citext;

-- A sequence records, whatever is rolled back, that the author's code has run as the heir.
CREATE SEQUENCE runs;
GRANT ALL ON runs TO PUBLIC;
SET ROLE author;
CREATE FUNCTION note_run() RETURNS void LANGUAGE plpgsql
AS $$BEGIN IF current_user = 'heir' THEN PERFORM nextval('public.runs'); END IF; END$$;
CREATE FUNCTION passes(int = 0) RETURNS bool LANGUAGE plpgsql IMMUTABLE AS 'BEGIN PERFORM public.note_run(); RETURN true; END';
CREATE DOMAIN checked AS int CHECK (passes(VALUE));
CREATE TYPE colour AS ENUM ('red', 'blue');
CREATE TABLE t (id int, colour colour);
INSERT INTO t VALUES (1, 'red'), (2, 'blue');
SELECT cod3_attach('t', 'call', filter => 'passes(id)'), cod3_attach('t', 'folded', filter => 'passes()'),
       cod3_attach('t', 'literal', filter => $$id = ANY ('{1,3}'::checked[]::int[])$$),
       cod3_attach('t', 'watched'), cod3_watch('t', 'ids', 'unique(id)', 'watched', 'passes(id)'),
       cod3_attach('t', 'harmless', filter => $$id > 0 AND colour = 'red'$$) \gset
RESET ROLE;
SELECT cod3_sync() \gset

ALTER TABLE t OWNER TO heir;
INSERT INTO t VALUES (3, 'red');
SELECT refuses(format($$SELECT cod3_sync('t', %L)$$, monitor), '42501', monitor || ': fails under a new owner', 'cod3_alter')
FROM unnest('{call,folded,literal,watched}'::text[]) AS monitor;
SELECT refuses($$SELECT cod3_schema('t', 'call')$$, '42501', 'as does a call that reads its rows', 'cod3_alter');
SELECT is(holds, NULL, 'its watch does not hold') FROM cod3_watches;
SELECT is((synced('t', 'harmless')).rows, 2::bigint, 'a filter with no code of a user goes on');
SELECT is(is_called, false, 'nothing of the author''s has run as the heir') FROM runs;

SET ROLE heir;
SELECT cod3_alter('t', 'call'), cod3_alter('t', 'watched') \gset
SELECT is((synced('t', 'call')).rows, 3::bigint, 'the new owner can approve a filter');
SELECT cod3_sync('t', 'watched') \gset
SELECT is(holds, true, 'and a watch''s') FROM cod3_watches;
RESET ROLE;
SELECT is(is_called, true, 'which then run as that role') FROM runs;

REASSIGN OWNED BY author TO heir;
SELECT is((SELECT distinct_values FROM cod3_schema('t', 'literal') WHERE field = 'id'), 2::bigint,
          'code that changes hands too needs no approval');

-- A function goes, and a third role takes its name.
DROP DOMAIN checked;
DROP FUNCTION passes;
SET ROLE outsider;
CREATE FUNCTION passes(int) RETURNS bool LANGUAGE sql IMMUTABLE RETURN $1 > 1;
RESET ROLE;
SELECT refuses($$SELECT cod3_sync('t', 'call')$$, '42501', 'another role''s function does not step in', 'cod3_alter');
SELECT is(owner, NULL, 'nor would a dump call it approved') FROM cod3.monitor WHERE name = 'call';
SELECT cod3_alter('t', 'call') \gset
SELECT is((synced('t', 'call')).rows, 2::bigint, 'unless it is approved');
ALTER FUNCTION passes RENAME TO admits;
SELECT is((synced('t', 'call')).settings ->> 'filter', 'public.admits(id)', 'and from then on it is followed');

ALTER ROLE heir RENAME TO successor;
SELECT lives_ok($$SELECT cod3_schema('t', 'call')$$, 'approval outlasts a change of the owner''s name');
SELECT eventually($$SELECT owner = 'successor' FROM cod3.monitor WHERE name = 'call'$$, 'which a dump then has');
ALTER ROLE successor RENAME TO heir;

-- A column's new type leads to another function of that name.
SET ROLE outsider;
CREATE FUNCTION admits(bigint) RETURNS bool LANGUAGE sql IMMUTABLE RETURN $1 > 2;
RESET ROLE;
ALTER TABLE t ALTER id TYPE bigint;
SELECT refuses($$SELECT cod3_sync('t', 'call')$$, '42501', 'an overloaded function needs approval too', 'cod3_alter');
SELECT eventually($$SELECT owner IS NULL FROM cod3.monitor WHERE name = 'call'$$, 'also after a dump');
SELECT cod3_alter('t', 'call') \gset
SELECT is((synced('t', 'call')).rows, 1::bigint, 'and can get it');

SELECT lives_ok($$SELECT cod3_alter('t', 'watched')$$, 'a watch whose function is gone does not stop an alter');
SELECT is(owner, NULL, 'and stays unapproved') FROM cod3.watch;
SET ROLE outsider;
CREATE FUNCTION passes(bigint) RETURNS bool LANGUAGE sql IMMUTABLE RETURN true;
RESET ROLE;
SELECT refuses($$SELECT cod3_violations('t', 'unique(id)', watch => 'ids')$$, '42501',
               'which approves of no later function', 'cod3_alter');

-- A call is a cast once a type has the function's name.
CREATE FUNCTION holds(bool) RETURNS bool LANGUAGE sql IMMUTABLE RETURN $1;
CREATE FUNCTION span(text) RETURNS int8range LANGUAGE sql IMMUTABLE RETURN int8range(1, 2);
SELECT cod3_attach('t', 'domain', filter => 'holds(id > 0)'),
       cod3_attach('t', 'range', filter => $$span('[1,2)') IS NOT NULL$$) \gset
DROP FUNCTION holds, span;
SET ROLE outsider;
CREATE DOMAIN holds AS bool CHECK (admits(3));
CREATE TYPE span AS RANGE (subtype = holds);
RESET ROLE;
SELECT refuses(format($$SELECT cod3_schema('t', %L)$$, monitor), '42501',
               format('another role''s %s does not step in for a function', monitor), 'cod3_alter')
FROM unnest('{domain,range}'::text[]) AS monitor;

DROP OWNED BY author, heir, outsider CASCADE;
DROP ROLE author, heir, outsider;
SELECT is_empty('SELECT FROM cod3.monitor UNION ALL SELECT FROM cod3.binding', 'nothing is left');
SELECT * FROM finish();
