
CREATE OR REPLACE FUNCTION cod3.answer_support(internal)
RETURNS internal
AS 'MODULE_PATHNAME', 'cod3_answer_support' LANGUAGE c;
COMMENT ON FUNCTION cod3.answer_support IS
	'Lets the planner return dependencies and keys without storing their rows first.';

-- A monitor's answers.  On a relation without one, the first two compute from scratch.

CREATE OR REPLACE FUNCTION cod3_fds(
	rel regclass, monitor text = NULL, wait bool = true, as_of timestamptz = NULL)
RETURNS TABLE (lhs text[], rhs text)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE SUPPORT cod3.answer_support;
COMMENT ON FUNCTION cod3_fds IS
	'Returns the minimal functional dependencies that a monitor keeps, or computes them if there is none.';

CREATE OR REPLACE FUNCTION cod3_keys(rel regclass, monitor text = NULL, wait bool = true)
RETURNS TABLE (fields text[])
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE SUPPORT cod3.answer_support;
COMMENT ON FUNCTION cod3_keys IS
	'Returns the minimal keys that a monitor keeps, or computes them if there is none.';

CREATE OR REPLACE FUNCTION cod3_sync(rel regclass = NULL, monitor text = NULL)
RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_sync IS 'Waits until the monitors'' published answers cover every earlier commit.';

CREATE OR REPLACE FUNCTION cod3_verify(rel regclass, monitor text = NULL)
RETURNS TABLE (problem text)
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_verify IS
	'Lists the differences between a monitor''s answers and a computation from scratch.';
