-- Tables and their rules, in the formats of other tools.

CREATE OR REPLACE FUNCTION cod3_export(format text, rels regclass[] = NULL)
RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_export IS
	'Describes tables and their rules as dbt tests, a data contract, a diagram or a data dictionary.';
