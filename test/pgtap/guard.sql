-- What cod3_guard and cod3_unguard add, leave alone and refuse.
\ir helpers/monitor.sql
SELECT plan(33);

CREATE SCHEMA shop;
SET search_path = shop, public;
CREATE TABLE customers AS SELECT i AS id, (ARRAY['DE', 'FR', 'NL'])[1 + i % 3] AS country FROM generate_series(1, 300) i;
CREATE TABLE orders (id int, customer_id int, status text, paid bool) PARTITION BY HASH (id);
CREATE TABLE orders_0 PARTITION OF orders FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE orders_1 PARTITION OF orders FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO orders
SELECT i, 1 + abs(hashint4(i)) % 300, (ARRAY['new', 'paid', 'sent'])[1 + abs(hashint4(-i)) % 3], true FROM generate_series(1, 2000) i;
CREATE TABLE inherited (a int);
CREATE TABLE heir () INHERITS (inherited);

CREATE FUNCTION public.unsound() RETURNS text[] LANGUAGE sql AS $$
    SELECT cod3_sync();
    SELECT array(SELECT name FROM cod3_watches WHERE holds IS NOT TRUE ORDER BY 1);
$$;
CREATE FUNCTION public.name_of(rel regclass, pattern text) RETURNS text
RETURN (SELECT name FROM cod3_watches w WHERE w.rel = $1 AND rule LIKE pattern);
CREATE VIEW public.triggers AS SELECT tgrelid::regclass::text AS rel FROM pg_trigger WHERE tgname ^@ 'cod3_capture';

SET client_min_messages = error;
SELECT refuses($$SELECT cod3_guard('{inherited}')$$, '55000', 'a named table that cannot be monitored');
SELECT refuses($$SELECT cod3_guard('{triggers}')$$, '42809', 'a view');
SELECT refuses($$SELECT cod3_guard(capture => 'wal')$$, '22023', 'an unknown capture');
SELECT refuses($$SELECT cod3_guard('{orders}', relearn => '{schema}')$$, '22023', 'relearning what was never made');

SELECT cod3_attach('customers', 'guard', fds => false), cod3_watch('customers', 'mine', 'not_null(country)');
CREATE TEMP TABLE suggested AS SELECT * FROM cod3_suggest() WHERE rel::text IN ('orders', 'customers');
CREATE TEMP TABLE made AS SELECT * FROM cod3_guard() WHERE rel::text IN ('orders', 'customers');
SELECT bag_eq('TABLE made', $$SELECT * FROM suggested WHERE rule <> 'not_null(country)'$$,
              'all that is suggested is watched, but for what the user watches');
SELECT bag_eq($$SELECT rel, name, max_error FROM cod3_watches WHERE name <> 'mine' AND rel::text <> 'heir'$$,
              'SELECT rel, name, max_error FROM made', 'under the same names');
SELECT cod3_unguard('{heir}');
DROP TABLE inherited CASCADE;
SELECT is(unsound(), '{}', 'and holds');
SELECT bag_eq('SELECT DISTINCT rel::text, monitor FROM cod3_watches',
              $$VALUES ('customers', 'guard'), ('customers', 'guard_2'), ('orders', 'guard')$$, 'no monitor of the user''s is taken');
SELECT refuses($$SELECT cod3_watch('orders', 'w', 'unique(id)')$$, '55000', 'NULL never means that monitor', 'monitor => ''guard''');
SELECT lives_ok($$SELECT cod3_watch('customers', 'w', 'row_count(1, null)'), cod3_unwatch('customers', 'w')$$,
                'and still means the only other one');
SELECT is_empty('SELECT name FROM cod3_guard()', 'a second call adds nothing');

SELECT name_of('orders', 'check%status%') AS statuses, name_of('orders', 'foreign key%') AS buyer \gset
SELECT cod3_unwatch('orders', name_of('orders', 'not_null(status)')), cod3_unwatch('orders', name_of('orders', 'row_count%'));
SELECT cod3_watch('orders', 'volume', 'row_count(2000, null)', 'guard');
SELECT is_empty('SELECT name FROM cod3_guard()', 'nor what was removed or replaced');
ALTER TABLE orders RENAME status TO state;
SELECT is(unsound(), '{}', 'a renamed column raises no alarm');
SELECT is_empty('SELECT name FROM cod3_guard()', 'and gets no rule twice');

