
-- Profiles and the adaptive query.  Without a monitor that has a slide, all rows are one pane.

CREATE OR REPLACE FUNCTION cod3_panes(rel regclass, monitor text = NULL)
RETURNS TABLE (pane_start timestamptz, pane_end timestamptz, rows bigint, in_window bool)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_panes IS 'Counts the rows in each pane of a monitor''s window.';

CREATE OR REPLACE FUNCTION cod3_slides(rel regclass, monitor text = NULL)
RETURNS TABLE (
	pane_start timestamptz, pane_end timestamptz, rows bigint, window_start timestamptz,
	window_rows bigint)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_slides IS
	'Lists the past positions of a monitor''s window that as_of can read, oldest first.';

CREATE OR REPLACE FUNCTION cod3_profile(rel regclass, monitor text = NULL, as_of timestamptz = NULL)
RETURNS TABLE (
	cluster int, rows bigint, share float8, fields jsonb, similarity jsonb, change text,
	kind_field text, kinds jsonb)
AS 'MODULE_PATHNAME', 'cod3_profile_0_2' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_profile IS
	'Groups the rows of a window or relation into clusters, by the fields that they have.';

CREATE OR REPLACE FUNCTION cod3_profile_0_1(rel regclass, monitor text = NULL, as_of timestamptz = NULL)
RETURNS TABLE (cluster int, rows bigint, share float8, fields jsonb, similarity jsonb, change text)
AS 'MODULE_PATHNAME', 'cod3_profile' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_profile_0_1 IS
	'Keeps cod3_profile as release 0.1.0 declared it, for the views that use it.';

CREATE OR REPLACE FUNCTION cod3_cluster_of(rel regclass, doc jsonb, monitor text = NULL)
RETURNS int
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_cluster_of IS 'Returns the cluster of cod3_profile that is nearest to a document.';

CREATE OR REPLACE FUNCTION cod3_support(rel regclass, monitor text = NULL, as_of timestamptz = NULL)
RETURNS TABLE (field text, support float8, previous float8)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_support IS
	'Returns the share of a window''s rows that have each field, now and one slide earlier.';

CREATE OR REPLACE FUNCTION cod3_afds(
	rel regclass, monitor text = NULL, as_of timestamptz = NULL, min_strength float8 = 0)
RETURNS TABLE (lhs text, rhs text, strength float8)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_afds IS
	'Lists the approximate dependencies between pairs of a window''s fields, with their strengths.';

CREATE OR REPLACE FUNCTION cod3_queries(rel regclass, monitor text = NULL, as_of timestamptz = NULL)
RETURNS TABLE (
	group_by text[], representativeness float8, continuity float8, score float8, stored bool,
	chosen bool, pane_groups bigint, fits bool)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_queries IS 'Ranks the GROUP BY queries that could summarize a window.';

CREATE OR REPLACE FUNCTION cod3_summary(rel regclass, monitor text = NULL, as_of timestamptz = NULL)
RETURNS TABLE (group_values jsonb, rows bigint, measures jsonb)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_summary IS 'Returns the result of the query that cod3_queries has chosen.';
