-- The fields that identify a row.

CREATE OR REPLACE FUNCTION cod3_identifiers(
	rel regclass, monitor text = NULL, min_support float8 = 0.8, max_size int = 3,
	filter text = NULL, sample_rows bigint = NULL)
RETURNS TABLE (fields text[], score float8, selected bool, features jsonb)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_identifiers IS
	'Ranks the combinations of fields that tell a relation''s rows apart.';
