
-- What a monitor has recorded.

CREATE OR REPLACE FUNCTION cod3_history(rel regclass, monitor text = NULL, since timestamptz = NULL)
RETURNS TABLE (changed_at timestamptz, change text, lhs text[], rhs text, evidence jsonb)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_history IS 'the dependencies that a monitor has gained and lost, and the rows that broke them';

CREATE OR REPLACE FUNCTION cod3_schema_changes(rel regclass, monitor text = NULL, since timestamptz = NULL)
RETURNS TABLE (changed_at timestamptz, field text, change text, old_type text, new_type text)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_schema_changes IS 'the fields that have come to a monitor, left it or changed type';

CREATE OR REPLACE FUNCTION cod3_fd_counts(rel regclass, monitor text = NULL, since timestamptz = NULL)
RETURNS TABLE (changed_at timestamptz, rows bigint, fds bigint)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_fd_counts IS 'how many rows and dependencies a monitor had at each change of its answer';

CREATE OR REPLACE FUNCTION cod3_stability(
	rel regclass, monitor text = NULL, since timestamptz = NULL, until timestamptz = NULL)
RETURNS TABLE (lhs text[], rhs text, held float8)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_stability IS 'the share of a period for which each dependency was minimal';
