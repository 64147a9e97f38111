-- A probe finds equal values of each type, and does so through the index.
\ir helpers/monitor.sql
CREATE EXTENSION citext;
SELECT plan(6);
SET jit = off;

CREATE DOMAIN code AS varchar(20);
CREATE TYPE pair AS (a int, b numeric);
SELECT format('CREATE TYPE label AS ENUM (%s)', string_agg(quote_literal(n), ', ')) FROM generate_series(1, 3000) n \gexec

-- "again" spells the value of row n in another way, and "is_key" tells whether a foreign key can probe for it.
CREATE TABLE kinds (name text, type text, value text, again text, index text DEFAULT '(v)', field text DEFAULT 'v', is_key bool DEFAULT false);
INSERT INTO kinds (name, type, value, again, is_key) VALUES
    ('small', 'int2', '-n', '-n', true), ('big', 'int8', 'n * 1e15', 'n * 1e15', true), ('decimal', 'numeric', 'n + 0.5', 'n + 0.500', true),
    ('real', 'float4', 'n / 7.0', 'n / 7.0', false), ('padded', 'bpchar', 'n', $$n || '  '$$, true), ('domain', 'code', 'n', 'n', true),
    ('uuid', 'uuid', 'md5(n::text)', 'upper(md5(n::text))', true), ('date', 'date', $$date '0001-01-01' - n$$, $$date '0001-01-01' - n$$, true),
    ('time', 'timestamptz', 'to_timestamp(n * 1.001)', 'to_timestamp(n * 1.001)', true), ('caseless', 'citext', $$'a' || n$$, $$'A' || n$$, false),
    ('enum', 'label', 'n::text', 'n::text', false), ('array', 'numeric[]', 'ARRAY[n]', 'ARRAY[n + 0.0]', false),
    ('row', 'pair', '(n, 1)', '(n, 1.0)', false), ('span', 'interval', $$n * interval '1 day'$$, $$n * interval '24 hours'$$, false),
    ('scalar', 'jsonb', 'to_jsonb(n)', 'to_jsonb(n + 0.0)', false);
INSERT INTO kinds VALUES
    ('hashed', 'text', 'repeat(n::text, 9)', 'repeat(n::text, 9)', 'USING hash (v)', 'v', true),
    ('collated', 'text', 'n', 'n', '(v COLLATE "POSIX" DESC, id)', 'v', true),
    ('nested', 'jsonb', $$format('{"a": {"b": %s}}', n)$$, $$format('{"a": {"b": %s.00}}', n)$$, $$((v -> 'a' ->> 'b'))$$, 'v.a.b', false),
    ('places', 'jsonb', $$format('{"a": %s}', CASE n WHEN 1 THEN 1e-16000 WHEN 2991 THEN round(n, 300) ELSE n + 0.5 * (n % 2) END)$$,
     $$format('{"a": %s}', CASE n WHEN 2991 THEN n ELSE round(n + 0.5 * (n % 2), 4) END)$$, $$((v ->> 'a'))$$, 'v.a', false),
    ('string', 'jsonb', $$format('{"a": "%s"}', n)$$, $$format('{"a": "%s"}', n)$$, $$((v ->> 'a'))$$, 'v.a', true);
CREATE VIEW tables AS SELECT *, 't_' || name AS rel FROM kinds UNION ALL SELECT *, 'p_' || name FROM kinds WHERE is_key;

SELECT format('CREATE TABLE %I AS SELECT n AS id, (%s)::%s AS v FROM generate_series(1, 3000) n; CREATE INDEX ON %1$I %4$s', rel, value, type, index)
FROM tables \gexec
BEGIN;
SELECT count(cod3_attach(('t_' || name)::regclass, fds => false)) FROM kinds \gset
SELECT count(cod3_watch(('t_' || name)::regclass, 'unique', format('unique(%s)', field))) FROM kinds \gset
SELECT count(cod3_watch(('t_' || name)::regclass, 'key', format('foreign key (%s) references p_%s (%1$s)', field, name))) FROM kinds WHERE is_key \gset
COMMIT;
SELECT cod3_sync() \gset
SELECT is((SELECT count(*) FROM cod3_watches WHERE holds), (SELECT count(*) FROM tables), 'all hold');

SELECT format('INSERT INTO t_%s SELECT -n, (%s)::%s FROM generate_series(2991, 2993) n', name, again, type) FROM kinds \gexec
SELECT cod3_sync() \gset
SELECT bag_eq($$SELECT rel::text, reason FROM cod3_watches WHERE holds IS NOT TRUE$$,
              $$SELECT 't_' || name AS rel, '3 of 3003 rows would have to go' AS reason FROM kinds$$, 'equal values are found');

SELECT format('DELETE FROM p_%s WHERE id IN (2990, 2991)', name) FROM kinds WHERE is_key \gexec
SELECT cod3_sync() \gset
SELECT bag_eq($$SELECT rel::text, reason FROM cod3_watches WHERE name = 'key'$$,
              $$SELECT 't_' || name AS rel, '3 of 3003 rows have no parent' AS reason FROM kinds WHERE is_key$$, 'and so are the rows of a lost parent');

-- A worker tells what it has read when it ends.
SELECT count(cod3_detach(('t_' || name)::regclass)) FROM kinds \gset
SELECT eventually($$SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type LIKE 'cod3 worker%' AND datname = current_database()$$,
                  'the workers end');
SELECT is_empty($$SELECT rel, seq_scan, idx_scan FROM tables JOIN pg_stat_user_tables ON relname = rel
                  WHERE idx_scan = 0 OR rel ^@ 't_' AND seq_scan > 2$$, 'the only scans built the index and the monitor');

CREATE TABLE cast_index AS SELECT ('a' || n)::citext AS v FROM generate_series(1, 5000) n;
CREATE INDEX ON cast_index ((v::text));
SELECT cod3_attach('cast_index', fds => false), cod3_watch('cast_index', 'unique', 'unique(v)') \gset
SELECT cod3_sync() \gset
INSERT INTO cast_index VALUES ('A4999');
SELECT cod3_sync() \gset
SELECT is((SELECT reason FROM cod3_watches), '1 of 5001 rows would have to go', 'an index with another equality is not probed');
SELECT * FROM finish();
