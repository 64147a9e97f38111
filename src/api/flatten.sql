
-- From documents to typed views or tables.

CREATE OR REPLACE FUNCTION cod3_flatten(
	rel regclass, target text, materialize bool = false, latest_by text = NULL, filter text = NULL,
	key text[] = NULL, by_kind bool = true)
RETURNS TABLE (name text, role text, parent text, columns jsonb, statement text)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE ROWS 20;
COMMENT ON FUNCTION cod3_flatten IS
	'Writes the SQL for typed views or tables that hold every value of a relation''s documents.';
