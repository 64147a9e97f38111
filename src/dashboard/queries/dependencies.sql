-- The queries of the Dependencies view.

-- query: dependencies
-- A page of those that have each word in the left side, the right side or either.  A snapshot gives
-- no page size, gets the smallest 10,000, and searches those for itself.
WITH a AS MATERIALIZED (
	SELECT * FROM jsonb_to_record($1) AS (rel regclass, monitor text, skip bigint, take int)
), pattern AS MATERIALIZED (
	SELECT side, array_agg('%' || regexp_replace(lower(word), '[%_\\]', '\\\&', 'g') || '%') AS words
	FROM jsonb_each($1 -> 'words') AS w(side, list), jsonb_array_elements_text(list) AS word
	GROUP BY side
), found AS MATERIALIZED (
	SELECT lhs, rhs, ordinality
	FROM a, @extschema@.cod3_fds(a.rel, a.monitor, wait => false) WITH ORDINALITY
	WHERE NOT EXISTS (TABLE pattern) OR (
		lower(rhs) LIKE ALL ((SELECT words FROM pattern WHERE side = 'right')::text[])
		AND lower(array_to_string(lhs, ' '))
			LIKE ALL ((SELECT words FROM pattern WHERE side = 'left')::text[])
		AND lower(array_to_string(lhs || rhs, ' '))
			LIKE ALL ((SELECT words FROM pattern WHERE side = 'either')::text[])) IS NOT FALSE
)
SELECT json_build_object(
	'total', (SELECT count(*) FROM found),
	'page', coalesce(json_agg(lhs || rhs ORDER BY ordinality), '[]'))
FROM (SELECT * FROM found ORDER BY ordinality
	OFFSET (SELECT skip FROM a) LIMIT (SELECT coalesce(take, 10000) FROM a)) AS page;

-- query: counts
-- Of each 300th of the history, only the least, the greatest and the last count.
WITH point AS (
	SELECT changed_at, fds, c.rows, width_bucket(extract(epoch FROM changed_at),
		extract(epoch FROM min(changed_at) OVER ()), extract(epoch FROM max(changed_at) OVER ()) + 1,
		300) AS bucket
	FROM jsonb_to_record($1) AS a(rel regclass, monitor text),
		@extschema@.cod3_fd_counts(a.rel, a.monitor) AS c
), ranked AS (
	SELECT *, 1 IN (
		row_number() OVER (PARTITION BY bucket ORDER BY fds),
		row_number() OVER (PARTITION BY bucket ORDER BY fds DESC),
		row_number() OVER (PARTITION BY bucket ORDER BY changed_at DESC)) AS kept
	FROM point
)
SELECT coalesce(json_agg(json_build_array(changed_at, fds, rows) ORDER BY changed_at), '[]')
FROM ranked WHERE kept;

-- query: breaks
-- The pairs of rows that broke something lately, and a few of their victims.  History repeats a
-- pair for each victim, which on a wide table is gigabytes.  So this looks less far back there,
-- groups by a hash, and reads again for the pairs that it keeps.
WITH a AS MATERIALIZED (
	SELECT rel, monitor, (SELECT changed_at FROM @extschema@.cod3_fd_counts(rel, monitor)
		ORDER BY changed_at DESC OFFSET least(100, 100000000 / (1 + m.fields * m.fds)) LIMIT 1) AS since
	FROM jsonb_to_record($1) AS (rel regclass, monitor text)
		LEFT JOIN @extschema@.cod3_monitors m USING (rel, monitor)
), victim AS MATERIALIZED (
	SELECT changed_at, jsonb_hash_extended(evidence, 0) AS hash, lhs || rhs AS fields, ordinality
	FROM a, @extschema@.cod3_history(a.rel, a.monitor, a.since) WITH ORDINALITY
	WHERE change = 'violated'
), pair AS MATERIALIZED (
	SELECT changed_at, count(*) AS total,
		(array_agg(to_jsonb(fields) ORDER BY cardinality(fields), ordinality))[:5] AS broken,
		row_number() OVER (ORDER BY changed_at DESC, min(cardinality(fields)), min(ordinality)) AS place
	FROM victim GROUP BY changed_at, hash ORDER BY place LIMIT 20
), wanted AS MATERIALIZED (
	SELECT h.changed_at, to_jsonb(lhs || rhs) AS fields, evidence
	FROM a, @extschema@.cod3_history(a.rel, a.monitor, (SELECT coalesce(min(changed_at), now()) FROM pair)) h
	WHERE change = 'violated' AND to_jsonb(lhs || rhs) = ANY (ARRAY(SELECT broken[1] FROM pair))
)
SELECT coalesce(jsonb_agg(to_jsonb(p) || jsonb_build_object('evidence', evidence, 'key', (
	SELECT array_agg(CASE WHEN evidence -> 0 ? attname THEN attname ELSE to_json(attname)::text END ORDER BY attnum)
	FROM a, pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
	WHERE conrelid = a.rel AND contype = 'p')) ORDER BY place), '[]')
