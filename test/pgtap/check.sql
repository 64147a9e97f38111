-- cod3_check against brute force, and what it refuses.
\ir helpers/errors.sql
\ir helpers/rules.sql
SELECT plan(282);
SELECT setseed(0.7) \gset

CREATE FUNCTION ids_of(query text) RETURNS int[] LANGUAGE plpgsql AS $$
DECLARE
    ids int[];
BEGIN
    EXECUTE format('SELECT array(SELECT id FROM (%s) AS q ORDER BY id)', query) INTO ids;
    RETURN ids;
END $$;

CREATE VIEW all_match AS
SELECT is(ROW(got.holds, got.error, got.rows_checked, got.violating_rows::int, ids_of(got.query))::text,
          ROW(wanted.error <= 0.25, wanted.error, wanted.rows_checked, cardinality(violating), violating)::text,
          concat_ws('; ', (SELECT count(*) || ' rows' FROM t), rule, nulls, filter))
FROM rules, cod3_check('t', rule, filter, nulls, max_error => 0.25) AS got, oracle_check(rules) AS wanted;

TABLE all_match;
INSERT INTO t (doc) VALUES ('{"x": 1}');
SELECT format('INSERT INTO t SELECT FROM generate_series(1, %s)', more), 'TABLE all_match'
FROM unnest('{1,2,4,8,200}'::int[]) AS more \gexec

SELECT refuses(format($$SELECT cod3_check('t', %L)$$, rule), '22023', format('the rule %L', rule))
FROM unnest(ARRAY['', 'a b', 'a ->', '->', 'a -> b -> c', 'a -> b, c', 'a,, b -> c', 'a -> a', 'unique()', 'unique(a',
                  'schema', 'doc.items[*].x -> a', NULL]) AS rule;
SELECT refuses(format($$SELECT cod3_check('t', %L)$$, rule), '42703', format('the rule %L', rule))
FROM unnest(ARRAY['z -> a', 'unique(a, z)', 'a -> doc.y']) AS rule;
SELECT refuses(format($$SELECT cod3_check('t', 'a -> b', %s)$$, argument), '22023', argument)
FROM unnest(ARRAY[$$nulls => 'skip'$$, 'max_error => -0.1', 'max_error => 1.5', $$max_error => 'NaN'$$]) AS argument;
SELECT is(cod3_check('t', 'a -> b', NULL, NULL, NULL), cod3_check('t', E' a,a\n->b '), 'defaults, spaces and repeats');

CREATE TABLE "odd t" (id int, "a -> b" int, "x, y" text, r int, conflicts point, "città" json);
INSERT INTO "odd t" VALUES (1, 1, 'p', 1, '(1,1)', '{"it''s": 1}'), (2, 1, 'q', 1, '(1,2)', '{"it''s": 2}'),
                           (3, 2, 'q', 2, '(1,2)', '{"it''s": 2}');
SELECT is(ids_of(query), '{1,2}', 'odd names and types in ' || rule)
FROM unnest(ARRAY['"a -> b" -> "x, y"', 'r -> conflicts', 'r -> "città"."it''s"', 'UNIQUE (r)']) AS rule,
     cod3_check('"odd t"', rule);
SELECT is(ids_of(query), '{1,2}', 'a view') FROM cod3_check('flat', '-> id', 'id < 3');

CREATE ROLE check_reader;
GRANT SELECT (a, b) ON t TO check_reader;
SET ROLE check_reader;
SELECT is(holds, false, 'the rule''s columns suffice') FROM cod3_check('t', 'a -> b');
SELECT refuses($$SELECT cod3_check('t', 'a -> c')$$, '42501', 'a hidden column in the rule');
SELECT refuses($$SELECT cod3_check('t', 'a -> b', 'c = 1')$$, '42501', 'or in the filter');
RESET ROLE;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY one ON t USING (b = '1');
SET ROLE check_reader;
SELECT is(holds, true, 'row security limits the rows') FROM cod3_check('t', 'a -> b');
RESET ROLE;

DROP OWNED BY check_reader;
DROP ROLE check_reader;
SELECT * FROM finish();
