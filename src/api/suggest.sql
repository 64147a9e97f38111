-- The rules that are worth watching.

CREATE OR REPLACE FUNCTION cod3_suggest(rels regclass[] = NULL)
RETURNS TABLE (
	rel regclass, name text, kind text, rule text, filter text, max_error float8, confidence float8,
	reason text, statement text)
AS 'MODULE_PATHNAME', 'cod3_suggest' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_suggest IS
	'Proposes the rules that tables are likely to go on following, each with its reason.';

