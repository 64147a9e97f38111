-- The queries of the Stream view.  With no as_of, they read the present window.

-- query: panes
SELECT coalesce(json_agg(p ORDER BY pane_start), '[]')
FROM jsonb_to_record($1) AS a(rel regclass, monitor text),
	@extschema@.cod3_panes(a.rel, a.monitor) AS p;

-- followup: panes
-- The present window, and the ten slides before it.
SELECT string_agg(format('%s %s', query, $1 -> 'arguments'), E'\n')
	|| format(E'\nslides %s', $1 -> 'arguments' || '{"take": 11}')
FROM unnest('{support, clusters, afds, queries, summary}'::text[]) AS query;

-- query: slides
-- The latest ones, and more if that is needed to step back from as_of.
WITH a AS MATERIALIZED (
	SELECT * FROM jsonb_to_record($1) AS (rel regclass, monitor text, as_of timestamptz, take int)
), slide AS (
	SELECT s.*, row_number() OVER later AS age, lag(pane_start) OVER later AS next_start
	FROM a, @extschema@.cod3_slides(a.rel, a.monitor) AS s
	WINDOW later AS (ORDER BY pane_start DESC)
)
SELECT coalesce(jsonb_agg(to_jsonb(slide) - 'age' - 'next_start' ORDER BY pane_start), '[]')
FROM a, slide WHERE age <= coalesce(take, 60) OR next_start >= as_of;

-- followup: slides
SELECT string_agg(format('%s %s', query, ($1 -> 'arguments') - 'take' || to_jsonb(slide)), E'\n')
FROM (SELECT pane_start AS as_of FROM jsonb_to_recordset($1 #> '{reply, data}') AS (pane_start text)
		ORDER BY pane_start::timestamptz DESC OFFSET 1) AS slide,
	unnest('{support, clusters, afds, queries, summary}'::text[]) AS query;

-- query: support
SELECT coalesce(json_agg(s), '[]')
FROM jsonb_to_record($1) AS a(rel regclass, monitor text, as_of timestamptz),
	@extschema@.cod3_support(a.rel, a.monitor, a.as_of) AS s;

-- query: clusters
SELECT coalesce(json_agg(p ORDER BY cluster), '[]')
FROM jsonb_to_record($1) AS a(rel regclass, monitor text, as_of timestamptz),
	@extschema@.cod3_profile(a.rel, a.monitor, a.as_of) AS p;

-- query: afds
-- For each left side, its right sides and their strengths.
SELECT coalesce(json_object_agg(lhs, strengths), '{}')
FROM (SELECT lhs, json_object_agg(rhs, trunc(strength::numeric, 3)) AS strengths
	FROM jsonb_to_record($1) AS a(rel regclass, monitor text, as_of timestamptz),
		@extschema@.cod3_afds(a.rel, a.monitor, a.as_of)
	GROUP BY lhs) AS field;

-- query: queries
SELECT coalesce(json_agg(q), '[]')
FROM (SELECT q.*
	FROM jsonb_to_record($1) AS a(rel regclass, monitor text, as_of timestamptz),
		@extschema@.cod3_queries(a.rel, a.monitor, a.as_of) WITH ORDINALITY AS q
	ORDER BY chosen DESC, ordinality LIMIT 6) AS q;

-- query: summary
-- The largest groups.
WITH found AS MATERIALIZED (
	SELECT s.*
	FROM jsonb_to_record($1) AS a(rel regclass, monitor text, as_of timestamptz),
		@extschema@.cod3_summary(a.rel, a.monitor, a.as_of) AS s
)
SELECT json_build_object('total', (SELECT count(*) FROM found), 'page', coalesce(json_agg(page), '[]'))
FROM (TABLE found ORDER BY rows DESC, group_values LIMIT 100) AS page;

-- query: alter
SELECT 'true'
FROM jsonb_to_record($1) AS a(rel regclass, monitor text, window_size interval, slide interval,
		group_size int, alpha float8, state_capacity float8),
	@extschema@.cod3_alter(a.rel, a.monitor, window_size => a.window_size, slide => a.slide,
		group_size => a.group_size, alpha => a.alpha, state_capacity => a.state_capacity);

-- query: mark
-- Gives a field one mark or none.  The other fields' marks are read here, since the page's may be
-- old.  An empty list goes back to the default.
WITH a AS MATERIALIZED (
	SELECT * FROM jsonb_to_record($1) AS (rel regclass, monitor text, field text, mark text)
), marked AS (
	SELECT setting, name
	FROM a JOIN @extschema@.cod3_monitors USING (rel, monitor),
		unnest('{mandatory, hidden}'::text[]) AS setting,
		jsonb_array_elements_text(settings -> setting) AS name
	WHERE name <> field
	UNION ALL SELECT mark, field FROM a
), lists AS (
	SELECT array_agg(name) FILTER (WHERE setting = 'mandatory') AS mandatory,
		array_agg(name) FILTER (WHERE setting = 'hidden') AS hidden
	FROM marked
)
SELECT 'true'
FROM a, lists, @extschema@.cod3_alter(a.rel, a.monitor,
	array_remove(ARRAY[CASE WHEN mandatory IS NULL THEN 'mandatory' END,
		CASE WHEN hidden IS NULL THEN 'hidden' END], NULL),
	mandatory => mandatory, hidden => hidden);

-- query: sources
SELECT coalesce(json_agg(s ORDER BY source), '[]') FROM (SELECT source, enabled, rate FROM @sources@ t) s;

-- query: steer
UPDATE @sources@ t SET enabled = coalesce(a.enabled, t.enabled), rate = t.rate * coalesce(a.factor, 1)
FROM jsonb_to_record($1) AS a(source text, enabled bool, factor float8)
WHERE t.source = a.source
RETURNING 'true';
