
-- Watching all that is suggested.

CREATE OR REPLACE FUNCTION cod3_guard(rels regclass[] = NULL, capture text = 'trigger', relearn text[] = NULL)
RETURNS TABLE (
	rel regclass, name text, kind text, rule text, filter text, max_error float8, confidence float8,
	reason text, statement text)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_guard IS
	'Finds the rules that tables are likely to go on following, and watches them.';

CREATE OR REPLACE FUNCTION cod3_unguard(rels regclass[] = NULL)
RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_unguard IS 'Removes the watches and monitors that cod3_guard made.';
