-- A watched foreign key: seeded random changes to both tables, DDL on either, and privileges.
\ir helpers/monitor.sql
CREATE EXTENSION citext;
SELECT plan(77);
SET jit = off;
SELECT setseed(0.17) \gset

CREATE FUNCTION pick() RETURNS int LANGUAGE sql RETURN CASE WHEN random() > 0.1 THEN floor(random() * 6) END;
CREATE TABLE p (n serial, x int DEFAULT pick(), y citext DEFAULT 'K' || pick() % 2);
CREATE TABLE t (id serial PRIMARY KEY, a int DEFAULT pick(), b citext DEFAULT 'k' || pick() % 2, boss int DEFAULT pick(),
                doc jsonb DEFAULT jsonb_build_object('ids', jsonb_build_array(0, pick(), pick()::text)));
INSERT INTO p SELECT FROM generate_series(1, 8);
INSERT INTO t SELECT FROM generate_series(1, 12);

CREATE TABLE watches (name text, rule text, monitor text, filter text, max_error float8, orphans text);
INSERT INTO watches VALUES
    ('one', 'foreign key (a) references p (x)', 'flat', NULL, 0, 'a NOT IN (SELECT x FROM p WHERE x >= 0) FROM t WHERE a >= 0'),
    ('some', 'foreign key (a) references p (x)', 'flat', 'id % 2 = 0', 0.3,
     'a NOT IN (SELECT x FROM p WHERE x >= 0) FROM t WHERE a >= 0 AND id % 2 = 0'),
    ('two', 'foreign key (b, a) references p (y, x)', 'flat', NULL, 0,
     'NOT EXISTS (SELECT FROM p WHERE (x, y) = (a, b)) FROM t WHERE (a, b) IS NOT NULL'),
    ('array', 'foreign key (doc.ids[*]) references p (x)', 'flat', NULL, 0,
     $$e::int NOT IN (SELECT x FROM p WHERE x >= 0) FROM t, jsonb_array_elements_text(doc->'ids') e WHERE e IS NOT NULL$$),
    ('self', 'foreign key (boss) references t (a)', 'flat', NULL, 0, 'boss NOT IN (SELECT a FROM t WHERE a >= 0) FROM t WHERE boss >= 0'),
    ('window', 'foreign key (a) references p (x)', 'recent', NULL, 0,
     'a NOT IN (SELECT x FROM p WHERE x >= 0) FROM (TABLE t ORDER BY id DESC LIMIT 4) t WHERE a >= 0');
CREATE FUNCTION share_of(orphans text) RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
    share float8;
BEGIN
    EXECUTE format('SELECT avg(orphan::int::float8) FROM (SELECT %s) s (orphan)', orphans) INTO share;
    RETURN share;
END $$;

BEGIN;
SELECT cod3_attach('t', 'flat', fds => false), cod3_attach('t', 'recent', fds => false, window_by => 'id', window_rows => 4) \gset
SELECT count(cod3_watch('t', name, rule, monitor, filter, max_error => max_error)) FROM watches \gset
COMMIT;

CREATE FUNCTION all_match(step int) RETURNS text LANGUAGE sql AS $$
    SELECT cod3_sync('t');
    SELECT bag_eq($q$SELECT name, holds, error, evidence IS NOT NULL AND NOT EXISTS (
                         SELECT FROM jsonb_array_elements(evidence) e
                         WHERE e ? 'id' AND NOT EXISTS (SELECT FROM t WHERE to_jsonb(t) @> (e - '{doc.ids, doc.ids[*]}'::text[])))
                     FROM cod3_watches$q$,
                  'SELECT name, error <= max_error AS holds, error, (error > 0) IS TRUE FROM watches, share_of(orphans) error',
                  format('step %s', step));
$$;
SELECT CASE WHEN step % 13 = 0 THEN 'TRUNCATE p' ELSE (ARRAY[
           'INSERT INTO t SELECT FROM generate_series(1, 3)', 'DELETE FROM t WHERE random() < 0.3',
           'UPDATE t SET a = DEFAULT, doc = DEFAULT WHERE random() < 0.3', 'INSERT INTO p SELECT FROM generate_series(1, 9)',
           'DELETE FROM p WHERE random() < 0.4', 'UPDATE p SET x = DEFAULT WHERE random() < 0.3; UPDATE t SET boss = DEFAULT WHERE id % 3 = 0'
       ])[1 + floor(random() * 6)] END, format('SELECT all_match(%s)', step)
