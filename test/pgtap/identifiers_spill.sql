-- cod3_identifiers beyond cod3.max_memory, against the same call with room and against plain SQL.
\ir helpers/spills.sql
SET client_min_messages = warning;
SET cod3.wordnet_directory = '';
SELECT plan(25);
SELECT setseed(0.91);

CREATE FUNCTION same_identifiers(arguments text, description text, memory text = '1MB') RETURNS text LANGUAGE sql
RETURN same_beyond(memory, format('SELECT * FROM cod3_identifiers(%s)', arguments), description);

-- Each column has a number of values, a skew and a share of NULLs of its own.
CREATE FUNCTION fill() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DROP TABLE IF EXISTS random_rows;
    EXECUTE format('CREATE TABLE random_rows AS SELECT %s FROM generate_series(1, 16000)', (
        SELECT string_agg(format('CASE WHEN random() >= %s THEN floor(random() ^ %s * %s)::int + 1000 END AS c%s',
                                 greatest(0, random() * 0.3 - 0.15), 1 + floor(random() ^ 2 * 4), ceil(10 ^ (0.5 + random() * 6.5)), c), ', ')
        FROM generate_series(1, 5) AS c));
END $$;

-- The minimal combinations of up to three columns with at most one duplicate in a thousand rows.
CREATE FUNCTION unique_by_sql() RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    known int[] := '{}';
    mask int;
    columns text;
    nrows bigint;
    duplicates bigint;
BEGIN
    FOR mask IN SELECT m FROM generate_series(1, 31) AS m WHERE bit_count(m::bit(5)) <= 3 LOOP
        CONTINUE WHEN EXISTS (SELECT FROM unnest(known) AS k WHERE k & mask = k);
        columns := string_agg('c' || c, ',' ORDER BY c) FROM generate_series(1, 5) AS c WHERE mask >> c - 1 & 1 = 1;
        EXECUTE format('SELECT sum(count), sum(count - 1) FROM (SELECT count(*) FROM random_rows WHERE ROW(%1$s) IS NOT NULL GROUP BY %1$s) AS g', columns)
        INTO nrows, duplicates;
        CONTINUE WHEN duplicates > nrows / 1000;
        known := known || mask;
        RETURN NEXT format('{%s} %s %s', columns, nrows, duplicates);
    END LOOP;
END $$;

CREATE FUNCTION try_random() RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    FOR trial IN 1..6 LOOP
        PERFORM fill();
        RETURN NEXT same_identifiers($q$'random_rows'$q$, 'random table ' || trial);
        RETURN NEXT ok(rows_within('1MB', $q$SELECT format('%s %s %s', fields, features->'rows', features->'duplicates') FROM cod3_identifiers('random_rows')$q$)
                       @> rows_within('1GB', 'SELECT unique_by_sql()'), 'has all that GROUP BY finds');
    END LOOP;
END $$;
SELECT try_random();

CREATE TABLE draws AS SELECT i, floor(random() * 15000)::int AS n, random() AS r FROM generate_series(1, 30000) AS i;

CREATE TABLE lines AS SELECT i / 4 AS order_id, i % 4 AS line, md5(i::text) AS token, n, i::bigint * 7 AS declared FROM draws;
UPDATE lines SET token = md5('1') WHERE declared = 7 * 29000;
ALTER TABLE lines ADD UNIQUE (declared, line);
SELECT same_identifiers($$'lines'$$, 'a pair, a stray duplicate and a declared key');
SELECT same_identifiers($$'lines'$$, 'with codes that fit in memory but rows that do not', '12MB');

-- No one column splits these rows into parts that fit.
CREATE TABLE skewed AS
SELECT CASE WHEN i % 3 = 0 THEN i ELSE 0 END AS a, CASE WHEN i % 3 = 1 THEN i ELSE 0 END AS b,
       CASE WHEN i % 3 = 2 THEN i ELSE 0 END AS c, CASE WHEN r < 0.9 THEN 1 END AS flag FROM draws;
SELECT same_identifiers($$'skewed'$$, 'giant groups', '256kB');

CREATE TABLE spelled AS
SELECT CASE WHEN r < 0.05 THEN 'N/A' WHEN r < 0.1 THEN '' ELSE 'K' || i END AS code,
       round(i % 15000, (r * 3)::int) AS amount, i / 15000 AS half FROM draws;
SELECT same_identifiers($$'spelled'$$, 'placeholders, and equal values in several forms');

CREATE TABLE copies AS SELECT n / 3 AS order_id, n % 3 AS line_no, md5((n / 7)::text) AS note, nullif(n % 11, 0) AS size, n / 2 AS pair FROM draws;
INSERT INTO copies SELECT -1, 0, '', NULL, 0 FROM generate_series(1, 8000);
SELECT same_identifiers($$'copies'$$, 'records that were loaded again, one of them very often');
SELECT is(features->>'repeats', 'copies', 'are known as such') FROM cod3_identifiers('copies') LIMIT 1;

CREATE TABLE customers AS SELECT n AS customer_id, md5(n::text) AS name, 'town ' || n / 2 AS town, i AS loaded FROM draws;
SELECT same_identifiers($$'customers'$$, 'versions of records');
SELECT isnt_empty($$SELECT FROM cod3_identifiers('customers') WHERE features->>'repeats' = 'versions'$$, 'are known as such');

CREATE TABLE orders AS
SELECT i AS load, jsonb_build_object('order_id', 'O' || i / 2, 'updated_at', timestamp '2024-01-01' + i / 2 % 500 * interval '1 day' + i % 2 * interval '1 hour',
       'total', n * 1.5, 'lines', (
    SELECT jsonb_agg(jsonb_build_object('no', j, 'cost', floor(random() * 1e6), 'parts', jsonb_build_array(j, j + n + 1)))
    FROM generate_series(1, 1 + n % 3) AS j WHERE r > 0.05)) AS doc
FROM draws WHERE i <= 12000;
SELECT same_identifiers($$'orders'$$, 'elements of arrays, with the fields around them');
SELECT isnt_empty($$SELECT FROM cod3_identifiers('orders') WHERE features->>'identifies' LIKE '%parts%' AND fields @> '{load}'$$,
                  'two levels down');
SELECT same_beyond('1MB', $$SELECT * FROM cod3_flatten('orders', 'flat', latest_by => 'doc.updated_at')$$, 'the key of a flattened view');

SELECT ok(NOT writes_files('32MB', $$SELECT cod3_identifiers('lines')$$), 'what fits in memory needs no file');
SELECT is_empty('TABLE own_files', 'no file is left');

SELECT * FROM finish();
