
-- Values.  These read a string or a JSON value as a type, and give null where they cannot.

CREATE OR REPLACE FUNCTION cod3_to_bigint(value text, format text = '')
RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_to_bigint(text, text) IS
	'Returns the whole number that a string holds, or null if it holds none.';

CREATE OR REPLACE FUNCTION cod3_to_bigint(value jsonb, format text = '')
RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_to_bigint(jsonb, text) IS
	'Returns the whole number that a JSON value holds, or null if it holds none.';

CREATE OR REPLACE FUNCTION cod3_to_numeric(value text, format text = '')
RETURNS numeric
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_to_numeric(text, text) IS
	'Returns the number that a string holds, or null if it holds none.';

CREATE OR REPLACE FUNCTION cod3_to_numeric(value jsonb, format text = '')
RETURNS numeric
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_to_numeric(jsonb, text) IS
	'Returns the number that a JSON value holds, or null if it holds none.';

CREATE OR REPLACE FUNCTION cod3_to_boolean(value text)
RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_to_boolean(text) IS
	'Returns the boolean that a string holds, or null if it holds none.';

CREATE OR REPLACE FUNCTION cod3_to_boolean(value jsonb)
RETURNS boolean
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_to_boolean(jsonb) IS
	'Returns the boolean that a JSON value holds, or null if it holds none.';

CREATE OR REPLACE FUNCTION cod3_to_date(value text, format text = '')
RETURNS date
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_to_date(text, text) IS
	'Returns the date that a string holds, or null if it holds none.';

CREATE OR REPLACE FUNCTION cod3_to_date(value jsonb, format text = '')
RETURNS date
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_to_date(jsonb, text) IS
	'Returns the date that a JSON value holds, or null if it holds none.';

CREATE OR REPLACE FUNCTION cod3_to_timestamptz(value text, format text = '')
RETURNS timestamptz
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_to_timestamptz(text, text) IS
	'Returns the time that a string holds, or null if it holds none.';

CREATE OR REPLACE FUNCTION cod3_to_timestamptz(value jsonb, format text = '')
RETURNS timestamptz
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_to_timestamptz(jsonb, text) IS
	'Returns the time that a JSON value holds, or null if it holds none.';

CREATE OR REPLACE FUNCTION cod3_to_uuid(value text)
RETURNS uuid
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_to_uuid(text) IS 'Returns the UUID that a string holds, or null if it holds none.';

CREATE OR REPLACE FUNCTION cod3_to_uuid(value jsonb)
RETURNS uuid
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_to_uuid(jsonb) IS
	'Returns the UUID that a JSON value holds, or null if it holds none.';

CREATE OR REPLACE FUNCTION cod3_to_jsonb(value text)
RETURNS jsonb
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_to_jsonb(text) IS
	'Returns the JSON object or array that a string holds, or null if it holds none.';

CREATE OR REPLACE FUNCTION cod3_to_jsonb(value jsonb)
RETURNS jsonb
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_to_jsonb(jsonb) IS
	'Returns the JSON object or array that a JSON value holds, or null if it holds none.';

CREATE OR REPLACE FUNCTION cod3_to_text(value text, format text = '')
RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_to_text(text, text) IS 'Returns a string as text, or null for a placeholder.';

CREATE OR REPLACE FUNCTION cod3_to_text(value jsonb, format text = '')
RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_to_text(jsonb, text) IS 'Returns a JSON value as text, or null for a placeholder.';
