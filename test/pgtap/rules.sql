-- The order of cod3_rules, the scope of it and of cod3_violations, and bad arguments.
\ir helpers/cleaning.sql
BEGIN;
SELECT plan(67);

CALL create_addresses('t');
ALTER TABLE t ADD near_key int, ADD rare_flag bool, ADD currency text DEFAULT 'USD';
UPDATE t SET near_key = least(id, 990), rare_flag = id % 250 = 1;
UPDATE t SET city = 'Albny' WHERE id IN (40, 81);

SELECT bag_eq($$SELECT rule FROM cod3_rules('t', top => 2)$$, ARRAY['zip -> city', 'city -> state'],
              'the planted rules come first, typos and all');
SELECT is(array(SELECT rule FROM cod3_rules('t') OFFSET 2 LIMIT 2), '{zip -> state,-> currency}',
          'then the one that they imply, and the constant');
SELECT cmp_ok(max(score), '<', 0.1::float8, 'near-keys and near-constants sink')
FROM cod3_rules('t', top => 1000) WHERE lhs && '{id,near_key}' OR rhs = 'rare_flag';
SELECT results_eq($$SELECT error, support FROM cod3_rules('t') WHERE rule IN ('zip -> city', 'id -> zip')$$,
                  $$VALUES (0.002::float8, 1::float8), (0, 0)$$, 'error and support');
SELECT is(array(SELECT score FROM cod3_rules('t')), array(SELECT score FROM cod3_rules('t') ORDER BY 1 DESC),
          'scores descend');
SELECT is_empty($$SELECT FROM cod3_rules('t', max_error => 0) WHERE rule = 'zip -> city'$$, 'max_error');
SELECT is_empty($$SELECT FROM cod3_rules('t', max_lhs => 0) WHERE lhs <> '{}'$$, 'max_lhs');
SELECT is_empty($$SELECT FROM cod3_rules('t', exclude => '{zip}') WHERE rule ~ 'zip'$$, 'exclude');
SELECT is(error, 0::float8, 'filter') FROM cod3_rules('t', filter => 'id > 100') WHERE rule = 'zip -> city';
SELECT is(support, 0::float8, 'sample_rows') FROM cod3_rules('t', sample_rows => 1, top => 1);
SELECT results_eq($$SELECT * FROM cod3_rules('t', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)$$,
                  $$SELECT * FROM cod3_rules('t')$$, 'NULL means the default');

SELECT results_eq($$SELECT rule, kind FROM cod3_rules('t') WHERE score >= 0.1$$,
                  $$SELECT rule, CASE rule WHEN 'zip -> state' THEN 'implied' WHEN '-> currency' THEN 'constant' ELSE 'rule' END
                    FROM cod3_rules('t', top => 4)$$, 'each has a kind');
SELECT is(array(SELECT DISTINCT (kind, score)::text FROM cod3_rules('t') WHERE lhs && '{id,near_key}'), '{"(key,0)"}',
          'a key scores nothing');
SELECT is(array(SELECT rule FROM cod3_rules('t', top => 2, kinds => '{implied,constant}')), '{zip -> state,-> currency}',
          'kinds are chosen before top');

-- Independent fields: some nearly keys, some skewed, and most with few values.
CREATE FUNCTION kinds_by_luck(rows int) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    DROP TABLE IF EXISTS luck;
    EXECUTE format('CREATE TABLE luck AS SELECT %s FROM generate_series(1, %s)',
                   (SELECT string_agg(format('floor(%s * random() ^ %s) AS c%s', 2 + k ^ 2 * rows / 100, 1 + k % 3 * 4, k), ', ')
                    FROM generate_series(0, 19) k), rows);
    RETURN QUERY SELECT kind FROM cod3_rules('luck', max_error => 0.3, top => 5000);
END $$;
SET client_min_messages = warning;
SELECT setseed(0.5) \gset
SELECT is(ARRAY[count(*) FILTER (WHERE kind = 'accident') > 1000, count(*) FILTER (WHERE kind IN ('rule', 'implied')) = 0],
          '{t,t}', 'luck gives many accidents and no rule')
FROM unnest('{8,15,30,60,120,500,2000}'::int[]) AS rows, kinds_by_luck(rows) AS kind;
RESET client_min_messages;
CREATE VIEW few AS SELECT i, i % 4 AS a, i % 2 AS b FROM generate_series(1, 24) i;
SELECT is(array(SELECT kind FROM unnest('{8,24}'::int[]) AS n, cod3_rules('few', filter => 'i <= ' || n) WHERE rule = 'a -> b'),
          '{accident,rule}', 'more rows make a rule of an accident');

