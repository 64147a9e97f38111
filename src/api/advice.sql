
-- What to declare, given what the rows follow.

CREATE OR REPLACE FUNCTION cod3_advice(rel regclass, monitor text = NULL)
RETURNS TABLE (kind text, reason text, statement text)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE ROWS 10;
COMMENT ON FUNCTION cod3_advice IS 'the statistics, constraints and lookup tables that a relation''s rows call for, as SQL';
