-- MongoDB's wrappers give the summaries and windows that plain values do.
\ir helpers/overseer.sql
SELECT plan(11);
SET jit = off;
SELECT setseed(0.15) \gset

CREATE FUNCTION wrapped_number(number numeric, form int) RETURNS jsonb LANGUAGE sql RETURN CASE
    WHEN form = 0 THEN to_jsonb(number)
    WHEN form = 1 THEN jsonb_build_object('$numberDecimal', number::text)
    WHEN scale(number) > 0 THEN jsonb_build_object('$numberDouble', trim(to_char(number, '9.999999EEEE')))
    ELSE jsonb_build_object(CASE form WHEN 2 THEN '$numberInt' ELSE '$numberLong' END, number::text) END;

CREATE TABLE payments AS
SELECT n, 'm' || n % 3 AS method, minute(n / 50.0) AS at, trim_scale(round((random() * 200 - 50)::numeric * 2) / 2) AS amount
FROM generate_series(1, 300) AS n;
CREATE VIEW plain AS SELECT n, jsonb_build_object('method', method, 'at', at, 'amount', amount) AS doc FROM payments;
CREATE TABLE wrapped AS
SELECT n, jsonb_build_object('method', method, 'amount', wrapped_number(amount, n % 4), 'at', jsonb_build_object(
    '$date', CASE n % 2 WHEN 0 THEN to_jsonb(at)
             ELSE jsonb_build_object('$numberLong', (extract(epoch FROM at) * 1000)::bigint::text) END)) AS doc
FROM payments;

SELECT is(array(SELECT rows FROM cod3_replay('wrapped', 'doc.at', '1 min')),
          array(SELECT rows FROM cod3_replay('plain', 'doc.at', '1 min')), 'both forms of $date are times');
SELECT is(array(SELECT rows FROM cod3_replay('wrapped', 'doc.amount')),
          array(SELECT rows FROM cod3_replay('plain', 'doc.amount')), 'wrapped numbers sort among plain ones');

SELECT cod3_attach('wrapped', exclude => '{n}', window_by => 'doc.at', window_size => '3 min', slide => '1 min',
                   window_end => 'latest', fds => false) \gset
CREATE VIEW is_exact AS
SELECT summary_is_exact('wrapped', array(
    SELECT plain.doc FROM plain JOIN wrapped USING (n)
    WHERE cod3_time(plain.doc -> 'at') >= (SELECT min(pane_start) FROM cod3_panes('wrapped') WHERE in_window)));
SELECT is(chosen('wrapped'), '{doc.method}', 'a wrapped number is no dimension');
SELECT ok((TABLE is_exact), 'it is one measure, whatever its wrappers');
DELETE FROM wrapped WHERE random() < 0.4 AND n < 300;
SELECT ok((TABLE is_exact), 'also after deletes');
SELECT cod3_alter('wrapped', hidden => '{doc.amount}') \gset
SELECT is(array_agg(DISTINCT measures), '{"{}"}', 'hiding a field hides its wrappers') FROM cod3_summary('wrapped');

CREATE TABLE odd (doc jsonb);
INSERT INTO odd SELECT jsonb_build_object('x', jsonb_build_object('$numberDouble', x), 'at', '{"$date": {"$numberLong": "1"}}'::jsonb)
FROM unnest(ARRAY['1', '2.5', '-0.0', ' 1e2 ', '4', '5', 'NaN', '-Infinity', '1e99999', '', repeat('9', 200000)]) AS x;
SELECT is(measures -> 'doc.x', '{"count": 6, "sum": 112.5, "min": 0, "max": 100, "avg": 18.75}',
          'what is no number is passed over') FROM cod3_summary('odd');
SELECT is(array(SELECT jsonb_object_keys(measures)), '{doc.x}', 'a $date is no measure') FROM cod3_summary('odd');

CREATE TABLE bare AS SELECT jsonb_build_object('$numberLong', (9223372036854775800 + n)::text) AS doc FROM generate_series(1, 2) AS n;
SELECT is(measures -> 'doc' -> 'sum', '18446744073709551603', 'a whole document may be a wrapper') FROM cod3_summary('bare');

CREATE TABLE codes AS SELECT jsonb_build_object('code', wrapped_number(n % 2, 2)) AS doc, minute(0) AS at FROM generate_series(1, 5) AS n;
SELECT lives_ok($$SELECT cod3_attach('codes', window_by => 'at', window_size => '1 min', slide => '1 min', window_end => 'latest',
                                     mandatory => ARRAY['doc.code."$numberInt"'])$$, 'a wrapper can be mandatory');
SELECT results_eq($$SELECT group_values -> 'doc.code."$numberInt"', rows::int FROM cod3_summary('codes')$$,
                  $$VALUES ('1'::jsonb, 3), ('0', 2)$$, 'and then groups by its numbers');

SELECT * FROM finish();
