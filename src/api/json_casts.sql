-- Between json and jsonb, also for the values on which a cast fails.

CREATE OR REPLACE FUNCTION cod3_jsonb(value json)
RETURNS jsonb
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_jsonb IS 'a json value as jsonb, with what jsonb cannot hold as marked text';

CREATE OR REPLACE FUNCTION cod3_json(value jsonb)
RETURNS json
AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cod3_json IS 'a jsonb value as json, with what cod3_jsonb marked as it was';
