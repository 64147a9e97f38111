\echo Use "CREATE EXTENSION cod3" or "ALTER EXTENSION cod3 UPDATE" to load this file. \quit

-- The Makefile puts this script together from the parts that docs/contributing.md lists.

-- Others may be able to create operators and functions in the extension's schema, and this runs as
-- a superuser.  So that schema is on the path only for the parts that just declare its functions.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
BEGIN
	-- This fails if the schema exists, unless the extension is in it or has created it.
	IF NOT EXISTS (SELECT FROM pg_extension e JOIN pg_namespace n ON nspname = 'cod3'
				   WHERE extname = 'cod3' AND (extnamespace = n.oid OR EXISTS (
					   SELECT FROM pg_depend WHERE classid = n.tableoid AND objid = n.oid
						   AND refclassid = e.tableoid AND refobjid = e.oid))) THEN
		CREATE SCHEMA cod3;
	END IF;

	-- A schema's owner can rename it, and put tables of their own under the private ones' names.
	IF NOT (SELECT rolsuper FROM pg_namespace JOIN pg_roles r ON r.oid = nspowner WHERE nspname = 'cod3') THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = 'schema "cod3" must belong to a superuser',
			DETAIL = 'It holds the private tables of the extension.',
			HINT = 'Run ALTER SCHEMA cod3 OWNER TO CURRENT_USER, or rename that schema.';
	END IF;
END
$$;

-- What the extension had before this script.  Its privileges are the DBA's, and stay as they are.
CREATE UNLOGGED TABLE cod3.earlier_member AS
SELECT classid, objid FROM pg_depend JOIN pg_extension e ON e.oid = refobjid
WHERE refclassid = 'pg_extension'::regclass AND extname = 'cod3' AND deptype = 'e';

CREATE VIEW cod3.member AS
SELECT classid, objid, (classid, objid) NOT IN (TABLE cod3.earlier_member) AS is_new
FROM pg_depend JOIN pg_extension e ON e.oid = refobjid
WHERE refclassid = 'pg_extension'::regclass AND extname = 'cod3' AND deptype = 'e';
