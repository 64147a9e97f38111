-- Rows for the tests of shards, and calls whose answers must be those of a local copy.
CREATE TYPE mood AS ENUM ('low', 'high');
CREATE DOMAIN short AS varchar(40);

-- "tenant" is what the rows are spread by.  The other columns make groups of all sizes.
CREATE FUNCTION random_rows(seed int, count int)
RETURNS TABLE (
	tenant int, id int, token short, pair bigint, zip int, city text, price numeric, mood mood,
	weight float8, day date, same text, doc jsonb)
LANGUAGE sql AS $$
	SELECT setseed(seed / 100.0);
	SELECT i / 5, i,
		CASE WHEN random() > 0.01 THEN 'it''s \ ' || CASE WHEN random() < 0.01 THEN i / 2 ELSE i END END,
		CASE WHEN random() > 0.02 THEN i % (count / 2) END,
		nullif(zip, 0),
		CASE WHEN random() > 0.01 THEN 'city ' || CASE WHEN random() < 0.01 THEN -1 ELSE zip / 2 END END,
		CASE WHEN random() < 0.01 THEN 7 ELSE i % (count / 2) / 3 END,
		CASE WHEN zip % 2 = 0 THEN 'low'::mood ELSE 'high' END,
		CASE WHEN zip = 1 THEN 'NaN' ELSE i % (count / 2) / 7.0::float8 END,
		date '2020-01-01' + i / 5 / 3, 'same',
		CASE WHEN random() < 0.05 THEN '{"zip": {}}'
			ELSE jsonb_build_object('zip', zip, 'at', jsonb_build_object('city', nullif(zip / 2 + i / (count - 3), 3))) END
	FROM (SELECT i, floor(random() * 12)::int AS zip FROM generate_series(1, count) i) zips
$$;

CREATE TABLE plain AS SELECT * FROM random_rows(1, 600) ORDER BY tenant % 3, id;

-- Each call has %1$L for its table.
CREATE VIEW rule_calls AS
SELECT format('%s(%%1$L, %L, nulls => %L, filter => %L)', function, rule, nulls, filter) AS call
FROM (VALUES ('cod3_check'), ('cod3_violations')) functions (function), (
	SELECT rule, nulls, CASE WHEN hashtext(rule || nulls) & 3 = 0 THEN 'id > 90 AND city <> ''x\''' END
	FROM unnest('{"zip -> city", "pair -> price", "zip, pair -> weight", "weight, mood -> zip", "tenant -> city",
			"tenant -> day", "-> same", "-> city", "unique(token)", "unique(id)", "unique(pair, city)",
			"unique(tenant, zip)", "doc.zip -> doc.at.city", "unique(tenant, doc.zip)"}'::text[]) rule,
		unnest('{equal, distinct, ignore}'::text[]) nulls
	UNION ALL
	VALUES ('not_null(city)', 'ignore', NULL), ('not_null(doc.at.city)', 'ignore', 'id < 300'),
		('check(100 / zip > 20)', 'ignore', NULL), ('check(100 / (zip - 1) > 20)', 'ignore', 'zip > 1'),
		('check(city ~ ''^city [0-9]$'')', 'ignore', NULL), ('zip -> city', 'ignore', 'id < 0'),
		('unique(token)', 'equal', 'id < 0')
) rules (rule, nulls, filter)
UNION ALL
VALUES ('cod3_check(%1$L, ''row_count(1, 500)'')'), ('cod3_check(%1$L, ''zip -> city'', max_error => 0.1)');

CREATE VIEW discovery_calls AS
SELECT format('%s(%%1$L, %s, nulls => %L)', function, arguments, nulls) AS call
FROM unnest('{cod3_discover, cod3_discover_keys}'::text[]) function, unnest('{equal, distinct}'::text[]) nulls,
	unnest(ARRAY['''{tenant, token, pair, price, same}''', '''{id, zip, city, mood, day}'', filter => ''id > 90''']) arguments;

CREATE FUNCTION answer(call text, rel text, in_order bool) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	answer text;
BEGIN
	EXECUTE format('SELECT string_agg(r::text, E''\n'' %s) FROM %s r',
		CASE WHEN NOT in_order THEN 'ORDER BY r::text' END, format(call, rel)) INTO answer;
	RETURN replace(answer, 'public.' || rel, 'the table');
END
$$;

CREATE FUNCTION differs(call text, rel text, in_order bool = true) RETURNS bool
RETURN answer(call, rel, in_order) IS DISTINCT FROM answer(call, 'plain', in_order);

-- A field's example is its first value, and distributed rows have no order.
CREATE FUNCTION schema_of(rel regclass, filter text = NULL) RETURNS SETOF jsonb LANGUAGE sql AS $$
	SELECT to_jsonb(s) - 'example' FROM cod3_schema(rel, filter => filter) s
$$;

CREATE VIEW distributed_calls AS
TABLE rule_calls UNION ALL TABLE discovery_calls
UNION ALL VALUES ('schema_of(%1$L)'), ('schema_of(%1$L, ''zip > 3'')');
