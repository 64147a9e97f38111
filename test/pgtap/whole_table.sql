-- An empty monitor name asks about the whole table, whatever monitors it has.
\ir helpers/monitor.sql
SELECT plan(48);

CREATE TABLE sales AS
SELECT i AS id, 'shop ' || i % 10 AS shop, 'town ' || i % 10 / 2 AS town, i % 7 AS weekday, i % 3 AS till,
       'zone ' || i % 10 / 5 AS zone
FROM generate_series(1, 3000) AS i;
ALTER TABLE sales ADD PRIMARY KEY (id);
UPDATE sales SET town = 'twon 0' WHERE id = 500;

CREATE TABLE calls AS
SELECT unnest(ARRAY[
    $$cod3_fds('sales'%s)$$, $$cod3_keys('sales'%s)$$, $$cod3_schema('sales'%s)$$, $$cod3_identifiers('sales'%s)$$,
    $$cod3_rules('sales'%s)$$, $$cod3_relevance('sales'%s)$$, $$cod3_violations('sales', 'shop -> town'%s)$$,
    $$cod3_repairs('sales'%s)$$, $$cod3_cleaned(NULL::sales%s)$$, $$cod3_advice('sales'%s)$$,
    $$cod3_panes('sales'%s)$$, $$cod3_profile('sales'%s)$$, $$cod3_support('sales'%s)$$, $$cod3_afds('sales'%s)$$,
    $$cod3_queries('sales'%s)$$, $$cod3_summary('sales'%s)$$,
    $$cod3_cluster_of('sales', '{"shop": "shop 1"}'%s)$$]) AS call;

CREATE FUNCTION answer(call text, arguments text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    result jsonb;
BEGIN
    EXECUTE format('SELECT jsonb_agg(r) FROM %s AS r', format(call, arguments)) INTO result;
    RETURN result;
END $$;
CREATE TABLE unmonitored AS SELECT call, answer(call, '') FROM calls;
SELECT is_empty('SELECT call FROM unmonitored WHERE answer IS NULL', 'every call has something to say of the table');

SELECT cod3_attach('sales', 'early', exclude => '{till}', filter => 'id < 100') \gset
SELECT cod3_sync() \gset
SELECT is_empty($$SELECT cod3_violations('sales', 'shop -> town')$$, 'the only monitor narrows a call that names none');
SELECT is(answer(call, $$, monitor => ''$$), answer, format(call, ', ...') || ' passes over one monitor')
FROM unmonitored;

SELECT cod3_attach('sales', 'late', window_by => 'id', window_rows => 50, max_lhs => 1) \gset
SELECT cod3_sync() \gset
SELECT is(answer(call, $$, monitor => ''$$), answer, format(call, ', ...') || ' passes over two') FROM unmonitored;
SELECT refuses($$SELECT cod3_schema('sales')$$, '22023', 'an ambiguous call is told of the empty name',
               $$'early', 'late'\. For the whole table, pass ''\.$$);

SELECT refuses(format('SELECT cod3_' || call, $$monitor => ''$$), '22023', format(call, '...') || ' needs a monitor',
               $$'early', 'late'\.$$ || '$')
FROM unnest(ARRAY[$$alter('sales', %s, max_lhs => 2)$$, $$detach('sales', %s)$$, $$sync('sales', %s)$$,
                  $$verify('sales', %s)$$, $$history('sales', %s)$$, $$fds('sales', %s, as_of => now())$$,
                  $$watch('sales', 'towns', 'shop -> town', %s)$$]) AS call;
SELECT throws_ok($$SELECT cod3_history('sales', '')$$, '22023', 'this call needs a monitor of relation "sales"',
                 'and says so');
SELECT refuses($$SELECT cod3_attach('sales', '')$$, '22023', 'no monitor can have the empty name');

BEGIN;
CREATE ROLE clerk;
GRANT SELECT (id, shop, town, weekday, zone) ON sales TO clerk;
SET LOCAL ROLE clerk;
SELECT isnt_empty($$SELECT cod3_fds('sales', 'early')$$, 'a role may read the columns of a monitor');
SELECT refuses($$SELECT cod3_fds('sales', '')$$, '42501', 'but the whole table takes all of them');
SELECT * FROM finish();
ROLLBACK;
