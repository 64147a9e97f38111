-- The references between tables.

CREATE OR REPLACE FUNCTION cod3_references(
	rels regclass[] = NULL, evidence text = 'all', min_score float8 = NULL,
	from_rels regclass[] = NULL, min_support float8 = 0.8)
RETURNS TABLE (
	from_rel regclass, from_fields text[], to_rel regclass, to_fields text[], score float8,
	overlap float8, orphans bigint, declared bool, features jsonb, join_sql text, orphans_sql text,
	kind text, from_filter text)
AS 'MODULE_PATHNAME', 'cod3_references_0_2' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_references IS
	'Finds the fields that refer to keys, declared or not, and gives their orphans and a JOIN for each.';

CREATE OR REPLACE FUNCTION cod3_references_0_1(
	rels regclass[] = NULL, evidence text = 'all', min_score float8 = NULL,
	from_rels regclass[] = NULL, min_support float8 = 0.8)
RETURNS TABLE (
	from_rel regclass, from_fields text[], to_rel regclass, to_fields text[], score float8,
	overlap float8, orphans bigint, declared bool, features jsonb, join_sql text, orphans_sql text)
AS 'MODULE_PATHNAME', 'cod3_references' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_references_0_1 IS
	'Keeps cod3_references as release 0.1.0 declared it, for the views that use it.';
