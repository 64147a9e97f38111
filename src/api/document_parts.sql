
-- The parts of a document, as the views of cod3_flatten read them.

CREATE OR REPLACE FUNCTION cod3_scalar(doc jsonb, path text)
RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_scalar IS 'Returns the string, number or boolean at a path of a document, as text.';

CREATE OR REPLACE FUNCTION cod3_elements(doc jsonb, path text)
RETURNS TABLE (ordinal int, value jsonb)
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 3;
COMMENT ON FUNCTION cod3_elements IS
	'Returns the elements of the array at a path of a document, if there is one.';

CREATE OR REPLACE FUNCTION cod3_entries(doc jsonb, path text, except_keys text[] = '{}')
RETURNS TABLE (key text, value jsonb)
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 3;
COMMENT ON FUNCTION cod3_entries IS
	'Returns the keys and values of the object at a path of a document, if there is one.';

CREATE OR REPLACE FUNCTION cod3_remainder(doc jsonb, taken text[])
RETURNS jsonb
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_remainder IS
	'Returns a document without the values at some paths, or null if none is left.';