ALTER TABLE orders ADD status int DEFAULT 7;
SELECT is(unsound(), '{schema}', 'a new column is noticed');
SELECT bag_has($$SELECT name, rule FROM cod3_guard()$$, $$VALUES ('status not null_2', 'not_null(status)')$$,
               'and gets rules, under names that are free');
SELECT is(unsound(), '{schema}', 'while its incident stays open');
SELECT is(array(SELECT name FROM cod3_guard('{orders}', relearn => '{schema}')), '{schema}', 'until it is accepted');

UPDATE orders SET state = 'gone' WHERE id % 4 = 0;
SELECT is(unsound(), ARRAY[:'statuses'], 'a new value is noticed');
SELECT is_empty('SELECT name FROM cod3_guard()', 'and not learned unasked');
SELECT matches((SELECT rule FROM cod3_guard('{orders}', relearn => ARRAY[:'statuses'])), 'gone', 'but on request');
SELECT is(array(SELECT rule FROM cod3_guard('{orders}', relearn => '{status not null}')), '{not_null(state)}',
          'a removed watch can be had back');
SELECT is(array(SELECT name FROM cod3_guard('{orders}', relearn => ARRAY[:'buyer'])), ARRAY[:'buyer'], 'a foreign key is relearned');

ALTER TABLE orders DROP paid;
UPDATE orders SET customer_id = 0 WHERE id = 1;
SELECT ok(unsound() @> ARRAY['schema', 'paid not null', :'buyer'] AND NOT unsound() && '{volume, id not null}',
          'a dropped column blinds no other watch');

BEGIN;
CREATE ROLE guards_little;
GRANT USAGE, CREATE ON SCHEMA shop TO guards_little;
GRANT SELECT ON customers TO guards_little;
SET ROLE guards_little;
CREATE TABLE reviews AS SELECT i AS id, 1 + abs(hashint4(i)) % 300 AS customer_id FROM generate_series(1, 1000) i;
SELECT refuses($$SELECT cod3_guard('{customers}')$$, '42501', 'a named table of another role');
SELECT refuses($$SELECT cod3_unguard('{customers}')$$, '42501', 'which cannot be unguarded either');
SELECT is(array(SELECT DISTINCT rel::text FROM cod3_guard()), '{reviews}', 'one that is only found is skipped');
SELECT cod3_unguard();
RESET ROLE;
REVOKE EXECUTE ON FUNCTION cod3_attach FROM PUBLIC;
CREATE FUNCTION cod3_attach(int) RETURNS int RETURN 1;
SET ROLE guards_little;
SELECT refuses('SELECT cod3_guard()', '42501', 'a role that may not attach monitors may not guard', 'cod3_attach');
RESET ROLE;
DROP FUNCTION cod3_attach(int);
SELECT is(array(SELECT DISTINCT rel::text FROM cod3_watches ORDER BY 1), '{customers, orders}', 'by both calls');
DROP OWNED BY guards_little;
DROP ROLE guards_little;
COMMIT;

SELECT cod3_unguard();
SELECT is(array(SELECT name FROM cod3_watches ORDER BY 1), '{mine, volume}', 'the user''s watches outlast cod3_unguard');
SELECT cod3_unwatch('orders', 'volume'), cod3_unguard();
SELECT is(array(SELECT rel::text FROM cod3_monitors UNION ALL TABLE triggers), '{customers, customers}',
          'and no monitor or trigger but the user''s');
SELECT is_empty('TABLE cod3.guard_record', 'nor any record');

SET search_path = pg_catalog, information_schema, cod3, public;
SELECT is_empty('SELECT rel FROM cod3_suggest()', 'system tables are not found on the search path');

SELECT * FROM finish();
