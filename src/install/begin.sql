\echo Use "CREATE EXTENSION cod3" or "ALTER EXTENSION cod3 UPDATE" to load this file. \quit

-- The Makefile puts this script together from the parts that docs/contributing.md lists.

-- Others may be able to create operators and functions in the extension's schema, and this runs as
-- a superuser.  So that schema is on the path only for the parts that just declare its functions.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
DECLARE
	private pg_namespace;
	culprit text;
BEGIN
	-- This fails if the schema exists, unless the extension is in it or has created it.
	IF NOT EXISTS (SELECT FROM pg_extension e JOIN pg_namespace n ON nspname = 'cod3'
				   WHERE extname = 'cod3' AND (extnamespace = n.oid OR EXISTS (
					   SELECT FROM pg_depend WHERE classid = n.tableoid AND objid = n.oid
						   AND refclassid = e.tableoid AND refobjid = e.oid))) THEN
		CREATE SCHEMA cod3;
	END IF;
	SELECT * INTO private FROM pg_namespace WHERE nspname = 'cod3';

	-- A schema's owner can rename it, and put tables of their own under the private ones' names.
	IF NOT (SELECT rolsuper FROM pg_roles WHERE oid = private.nspowner) THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = 'schema "cod3" must belong to a superuser',
			DETAIL = 'It holds the private tables of the extension.',
			HINT = 'Run ALTER SCHEMA cod3 OWNER TO CURRENT_USER, or rename that schema.';
	END IF;

	-- Another role's object there could be taken for one of the extension's, or make a call ambiguous.
	SELECT pg_describe_object(catalog, object, 0) INTO culprit
	FROM (SELECT tableoid, oid, pronamespace, proowner FROM pg_proc
		  UNION ALL SELECT tableoid, oid, oprnamespace, oprowner FROM pg_operator
		  UNION ALL SELECT tableoid, oid, relnamespace, relowner FROM pg_class
		  UNION ALL SELECT tableoid, oid, typnamespace, typowner FROM pg_type) o (catalog, object, schema, owner)
	JOIN pg_roles r ON r.oid = owner WHERE schema = private.oid AND NOT rolsuper ORDER BY object LIMIT 1;
	IF FOUND THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('schema "cod3" holds %s, which does not belong to a superuser', culprit),
			DETAIL = 'The extension uses the objects in that schema with a superuser''s privileges.',
			HINT = 'Drop it, or move it to another schema.';
	END IF;

	-- Default privileges may have opened the schema.  If the functions for users are in it, then
	-- its privileges are the DBA's, and what a script leaves of those is left out of dumps.
	IF NOT EXISTS (SELECT FROM aclexplode(private.nspacl) a JOIN pg_roles r ON a.grantee IN (0, r.oid)
				   WHERE privilege_type = 'CREATE' AND NOT rolsuper) THEN
		RETURN;
	END IF;
	SELECT string_agg(DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, ', ')
	INTO culprit FROM aclexplode(private.nspacl) WHERE grantee <> private.nspowner;
	IF private.oid = (SELECT extnamespace FROM pg_extension WHERE extname = 'cod3') THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = 'schema "cod3" must not let ordinary roles create objects',
			DETAIL = 'It holds the private tables of the extension.',
			HINT = format('Run REVOKE CREATE ON SCHEMA cod3 FROM %s.', culprit);
	END IF;
	EXECUTE format('REVOKE ALL ON SCHEMA cod3 FROM %s CASCADE', culprit);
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

-- The server's own placeholder for this schema refuses a name with a quote or a dollar sign.
CREATE PROCEDURE cod3.use_extension_schema()
BEGIN ATOMIC
	SELECT set_config('search_path', format('%s, pg_temp', extnamespace::regnamespace), true)
	FROM pg_extension WHERE extname = 'cod3';
END;
