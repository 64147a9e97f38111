-- The kinds of row in a table that holds several.

CREATE OR REPLACE FUNCTION cod3_kinds(rel regclass, filter text = NULL)
RETURNS TABLE (field text, value jsonb, rows bigint, filter text, fields text[])
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_kinds IS 'the kinds of row in a relation, by the field that tells which other fields a row has';
