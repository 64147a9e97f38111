-- The queries of the Health view, and of the progress that any view shows.

-- query: health
-- All that the verdict rests on is in this one reply, so that its parts are of one moment.  A problem
-- is a watch that does not hold or has an open incident.  The gravest 100 are listed, and all counted.
WITH watch AS MATERIALIZED (
	SELECT w.*, opened_at, worst_error, i.evidence AS last_evidence, acknowledged_by, note,
		CASE WHEN NOT holds THEN 'broken' WHEN holds AND opened_at IS NULL THEN 'holds' ELSE 'unknown' END
			AS verdict
	FROM @extschema@.cod3_watches w
		LEFT JOIN @extschema@.cod3_incidents i ON (i.rel, i.name) = (w.rel, w.name) AND closed_at IS NULL
), tally AS (
	SELECT rel, count(*) FILTER (WHERE verdict = 'holds') AS holding,
		count(*) FILTER (WHERE verdict = 'broken') AS broken,
		count(*) FILTER (WHERE verdict = 'unknown') AS unknown,
		count(opened_at) AS incidents, count(acknowledged_by) AS acknowledged
	FROM watch GROUP BY rel ORDER BY rel::text
), problem AS (
	SELECT rel, name, monitor, rule, filter, nulls, max_error, severity, holds, reason, error,
		coalesce(evidence, last_evidence) AS evidence, opened_at, worst_error, acknowledged_by, note,
		NOT pg_is_in_recovery() AND pg_has_role((SELECT relowner FROM pg_class WHERE oid = rel), 'USAGE')
			AS may_acknowledge
	FROM watch WHERE verdict <> 'holds'
	ORDER BY verdict, opened_at IS NULL, acknowledged_by IS NOT NULL, severity, opened_at DESC, rel::text, name
	LIMIT 100
), laggard AS (
	SELECT rel, monitor, state, phase, progress, last_error, extract(epoch FROM lag) AS lag
	FROM @extschema@.cod3_monitors
	WHERE state <> 'live' OR coalesce(lag >= '10 s', NOT pg_is_in_recovery())
	ORDER BY state <> 'failed', rel::text, monitor
)
SELECT json_build_object(
	'now', now(),
	'tables', (SELECT coalesce(json_agg(tally), '[]') FROM tally),
	'problems', (SELECT coalesce(json_agg(problem), '[]') FROM problem),
	'laggards', (SELECT coalesce(json_agg(laggard), '[]') FROM laggard),
	'guard_sql', format('SELECT * FROM %s.cod3_guard()',
		(SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'cod3')));

-- followup: health
SELECT string_agg(format('%s %s', query, arguments), E'\n')
FROM (
	SELECT 'table_rules' AS query, jsonb_build_object('rel', rel) AS arguments
	FROM jsonb_to_recordset($1 #> '{reply, data, tables}') AS (rel text)
	UNION ALL
	SELECT 'incidents', jsonb_build_object('rel', rel, 'name', name)
	FROM jsonb_to_recordset($1 #> '{reply, data, problems}') AS (rel text, name text)
	UNION ALL VALUES ('incidents', '{}'::jsonb)) AS next;

-- query: incidents
-- The latest that have closed, of one watch or of all.
WITH found AS MATERIALIZED (
	SELECT i.*
	FROM jsonb_to_record($1) AS a(rel regclass, name text), @extschema@.cod3_incidents i
	WHERE closed_at IS NOT NULL AND (a.rel IS NULL OR (i.rel, i.name) = (a.rel, a.name))
)
SELECT json_build_object('total', (SELECT count(*) FROM found), 'page', coalesce(json_agg(page), '[]'))
FROM (TABLE found ORDER BY closed_at DESC, rel, name LIMIT 20) AS page;

-- query: table_rules
SELECT coalesce(jsonb_agg(to_jsonb(w) - 'evidence' ORDER BY holds IS TRUE, holds IS NULL, name), '[]')
FROM jsonb_to_record($1) AS a(rel regclass) JOIN @extschema@.cod3_watches w USING (rel);

-- query: acknowledge
-- Only the incident that was on the screen: a later one of the same watch has not been seen.
SELECT to_json(count(@extschema@.cod3_acknowledge(rel, name, nullif(a.note, ''))))
FROM jsonb_to_record($1) AS a(rel regclass, name text, opened_at timestamptz, note text)
	JOIN @extschema@.cod3_incidents i USING (rel, name, opened_at)
WHERE closed_at IS NULL;

-- query: progress
-- What one of this role's queries is doing.  Each begins with its name, as this one does.
SELECT json_build_object(
	'phase', p.phase, 'progress', p.progress, 'rel', p.rel, 'is_blocked', s.wait_event_type = 'Lock',
	'seconds', extract(epoch FROM clock_timestamp() - s.query_start))
FROM jsonb_to_record($1) AS a(query text, rel text),
	pg_stat_activity s LEFT JOIN @extschema@.cod3_progress p USING (pid)
WHERE s.datname = current_database() AND s.usename = session_user AND s.state = 'active'
	AND s.leader_pid IS NULL AND starts_with(s.query, format(E'-- query: %s\n', a.query))
	AND (p.rel::text <> a.rel AND a.query <> 'suggestions') IS NOT TRUE
ORDER BY p.pid IS NULL, s.query_start DESC LIMIT 1;
