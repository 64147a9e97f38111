-- The analyzer: scores, the choice of a query, and its limits.
\ir helpers/overseer.sql
SET timezone = UTC;
SET jit = off;
SELECT plan(42);

CREATE TABLE t (doc jsonb);
CREATE FUNCTION feed(at int, without text[] = '{}', copies int = 600) RETURNS void LANGUAGE sql AS $$
    INSERT INTO t SELECT jsonb_strip_nulls(jsonb_build_object(
        'at', minute(at), 'id', at || '-' || n, 'amount', n, 'code', n % 2, 'city', 'city' || n % 12,
        'country', CASE WHEN n % 5 > 0 THEN 'country' || n % 12 / 2 END,
        'colour', CASE WHEN n % 11 > 0 THEN 'colour' || n % 7 END)) - without
    FROM generate_series(1, copies) n;
$$;
CREATE FUNCTION docs(minutes int = 2) RETURNS jsonb[] LANGUAGE sql RETURN ARRAY(SELECT pane_documents('t', minutes));

SELECT oversee('t', 2);
SELECT cod3_alter('t', group_size => 1, state_capacity => 0.2);
SELECT feed(0);
SELECT results_eq($$SELECT group_by[1], continuity, score = representativeness, stored, chosen, pane_groups::int, fits
                    FROM cod3_queries('t')$$,
                  $$VALUES ('doc.city', NULL::float8, true, true, true, 12, true),
                           ('doc.id', NULL, true, false, false, 600, false),
                           ('doc.colour', NULL, true, true, false, 8, true),
                           ('doc.country', NULL, true, true, false, 7, true)$$,
                  'the first choice goes by representativeness, and rivals that fit are stored');
SELECT feed(1, '{city}');
SELECT results_eq($$SELECT group_by[1], round(continuity::numeric, 3), round(score::numeric, 3), chosen
                    FROM cod3_queries('t') WHERE fits$$,
                  $$VALUES ('doc.country', 1.0, 0.9, true), ('doc.city', 1, 0.75, false), ('doc.colour', 0.143, 0.526, false)$$,
                  'a fading field gives way to one that it determines');
SELECT ok(summary_is_exact('t', docs()), 'whose result covers the panes from before it was chosen');
SELECT is(chosen('t', minute(0)), '{doc.city}', 'as_of shows the query of an earlier slide');
SELECT ok(summary_is_exact('t', ARRAY(SELECT doc FROM t WHERE doc ? 'city'), minute(0.99)), 'and its result');
SELECT feed(1, '{country}', 3000);
SELECT is(chosen('t'), '{doc.country}', 'the query stays until the next slide');
SELECT cod3_alter('t', alpha => 1, hidden => '{doc.city}');
SELECT is(chosen('t'), '{doc.colour}', 'or cod3_alter');
SELECT is(continuity, 1 / 7::float8, 'which remembers the query before') FROM cod3_queries('t') WHERE chosen;
SELECT is_empty($$SELECT FROM cod3_queries('t') WHERE 'doc.city' = ANY (group_by)$$, 'a hidden field is in no query');
SELECT cod3_alter('t', reset => '{hidden}', group_size => 2, mandatory => '{doc.code}');
SELECT is(chosen('t'), '{doc.code,doc.colour}', 'a mandatory number is a dimension');
SELECT ok(summary_is_exact('t', docs()), 'and no longer a measure');
SELECT cod3_alter('t', reset => '{mandatory}', alpha => 0);
SELECT is(round(continuity::numeric, 6), round((1 + 1 / 6.0) / 2, 6), 'continuity takes the best one-to-one matching')
FROM cod3_queries('t') WHERE group_by = '{doc.city,doc.colour}';
SELECT cod3_alter('t', hidden => '{doc.amount}', window_size => '4 minutes', slide => '2 minutes');
SELECT results_eq($$SELECT DISTINCT jsonb_object_keys(measures) FROM cod3_summary('t')$$, $$VALUES ('doc.code')$$,
                  'a hidden number is no measure');
SELECT results_eq($$SELECT pane_start, pane_end, rows::int FROM cod3_panes('t')$$,
                  'VALUES (minute(-2), minute(0), 0), (minute(0), minute(2), 4200)', 'the panes can be recut');

