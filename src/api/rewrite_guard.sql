
CREATE OR REPLACE FUNCTION cod3.guard_rewrite()
RETURNS event_trigger
AS 'MODULE_PATHNAME', 'cod3_guard_rewrite' LANGUAGE c;
COMMENT ON FUNCTION cod3.guard_rewrite IS
	'Keeps a monitored table from an access method under which its writes would fail.';

DROP EVENT TRIGGER IF EXISTS cod3_guard_rewrites;
CREATE EVENT TRIGGER cod3_guard_rewrites ON table_rewrite
EXECUTE FUNCTION cod3.guard_rewrite();
ALTER EVENT TRIGGER cod3_guard_rewrites ENABLE ALWAYS;
