
-- Suggested repairs.  None of these changes a user's rows.

CREATE OR REPLACE FUNCTION cod3_repairs(
	rel regclass, monitor text = NULL, rules text[] = NULL, min_confidence float8 = NULL,
	exclude text[] = NULL, filter text = NULL, watch text = NULL, kinds text[] = NULL)
RETURNS TABLE (
	row_key jsonb, field text, found text, suggested text, confidence float8, rule text,
	statement text, kind text)
AS 'MODULE_PATHNAME', 'cod3_repairs_0_2' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_repairs IS
	'Finds the cells that look wrong, and gives a better value and an UPDATE for each.';

CREATE OR REPLACE FUNCTION cod3_repairs_0_1(
	rel regclass, monitor text = NULL, rules text[] = NULL, min_confidence float8 = NULL,
	exclude text[] = NULL, filter text = NULL)
RETURNS TABLE (
	row_key jsonb, field text, found text, suggested text, confidence float8, rule text,
	statement text)
AS 'MODULE_PATHNAME', 'cod3_repairs' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_repairs_0_1 IS
	'Keeps cod3_repairs as release 0.1.0 declared it, for the views that use it.';

CREATE OR REPLACE FUNCTION cod3_cleaned(
	rowtype anyelement, monitor text = NULL, rules text[] = NULL, min_confidence float8 = NULL,
	kinds text[] = NULL)
RETURNS SETOF anyelement
AS 'MODULE_PATHNAME', 'cod3_cleaned_0_2' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_cleaned IS
	'Returns the rows of a relation as they would be after its suggested repairs.';

CREATE OR REPLACE FUNCTION cod3_cleaned_0_1(
	rowtype anyelement, monitor text = NULL, rules text[] = NULL, min_confidence float8 = NULL)
RETURNS SETOF anyelement
AS 'MODULE_PATHNAME', 'cod3_cleaned' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_cleaned_0_1 IS
	'Keeps cod3_cleaned as release 0.1.0 declared it, for the views that use it.';

CREATE OR REPLACE FUNCTION cod3.repair_log()
RETURNS TABLE (
	rel regclass, monitor text, seen_at timestamptz, row_key jsonb, field text, found text,
	suggested text, confidence float8, rule text, statement text, kind text)
AS 'MODULE_PATHNAME', 'cod3_repair_log' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3.repair_log IS 'Returns the rows of cod3_repair_log.';

CREATE OR REPLACE FUNCTION cod3.repair_log_0_1()
RETURNS TABLE (
	rel regclass, monitor text, seen_at timestamptz, row_key jsonb, field text, found text,
	suggested text, confidence float8, rule text, statement text)
AS 'MODULE_PATHNAME', 'cod3_repair_log' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3.repair_log_0_1 IS
	'Keeps cod3.repair_log as release 0.1.0 declared it, for the views that use it.';

CREATE OR REPLACE VIEW cod3_repair_log AS SELECT * FROM cod3.repair_log();
COMMENT ON VIEW cod3_repair_log IS
	'Shows the repairs that monitors have suggested for arriving rows that the current user may read.';
