-- Tables that are read in batches and searched by a sample, against the same rows read one by one,
-- and against a search of all rows.
SET client_min_messages = warning;
SELECT plan(16);

CREATE FUNCTION answer(rel text, arguments text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    result text[];
BEGIN
    EXECUTE format('SELECT array(SELECT d::text FROM cod3_discover(%1$L %2$s) d
                                 UNION ALL SELECT k::text FROM cod3_discover_keys(%1$L %2$s) k)', rel, arguments)
    INTO result;
    RETURN result;
END $$;

-- The executor reads this view, and its constant fields make the rows too wide for the sieve.
CREATE FUNCTION agrees(rel text, arguments text, description text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    found text[] := answer(rel, arguments);
    expected text[];
BEGIN
    EXECUTE format('CREATE TEMP VIEW one_by_one AS SELECT *, %s FROM %s',
        (SELECT string_agg('0 AS padding' || i, ', ') FROM generate_series(1, 63) i), rel);
    expected := array(SELECT line FROM unnest(answer('one_by_one', arguments)) line WHERE line !~ 'padding');
    DROP VIEW one_by_one;
    RETURN CASE WHEN cardinality(expected) > 5 THEN is(found, expected, description)
                ELSE fail(description || ' has too small an answer') END;
END $$;

CREATE FUNCTION below(n int) RETURNS int RETURN nullif(floor(random() * n)::int, 1);
DO 'BEGIN PERFORM setseed(0.25); END';

-- Each field after the first two says the same as one of them, in a type of its own.
CREATE TABLE types AS
SELECT a, b, a % 2 = 0 AS flag, a::int2 AS small, repeat('x', a % 12) || a AS words, b::int8 AS big,
       (a::text)::char(5) AS padded, CASE WHEN n % 2 = 0 THEN b / 4.0 ELSE round(b / 4.0, 3) END AS amount,
       md5(a::text)::uuid AS id, CASE WHEN b = 0 AND n % 2 = 0 THEN '-0' ELSE b::float8 END AS measure,
       repeat('y', a) AS long, b * interval '1 hour' AS span, a::text::name AS label, point(b, b) AS place,
       n / 3 AS run
FROM (SELECT n, below(300) AS a, below(200) AS b FROM generate_series(1, 6000) n) q;
SELECT agrees('types', '', 'values of every length and alignment');
SELECT agrees('types', $$, nulls => 'distinct'$$, 'with distinct NULLs');
SELECT agrees('types', $$, exclude => '{a,words,big,long,run}'$$, 'with columns left out');
SELECT agrees('types', $$, filter => 'run % 7 > 0 AND words > ''x'''$$, 'with a filter');

ALTER TABLE types DROP words, DROP small, ADD added int DEFAULT 7, ADD absent text;
UPDATE types SET added = a, absent = b WHERE a <> 7 AND run % 2 = 0;
SELECT agrees('types', '', 'with columns dropped, and added after some rows');
UPDATE types SET added = 7 WHERE run % 2 = 0;
SELECT is(array(SELECT rhs FROM cod3_discover('types') WHERE lhs = '{}'), '{added}', 'older rows have the default');
ALTER TABLE types ADD note text DEFAULT 'a default';
UPDATE types SET note = 'a default' WHERE run % 3 = 0;
SELECT is(array(SELECT rhs FROM cod3_discover('types') WHERE lhs = '{}'), '{added,note}', 'also one of text');

UPDATE types SET long = repeat('z', 5000) WHERE a = 20 AND run % 2 = 0;
ALTER TABLE types ALTER long SET STORAGE EXTERNAL;
UPDATE types SET long = repeat('z', 5000) WHERE a = 20 AND run % 2 = 1;
SELECT agrees('types', '', 'with a few values compressed, and in TOAST');

CREATE TEMP TABLE parts (a int, b text, c int, d int, e int, f int) PARTITION BY RANGE (e);
CREATE TEMP TABLE part_1 PARTITION OF parts DEFAULT;
CREATE TEMP TABLE part_2 (f int, e int, gone text, d int, c int, b text, a int);
ALTER TABLE part_2 DROP gone;
ALTER TABLE parts ATTACH PARTITION part_2 FOR VALUES FROM (0) TO (2000);
INSERT INTO parts SELECT a, b, a + b, a / 10, n, n / 2
FROM (SELECT n, below(90) AS a, below(90) AS b FROM generate_series(1, 5000) n) q;
SELECT agrees('parts', '', 'partitions whose columns are in different orders');

-- Few samples would have the rows that break these.
CREATE TABLE exceptions AS
SELECT n, a, b, c, a / 7 + (n = 12345)::int AS of_a, (b + c) % 50 + (n % 30000 = 77)::int AS of_both,
       (n = 40000) AS rare, n / 2 AS pair, least(n, 69999) AS nearly_key
FROM (SELECT n, below(900) AS a, below(40) AS b, below(300) AS c FROM generate_series(1, 70000) n) q;
SELECT agrees('exceptions', '', 'dependencies that a single row breaks');
SELECT agrees('exceptions', $$, nulls => 'distinct'$$, 'with distinct NULLs');
SELECT agrees('exceptions', $$, filter => 'n <> 12345'$$, 'and with that row left out');
SELECT is_empty($$SELECT FROM cod3_discover('exceptions') WHERE lhs = '{}' OR (lhs, rhs) = ('{a}', 'of_a')$$,
                'those are not listed');

CREATE TABLE copies AS SELECT t.* FROM (SELECT * FROM exceptions LIMIT 2000) t, generate_series(1, 10);
SELECT agrees('copies', '', 'rows with many copies');

SET cod3.max_results = 5;
SELECT throws_ok($$SELECT FROM cod3_discover('exceptions')$$, '54000', NULL, 'too large an answer is refused');
RESET cod3.max_results;
SET cod3.max_memory = '1MB';
SELECT agrees('parts', '', 'within little memory');

SELECT * FROM finish();
