
-- How sample_rows reads a large table.

CREATE OR REPLACE FUNCTION cod3.scattered_rows(internal)
RETURNS tsm_handler
AS 'MODULE_PATHNAME', 'cod3_scattered_rows' LANGUAGE c;
COMMENT ON FUNCTION cod3.scattered_rows IS
	'Handles a TABLESAMPLE method that reads only the pages of the rows that it picks.';
