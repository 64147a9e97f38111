
-- Closes the private tables.

-- Members of pg_read_all_data and pg_write_all_data do not bypass row security, and must not get
-- round it here.  The two tables that are dumped cannot have it, so a trigger guards those.
ALTER TABLE cod3.answer ENABLE ROW LEVEL SECURITY;
ALTER TABLE cod3.left_sides ENABLE ROW LEVEL SECURITY;
ALTER TABLE cod3.schema ENABLE ROW LEVEL SECURITY;
ALTER TABLE cod3.verdict ENABLE ROW LEVEL SECURITY;
ALTER TABLE cod3.history ENABLE ROW LEVEL SECURITY;
ALTER TABLE cod3.slide ENABLE ROW LEVEL SECURITY;
ALTER TABLE cod3.repair ENABLE ROW LEVEL SECURITY;
ALTER TABLE cod3.queue ENABLE ROW LEVEL SECURITY;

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

-- Default privileges may have opened them.
DO $$
DECLARE
	command pg_catalog.text;
BEGIN
	FOR command IN
		SELECT DISTINCT pg_catalog.format('REVOKE ALL ON %s FROM %s', c.oid::pg_catalog.regclass,
			CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::pg_catalog.regrole::pg_catalog.text END)
		FROM pg_catalog.pg_class c, pg_catalog.aclexplode(c.relacl) a
		WHERE c.relnamespace = 'cod3'::pg_catalog.regnamespace AND a.grantee <> c.relowner
			AND c.relname IN ('monitor', 'watch', 'answer', 'left_sides', 'schema', 'verdict', 'history',
				'slide', 'repair', 'queue')
	LOOP
		EXECUTE command;
	END LOOP;
END
$$;
