
-- The privileges of the objects that this script has created.

SET LOCAL search_path = pg_catalog, pg_temp;

-- The two tables that are dumped cannot have row security, so a trigger guards those.
CREATE OR REPLACE FUNCTION cod3.require_owner()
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

CREATE OR REPLACE FUNCTION cod3.discard_replicated()
RETURNS trigger
AS 'MODULE_PATHNAME', 'cod3_discard_replicated' LANGUAGE c;
COMMENT ON FUNCTION cod3.discard_replicated IS 'keeps a publisher''s monitors out of a subscriber';

-- Closes the private tables.
DO $$
DECLARE
	private record;
	grantee text;
BEGIN
	FOR private IN
		SELECT c.oid::regclass AS name, c.relowner, c.relacl, c.relpersistence,
			c.oid = ANY ((SELECT extconfig FROM pg_extension WHERE extname = 'cod3')::oid[]) AS dumped
		FROM cod3.member JOIN pg_class c ON classid = c.tableoid AND objid = c.oid
		WHERE is_new AND relkind = 'r' AND relname <> 'earlier_member'
	LOOP
		-- Members of pg_read_all_data and pg_write_all_data bypass neither of these.
		IF private.dumped THEN
			EXECUTE format('CREATE TRIGGER require_owner BEFORE INSERT OR UPDATE OR DELETE ON %s
				EXECUTE FUNCTION cod3.require_owner()', private.name);
		ELSE
			EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', private.name);
		END IF;

		IF private.relpersistence = 'p' THEN
			EXECUTE format('CREATE TRIGGER discard_replicated
				BEFORE INSERT OR UPDATE OR DELETE ON %s
				FOR EACH ROW EXECUTE FUNCTION cod3.discard_replicated()', private.name);
			EXECUTE format('ALTER TABLE %s ENABLE REPLICA TRIGGER discard_replicated', private.name);
		END IF;

		-- Default privileges may have opened it.
		FOR grantee IN
			SELECT DISTINCT CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END
			FROM aclexplode(private.relacl) a WHERE a.grantee <> private.relowner
		LOOP
			EXECUTE format('REVOKE ALL ON %s FROM %s', private.name, grantee);
		END LOOP;
	END LOOP;
END
$$;

-- Opens to everyone, whatever the default privileges are, the views and the functions behind them,
-- which show only what their reader may see.  Creating a partition of a monitored table needs
-- cod3_capture, and writing to a table needs the functions in its indexes.
DO $$
DECLARE
	command text;
BEGIN
	FOR command IN
		SELECT format('GRANT SELECT ON %s TO PUBLIC', c.oid::regclass)
		FROM cod3.member JOIN pg_class c ON classid = c.tableoid AND objid = c.oid
		WHERE is_new AND relkind = 'v' AND relname LIKE 'cod3\_%'
		UNION ALL
		SELECT format('GRANT EXECUTE ON FUNCTION %s TO PUBLIC', p.oid::regprocedure)
		FROM cod3.member JOIN pg_proc p ON classid = p.tableoid AND objid = p.oid
		WHERE is_new AND proname IN ('monitors', 'watches', 'repair_log', 'cod3_capture', 'cod3_time', 'cod3_ordinal')
	LOOP
		EXECUTE command;
	END LOOP;
END
$$;
