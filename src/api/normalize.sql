
-- From a wide table to third normal form.

CREATE OR REPLACE FUNCTION cod3_normalize(
	rel regclass, target text, max_error float8 = 0.01, exclude text[] = NULL, sample_rows bigint = NULL)
RETURNS TABLE (name text, role text, reason text, statement text)
AS 'MODULE_PATHNAME', 'cod3_normalize' LANGUAGE c VOLATILE ROWS 20;
COMMENT ON FUNCTION cod3_normalize IS
	'Writes the SQL that copies a relation into tables in third normal form, in a new schema.';
