-- Exact discovery beyond cod3.max_memory, against brute force and against the same call with room.
\ir helpers/oracle.sql
\ir helpers/errors.sql
\ir helpers/spills.sql
SET client_min_messages = warning;
SELECT plan(85);

CREATE FUNCTION discovery_of(arguments text) RETURNS text
RETURN format('SELECT d::text FROM cod3_discover(%1$s) d UNION ALL SELECT k::text FROM cod3_discover_keys(%1$s) k', arguments);

CREATE FUNCTION answers(arguments text, memory text) RETURNS text[] RETURN rows_within(memory, discovery_of(arguments));
CREATE FUNCTION needs_files(arguments text, memory text) RETURNS bool RETURN writes_files(memory, discovery_of(arguments));

-- One test: the call needs temporary files, and gives the same rows in the same order as with room.
CREATE FUNCTION spills(arguments text, description text, memory text = '512kB') RETURNS text
RETURN CASE WHEN needs_files(arguments, memory)
            THEN is(answers(arguments, memory), answers(arguments, '1GB'), description)
            ELSE fail(description || ' fits in memory') END;

-- Makes "t".  A column is uniform, skewed, in runs, nearly unique, or computed from the two before
-- it.  A few cells then change, so that what holds in any sample fails on one pair of rows.
CREATE PROCEDURE random_table(seed int, nrows int, ncolumns int) LANGUAGE plpgsql AS $$
DECLARE
    query text := format('SELECT n FROM generate_series(1, %s) AS n', nrows);
    size int;
BEGIN
    PERFORM setseed(seed / 1000.0);
    FOR i IN 1 .. ncolumns LOOP
        size := ceil((4 * nrows) ^ sqrt(random()));
        query := format('SELECT *, CASE WHEN random() >= %s THEN %s END AS c%s FROM (%s OFFSET 0) q',
            CASE WHEN random() < 0.7 THEN 0 ELSE random() END,
            CASE floor(random() * CASE WHEN i > 2 THEN 7 ELSE 4 END)
                WHEN 0 THEN format('floor(random() * %s)::int', size)
                WHEN 1 THEN format('CASE WHEN random() < 0.9 THEN 0 ELSE floor(random() * %s)::int END', size)
                WHEN 2 THEN format('n / %s', ceil(50 ^ random()))
                WHEN 3 THEN format('n %% %s', nrows - floor(random() * 3))
                WHEN 4 THEN format('c%s / %s', i - 1, ceil(20 ^ random()))
                ELSE format('abs(hashtext(concat(c%s, '','', c%s)) %% %s)', i - 1, i - 2, size) END,
            i, query);
    END LOOP;
    DROP TABLE IF EXISTS t;
    EXECUTE 'CREATE TABLE t AS ' || query;
    FOR i IN 1 .. seed % 4 LOOP
        EXECUTE format('UPDATE t SET c%s = -1 WHERE n = %s', ceil(random() * ncolumns), ceil(random() * nrows));
    END LOOP;
    IF seed % 5 = 0 THEN
        INSERT INTO t SELECT * FROM t WHERE n = 77;
    END IF;
    ALTER TABLE t DROP n;
END $$;

CREATE FUNCTION try_oracle(seed int, nulls text) RETURNS SETOF text LANGUAGE plpgsql
SET cod3.max_memory = '256kB' AS $$
BEGIN
    CALL random_table(seed, 4000, 4);
    RETURN QUERY SELECT discovery_matches('''t''', 't', format('seed %s, NULLs %s', seed, nulls), nulls);
END $$;

SELECT format('SELECT try_oracle(%s, %L)', seed, ('{equal,distinct}'::text[])[seed % 2 + 1])
FROM generate_series(1, 12) AS seed \gexec

CREATE FUNCTION try_room(seed int) RETURNS SETOF text LANGUAGE plpgsql SET cod3.max_results = 100000 AS $$
BEGIN
    CALL random_table(seed, 12000, 6 + seed % 5);
    RETURN NEXT spills($a$'t'$a$, format('seed %s', seed));
    RETURN NEXT spills(format($a$'t', NULL, NULL, %s, 'distinct'$a$, seed % 6),
                       format('seed %s, bounded and with distinct NULLs', seed));

    -- The searches of the sample now stop early.
    PERFORM set_config('cod3.max_results', greatest((SELECT count(*) FROM cod3_discover('t')),
                                                    (SELECT count(*) FROM cod3_discover_keys('t')), 1)::text, true);
    RETURN NEXT spills($a$'t'$a$, format('seed %s, at max_results', seed));
END $$;

SELECT format('SELECT try_room(%s)', seed) FROM generate_series(21, 32) AS seed \gexec

-- Each pair of rows that matters lies at the two ends of the table.
CREATE TABLE giant AS
SELECT 0 AS constant, CASE WHEN n % 20 = 0 THEN n ELSE 0 END AS skewed, CASE WHEN n % 20 = 1 THEN n END AS sparse,
       n % 29999 AS nearly_key, (n = 30000)::int AS last
FROM generate_series(1, 30000) AS n;
SELECT spills($$'giant'$$, 'a giant group');
SELECT spills($$'giant', nulls => 'distinct'$$, 'a giant group of distinct NULLs');

