-- Tables and their rules, in the formats of other tools.

CREATE OR REPLACE FUNCTION cod3_export(format text, rels regclass[] = NULL)
RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_export IS 'describes tables and their rules for dbt, as a data contract, as a diagram or as a dictionary';
