
-- The fields of tables and documents, their identifiers, and the references between them.

CREATE OR REPLACE FUNCTION cod3_schema(
	rel regclass, monitor text = NULL, min_support float8 = 0.8, filter text = NULL,
	sample_rows bigint = NULL)
RETURNS TABLE (
	field text, type text, hidden_type text, types jsonb, support float8, required bool, depth int,
	distinct_values bigint, example text, expression text)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_schema IS 'every column and document path of a relation, with its types and support';

CREATE OR REPLACE FUNCTION cod3_identifiers(
	rel regclass, monitor text = NULL, min_support float8 = 0.8, max_size int = 3,
	filter text = NULL, sample_rows bigint = NULL)
RETURNS TABLE (fields text[], score float8, selected bool, features jsonb)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_identifiers IS 'the unique combinations of a relation''s fields, most like an identifier first';

CREATE OR REPLACE FUNCTION cod3_references(
	rels regclass[] = NULL, evidence text = 'all', min_score float8 = NULL,
	from_rels regclass[] = NULL, min_support float8 = 0.8)
RETURNS TABLE (
	from_rel regclass, from_fields text[], to_rel regclass, to_fields text[], score float8,
	overlap float8, orphans bigint, declared bool, features jsonb, join_sql text, orphans_sql text)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_references IS 'the fields that refer to keys, declared or not, with their orphans and a JOIN for each';