SELECT cod3_alter('t', reset => '{hidden,alpha}', group_size => 1, time_budget => '1 microsecond');
SELECT is(count(*), 1::bigint, 'with no time to spare, only the chosen query is stored') FROM cod3_queries('t') WHERE stored;
SELECT cod3_alter('t', reset => '{time_budget}', group_size => 2, state_capacity => 0.025);
SELECT cmp_ok(sum(pane_groups), '<=', 105::numeric, 'stored queries stay within the capacity') FROM cod3_queries('t') WHERE stored;
SELECT cod3_alter('t', state_capacity => 0, mandatory => '{doc.colour}');
SELECT refuses($$SELECT * FROM cod3_summary('t')$$, '54000', 'where no query fits, there is no summary', 'state_capacity');
SELECT results_eq($$SELECT count(*)::int, bool_or(chosen OR stored OR fits) FROM cod3_queries('t')$$, 'VALUES (3, false)',
                  'but the queries are listed');
DELETE FROM t WHERE doc->>'colour' > 'colour1';
SELECT is(chosen('t'), '{doc.colour,doc.country}', 'and one is chosen as soon as it fits');

-- A field that looks harmless in the first rows turns out to be an identifier.
TRUNCATE t;
SELECT cod3_detach('t'), oversee('t', 2), cod3_alter('t', group_size => 1);
SELECT feed(0, '{city}', 20);
SELECT is(chosen('t'), '{doc.id}', 'a few rows fit whatever they are grouped by');
SELECT feed(0, '{city}', 12000);
SELECT is(chosen('t'), '{doc.colour}', 'a query that outgrows the capacity is replaced at once');
SELECT is((SELECT array[sum(rows), sum((measures->'doc.amount'->'sum')::numeric)] FROM cod3_summary('t')),
          (SELECT array[count(*), sum((doc->'amount')::numeric)] FROM t), 'a summary is exact where strengths are sampled');
SELECT feed(1, '{}', 12000);
SELECT is(strength, 1::float8, 'an exact dependency stays exact in the sample')
FROM cod3_afds('t') WHERE (lhs, rhs) = ('doc.city', 'doc.country');
SELECT ok(abs(strength / (7 / 21840.0) - 1) < 0.1, 'and a weak one is scaled up to within a tenth')
FROM cod3_afds('t') WHERE (lhs, rhs) = ('doc.colour', 'doc.id');
DELETE FROM t WHERE (doc->'amount')::int > 300;
SELECT is(wrong_answers('t', 2), '{}', 'once the window is small again, everything is exact');

CREATE TABLE growing (doc jsonb);
SELECT oversee('growing'), cod3_alter('growing', group_size => 1);
INSERT INTO growing SELECT jsonb_build_object('at', minute(0), 'a', 'a' || n % 2, 'b', 'b' || n) FROM generate_series(1, 5) n;
SELECT is(count(*), 2::bigint, 'a rival is stored while it fits') FROM cod3_queries('growing') WHERE stored;
INSERT INTO growing SELECT jsonb_build_object('at', minute(0), 'a', 'a' || n % 2, 'b', 'b' || n) FROM generate_series(1, 50) n;
SELECT is(count(*), 1::bigint, 'and no longer') FROM cod3_queries('growing') WHERE stored;

-- The rows that end one slide often come in the same commit as those that begin the next.
BEGIN;
SELECT feed(1, '{}', 7), feed(2, '{}', 5);
COMMIT;
SELECT ok(summary_is_exact('t', ARRAY(SELECT pane_documents('t', 2, 1)), minute(1)), 'a slide''s record has all its rows');
SELECT results_eq($$SELECT pane_start, rows::int, window_start, window_rows::int FROM cod3_slides('t')$$,
                  $$VALUES (minute(0), 12020, minute(-1), 12020), (minute(1), 307, minute(0), 627), (minute(2), 5, minute(1), 312)$$,
                  'the recorded slides are listed');
SELECT clock_timestamp() AS then \gset
SELECT feed(100000, '{id,city,country,colour}', 3);
SELECT results_eq($$SELECT group_values, rows::int FROM cod3_summary('t')$$, $$VALUES ('{}'::jsonb, 3)$$,
                  'after a long gap, with no dimensions, there is one group');
