
-- Discovery from scratch, on any relation.

CREATE OR REPLACE FUNCTION cod3_discover(
	rel regclass, fields text[] = NULL, exclude text[] = NULL, max_lhs int = NULL,
	nulls text = 'equal', max_error float8 = 0, filter text = NULL, min_support float8 = 0,
	sample_rows bigint = NULL, each text = NULL)
RETURNS TABLE (lhs text[], rhs text, error float8)
AS 'MODULE_PATHNAME', 'cod3_discover_0_2' LANGUAGE c VOLATILE SUPPORT cod3.answer_support;
COMMENT ON FUNCTION cod3_discover IS 'Reads a relation and returns all its minimal functional dependencies.';

CREATE OR REPLACE FUNCTION cod3_discover_0_1(
	rel regclass, fields text[] = NULL, exclude text[] = NULL, max_lhs int = NULL,
	nulls text = 'equal', max_error float8 = 0, filter text = NULL, min_support float8 = 0,
	sample_rows bigint = NULL)
RETURNS TABLE (lhs text[], rhs text, error float8)
AS 'MODULE_PATHNAME', 'cod3_discover' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_discover_0_1 IS
	'Keeps cod3_discover as release 0.1.0 declared it, for the views that use it.';

CREATE OR REPLACE FUNCTION cod3_discover_keys(
	rel regclass, fields text[] = NULL, exclude text[] = NULL, max_size int = NULL,
	nulls text = 'equal', max_error float8 = 0, filter text = NULL, min_support float8 = 0,
	sample_rows bigint = NULL, each text = NULL)
RETURNS TABLE (fields text[], error float8)
AS 'MODULE_PATHNAME', 'cod3_discover_keys_0_2' LANGUAGE c VOLATILE SUPPORT cod3.answer_support;
COMMENT ON FUNCTION cod3_discover_keys IS 'Reads a relation and returns all its minimal keys.';

CREATE OR REPLACE FUNCTION cod3_discover_keys_0_1(
	rel regclass, fields text[] = NULL, exclude text[] = NULL, max_size int = NULL,
	nulls text = 'equal', max_error float8 = 0, filter text = NULL, min_support float8 = 0,
	sample_rows bigint = NULL)
RETURNS TABLE (fields text[], error float8)
AS 'MODULE_PATHNAME', 'cod3_discover_keys' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_discover_keys_0_1 IS
	'Keeps cod3_discover_keys as release 0.1.0 declared it, for the views that use it.';
