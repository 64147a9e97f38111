-- The queries of the Tables view.  Those that read a table restore the role's own search path,
-- which a row security policy may need.

-- query: tables
-- The tables that can be read, from the catalog alone and with no lock.  A table stands for its partitions.
-- "rows" is the planner's estimate.  A new table has only the count of inserted rows, or NULL.
-- "changes" moves with every write.  TRUNCATE shows only in the number of the file.
WITH path AS MATERIALIZED (
	SELECT current_schemas(false) AS schemas, set_config('search_path', 'pg_catalog, pg_temp', true)
	FROM (SELECT set_config('search_path', reset_val, true)
		FROM pg_settings WHERE name = 'search_path' OFFSET 0) AS restored
), readable AS (
	SELECT c.oid, format('%I.%I', nspname, relname) AS rel, relname AS name, nspname AS schema,
		nspname = ANY ((SELECT schemas FROM path)::name[]) AS on_path,
		obj_description(c.oid, 'pg_class') AS comment, size.*, fields.*,
		row_security_active(c.oid) AS has_hidden_rows
	FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace,
		LATERAL (
			WITH RECURSIVE family AS (
				SELECT c.oid AS member UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = member
			)
			SELECT nullif(sum(CASE WHEN reltuples > 0 THEN reltuples::bigint
					ELSE pg_stat_get_live_tuples(p.oid) END), 0) AS rows,
				sum(p.relfilenode::bigint + pg_stat_get_tuples_inserted(p.oid) + pg_stat_get_tuples_updated(p.oid)
					+ pg_stat_get_tuples_deleted(p.oid)) AS changes,
				current_setting('block_size')::bigint * coalesce(sum(relpages + coalesce(
					(SELECT relpages FROM pg_class t WHERE t.oid = p.reltoastrelid), 0)), 0) AS bytes
			FROM pg_class p
			WHERE relkind <> 'p' AND p.oid = ANY (ARRAY(TABLE family))) AS size,
		LATERAL (
			SELECT coalesce(array_agg(attname ORDER BY attnum), '{}') AS columns,
				bool_or(NOT has_column_privilege(c.oid, attnum, 'SELECT')) IS TRUE AS has_hidden_columns,
				bool_or((SELECT typoutput FROM pg_type t WHERE t.oid = atttypid)
					IN ('json_out'::regproc, 'jsonb_out'::regproc)) IS TRUE AS has_documents
			FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) AS fields
	WHERE relkind IN ('r', 'p') AND NOT relispartition AND relpersistence <> 't'
		AND nspname NOT IN ('pg_catalog', 'information_schema', 'cod3')
		AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
)
SELECT coalesce(json_agg(readable ORDER BY NOT on_path, schema, rel), '[]') FROM readable;