SELECT is(sum(rows), 312::numeric, 'a time past all panes is the clock''s') FROM cod3_summary('t', as_of => :'then');
SELECT is(sum(rows), 312::numeric, 'a time in a gap has the slide before') FROM cod3_summary('t', as_of => minute(500));
SELECT feed(200000, '{id,amount,code}', 1);
SELECT is(measures, '{}', 'with no measures, there are just rows') FROM cod3_summary('t');

-- Six hundred dimensions, of which only one pair covers all rows.
CREATE TABLE many AS
SELECT (SELECT jsonb_object_agg('f' || (n * 7 + i * 13) % 600, 'v' || i % 2) FROM generate_series(1, 12) i) ||
       jsonb_build_object(CASE WHEN n % 3 = 0 THEN 'left' ELSE 'right' END, 'v' || n % 2) AS doc
FROM generate_series(1, 600) n;
SELECT is(chosen('many'), '{doc.left,doc.right}', 'the best query is found among hundreds of dimensions');
SELECT cod3_attach('many', group_size => 8, state_capacity => 1);
SELECT ok(chosen('many') @> '{doc.left,doc.right}' AND cardinality(chosen('many')) = 8, 'even for eight fields');

-- Ordinary columns.
CREATE EXTENSION citext;
CREATE TABLE typed (name citext, span interval, big bigint, f float8, r real, n numeric, tags text[]);
INSERT INTO typed VALUES
    ('Ann', '1 day', 9223372036854775807, 0.1, 1.5, 'NaN', '{a}'),
    ('ANN', '24 hours', 9223372036854775807, 0.2, 'Infinity', 1, '{b}'),
    (NULL, NULL, -1, 1e-300, NULL, -0.000000000000000000001, NULL);
SELECT results_eq($$SELECT group_values, rows::int, measures->'big'->'sum', measures->'f'->'sum', measures->'r'->'max',
                           measures->'n'->'avg' FROM cod3_summary('typed') LIMIT 1$$,
                  $$VALUES ('{"name": "Ann", "span": "1 day"}'::jsonb, 2, '18446744073709551614'::jsonb, '0.3'::jsonb,
                            '"Infinity"'::jsonb, '"NaN"'::jsonb)$$,
                  'values are equal as in GROUP BY, and sums neither round nor overflow');
SELECT is(measures->'r', '{"count": 0, "sum": null, "min": null, "max": null, "avg": null}', 'a measure may have no values')
FROM cod3_summary('typed') WHERE group_values = '{"name": null, "span": null}';
CREATE VIEW large AS SELECT 9999999999999999 - n AS x FROM generate_series(1, 1000) n;
SELECT is((measures->'x'->'sum')::numeric, (SELECT sum(x) FROM large), 'a view can be summarized, past any fixed point')
FROM cod3_summary('large');
CREATE VIEW orders AS SELECT 'id' || n AS id, n % 2 = 0 AS paid FROM generate_series(1, 100) n;
SELECT is(chosen('orders'), '{paid}', 'with no monitor, a smaller query stands in where none fits');
CREATE VIEW blanks AS SELECT 'k' || n % 3 AS kind, CASE WHEN n > 9 THEN '' END AS blank, CASE WHEN n < 50 THEN n % 2 = 0 END AS paid
FROM generate_series(1, 100) n;
SELECT is(chosen('blanks'), '{kind,paid}', 'among equal scores, a field with only one value comes last');
CREATE VIEW signs AS SELECT to_timestamp(n / 1e6) AS a, (n % 2 = 0) AS b FROM generate_series(1, 4) n;
SELECT results_eq($$SELECT * FROM cod3_afds('signs', min_strength => 0.6)$$, $$VALUES ('a', 'b', 1::float8)$$,
                  'min_strength leaves out weak dependencies');
SELECT results_eq($$SELECT * FROM cod3_panes('large')$$,
                  $$VALUES ('-infinity'::timestamptz, 'infinity'::timestamptz, 1000::bigint, true)$$,
                  'a relation with no monitor is one pane');

SELECT * FROM finish();