FROM generate_series(1, 40) step \gexec
SELECT is_empty($$SELECT cod3_verify('t', 'flat') UNION ALL SELECT cod3_verify('t', 'recent')$$, 'cod3_verify agrees');
SELECT is((SELECT max(rebuilds) FROM cod3_monitors WHERE rel = 't'::regclass), 1::bigint, 'the child was built once');
DROP TABLE t;
SELECT is_empty($$SELECT FROM cod3.monitor UNION ALL SELECT FROM pg_trigger WHERE tgrelid = 'p'::regclass$$,
                'a dropped child leaves nothing on the parent');

CREATE ROLE cod3_key_owner;
CREATE ROLE cod3_key_stranger;
CREATE TYPE tier AS ENUM ('1', '2');
CREATE TABLE parent (id int, tier tier);
CREATE TABLE child (n int PRIMARY KEY, parent_id int, tier text);
INSERT INTO parent VALUES (1, '1'), (2, '2');
INSERT INTO child VALUES (10, 1, '1'), (20, 2, '2');
ALTER TABLE child OWNER TO cod3_key_owner;
GRANT SELECT ON child TO cod3_key_stranger;
CREATE FUNCTION verdict(what text = 'coalesce(reason, holds::text)') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    PERFORM cod3_sync('child');
    EXECUTE format('SELECT %s FROM cod3_watches', what) INTO result;
    RETURN result;
END $$;
\set watch 'SELECT cod3_watch(''child'', ''w'', ''foreign key (parent_id) references parent (id)'')'

SELECT cod3_attach('child', fds => false) \gset
SELECT throws_ok(:'watch', '42501', NULL, 'the child''s owner needs SELECT on the key');
GRANT SELECT (id) ON parent TO cod3_key_owner;
SET ROLE cod3_key_owner;
SELECT lives_ok(:'watch', 'and needs no more');
RESET ROLE;
SELECT is_empty($$SELECT FROM pg_trigger WHERE tgrelid = 'parent'::regclass$$, 'which does not let it add a trigger');
SELECT is(verdict(), 'true', 'the key is read instead');
INSERT INTO child VALUES (30, 3, '1');
SELECT is(verdict('evidence'), '[{"n": 30, "parent_id": 3}]', 'so an orphan is caught');
INSERT INTO parent VALUES (3, '1');
SELECT is(verdict(), 'true', 'and a new parent is seen');
DELETE FROM parent WHERE id = 3;
SELECT is(verdict(), '1 of 3 rows have no parent', 'and a deleted one');
SELECT is_empty($$SELECT cod3_verify(rel, monitor) FROM cod3_monitors WHERE rel IN ('child', 'parent')$$, 'cod3_verify agrees');
DELETE FROM child WHERE n = 30;
BEGIN;
SET ROLE cod3_key_owner;
SELECT cod3_unwatch('child', 'w') \gset
:watch \gset
SELECT array_agg(DISTINCT mode) AS modes FROM pg_locks WHERE relation = 'parent'::regclass AND pid = pg_backend_pid() \gset
RESET ROLE;
COMMIT;
SELECT is(:'modes'::text[], '{AccessShareLock}', 'nobody is locked out of the parent');
SELECT cod3_attach('parent', 'own', fds => false) \gset
SELECT is(verdict(), 'true', 'the parent gets a trigger');
SELECT sum(rebuilds) AS rebuilds FROM cod3_monitors WHERE rel = 'parent'::regclass AND monitor <> 'own' \gset
SELECT verdict() \gset
SELECT is((SELECT sum(rebuilds) FROM cod3_monitors WHERE rel = 'parent'::regclass AND monitor <> 'own'), :rebuilds::numeric,
          'and is not read again');
SELECT cod3_detach('parent') \gset
DELETE FROM parent WHERE id = 2;
SELECT is(verdict('evidence'), '[{"n": 20, "parent_id": 2}]', 'a deleted parent breaks it, and the evidence has the row''s key');
SELECT results_eq($$SELECT lhs_values, rows FROM cod3_violations('child', NULL, watch => 'w')$$,
                  $$VALUES ('{"parent_id": 2}'::jsonb, 1::bigint)$$, 'cod3_violations takes the watch');
