-- The queries of the Relationships view.  With no schema, they cover the role's own search path.

-- query: schemas
-- The tables that can be read, by schema.  A partitioned table stands for its partitions.
WITH path AS MATERIALIZED (
	SELECT current_schemas(false) AS schemas
	FROM (SELECT set_config('search_path', reset_val, true)
		FROM pg_settings WHERE name = 'search_path' OFFSET 0) AS restored
), readable AS (
	SELECT nspname, format('%I.%I', nspname, relname) AS rel, relname,
		current_setting('block_size')::bigint * coalesce((SELECT sum(relpages)
			FROM pg_partition_tree(c.oid) JOIN pg_class p ON p.oid = relid WHERE isleaf), relpages) AS bytes
	FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
	WHERE relkind IN ('r', 'p') AND NOT relispartition AND relpersistence <> 't'
		AND nspname NOT IN ('pg_catalog', 'information_schema', 'cod3')
		AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
), schema AS (
	SELECT nspname AS name, nspname = ANY ((TABLE path)::name[]) AS on_path, sum(bytes) AS bytes,
		array_agg(rel ORDER BY relname) AS tables
	FROM readable GROUP BY nspname
)
SELECT coalesce(json_agg(schema ORDER BY name), '[]') FROM schema;

-- followup: schemas
SELECT string_agg(format('identifiers %s', jsonb_build_object('rel', rel)), E'\n')
FROM jsonb_to_recordset($1 #> '{reply, data}') AS (on_path bool, tables text[]), unnest(tables) AS rel
WHERE on_path;

-- query: references
-- The search path chooses the tables.  It changes only after this statement's names were resolved.
WITH a AS MATERIALIZED (
	SELECT set_config('search_path', coalesce(quote_ident($1 ->> 'schema'), reset_val), true),
		NULL::regclass[] AS rels
	FROM pg_settings WHERE name = 'search_path'
)
SELECT coalesce(jsonb_agg(to_jsonb(r) || jsonb_build_object(
	'from_rel', (pg_identify_object('pg_class'::regclass, from_rel, 0)).identity,
	'to_rel', (pg_identify_object('pg_class'::regclass, to_rel, 0)).identity)), '[]')
FROM a, @extschema@.cod3_references(a.rels) AS r;

-- query: identifiers
-- A table with monitors can only be read through one, so this takes the one that leaves out least.
-- A row security policy may need the role's own search path.
WITH a AS MATERIALIZED (
	SELECT rel, monitor, is_narrow, set_config('search_path', reset_val, true)
	FROM pg_settings, jsonb_to_record($1) AS a(rel regclass)
		LEFT JOIN LATERAL (
			SELECT monitor, settings ?| '{fields, exclude, filter, window_by}' AS is_narrow
			FROM @extschema@.cod3_monitors m WHERE m.rel = a.rel
			ORDER BY is_narrow, rows DESC NULLS LAST, monitor LIMIT 1) AS m ON true
	WHERE name = 'search_path'
)
SELECT json_build_object(
	'within', (SELECT monitor FROM a WHERE is_narrow),
	'total', count(*), 'page', coalesce(json_agg(i), '[]'))
FROM (SELECT i.* FROM a, @extschema@.cod3_identifiers(a.rel, a.monitor) AS i WHERE i.selected LIMIT 10) AS i;
