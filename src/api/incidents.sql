
-- The periods in which watches did not hold.

CREATE OR REPLACE FUNCTION cod3.incidents()
RETURNS TABLE (
	rel regclass, name text, rule text, severity text, opened_at timestamptz, closed_at timestamptz,
	worst_error float8, evidence jsonb, acknowledged_by text, note text)
AS 'MODULE_PATHNAME', 'cod3_incidents' LANGUAGE c VOLATILE ROWS 100;
COMMENT ON FUNCTION cod3.incidents IS 'Returns the rows of cod3_incidents.';

CREATE OR REPLACE VIEW cod3_incidents AS SELECT * FROM cod3.incidents();
COMMENT ON VIEW cod3_incidents IS 'Shows when each watch that the current user may read broke and healed.';

CREATE OR REPLACE FUNCTION cod3_acknowledge(rel regclass, name text, note text = NULL)
RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_acknowledge IS
	'Acknowledges a watch''s open incident, so that it stops notifying as it worsens.';