SET ROLE cod3_key_stranger;
SELECT is(verdict('num_nonnulls(holds, error, evidence, since)'), '0', 'a reader without SELECT on the key learns nothing');
SELECT throws_ok($$SELECT cod3_violations('child', NULL, watch => 'w')$$, '42501', NULL, 'nor from the violations');
RESET ROLE;
INSERT INTO parent VALUES (2, '2');
REVOKE SELECT (id) ON parent FROM cod3_key_owner;
SELECT is(verdict(), 'the table''s owner may not read all of the parent''s key', 'a REVOKE suspends the watch');
GRANT SELECT (id) ON parent TO cod3_key_owner;
SELECT is(verdict(), 'true', 'until the next GRANT');
ALTER TABLE parent ENABLE ROW LEVEL SECURITY;
SELECT is(verdict('holds'), NULL, 'so does row security');
ALTER TABLE parent DISABLE ROW LEVEL SECURITY;

CREATE SCHEMA other;
GRANT USAGE ON SCHEMA other TO cod3_key_owner;
ALTER TABLE parent RENAME id TO "Key";
ALTER TABLE parent RENAME TO "Parent";
ALTER TABLE "Parent" SET SCHEMA other;
ALTER TABLE child RENAME parent_id TO p;
SELECT is(verdict('rule'), 'foreign key (p) references other."Parent" (Key)', 'renames are followed');
SELECT is(verdict(), 'true', 'and change nothing');
ALTER TABLE other."Parent" ALTER "Key" TYPE text;
SELECT is(verdict(), 'true', 'nor does a key of another type');
ALTER TABLE other."Parent" DISABLE TRIGGER ALL;
SELECT is(verdict(), 'the parent''s monitor has failed', 'a parent that cannot be followed is not known to have the values');
DELETE FROM other."Parent" WHERE "Key" = '1';
ALTER TABLE other."Parent" ENABLE TRIGGER ALL;
SELECT is(verdict(), '1 of 2 rows have no parent', 'and is read again once it can');
SELECT throws_ok($$SELECT cod3_alter(rel, monitor, fds => true) FROM cod3_monitors WHERE monitor LIKE 'key of child %'$$, '42809', NULL,
                 'its monitor cannot be altered');
ALTER TABLE other."Parent" DROP "Key";
SELECT is(verdict(), 'the parent has no field Key', 'a dropped key is noticed');
SELECT cod3_unwatch('child', 'w') \gset
SELECT is_empty($$SELECT FROM pg_trigger WHERE tgrelid = 'other."Parent"'::regclass$$, 'removing the watch removes the trigger');

GRANT SELECT ON other."Parent" TO cod3_key_owner;
DELETE FROM child WHERE n = 10;
SELECT cod3_watch('child', 'w', 'foreign key (tier) references other."Parent" (tier)') \gset
SELECT is(verdict(), 'true', 'text may refer to an enum');
ALTER TYPE tier RENAME VALUE '2' TO 'two';
SELECT is(verdict('holds'), 'false', 'whose labels may change');
UPDATE child SET tier = 'two';
SELECT is(verdict(), 'true', 'and be followed');
DROP TABLE other."Parent";
SELECT is(verdict(), 'the parent has been dropped, or its monitor detached', 'a dropped parent is noticed');

SELECT cod3_unwatch('child', 'w') \gset
CREATE TABLE parts (id int) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF parts FOR VALUES FROM (1) TO (11);
CREATE TABLE high PARTITION OF parts DEFAULT;
GRANT SELECT ON parts TO cod3_key_owner;
INSERT INTO parts SELECT generate_series(1, 5000);
INSERT INTO child SELECT i, i FROM generate_series(100, 5000) i;
SELECT cod3_watch('child', 'w', 'foreign key (p) references parts (id)') \gset
SELECT is(verdict(), 'true', 'a parent may be partitioned');
DELETE FROM child WHERE n BETWEEN 100 AND 4998;
DELETE FROM parts WHERE id BETWEEN 11 AND 4999;
SELECT is(verdict('evidence'), '[{"n": 4999, "p": 4999}]', 'the counts outlast the sweeping of values that have gone');
DROP TABLE low;
SELECT is(verdict(), '2 of 3 rows have no parent', 'a dropped partition takes its values along');
SELECT cod3_detach(rel, monitor) FROM cod3_monitors WHERE rel = 'parts'::regclass \gset
SELECT is(verdict('num_nonnulls(holds, evidence)'), '0', 'the parent''s owner can end the watch');

DROP OWNED BY cod3_key_owner, cod3_key_stranger;
DROP ROLE cod3_key_owner, cod3_key_stranger;
SELECT * FROM finish();
