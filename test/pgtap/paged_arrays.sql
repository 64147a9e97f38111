-- Sorting, gathering and counting in arrays several times the size of memory, against queries.
SELECT plan(17);

CREATE FUNCTION paged_order_of(keys int[]) RETURNS int[] LANGUAGE c STRICT AS '$libdir/cod3_test';
CREATE FUNCTION paged_gather_of(words int[], indexes int[]) RETURNS int[] LANGUAGE c STRICT AS '$libdir/cod3_test';
CREATE FUNCTION paged_counts_of(indexes int[], size int) RETURNS int[] LANGUAGE c STRICT AS '$libdir/cod3_test';

SELECT setseed(0.25) \gset
CREATE TABLE cases AS
SELECT name, array_agg(CASE name WHEN 'random' THEN floor(random() * 150000)::int WHEN 'ascending' THEN i / 3
                                 WHEN 'descending' THEN 149999 - i WHEN 'constant' THEN 7
                                 ELSE floor(random() ^ 6 * 150000)::int END ORDER BY i) AS keys
FROM unnest('{random,ascending,descending,constant,skewed}'::text[]) AS name, generate_series(0, 99999) AS i GROUP BY name;

SELECT ok(paged_order_of(keys) = ARRAY(SELECT place::int FROM unnest(keys) WITH ORDINALITY AS k (key, place) ORDER BY key, place),
          'the sort is stable: ' || name) FROM cases;
SELECT ok(paged_gather_of(ARRAY(SELECT hashint4(i) FROM generate_series(0, 149999) AS i), keys) = ARRAY(SELECT hashint4(unnest(keys))),
          'gathering: ' || name) FROM cases;
SELECT ok(paged_counts_of(keys, 150000) =
          ARRAY(SELECT count(key)::int FROM generate_series(0, 149999) AS i LEFT JOIN unnest(keys) AS key ON key = i GROUP BY i ORDER BY i),
          'counting: ' || name) FROM cases;

SET temp_file_limit = '100kB';
SELECT throws_ok($$SELECT paged_order_of(keys) FROM cases$$, '53400', NULL, 'the files count against temp_file_limit');
SELECT is((SELECT count(*) FROM pg_ls_tmpdir() WHERE name LIKE 'pgsql_tmp' || pg_backend_pid() || '.%'), 0::int8, 'and none is left');
