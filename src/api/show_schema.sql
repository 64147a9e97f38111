-- The fields of tables and documents.

CREATE OR REPLACE FUNCTION cod3_schema(
	rel regclass, monitor text = NULL, min_support float8 = 0.8, filter text = NULL,
	sample_rows bigint = NULL)
RETURNS TABLE (
	field text, type text, hidden_type text, types jsonb, support float8, required bool, depth int,
	distinct_values bigint, example text, expression text)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_schema IS 'every column and document path of a relation, with its types and support';