-- followup: tables
-- Suggestions for one table read the others too, so a snapshot takes them for many at once.
WITH listed AS (
	SELECT * FROM jsonb_to_recordset($1 #> '{reply, data}')
		AS (rel text, schema text, on_path bool, has_documents bool,
			has_hidden_rows bool, has_hidden_columns bool)
), next AS (
	SELECT query, jsonb_build_object('rel', rel) AS arguments
	FROM listed, LATERAL (VALUES
		('definition', true), ('profile', NOT has_hidden_columns),
		('identifiers', NOT has_hidden_columns), ('kinds', NOT has_hidden_columns), ('flatten', has_documents AND NOT has_hidden_columns),
		('normalize', NOT has_hidden_columns AND NOT has_hidden_rows)) AS q(query, wanted)
	WHERE wanted
	UNION ALL
	SELECT DISTINCT 'suggestions', CASE WHEN on_path THEN '{}' ELSE jsonb_build_object('schema', schema) END
	FROM listed
)
SELECT string_agg(format('%s %s', query, arguments), E'\n') FROM next;

-- query: definition
-- What was declared: the columns with their comments, and the constraints of the table and on it.
-- The size is the true one, since a table that was just loaded has no statistics.
WITH RECURSIVE family AS (
	SELECT ($1 ->> 'rel')::regclass::oid AS member
	UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = member
)
SELECT json_build_object(
	'bytes', (SELECT sum(pg_table_size(member)) FROM family),
	'guard_sql', format('SELECT * FROM %s.cod3_guard(%L)',
		(SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'cod3'), ARRAY[rel]),
	'columns', (SELECT coalesce(json_agg(json_build_object(
			'name', attname, 'type', format_type(atttypid, atttypmod), 'not_null', attnotnull,
			'comment', col_description(rel, attnum)) ORDER BY attnum), '[]')
		FROM pg_attribute WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped),
	'constraints', (SELECT coalesce(json_agg(json_build_object(
			'name', conname, 'definition', pg_get_constraintdef(oid, true))
			ORDER BY position(contype::text IN 'pufcx'), conname), '[]')
		FROM pg_constraint WHERE conrelid = rel AND conparentid = 0 AND contype IN ('p', 'u', 'f', 'c', 'x')),
	'referred_by', ARRAY(SELECT DISTINCT conrelid::regclass::text
		FROM pg_constraint WHERE confrelid = rel AND conparentid = 0 ORDER BY 1))
FROM jsonb_to_record($1) AS a(rel regclass);

-- query: profile
-- This is about the whole table, whatever monitors it has.
WITH a AS MATERIALIZED (
	SELECT rel, sample_rows, set_config('search_path', reset_val, true)
	FROM pg_settings, jsonb_to_record($1) AS a(rel regclass, sample_rows bigint) WHERE name = 'search_path'
)
SELECT json_build_object(
	'total', count(*),
	'page', coalesce(jsonb_agg(to_jsonb(s) - '{example, expression, typed_expression, row_expression}'::text[]), '[]'))
FROM a, @extschema@.cod3_schema(a.rel, monitor => '', sample_rows => a.sample_rows) AS s;

-- query: kinds
WITH a AS MATERIALIZED (
	SELECT rel, set_config('search_path', reset_val, true)
	FROM pg_settings, jsonb_to_record($1) AS a(rel regclass) WHERE name = 'search_path'
), found AS MATERIALIZED (
	SELECT k.* FROM a, @extschema@.cod3_kinds(a.rel) AS k
)
SELECT json_build_object(
	'total', (SELECT count(*) FROM found), 'rows', (SELECT sum(rows) FROM found),
	'page', coalesce(json_agg(page), '[]'))
FROM (TABLE found LIMIT 50) AS page;

-- query: suggestions
-- For one table, or for those on the search path, to which "schema" adds one.
WITH a AS MATERIALIZED (
	SELECT nullif(ARRAY[rel], '{NULL}') AS rels,
		set_config('search_path', concat_ws(', ', quote_ident(schema), nullif(reset_val, '')), true)
	FROM pg_settings, jsonb_to_record($1) AS a(rel regclass, schema text) WHERE name = 'search_path'
)
SELECT coalesce(jsonb_agg(to_jsonb(s) || jsonb_build_object(
	'rel', (pg_identify_object('pg_class'::regclass, s.rel, 0)).identity)), '[]')
FROM a, @extschema@.cod3_suggest(a.rels) AS s;

-- query: flatten
-- The new schema is named after the table, cut so that the name fits in any encoding.
WITH a AS MATERIALIZED (
	SELECT rel, materialize, set_config('search_path', reset_val, true),
		(SELECT CASE WHEN octet_length(relname) <= 58 THEN relname ELSE left(relname, 14) END
			FROM pg_class WHERE oid = rel) || '_flat' AS target
	FROM pg_settings, jsonb_to_record($1) AS a(rel regclass, materialize bool) WHERE name = 'search_path'
)
SELECT coalesce(jsonb_agg(to_jsonb(f) - 'columns'), '[]')
FROM a, @extschema@.cod3_flatten(a.rel, a.target, a.materialize IS TRUE) AS f;

-- query: normalize
WITH a AS MATERIALIZED (
	SELECT rel, sample_rows, set_config('search_path', reset_val, true),
		(SELECT CASE WHEN octet_length(relname) <= 56 THEN relname ELSE left(relname, 14) END
			FROM pg_class WHERE oid = rel) || '_normal' AS target
	FROM pg_settings, jsonb_to_record($1) AS a(rel regclass, sample_rows bigint) WHERE name = 'search_path'
)
SELECT coalesce(json_agg(n), '[]')
FROM a, @extschema@.cod3_normalize(a.rel, a.target, sample_rows => a.sample_rows) AS n;
