
-- What a monitor has recorded.

CREATE OR REPLACE FUNCTION cod3_history(rel regclass, monitor text = NULL, since timestamptz = NULL)
RETURNS TABLE (changed_at timestamptz, change text, lhs text[], rhs text, evidence jsonb)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_history IS
	'Lists the dependencies that a monitor has gained and lost, with the rows that broke them.';

CREATE OR REPLACE FUNCTION cod3_schema_changes(rel regclass, monitor text = NULL, since timestamptz = NULL)
RETURNS TABLE (changed_at timestamptz, field text, change text, old_type text, new_type text)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_schema_changes IS
	'Lists the fields of a monitor that were added, removed or given another type.';

CREATE OR REPLACE FUNCTION cod3_fd_counts(rel regclass, monitor text = NULL, since timestamptz = NULL)
RETURNS TABLE (changed_at timestamptz, rows bigint, fds bigint)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_fd_counts IS
	'Returns how many rows and dependencies a monitor had at each change of its answer.';

CREATE OR REPLACE FUNCTION cod3_stability(
	rel regclass, monitor text = NULL, since timestamptz = NULL, until timestamptz = NULL)
RETURNS TABLE (lhs text[], rhs text, held float8)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_stability IS
	'Returns the share of a period for which each dependency of a monitor was minimal.';
