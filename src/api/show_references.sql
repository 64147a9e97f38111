-- The references between tables.

CREATE OR REPLACE FUNCTION cod3_references(
	rels regclass[] = NULL, evidence text = 'all', min_score float8 = NULL,
	from_rels regclass[] = NULL, min_support float8 = 0.8)
RETURNS TABLE (
	from_rel regclass, from_fields text[], to_rel regclass, to_fields text[], score float8,
	overlap float8, orphans bigint, declared bool, features jsonb, join_sql text, orphans_sql text)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_references IS 'the fields that refer to keys, declared or not, with their orphans and a JOIN for each';
