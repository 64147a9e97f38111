-- A search that is too large ends in an error, never in a partial answer, and can be cancelled.
\ir helpers/oracle.sql
\ir helpers/errors.sql
SELECT plan(14);

-- With many two-valued columns and few rows, the accidental dependencies are past counting.
SELECT format('CREATE TABLE vast AS SELECT %s FROM generate_series(1, 200) AS i',
              string_agg(format('hashint8(i * 1000 + %1$s) & 1 AS c%1$s', c), ', '))
FROM generate_series(1, 100) AS c \gexec

-- Each of its 4 columns determines the 3 others.
CREATE TABLE small AS SELECT i AS a, i AS b, i AS c, i AS d FROM generate_series(1, 3) AS i;
CREATE TABLE long AS SELECT md5(i::text) AS a, i % 7 AS b FROM generate_series(1, 50000) AS i;

SET cod3.max_results = 12;
SELECT is(count(*), 12::bigint, 'an answer may reach max_results') FROM cod3_discover('small');
SET cod3.max_results = 11;
SELECT refuses($$SELECT cod3_discover('small')$$, '54000', 'but not pass it', 'cod3.max_results');
SET cod3.max_results = 4;
SELECT is(count(*), 4::bigint, 'keys count alone') FROM cod3_discover_keys('small');
SET cod3.max_results = 3;
SELECT refuses($$SELECT cod3_discover_keys('small')$$, '54000', 'and are limited too', 'max_size');

SET cod3.max_results = 10000;
SELECT refuses($$SELECT cod3_discover('vast')$$, '54000', 'the hint names the ways to narrow a search',
               'max_lhs, min_support, fields, exclude or filter');
SELECT is_empty($$SELECT cod3_discover('vast', max_lhs => 2)$$, 'max_lhs brings it within the limit');
RESET cod3.max_results;

SET cod3.max_memory = '1MB';
SELECT refuses($$SELECT cod3_discover('vast')$$, '54000', 'the answer counts against max_memory', 'cod3.max_memory');
SELECT discovery_matches($$'long'$$, 'long', 'the rows need not fit');
RESET cod3.max_memory;

CREATE FUNCTION cancelled(statement text) RETURNS bool LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE statement;
    RETURN false;
EXCEPTION WHEN query_canceled THEN
    RETURN true;
END $$;

-- Neither of these calls would end by itself.
CREATE VIEW endless AS SELECT 1 AS a FROM (SELECT generate_series(1, 1e18::bigint) OFFSET 0) AS series;
SET cod3.max_results = 2000000000;
SET cod3.max_memory = '4GB';
SET statement_timeout = '1s';
SELECT cancelled($$SELECT cod3_discover('endless')$$) AS scan \gset
SELECT cancelled($$SELECT cod3_discover('vast')$$) AS search \gset
RESET statement_timeout;
SELECT ok(:'scan', 'a scan can be cancelled');
SELECT ok(:'search', 'and so can a search');

SELECT is_empty($$SELECT FROM pg_backend_memory_contexts WHERE name IN ('cod3', 'cod3 row')$$,
                'failed calls leave no memory behind');
SELECT discovery_matches($$'small'$$, 'small', 'the session goes on');

SELECT * FROM finish();