-- The same gaps, as NULLs and as placeholders of several types.  NA among countries is no gap.
CREATE TABLE gaps AS
SELECT CASE WHEN i % 7 > 0 THEN 'z' || i % 20 END AS zip, CASE WHEN i % 11 > 0 THEN 'Town ' || i % 10 END AS town,
       CASE WHEN i % 13 > 0 THEN i % 5 + 0.5::float8 END AS rate, (ARRAY['NA', 'DE'])[1 + i % 2] AS country,
       jsonb_build_object('it''s', CASE WHEN i % 9 > 0 THEN i % 4 END) AS doc, point(i, 0) AS spot, i
FROM generate_series(1, 400) i;
UPDATE gaps SET town = 'Town 1' WHERE i = 40;
CREATE TABLE marked AS
SELECT coalesce(zip, (ARRAY['', 'N/A', ' '])[1 + i % 3]) AS zip, coalesce(town, '-') AS town, coalesce(rate, 'NaN') AS rate,
       country, CASE WHEN i % 9 > 0 THEN doc ELSE '{"it''s": "null"}' END AS doc, spot, i
FROM gaps;
SELECT results_eq(format(query, 'marked', nulls), format(query, 'gaps', nulls), 'placeholders are NULLs that are ' || nulls)
FROM (VALUES ('SELECT rule, error, support, score, kind FROM cod3_rules(%L, max_error => 0.3, nulls => %L)')) AS q (query),
     unnest('{ignore,equal,distinct}'::text[]) AS nulls;
SELECT is(filter, $$(zip = 'N/A' OR zip = ' ' OR zip = '') IS NOT TRUE$$, 'a filter says which rows were left out')
FROM cod3_rules('marked') WHERE rule = 'zip -> country';
SELECT is_empty($$SELECT FROM cod3_rules('gaps') WHERE filter IS NOT NULL$$, 'if any were');
SELECT is(ARRAY[count(filter) > 10, bool_and(c.error = r.error)], '{t,t}', 'with it, a check gives the same error')
FROM cod3_rules('marked') r, cod3_check('marked', rule, filter) c;
SELECT cod3_attach('marked') \gset
SELECT lives_ok($$SELECT cod3_watch('marked', rule, rule, filter => filter) FROM cod3_rules('marked', top => 8)$$,
                'and a watch takes it');
SELECT isnt_empty($$SELECT FROM cod3_rules('marked') WHERE rule = 'i -> country' AND filter IS NULL$$, 'NA is a country');
SELECT is(count(*), 1::bigint, 'a rule that blanks would hide') FROM cod3_rules('marked', kinds => '{rule}') WHERE rule = 'zip -> town';

CREATE TABLE routes AS SELECT i % 7 AS origin, i % 11 AS dest, abs(hashint4(i % 77)) % 30 AS miles
FROM generate_series(1, 1000) i;
SELECT is(rule, 'origin, dest -> miles', 'two fields on the left') FROM cod3_rules('routes', top => 1);

SELECT results_eq($$SELECT * FROM cod3_violations('t', 'zip -> city', filter => 'id <= 80')$$,
                  $$VALUES ('{"zip": 0}'::jsonb, '{"Albny": 1, "Albany": 1}'::jsonb, 2::bigint,
                            'SELECT * FROM public.t WHERE zip = ''0'' AND (id <= 80)')$$,
                  'a violation, whose query keeps the filter');
SELECT results_eq($$SELECT lhs_values, rhs_counts, rows FROM cod3_violations('t', 'unique(near_key)')$$,
                  $$VALUES ('{"near_key": 990}'::jsonb, NULL::jsonb, 11::bigint)$$, 'duplicates');

CREATE TABLE documents (doc jsonb);
INSERT INTO documents VALUES ('{"k": "it''s \\", "v": 5}'), ('{"k": "it''s \\", "v": "5"}'),
    ('{"k": "it''s \\", "v": "null"}'), ('{"k": "it''s \\", "v": {}}'), ('{"k": 2, "v": 1}');
SELECT results_eq($$SELECT rhs_counts, count_of(query)
                    FROM cod3_violations('documents', 'doc.k -> doc.v', nulls => 'equal')$$,
                  $$VALUES ('{"5": 1, "\"5\"": 1, "null": 1, "\"null\"": 1}'::jsonb, 4::bigint)$$,
                  'values that read alike stay apart');

CREATE VIEW quoted AS SELECT to_jsonb(text) AS v FROM unnest(ARRAY['"5"', '5', '""5""']) AS text UNION ALL SELECT '5';
SELECT is(array(SELECT jsonb_object_keys(rhs_counts) FROM cod3_violations('quoted', '-> v')),
          ARRAY['5', '"5"', '""5""', '"""5"""'], 'even if they have quotes of their own');

