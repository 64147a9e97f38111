
-- Closes the private tables.

-- The two tables that are dumped cannot have row security, so a trigger guards those.
CREATE FUNCTION cod3.require_owner()
RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = TG_RELID), 'USAGE') THEN
		RAISE insufficient_privilege USING
			MESSAGE = format('permission denied for table %s', TG_TABLE_NAME),
			HINT = 'Change monitors and watches through the functions of cod3.';
	END IF;
	RETURN NULL;
END
$$;
COMMENT ON FUNCTION cod3.require_owner IS 'keeps all but the extension''s owner from writing definitions';

CREATE TRIGGER require_owner BEFORE INSERT OR UPDATE OR DELETE ON cod3.monitor
EXECUTE FUNCTION cod3.require_owner();
CREATE TRIGGER require_owner BEFORE INSERT OR UPDATE OR DELETE ON cod3.watch
EXECUTE FUNCTION cod3.require_owner();

CREATE FUNCTION cod3.discard_replicated()
RETURNS trigger
AS 'MODULE_PATHNAME', 'cod3_discard_replicated' LANGUAGE c;
COMMENT ON FUNCTION cod3.discard_replicated IS 'keeps a publisher''s monitors out of a subscriber';

DO $$
DECLARE
	private record;
	grantee pg_catalog.text;
BEGIN
	FOR private IN
		SELECT c.oid::pg_catalog.regclass AS name, c.relowner, c.relacl, c.relpersistence,
			c.oid = ANY (e.extconfig) AS dumped
		FROM pg_catalog.pg_extension e
		JOIN pg_catalog.pg_depend d ON d.refobjid = e.oid AND d.deptype = 'e'
			AND d.classid = 'pg_catalog.pg_class'::pg_catalog.regclass
		JOIN pg_catalog.pg_class c ON c.oid = d.objid AND c.relkind = 'r'
		WHERE e.extname = 'cod3'
	LOOP
		-- Members of pg_read_all_data and pg_write_all_data do not bypass this.
		IF NOT private.dumped THEN
			EXECUTE pg_catalog.format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', private.name);
		END IF;

		IF private.relpersistence = 'p' THEN
			EXECUTE pg_catalog.format('CREATE TRIGGER discard_replicated
				BEFORE INSERT OR UPDATE OR DELETE ON %s
				FOR EACH ROW EXECUTE FUNCTION cod3.discard_replicated()', private.name);
			EXECUTE pg_catalog.format('ALTER TABLE %s ENABLE REPLICA TRIGGER discard_replicated', private.name);
		END IF;

		-- Default privileges may have opened it.
		FOR grantee IN
			SELECT DISTINCT CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::pg_catalog.regrole::pg_catalog.text END
			FROM pg_catalog.aclexplode(private.relacl) a WHERE a.grantee <> private.relowner
		LOOP
			EXECUTE pg_catalog.format('REVOKE ALL ON %s FROM %s', private.name, grantee);
		END LOOP;
	END LOOP;
END
$$;
