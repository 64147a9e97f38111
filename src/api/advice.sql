
-- What to declare, given what the rows follow.

CREATE OR REPLACE FUNCTION cod3_advice(
	rel regclass, monitor text = NULL, exclude text[] = NULL, filter text = NULL, sample_rows bigint = NULL)
RETURNS TABLE (kind text, reason text, statement text, score float8)
AS 'MODULE_PATHNAME', 'cod3_advice_0_2' LANGUAGE c VOLATILE ROWS 10;
COMMENT ON FUNCTION cod3_advice IS
	'Recommends statistics, constraints and lookup tables for a relation, as SQL.';

CREATE OR REPLACE FUNCTION cod3_advice_all(rels regclass[])
RETURNS TABLE (rel regclass, kind text, reason text, statement text, score float8)
AS 'MODULE_PATHNAME', 'cod3_advice_all' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_advice_all IS
	'Recommends statistics, constraints and lookup tables for several relations at once.';

CREATE OR REPLACE FUNCTION cod3_advice_0_1(rel regclass, monitor text = NULL)
RETURNS TABLE (kind text, reason text, statement text)
AS 'MODULE_PATHNAME', 'cod3_advice' LANGUAGE c VOLATILE ROWS 10;
COMMENT ON FUNCTION cod3_advice_0_1 IS
	'Keeps cod3_advice as release 0.1.0 declared it, for the views that use it.';