-- The last row equals the first in column "v", but is written differently.
CREATE FUNCTION try_type(value text, first text, last text) RETURNS SETOF text LANGUAGE plpgsql
SET cod3.max_memory = '512kB' AS $$
BEGIN
    DROP TABLE IF EXISTS t;
    EXECUTE format('CREATE TABLE t AS SELECT n, CASE n WHEN 1 THEN %s WHEN 15000 THEN %s ELSE %s END AS v,
                                             n %% 14999 AS same
                    FROM generate_series(1, 15000) AS n', first, last, value);
    RETURN NEXT results_eq($q$SELECT lhs[1] || rhs COLLATE "C" FROM cod3_discover('t') ORDER BY 1$q$,
                           $q$SELECT unnest('{nsame,nv,samev,vsame}'::text[]) COLLATE "C"$q$, value);
END $$;

SELECT format('SELECT try_type(%L, %L, %L)', value, first, last) FROM (VALUES
    ('n::numeric', '1.0', '1.000'),
    ('n::float8', $$'0'::float8$$, $$'-0'::float8$$),
    ('n::text::char(9)', $$'a'::bpchar$$, $$'a  '::bpchar$$),
    ($$n * interval '1 second'$$, $$interval '1 day'$$, $$interval '24 hours'$$),
    ('ARRAY[n::numeric]', 'ARRAY[1.0]', 'ARRAY[1.00]'),
    ('n::bit(20)', '1::bit(20)', '1::bit(20)'),
    ('point(n, n)', 'point(0, 0)', 'point(0, 0)')) AS cases(value, first, last) \gexec
\ir helpers/icu.sql
\if :has_icu
    CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    SELECT try_type('md5(n::text) COLLATE any_case', $$'a'$$, $$'A'$$);
\else
    SELECT skip('the server has no ICU');
\endif

CREATE TABLE huge AS SELECT n, repeat(md5((n % 59)::text), 3000) AS v, n % 59 AS same FROM generate_series(1, 60) AS n;
SELECT spills($$'huge'$$, 'values of 100 kB', '1MB');

-- Paths appear late and out of order, and have values of several types.
CREATE TABLE documents AS
SELECT n / 2 AS half, jsonb_strip_nulls(jsonb_build_object(
           'z', CASE WHEN n % 2 = 0 THEN to_jsonb(md5((n % 9000)::text)) ELSE to_jsonb(round(n % 9000, n / 9000)) END,
           'list', jsonb_build_array(round(n % 9000, n / 9000)),
           'late', CASE WHEN n > 7000 THEN n / 3 END,
           'a_rare', CASE WHEN n % 4000 = 0 THEN n END,
           'items', jsonb_build_array(jsonb_build_object('k', n, 'v', n % 7), jsonb_build_object('k', -n, 'v', n % 7)))) AS doc
FROM generate_series(1, 10000) AS n;
SELECT spills($$'documents'$$, 'documents');
SELECT spills($$'documents', min_support => 0.2$$, 'min_support');
SELECT spills($$'documents', each => 'doc.items[*]'$$, 'each');
SELECT spills($$'documents', each => 'doc.items[*]', min_support => 0.2, filter => 'half > 5'$$, 'each, with both');

-- The view gives other rows each time it is read.
CREATE SEQUENCE rows_read;
CREATE VIEW counted AS SELECT *, nextval('rows_read') AS number FROM giant;
SET cod3.max_memory = '512kB';
SELECT count(*) AS found FROM cod3_discover('counted') \gset
SELECT is(currval('rows_read'), 30000::bigint, 'the rows are read once');

-- A sample of these rows has far more keys than all of them, which have one.
SELECT format('CREATE TABLE cube AS SELECT %s FROM (SELECT n FROM generate_series(0, 16383) AS n ORDER BY hashint4(n)) q',
              string_agg(format('n >> %1$s & 1 AS b%1$s', bit), ', '))
FROM generate_series(0, 13) AS bit \gexec
CREATE TABLE twins AS SELECT n % 19999 AS a, n % 19998 AS b, n % 19997 AS c, n % 19996 AS d FROM generate_series(1, 20000) AS n;
SET cod3.max_results = 1;
SELECT is(count(*), 1::bigint, 'max_results is about the table, not about a sample of it') FROM cod3_discover_keys('cube');
SELECT is_empty($$SELECT cod3_discover('cube')$$, 'even if the table has no dependency');
SELECT is_empty($$SELECT cod3_discover('twins', max_lhs => 1)$$, 'or fields group only the sample alike');
SET cod3.max_results = 12;
SELECT is(count(*), 12::bigint, 'an answer may reach max_results') FROM cod3_discover('twins');
SET cod3.max_results = 11;
SELECT refuses($$SELECT cod3_discover('twins')$$, '54000', 'but not pass it', 'cod3.max_results');
RESET cod3.max_results;

SET temp_file_limit = '200kB';
SELECT throws_ok($$SELECT cod3_discover('giant')$$, '53400', NULL, 'the files count against temp_file_limit');
RESET temp_file_limit;

SET statement_timeout = '500ms';
SELECT cancelled($$SELECT cod3_discover('endless')$$) \gset
RESET statement_timeout;
SELECT ok(:'cancelled', 'a call that has files can be cancelled');
SELECT is_empty('TABLE own_files', 'no file is left');

RESET cod3.max_memory;
SELECT ok(NOT needs_files($$'giant'$$, '32MB'), 'what fits in memory needs no file');

SELECT * FROM finish();
