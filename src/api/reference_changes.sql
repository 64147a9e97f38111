
-- The history of the references that monitors keep.

CREATE OR REPLACE FUNCTION cod3_reference_changes(since timestamptz = NULL)
RETURNS TABLE (
	changed_at timestamptz, change text, from_rel regclass, from_fields text[], to_rel regclass,
	to_fields text[], kind text, from_filter text, score float8)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_reference_changes IS
	'Lists the references that monitors with refs have gained and lost, oldest first.';
