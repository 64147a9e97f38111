
-- The rules that matter, and the rows that break them.

CREATE OR REPLACE FUNCTION cod3_rules(
	rel regclass, monitor text = NULL, max_error float8 = NULL, max_lhs int = 2, top int = 50,
	exclude text[] = NULL, filter text = NULL, nulls text = 'ignore', sample_rows bigint = NULL,
	kinds text[] = NULL, each text = NULL)
RETURNS TABLE (rule text, lhs text[], rhs text, error float8, support float8, score float8, kind text,
	filter text)
AS 'MODULE_PATHNAME', 'cod3_rules_0_2' LANGUAGE c VOLATILE ROWS 50;
COMMENT ON FUNCTION cod3_rules IS
	'Ranks the dependencies that hold or nearly hold in a relation, the most meaningful first.';

CREATE OR REPLACE FUNCTION cod3_relevance(rel regclass, monitor text = NULL)
RETURNS TABLE (lhs text, rhs text, relevance float8)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_relevance IS
	'Measures how much each field takes part in the minimal dependencies of each other field.';

CREATE OR REPLACE FUNCTION cod3_violations(
	rel regclass, rule text, monitor text = NULL, filter text = NULL, nulls text = 'ignore',
	watch text = NULL, each text = NULL)
RETURNS TABLE (lhs_values jsonb, rhs_counts jsonb, rows bigint, query text)
AS 'MODULE_PATHNAME', 'cod3_violations_0_2' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_violations IS
	'Lists the groups of rows that break a rule, each with a query for its rows.';

CREATE OR REPLACE FUNCTION cod3_rules_0_1(
	rel regclass, monitor text = NULL, max_error float8 = NULL, max_lhs int = 2, top int = 50,
	exclude text[] = NULL, filter text = NULL, nulls text = 'ignore', sample_rows bigint = NULL)
RETURNS TABLE (rule text, lhs text[], rhs text, error float8, support float8, score float8)
AS 'MODULE_PATHNAME', 'cod3_rules' LANGUAGE c VOLATILE ROWS 50;
COMMENT ON FUNCTION cod3_rules_0_1 IS
	'Keeps cod3_rules as release 0.1.0 declared it, for the views that use it.';

CREATE OR REPLACE FUNCTION cod3_violations_0_1(
	rel regclass, rule text, monitor text = NULL, filter text = NULL, nulls text = 'ignore')
RETURNS TABLE (lhs_values jsonb, rhs_counts jsonb, rows bigint, query text)
AS 'MODULE_PATHNAME', 'cod3_violations' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_violations_0_1 IS
	'Keeps cod3_violations as release 0.1.0 declared it, for the views that use it.';
