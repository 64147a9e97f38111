-- Approximate discovery, rules and repairs give the same rows under any limit on memory.
SELECT plan(41);
SET max_parallel_workers_per_gather = 0;
SET extra_float_digits = 3;
SET client_min_messages = warning;

CREATE FUNCTION pick(i int, salt int, n int) RETURNS int
LANGUAGE sql IMMUTABLE RETURN (hashint8(i::int8 * 1000 + salt) & 2147483647) % n;

CREATE FUNCTION word(i int) RETURNS text
LANGUAGE sql IMMUTABLE RETURN initcap(translate(left(md5(i::text), 9), '0123456789', 'ghiklmnopr'));

CREATE FUNCTION answer(query text, memory text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    result text[];
BEGIN
    PERFORM set_config('cod3.max_memory', memory, true);
    EXECUTE format('SELECT array_agg(r::text) FROM (%s) AS r', query) INTO result;
    PERFORM set_config('cod3.max_memory', '1GB', true);
    RETURN result;
END $$;

-- The small limit must have needed a file, and the answer must have rows.
-- Learning how a field writes its texts takes some 600 kB, however few rows there are.
CREATE FUNCTION same(query text, memory text DEFAULT '900kB') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    roomy text[] := answer(query, '1GB');
    tight text[] := answer(query, memory);
    spilled boolean := false;
BEGIN
    BEGIN
        SET LOCAL temp_file_limit = 0;
        SET LOCAL work_mem = '100MB';
        PERFORM answer(query, memory);
    EXCEPTION WHEN configuration_limit_exceeded THEN
        spilled := true;
    END;
    RETURN ok(tight = roomy AND spilled, memory || ': ' || query) || CASE WHEN tight = roomy AND spilled THEN '' ELSE
        E'\n' || diag(format('spilled: %s; %s and %s rows; first difference: %s', spilled, cardinality(tight), cardinality(roomy),
                             (SELECT (t, r) FROM unnest(tight, roomy) AS u (t, r) WHERE t IS DISTINCT FROM r LIMIT 1))) END;
END $$;

-- Groups of all sizes, scattered and in runs, with wrong values, NULLs, placeholders and strays.
CREATE TABLE sales AS
SELECT i AS id, md5(i::text) AS token, i / 4 AS sale,
       CASE WHEN pick(i, 1, 90) = 0 THEN pick(i, 2, 3000) ELSE customer END AS customer,
       CASE WHEN pick(i, 3, 70) = 0 THEN NULL WHEN pick(i, 3, 70) = 1 THEN word(customer) || ' '
            WHEN pick(i, 3, 210) = 2 THEN overlay(word(customer) PLACING 'x' FROM 5) ELSE word(customer) END AS name,
       CASE WHEN pick(i, 4, 80) = 0 THEN 'N/A' ELSE word(-1 - customer % 7) END AS region,
       CASE WHEN pick(i, 5, 3) > 0 THEN 0 ELSE pick(i, 6, 2000) END AS skewed,
       CASE WHEN pick(i, 7, 2) = 0 THEN (i / 4 % 1500)::numeric ELSE (i / 4 % 1500) * 1.00 END + (pick(i, 8, 60) = 0)::int AS amount
FROM generate_series(1, 20000) AS i, pick(i / 4, 0, 3000) AS customer;

SELECT same(query, memory) FROM unnest(ARRAY[
    $$SELECT * FROM cod3_discover('sales', max_error => 0.03)$$,
    $$SELECT * FROM cod3_discover('sales', max_error => 0.001, nulls => 'distinct')$$,
    $$SELECT * FROM cod3_discover_keys('sales', max_error => 0.2)$$,
    $$SELECT * FROM cod3_rules('sales', top => 1000)$$,
    $$SELECT * FROM cod3_repairs('sales', min_confidence => 0.01)$$]) AS query, unnest('{900kB,2MB}'::text[]) AS memory;

SELECT same(query) FROM unnest(ARRAY[
    $$SELECT * FROM cod3_discover('sales', max_error => 0.4, max_lhs => 2, filter => 'id % 3 > 0')$$,
    $$SELECT * FROM cod3_rules('sales', max_error => 0.9, top => 1000, nulls => 'equal')$$,
    $$SELECT * FROM cod3_rules('sales', max_lhs => 3, top => 1000, nulls => 'distinct')$$,
    $$SELECT * FROM cod3_repairs('sales', rules => '{"sale -> name", "customer -> name", "region, sale -> amount"}', min_confidence => 0)$$,
    $$SELECT * FROM cod3_repairs('sales', rules => '{"skewed -> region", "region -> skewed"}', min_confidence => 0, filter => 'id < 9000')$$,
    $$SELECT * FROM cod3_cleaned(NULL::sales)$$]) AS query;

-- The errors are those of a query.
CREATE FUNCTION g3(lhs text[], rhs text) RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
    error float8;
BEGIN
    EXECUTE format('SELECT (sum(n) - sum(most))::float8 / sum(n)::float8 FROM (SELECT sum(n) AS n, max(n) AS most FROM '
                   '(SELECT (%s) AS key, count(*) AS n FROM sales GROUP BY 1, %I) AS tallies GROUP BY key) AS groups',
                   array_to_string(lhs || '{0,0}', ', '), rhs) INTO error;
    RETURN error;
END $$;
SET cod3.max_memory = '512kB';
CREATE TABLE found AS SELECT * FROM cod3_discover('sales', max_error => 0.02, exclude => '{id,token}');
RESET cod3.max_memory;
SELECT ok(bool_and(error = g3(lhs, rhs)), 'each error is exact') FROM found;
SELECT ok(bool_and(g3(array_remove(lhs, field), rhs) > 0.02), 'each left side is minimal') FROM found, unnest(lhs) AS field;

-- Two values in one cell, formats whose right spelling no row has, and many values that explain NULLs.
CREATE TABLE places AS
SELECT i AS id,
       CASE WHEN pick(i, 1, 40) = 0 THEN word(city) || ' ' || word(-1 - city % 30) ELSE word(city) END AS city,
       CASE WHEN pick(i, 1, 40) > 0 THEN word(-1 - city % 30) END AS state,
       to_char(date '1950-01-01' + i, CASE WHEN pick(i, 2, 30) = 0 THEN 'Mon DD, YYYY' ELSE 'YYYY-MM-DD' END) AS day,
       i / 6 AS visit, CASE WHEN pick(i / 6, 3, 6) > 0 AND pick(i, 4, 200) > 0 THEN city % 30 END AS zone
FROM generate_series(1, 24000) AS i, pick(i, 0, 4000) AS city;
ALTER TABLE places ADD PRIMARY KEY (id);
SELECT same($$SELECT * FROM cod3_repairs('places', min_confidence => 0.001)$$, memory) FROM unnest('{900kB,2MB}'::text[]) AS memory;

-- Sources that report on subjects.
CREATE TABLE reports AS
SELECT word(source) AS source, subject,
       subject * 3 + (pick(i, 1, 100) < source * 2)::int * (1 + pick(i, 1 + 3, 2)) AS a, subject * 5 + (pick(i, 2, 100) < source * 2)::int * (1 + pick(i, 2 + 3, 2)) AS b,
       subject * 7 + (pick(i, 3, 100) < source * 2)::int * (1 + pick(i, 3 + 3, 2)) AS c
FROM generate_series(0, 17999) AS i, LATERAL (VALUES (i / 1500, i % 1500)) AS v (source, subject);
SELECT same($$SELECT * FROM cod3_repairs('reports')$$);

-- The field most relevant to v is a, which determines it only together with b or with c.
CREATE TABLE related AS
SELECT i / 5 AS a, i % 5 AS b, i % 7 AS c, pick(i / 5, 1, 99) + (pick(i, 2, 50) = 0)::int AS v FROM generate_series(1, 20000) AS i;
SELECT same($$SELECT * FROM cod3_repairs('related', rules => '{relevance}')$$, memory) FROM unnest('{512kB,900kB}'::text[]) AS memory;

-- Documents, arrays, long values, and equality that is not that of bytes.
CREATE TABLE documents AS
SELECT jsonb_build_object('id', id, 'customer', customer, 'name', name, 'amount', amount,
                          'items', jsonb_build_array(jsonb_build_object('k', sale, 'v', amount), jsonb_build_object('k', -sale, 'v', 0))) AS doc
FROM sales WHERE id <= 8000;
CREATE TABLE odd AS
SELECT id, sale, ARRAY[customer, 1] AS pair, make_interval(hours => 24 * (id % 2), days => customer - id % 2) AS span,
       customer::money AS price, name::char(12) AS padded, CASE WHEN sale % 100 = 0 THEN repeat(word(customer), 1200) END AS long
FROM sales WHERE id <= 10000;
SELECT same(query) FROM unnest(ARRAY[
    $$SELECT * FROM cod3_discover('documents', max_error => 0.02, min_support => 0.5)$$,
    $$SELECT * FROM cod3_rules('documents', each => 'doc.items[*]')$$,
    $$SELECT * FROM cod3_repairs('documents', min_confidence => 0.1)$$,
    $$SELECT * FROM cod3_cleaned(NULL::documents)$$,
    $$SELECT * FROM cod3_rules('odd')$$,
    $$SELECT * FROM cod3_repairs('odd', min_confidence => 0.1)$$,
    $$SELECT * FROM cod3_cleaned(NULL::odd, min_confidence => 0.1)$$]) AS query;

-- A map makes the rows be read a second time, after the first has begun to use files.
CREATE TABLE mapped AS
SELECT jsonb_build_object('token', token, 'sale', sale, 'customer', customer,
                          'seen', CASE WHEN id > 14000 THEN jsonb_build_object('u' || id, 1) END) AS doc FROM sales WHERE id <= 16000;
SELECT same($$SELECT * FROM cod3_rules('mapped')$$, '2MB');

-- Random tables, in which each field follows an earlier one more or less.
CREATE FUNCTION same_at_random(seed int) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    query text := 'SELECT i AS c0 FROM generate_series(1, 15000) AS i';
BEGIN
    FOR field IN 1..5 LOOP
        query := format('SELECT *, CASE WHEN pick(c0, %s, 50) >= %s THEN pick(c%s, %s, %s) WHEN c0 %% 3 > 0 THEN pick(c0, 7, %5$s) END AS c%s FROM (%s) AS t',
                        field + 10, 1 + pick(seed, field, 3), pick(seed, field + 10, field), field + 20,
                        ('{3,40,900,3000}'::int[])[1 + pick(seed, field + 20, 4)], field, query);
    END LOOP;
    EXECUTE format('CREATE TABLE random%s AS %s', seed, query);
    RETURN NEXT same(format($q$SELECT * FROM cod3_discover('random%s', max_error => 0.05)$q$, seed), '512kB');
    RETURN NEXT same(format($q$SELECT * FROM cod3_rules('random%s', max_error => 0.5)$q$, seed), '512kB');
    RETURN NEXT same(format($q$SELECT * FROM cod3_repairs('random%s', min_confidence => 0)$q$, seed), '512kB');
END $$;
SELECT same_at_random(seed) FROM generate_series(1, 3) AS seed;

SELECT is((SELECT count(*) FROM pg_ls_tmpdir() WHERE name LIKE 'pgsql_tmp' || pg_backend_pid() || '.%'), 0::int8,
          'no file is left, even by the calls that failed');
