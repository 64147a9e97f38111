-- The fields of tables and documents.

CREATE OR REPLACE FUNCTION cod3_schema(
	rel regclass, monitor text = NULL, min_support float8 = 0.8, filter text = NULL,
	sample_rows bigint = NULL)
RETURNS TABLE (
	field text, type text, hidden_type text, types jsonb, support float8, required bool, depth int,
	distinct_values bigint, example text, expression text, format text, placeholders bigint,
	misfits bigint, typed_expression text, minimum text, maximum text, top_values jsonb,
	pattern text, each text, row_expression text)
AS 'MODULE_PATHNAME', 'cod3_schema_0_2' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_schema IS
	'Returns every column and document path of a relation, with a profile of its values.';

CREATE OR REPLACE FUNCTION cod3_schema_0_1(
	rel regclass, monitor text = NULL, min_support float8 = 0.8, filter text = NULL,
	sample_rows bigint = NULL)
RETURNS TABLE (
	field text, type text, hidden_type text, types jsonb, support float8, required bool, depth int,
	distinct_values bigint, example text, expression text)
AS 'MODULE_PATHNAME', 'cod3_schema' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_schema_0_1 IS
	'Keeps cod3_schema as release 0.1.0 declared it, for the views that use it.';