FROM pair p LEFT JOIN wanted w ON (w.changed_at, w.fields) = (p.changed_at, p.broken[1]);

-- query: watches
SELECT coalesce(json_agg(w ORDER BY w.holds IS FALSE DESC, w.name), '[]')
FROM jsonb_to_record($1) AS a(rel regclass, monitor text)
	JOIN @extschema@.cod3_watches w USING (rel, monitor);

-- followup: watches
WITH watch AS (
	SELECT *, coalesce(substring(rule, '^(schema)$'), substring(rule, '^([a-z_ ]+?) ?[(]'), 'dependency') AS kind
	FROM jsonb_to_recordset($1 #> '{reply, data}')
		AS (rel text, name text, rule text, nulls text, holds bool, evidence jsonb)
)
SELECT string_agg(format('%s %s', query, arguments), E'\n')
FROM watch,
	LATERAL (SELECT $1 -> 'arguments' || jsonb_build_object('watch', name, 'rule', rule, 'nulls', nulls)) AS a(whole),
	LATERAL (VALUES
		('violations', whole, NOT holds AND kind NOT IN ('schema', 'row_count', 'fresh')),
		('repairs', whole, NOT holds AND kind = 'dependency'),
		('conflict_keys', jsonb_build_object('rel', rel, 'watch', name),
			evidence IS NOT NULL AND kind IN ('dependency', 'unique'))) AS q(query, arguments, wanted)
WHERE wanted;

-- query: conflict_keys
-- For each row of a watch's evidence, the keys of two rows that have its values.  The statement is
-- made of the catalog's names and quoted values.  A field is a column's name, bare or in quotes, and
-- then perhaps a path.
--
-- It must not run the owner's code as this role, so it leaves out the watch's filter.  A constant of a
-- domain, an array or a composite may run checks, and an enum may have a cast to json.  So only plain
-- scalars are compared with a constant, which takes a domain's base type, and the rest go by their text.
WITH a AS MATERIALIZED (
	SELECT rel, evidence, set_config('search_path', reset_val, true)
	FROM pg_settings s, jsonb_to_record($1) AS a(rel regclass, watch text)
		JOIN @extschema@.cod3_watches w USING (rel)
	WHERE w.name = a.watch AND s.name = 'search_path'
), attribute AS (
	SELECT attname, attnum, typoutput IN ('json_out'::regproc, 'jsonb_out'::regproc) AS is_document,
		typcategory IN ('B', 'D', 'I', 'N', 'S', 'T') OR typoutput = 'uuid_out'::regproc AS is_plain
	FROM a JOIN pg_attribute ON attrelid = rel JOIN pg_type t ON t.oid = atttypid
), key AS (
	SELECT coalesce(string_agg(format(CASE WHEN is_plain THEN '%1$L, t.%1$I' ELSE '%1$L, pg_catalog.concat(t.%1$I)' END,
		attname), ', ' ORDER BY attnum), $$'ctid', t.ctid$$) AS members
	FROM a, pg_constraint JOIN attribute ON attnum = ANY (conkey)
	WHERE conrelid = a.rel AND contype = 'p'
), wanted AS (
	SELECT rel, shown, string_agg(CASE
		WHEN is_document THEN format(
			'coalesce(pg_catalog.jsonb_path_query_first(t.%I::pg_catalog.jsonb, %L, silent => true), ''null'')'
			' OPERATOR(pg_catalog.=) %L', attname, 'strict $' || parts[2], value)
		WHEN attname IS NULL OR parts[2] <> '' THEN 'false'
		WHEN NOT is_plain THEN format('pg_catalog.format(''%%L'', t.%I) OPERATOR(pg_catalog.=) %L',
			attname, quote_nullable(value #>> '{}'))
		WHEN value = 'null' THEN format('t.%I IS NULL', attname)
		ELSE format('t.%I OPERATOR(pg_catalog.=) %L', attname, value #>> '{}') END, ' AND ') AS conditions
	FROM a, LATERAL (SELECT DISTINCT jsonb_array_elements(evidence)) AS e(shown), jsonb_each(shown) AS f(field, value),
		regexp_match(field, '^("(?:[^"\\]|\\.)*"|[^.[]*)(.*)$') AS parts
		LEFT JOIN attribute ON attname = CASE WHEN parts[1] LIKE '"%' THEN parts[1]::jsonb #>> '{}' ELSE parts[1] END
	GROUP BY rel, shown
)
SELECT coalesce(json_agg(json_build_object('values', shown, 'keys', ARRAY(
	SELECT found::json FROM XMLTABLE('/table/row' PASSING query_to_xml(
		format('SELECT pg_catalog.json_build_object(%s) AS found FROM %s t WHERE %s LIMIT 2', members, rel, conditions),
		false, false, '') COLUMNS found text)))), '[]')
FROM wanted, key;

-- query: rules
-- Among hundreds of fields, weighing the pairs too would take many times as long.
WITH a AS MATERIALIZED (
	SELECT rel, monitor, CASE WHEN 150 < CASE WHEN settings ? 'slide'
		THEN (SELECT count(*) FROM @extschema@.cod3_support(rel, monitor)) ELSE fields END
		THEN 1 ELSE 2 END AS max_lhs
	FROM jsonb_to_record($1) AS (rel regclass, monitor text)
		LEFT JOIN @extschema@.cod3_monitors USING (rel, monitor)
)
SELECT json_build_object('max_lhs', (SELECT max_lhs FROM a), 'total', count(*), 'page', coalesce(json_agg(r), '[]'))
FROM a, @extschema@.cod3_rules(a.rel, a.monitor, max_lhs => a.max_lhs,
	kinds => '{rule, implied, constant}') AS r;

-- followup: rules
-- Each rule takes two more reads of the table, so only the first ten that have exceptions.
SELECT string_agg(format('%s %s', query, $1 -> 'arguments' || to_jsonb(r)), E'\n')
FROM (SELECT rule FROM jsonb_to_recordset($1 #> '{reply, data, page}') AS (rule text, error float8)
		WHERE error > 0 LIMIT 10) AS r,
	unnest('{violations, repairs}'::text[]) AS query;

-- query: violations
-- A watch goes by its name.  Its rule and filter are the owner's code, and as arguments would run as this role.
WITH found AS MATERIALIZED (
	SELECT v.*
	FROM jsonb_to_record($1) AS a(rel regclass, monitor text, rule text, watch text, nulls text),
		@extschema@.cod3_violations(a.rel, CASE WHEN a.watch IS NULL THEN a.rule END, a.monitor,
			nulls => a.nulls, watch => a.watch) AS v
)
SELECT json_build_object('total', (SELECT count(*) FROM found), 'page', coalesce(json_agg(page), '[]'))
FROM (TABLE found LIMIT 100) AS page;

-- query: repairs
-- The surest of each kind, under one rule or else under those that cod3 finds.
WITH found AS MATERIALIZED (
	SELECT r.*, row_number() OVER (PARTITION BY kind ORDER BY confidence DESC, row_key, field) AS place
	FROM jsonb_to_record($1) AS a(rel regclass, monitor text, rule text, watch text),
		@extschema@.cod3_repairs(a.rel, a.monitor, rules => nullif(ARRAY[a.rule], '{NULL}'),
			watch => a.watch) AS r
)
SELECT json_build_object(
	'total', count(*),
	'kinds', (SELECT json_object_agg(kind, total)
		FROM (SELECT kind, count(*) AS total FROM found GROUP BY kind) AS k),
	'page', coalesce(json_agg(repair ORDER BY place) FILTER (WHERE place <= 50), '[]'))
FROM found AS repair;
