
-- Windows.  The first two functions give a path's key, for an index that a window can use.

CREATE OR REPLACE FUNCTION cod3_time(value jsonb)
RETURNS timestamptz
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_time IS 'Reads a time from a JSON value as window_size does, or returns null.';

CREATE OR REPLACE FUNCTION cod3_ordinal(value jsonb)
RETURNS jsonb
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_ordinal IS 'Returns the key by which window_rows orders a JSON value, or null.';

CREATE OR REPLACE FUNCTION cod3_replay(
	rel regclass, window_by text, window_size interval = NULL, window_rows bigint = NULL,
	step_rows int = 1, fields text[] = NULL, exclude text[] = NULL, max_lhs int = NULL,
	nulls text = 'equal', filter text = NULL, details bool = false, window_format text = NULL)
RETURNS TABLE (
	step bigint, up_to text, rows bigint, fds bigint, gained bigint, lost bigint, details jsonb)
AS 'MODULE_PATHNAME', 'cod3_replay_0_2' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_replay IS
	'Slides a window over stored rows, and reports how their dependencies change at each step.';

CREATE OR REPLACE FUNCTION cod3_replay_0_1(
	rel regclass, window_by text, window_size interval = NULL, window_rows bigint = NULL,
	step_rows int = 1, fields text[] = NULL, exclude text[] = NULL, max_lhs int = NULL,
	nulls text = 'equal', filter text = NULL, details bool = false)
RETURNS TABLE (
	step bigint, up_to text, rows bigint, fds bigint, gained bigint, lost bigint, details jsonb)
AS 'MODULE_PATHNAME', 'cod3_replay' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_replay_0_1 IS
	'Keeps cod3_replay as release 0.1.0 declared it, for the views that use it.';