SELECT cod3_attach('t', 'recent', exclude => '{noise}', filter => 'zip < 20', window_by => 'id', window_rows => 480);
SELECT results_eq($$SELECT lhs_values, rows, count_of(query) FROM cod3_violations('t', 'zip -> city')$$,
                  $$VALUES ('{"zip": 1}'::jsonb, 24::bigint, 24::bigint)$$, 'a monitor''s filter and window');
SELECT is(array(SELECT rule FROM cod3_rules('t', exclude => '{city}') WHERE rule ~ 'state|noise|city'),
          '{-> state}', 'and its fields, which exclude narrows');

SELECT refuses(format('SELECT %s', call), code, call) FROM (VALUES
    ($$cod3_rules(NULL)$$, '22023'),
    ($$cod3_rules('t', max_error => 1.5)$$, '22023'),
    ($$cod3_rules('t', max_error => 'NaN')$$, '22023'),
    ($$cod3_rules('t', max_lhs => -1)$$, '22023'),
    ($$cod3_rules('t', top => 0)$$, '22023'),
    ($$cod3_rules('t', nulls => 'none')$$, '22023'),
    ($$cod3_rules('t', kinds => '{rules}')$$, '22023'),
    ($$cod3_rules('t', kinds => '{}')$$, '22023'),
    ($$cod3_rules('t', exclude => '{citty}')$$, '42703'),
    ($$cod3_rules('routes', exclude => '{citty}')$$, '42703'),
    ($$cod3_relevance(NULL)$$, '22023'),
    ($$cod3_violations('t', NULL)$$, '22023'),
    ($$cod3_violations('t', 'zip city')$$, '22023'),
    ($$cod3_violations('t', 'schema')$$, '22023'),
    ($$cod3_repairs('t', rules => '{schema}')$$, '22023'),
    ($$cod3_violations('t', 'zip -> citty')$$, '42703'),
    ($$cod3_violations('t', 'zip -> noise')$$, '42703'),
    ($$cod3_violations('documents', 'doc.k -> doc.w')$$, '42703'),
    ($$cod3_repairs(NULL)$$, '22023'),
    ($$cod3_repairs('t', rules => '{}')$$, '22023'),
    ($$cod3_repairs('t', rules => '{NULL}')$$, '22023'),
    ($$cod3_repairs('t', rules => '{zip ->}')$$, '22023'),
    ($$cod3_repairs('t', rules => '{unique(zip)}')$$, '22023'),
    ($$cod3_repairs('t', rules => '{zip -> citty}')$$, '42703'),
    ($$cod3_repairs('t', rules => '{zip -> city}', exclude => '{zip}')$$, '42703'),
    ($$cod3_repairs('documents', rules => '{doc.k -> doc.w}')$$, '42703'),
    ($$cod3_repairs('t', min_confidence => -0.1)$$, '22023'),
    ($$cod3_cleaned(NULL::t, min_confidence => 50)$$, '22023'),
    ($$cod3_cleaned(1)$$, '22023'),
    ($$cod3_advice(NULL)$$, '22023'),
    ($$cod3_attach('routes', clean => true, clean_rules => '{origin}')$$, '22023'),
    ($$cod3_attach('routes', clean => true, clean_rules => '{origin -> mile}')$$, '42703')
) AS cases (call, code);

CREATE TABLE wide AS
SELECT (SELECT jsonb_object_agg('k' || k, i * k % 3 + i % 2) FROM generate_series(1, 700) k) AS doc
FROM generate_series(1, 4) i;
SELECT refuses($$SELECT cod3_rules('wide')$$, '54000', 'too many possible rules', '1 for max_lhs');
CREATE TABLE sparse AS
SELECT (SELECT jsonb_object_agg('k' || kind || '_' || k, CASE k WHEN 1 THEN i % 4 WHEN 2 THEN i % 2 ELSE i END)
        FROM generate_series(1, 7) k) AS doc
FROM generate_series(1, 100) kind, generate_series(1, 20) i;
SELECT is(rule, 'doc.k100_1 -> doc.k100_2', 'but as many paths are fine where few share a row')
FROM cod3_rules('sparse', top => 1);
SET cod3.max_memory = '1MB';
CREATE VIEW long AS SELECT i FROM generate_series(1, 200000) i;
SELECT is_empty($$SELECT cod3_repairs('long')$$, 'rows that do not fit are judged all the same');

SELECT * FROM finish();
ROLLBACK;
