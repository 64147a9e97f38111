
-- Named rules: checked once, or watched by a monitor.

CREATE OR REPLACE FUNCTION cod3_check(
	rel regclass, rule text, filter text = NULL, nulls text = 'ignore', max_error float8 = 0,
	each text = NULL,
	OUT holds bool, OUT error float8, OUT rows_checked bigint, OUT violating_rows bigint,
	OUT query text)
AS 'MODULE_PATHNAME', 'cod3_check_0_2' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_check IS
	'Tests whether a whole relation follows one rule, and gives a query for the rows that do not.';

CREATE OR REPLACE FUNCTION cod3_check_0_1(
	rel regclass, rule text, filter text = NULL, nulls text = 'ignore', max_error float8 = 0,
	OUT holds bool, OUT error float8, OUT rows_checked bigint, OUT violating_rows bigint,
	OUT query text)
AS 'MODULE_PATHNAME', 'cod3_check' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_check_0_1 IS
	'Keeps cod3_check as release 0.1.0 declared it, for the views that use it.';

CREATE OR REPLACE FUNCTION cod3_check_all(rels regclass[] = NULL)
RETURNS TABLE (
	rel regclass, name text, rule text, severity text, holds bool, error float8, rows_checked bigint,
	violating_rows bigint, query text)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE ROWS 100;
COMMENT ON FUNCTION cod3_check_all IS
	'Tests the watches of some tables from scratch, on the rows that the current transaction sees.';

CREATE OR REPLACE FUNCTION cod3_watch(
	rel regclass, name text, rule text, monitor text = NULL, filter text = NULL,
	nulls text = 'ignore', max_error float8 = 0, severity text = 'error')
RETURNS void
AS 'MODULE_PATHNAME', 'cod3_watch_0_2' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_watch IS
	'Has a monitor check a rule, and notify the channel cod3 when the rule breaks or heals.';

CREATE OR REPLACE FUNCTION cod3_watch_0_1(
	rel regclass, name text, rule text, monitor text = NULL, filter text = NULL,
	nulls text = 'ignore', max_error float8 = 0)
RETURNS void
AS 'MODULE_PATHNAME', 'cod3_watch' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_watch_0_1 IS
	'Keeps cod3_watch as release 0.1.0 declared it, for the views that use it.';

CREATE OR REPLACE FUNCTION cod3_unwatch(rel regclass, name text)
RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_unwatch IS 'Removes a watch with its incidents.';

CREATE OR REPLACE FUNCTION cod3.watches()
RETURNS TABLE (
	rel regclass, name text, monitor text, rule text, holds bool, reason text, error float8,
	since timestamptz, evidence jsonb, filter text, nulls text, max_error float8, severity text)
AS 'MODULE_PATHNAME', 'cod3_watches' LANGUAGE c VOLATILE ROWS 10;
COMMENT ON FUNCTION cod3.watches IS 'Returns the rows of cod3_watches.';

CREATE OR REPLACE FUNCTION cod3.watches_0_1()
RETURNS TABLE (
	rel regclass, name text, monitor text, rule text, holds bool, reason text, error float8,
	since timestamptz, evidence jsonb, filter text, nulls text, max_error float8)
AS 'MODULE_PATHNAME', 'cod3_watches' LANGUAGE c VOLATILE ROWS 10;
COMMENT ON FUNCTION cod3.watches_0_1 IS
	'Keeps cod3.watches as release 0.1.0 declared it, for the views that use it.';

CREATE OR REPLACE VIEW cod3_watches AS SELECT * FROM cod3.watches();
COMMENT ON VIEW cod3_watches IS
	'Shows the last published verdict of each watch that the current user may read.';
