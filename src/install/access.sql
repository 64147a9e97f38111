
-- The privileges of the objects that this script has created.

SET LOCAL search_path = pg_catalog, pg_temp;

CREATE OR REPLACE FUNCTION cod3.require_owner()
RETURNS trigger
AS 'MODULE_PATHNAME', 'cod3_require_owner' LANGUAGE c;
COMMENT ON FUNCTION cod3.require_owner IS
	'Keeps all but the extension''s owner from writing to the private tables.';

CREATE OR REPLACE FUNCTION cod3.discard_replicated()
RETURNS trigger
AS 'MODULE_PATHNAME', 'cod3_discard_replicated' LANGUAGE c;
COMMENT ON FUNCTION cod3.discard_replicated IS 'Keeps a publisher''s monitors out of a subscriber.';

-- Guards every private table against writes.  No privilege can be taken from pg_write_all_data, and
-- a member may bypass row security or set session_replication_role.  A subscription's changes fire
-- no trigger for statements.  A guard that is in place is left alone, to spare its table the lock.
DO $$
DECLARE
	guard record;
BEGIN
	FOR guard IN
		SELECT c.oid::regclass AS rel, g.*
		FROM cod3.member JOIN pg_class c ON classid = c.tableoid AND objid = c.oid,
			(VALUES ('require_owner', 'STATEMENT', 'ALWAYS'), ('discard_replicated', 'ROW', 'REPLICA'))
			AS g (name, level, firing)
		WHERE relkind = 'r' AND relname <> 'earlier_member' AND NOT EXISTS (
			SELECT FROM pg_trigger WHERE (tgrelid, tgname, tgenabled::text) = (c.oid, name, left(firing, 1)))
	LOOP
		EXECUTE format('CREATE OR REPLACE TRIGGER %1$I BEFORE INSERT OR UPDATE OR DELETE ON %2$s
			FOR EACH %3$s EXECUTE FUNCTION cod3.%1$I()', guard.name, guard.rel, guard.level);
		EXECUTE format('ALTER TABLE %s ENABLE %s TRIGGER %I', guard.rel, guard.firing, guard.name);
	END LOOP;
END
$$;

-- Closes the new private tables to readers.
DO $$
DECLARE
	private record;
	grantee text;
BEGIN
	FOR private IN
		SELECT c.oid::regclass AS name, c.relowner, c.relacl,
			c.oid = ANY ((SELECT extconfig FROM pg_extension WHERE extname = 'cod3')::oid[]) AS dumped
		FROM cod3.member JOIN pg_class c ON classid = c.tableoid AND objid = c.oid
		WHERE is_new AND relkind = 'r' AND relname <> 'earlier_member'
	LOOP
		-- This keeps out pg_read_all_data too, which must be able to dump the definitions.
		IF NOT private.dumped THEN
			EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', private.name);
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
		WHERE is_new AND (
			proname IN ('monitors', 'monitors_0_1', 'watches', 'watches_0_1', 'incidents', 'repair_log',
				'repair_log_0_1', 'progress', 'cod3_capture') OR provolatile = 'i')
	LOOP
		EXECUTE command;
	END LOOP;
END
$$;
