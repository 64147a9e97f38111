-- sample_rows reads few pages of a large table, and still draws every set of rows with the same chance.
\ir helpers/errors.sql
SELECT plan(15);
SET client_min_messages = warning;

-- The second half has long rows, so a sample of pages, or of one row a page, would favour it.
CREATE TABLE t WITH (autovacuum_enabled = off) AS
SELECT i AS id, i > 150000 AS late, i / 10 AS ten, CASE WHEN i > 150000 THEN repeat('x', 300) END AS padding
FROM generate_series(1, 300000) i;
ANALYZE t;

CREATE FUNCTION counts(rel regclass, field text, size bigint, filter text = NULL, OUT "values" bigint, OUT support float8)
BEGIN ATOMIC
    SELECT distinct_values, support FROM cod3_schema(rel, NULL, 0, filter, size) s WHERE s.field = counts.field;
END;
CREATE FUNCTION pages_read(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    before bigint := pg_stat_get_xact_blocks_fetched('t'::regclass);
BEGIN
    EXECUTE query;
    RETURN pg_stat_get_xact_blocks_fetched('t'::regclass) - before;
END $$;

SELECT cmp_ok(pages_read($$SELECT * FROM cod3_discover('t', sample_rows => 100)$$), '<', pg_relation_size('t') / 8192 / 5,
              'a small sample reads few pages');
SELECT is((counts('t', 'id', 2000))."values", 2000::bigint, 'a sample has its size, and no row twice');

-- The bounds are five standard deviations.
SELECT ok(abs((counts('t', 'padding', 10000)).support - 0.5) < 0.025, 'rows on full and on sparse pages are as likely');
SELECT ok(abs((counts('t', 'ten', 10000))."values" - 30000 * (1 - (29 / 30.0) ^ 10)) < 170, 'neighbours meet only by chance');

SELECT is((counts('t', 'id', 500, 'id % 50 = 0'))."values", 500::bigint, 'a filter does not leave it short');
SELECT is((counts('t', 'id', 500, 'id % 1000 = 0'))."values", 300::bigint, 'unless there are no more rows');
SELECT is_empty($$SELECT FROM cod3_schema('t', filter => 'id < 0', sample_rows => 5) WHERE distinct_values > 0$$, 'or none');
SELECT results_eq($$SELECT * FROM cod3_schema('t', sample_rows => 50)$$, $$SELECT * FROM cod3_schema('t', sample_rows => 50)$$,
                  'a sample is repeatable');

CREATE TABLE parts (id int, side int) PARTITION BY LIST (side);
CREATE TABLE parts_0 PARTITION OF parts FOR VALUES IN (0);
CREATE TABLE parts_1 PARTITION OF parts FOR VALUES IN (1);
INSERT INTO parts SELECT i / 2, i % 2 FROM generate_series(0, 299999) i;
ANALYZE parts;
SELECT cmp_ok((counts('parts', 'id', 1000))."values", '>', 985::bigint, 'partitions are sampled independently');

BEGIN;
CREATE ROLE sample_reader;
GRANT SELECT ON t TO sample_reader;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY early ON t USING (NOT late);
SET ROLE sample_reader;
SELECT is((counts('t', 'late', 300))."values", 1::bigint, 'row security applies, and a role needs no more privileges');
RESET ROLE;
ALTER TABLE t DISABLE ROW LEVEL SECURITY;
DROP OWNED BY sample_reader;
DROP ROLE sample_reader;
COMMIT;

CREATE VIEW v AS TABLE t;
SELECT is((counts('v', 'id', 100))."values", 100::bigint, 'a view is read whole');
DELETE FROM t WHERE id > 1000;
SELECT is((counts('t', 'id', 900))."values", 900::bigint, 'an estimate that is far too high does not leave it short');

SELECT refuses(format('SELECT FROM t TABLESAMPLE cod3.scattered_rows (%L, false)', share), '2202H', 'a share of ' || share)
FROM unnest('{0,NaN}'::float8[]) share;
SELECT is_empty('SELECT FROM t TABLESAMPLE cod3.scattered_rows (1e-300, false)', 'a tiny share finds nothing');

SELECT * FROM finish();
