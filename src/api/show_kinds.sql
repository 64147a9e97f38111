-- The kinds of row in a table that holds several, and a JSON Schema with a branch for each.

CREATE OR REPLACE FUNCTION cod3_kinds(rel regclass, filter text = NULL)
RETURNS TABLE (field text, value jsonb, rows bigint, filter text, fields text[])
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_kinds IS
	'Lists the kinds of row in a relation that mixes several, with a filter for each.';

CREATE OR REPLACE FUNCTION cod3_json_schema(rel regclass, field text = NULL, filter text = NULL)
RETURNS jsonb
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_json_schema IS
	'Returns a JSON Schema against which all of a column''s documents are valid.';
