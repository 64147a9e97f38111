-- Between json and jsonb, also for the values on which a cast fails.

CREATE OR REPLACE FUNCTION cod3_jsonb(value json)
RETURNS jsonb
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_jsonb IS
	'Converts json to jsonb, and keeps as marked text the parts on which a cast would fail.';

CREATE OR REPLACE FUNCTION cod3_json(value jsonb)
RETURNS json
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_json IS 'Converts jsonb to json, and restores the parts that cod3_jsonb marked.';
