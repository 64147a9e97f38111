
-- The state of the monitors.

CREATE OR REPLACE FUNCTION cod3.monitors()
RETURNS TABLE (
	rel regclass, monitor text, state text, capture text, rows bigint, fields int, fds bigint,
	lag interval, memory_bytes bigint, changes bigint, rebuilds bigint, worker_pid int,
	last_error text, keys bigint, phase text, progress float8, published_at timestamptz,
	case1 bigint, case2 bigint, case3 bigint, case4 bigint, settings jsonb,
	unreadable_rows bigint, unreadable_example text, blocker_pid int, unreadable_cause text)
AS 'MODULE_PATHNAME', 'cod3_monitors' LANGUAGE c VOLATILE ROWS 10;
COMMENT ON FUNCTION cod3.monitors IS 'Returns the rows of cod3_monitors.';

CREATE OR REPLACE FUNCTION cod3.monitors_0_1()
RETURNS TABLE (
	rel regclass, monitor text, state text, capture text, rows bigint, fields int, fds bigint,
	lag interval, memory_bytes bigint, changes bigint, rebuilds bigint, worker_pid int,
	last_error text, keys bigint, phase text, progress float8, published_at timestamptz,
	case1 bigint, case2 bigint, case3 bigint, case4 bigint, settings jsonb,
	unreadable_rows bigint, unreadable_example text, blocker_pid int)
AS 'MODULE_PATHNAME', 'cod3_monitors' LANGUAGE c VOLATILE ROWS 10;
COMMENT ON FUNCTION cod3.monitors_0_1 IS
	'Keeps cod3.monitors as release 0.1.0 declared it, for the views that use it.';

CREATE OR REPLACE VIEW cod3_monitors AS SELECT * FROM cod3.monitors();
COMMENT ON VIEW cod3_monitors IS 'Shows the state of each monitor whose answer the current user may read.';
