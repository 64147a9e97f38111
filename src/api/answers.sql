
-- A monitor's answers.  On a relation without one, the first two compute from scratch.

CREATE OR REPLACE FUNCTION cod3_fds(
	rel regclass, monitor text = NULL, wait bool = true, as_of timestamptz = NULL)
RETURNS TABLE (lhs text[], rhs text)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_fds IS 'all minimal functional dependencies of a relation or monitor';

CREATE OR REPLACE FUNCTION cod3_keys(rel regclass, monitor text = NULL, wait bool = true)
RETURNS TABLE (fields text[])
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_keys IS 'all minimal keys of a relation or monitor';

CREATE OR REPLACE FUNCTION cod3_sync(rel regclass = NULL, monitor text = NULL)
RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_sync IS 'waits until published answers cover every commit so far';

CREATE OR REPLACE FUNCTION cod3_verify(rel regclass, monitor text = NULL)
RETURNS TABLE (problem text)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_verify IS 'how a monitor''s answer differs from a recomputation; no rows if it does not';
