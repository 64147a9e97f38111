
-- The calls that are under way.

CREATE OR REPLACE FUNCTION cod3.progress()
RETURNS TABLE (pid int, function text, rel regclass, phase text, progress float8)
AS 'MODULE_PATHNAME', 'cod3_progress' LANGUAGE c VOLATILE ROWS 10;
COMMENT ON FUNCTION cod3.progress IS 'Returns the rows of cod3_progress.';

CREATE OR REPLACE VIEW cod3_progress AS SELECT * FROM cod3.progress();
COMMENT ON VIEW cod3_progress IS
	'Shows the phase and progress of each cod3 call that is running in this database.';
