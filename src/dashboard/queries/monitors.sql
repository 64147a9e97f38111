-- The queries of the Monitors view.
--
-- Each query in this folder takes its arguments as one JSON object, $1, and returns one JSON value.
-- A followup lists what a snapshot needs next; see export.c.

-- query: monitors
-- Every view asks this, so it also tells the page whether the database is there.
WITH broken AS MATERIALIZED (
	SELECT rel, monitor, count(*) FILTER (WHERE NOT holds) AS broken_watches, max(since) AS verdicts_at
	FROM @extschema@.cod3_watches GROUP BY rel, monitor
)
SELECT jsonb_build_object(
	'database', current_database(),
	'role', current_user,
	'now', now(),
	'standby', pg_is_in_recovery(),
	'monitors', coalesce(jsonb_agg(to_jsonb(m) || jsonb_build_object(
		'oid', m.rel::oid,
		'revision', jsonb_build_array(m.changes, m.rebuilds, m.rows, m.settings),
		'verdicts_at', verdicts_at,
		'lag', extract(epoch FROM m.lag),
		'broken_watches', coalesce(broken_watches, 0)) ORDER BY m.rel::text, m.monitor), '[]'))
FROM @extschema@.cod3_monitors m LEFT JOIN broken USING (rel, monitor);

-- followup: monitors
-- A monitor that only serves a watched foreign key has no view.
WITH monitor AS (
	SELECT jsonb_build_object('rel', rel, 'monitor', monitor) AS arguments, settings
	FROM jsonb_to_recordset($1 #> '{reply, data, monitors}')
		AS (rel text, monitor text, state text, settings jsonb)
	WHERE rel IS NOT NULL AND state <> 'failed' AND monitor !~ '^key of .* [0-9a-f]{8}$'
), next AS (
	SELECT query, arguments
	FROM monitor, LATERAL (VALUES
		('rules', true), ('repairs', true), ('watches', true), ('panes', settings ? 'slide'),
		('dependencies', settings -> 'fds' = 'true'), ('counts', settings -> 'fds' = 'true'),
		('breaks', settings -> 'fds' = 'true')) AS q(query, wanted)
	WHERE wanted
	UNION ALL VALUES ('health', '{}'::jsonb), ('tables', '{}'), ('declared_keys', '{}'), ('references', '{}')
)
SELECT string_agg(format('%s %s', query, arguments), E'\n') FROM next;
