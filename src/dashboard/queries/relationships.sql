-- The queries of the Relationships view.

-- query: declared_keys
-- Those of the tables that can be read.  A partitioned table stands for its partitions.  A name that
-- is not a plain word is written as cod3 writes a field's.
WITH key AS (
	SELECT contype, conrelid::regclass AS from_rel, confrelid::regclass AS to_rel, pairs.*,
		has_schema_privilege(relnamespace, 'USAGE') AND has_any_column_privilege(conrelid, 'SELECT') AS is_readable
	FROM pg_constraint JOIN pg_class c ON c.oid = conrelid, LATERAL (
		SELECT array_agg(CASE WHEN f.attname ~ '^[A-Za-z_][A-Za-z0-9_]*$' THEN f.attname::text
				ELSE to_json(f.attname)::text END ORDER BY place) AS from_fields,
			array_agg(CASE WHEN t.attname ~ '^[A-Za-z_][A-Za-z0-9_]*$' THEN t.attname::text
				ELSE to_json(t.attname)::text END ORDER BY place) AS to_fields,
			string_agg('f.' || quote_ident(f.attname) || ' = t.' || quote_ident(t.attname), ' AND ' ORDER BY place) AS condition
		FROM unnest(conkey, confkey) WITH ORDINALITY AS u(referring, referred, place)
			JOIN pg_attribute f ON (f.attrelid, f.attnum) = (conrelid, referring)
			LEFT JOIN pg_attribute t ON (t.attrelid, t.attnum) = (confrelid, referred)) AS pairs
	WHERE contype IN ('p', 'f') AND conparentid = 0 AND NOT relispartition AND relpersistence <> 't'
		AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'cod3')
)
SELECT json_build_object(
	'primary', coalesce(json_object_agg(from_rel::text, from_fields) FILTER (WHERE contype = 'p'), '{}'),
	'foreign', coalesce(json_agg(json_build_object(
		'from_rel', from_rel, 'from_fields', from_fields, 'to_rel', to_rel, 'to_fields', to_fields, 'declared', true,
		'join_sql', format(E'SELECT f.*, t.*\nFROM %s f\nJOIN %s t ON %s', from_rel, to_rel, condition))
		ORDER BY from_rel::text, from_fields) FILTER (WHERE contype = 'f'), '[]'))
FROM key WHERE is_readable;

-- query: references
-- Among "rels", or the tables of "schemas", or else those of all schemas.  Schemas are given as a search
-- path, since cod3 reads a table that it finds there as its owner, and one that is named as this role.
-- The path changes only after this statement's names were resolved.
WITH a AS MATERIALIZED (
	SELECT rels, set_config('search_path', concat_ws(', ',
		(SELECT nullif(reset_val, '') FROM pg_settings WHERE name = 'search_path' AND schemas IS NULL),
		(SELECT string_agg(quote_ident(nspname), ', ' ORDER BY nspname) FROM pg_namespace
			WHERE rels IS NULL AND coalesce(nspname = ANY (schemas),
				nspname !~ '^pg_' AND nspname NOT IN ('information_schema', 'cod3')))), true)
	FROM jsonb_to_record($1) AS (rels regclass[], schemas text[])
)
SELECT coalesce(jsonb_agg(to_jsonb(r) || jsonb_build_object(
	'from_rel', (pg_identify_object('pg_class'::regclass, from_rel, 0)).identity,
	'to_rel', (pg_identify_object('pg_class'::regclass, to_rel, 0)).identity)), '[]')
FROM a, @extschema@.cod3_references(a.rels) AS r;

-- query: identifiers
-- A row security policy may need the role's own search path.
WITH a AS MATERIALIZED (
	SELECT rel, sample_rows, set_config('search_path', reset_val, true)
	FROM pg_settings, jsonb_to_record($1) AS a(rel regclass, sample_rows bigint) WHERE name = 'search_path'
)
SELECT json_build_object('total', count(*), 'page', coalesce(json_agg(i), '[]'))
FROM (SELECT i.* FROM a, @extschema@.cod3_identifiers(a.rel, monitor => '', sample_rows => a.sample_rows) AS i
	WHERE i.selected LIMIT 10) AS i;
