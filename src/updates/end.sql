
-- A function whose signature has grown is a new one to the server.  It gets the privileges of the
-- latest of its former selves, which are named after it, as cod3_schema_0_1 is after cod3_schema.
CREATE FUNCTION cod3.copy_privileges(source regprocedure, target regprocedure) RETURNS void
AS 'MODULE_PATHNAME', 'cod3_copy_privileges' LANGUAGE c STRICT;

WITH function AS (
	SELECT p.oid, is_new, pronamespace, pronargs, cardinality(proallargtypes) AS width,
		regexp_replace(proname, '_\d+_\d+$', '') AS name
	FROM cod3.member JOIN pg_proc p ON classid = p.tableoid AND objid = p.oid)
SELECT cod3.copy_privileges(former.oid::regprocedure, new.oid::regprocedure)
FROM function new, LATERAL (
	SELECT oid FROM function
	WHERE NOT is_new AND (pronamespace, name) = (new.pronamespace, new.name)
	ORDER BY pronargs DESC, width DESC LIMIT 1) former
WHERE new.is_new;

DROP FUNCTION cod3.copy_privileges(regprocedure, regprocedure);
