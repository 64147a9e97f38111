
-- What keeps roles apart, beyond the privileges on the extension's own objects.

-- See owner_filter.c.  It runs in callers' queries, so no default privileges may close it.
CREATE OR REPLACE FUNCTION cod3.passes_owner_filter(filter internal, columns record)
RETURNS bool
AS 'MODULE_PATHNAME', 'cod3_passes_owner_filter' LANGUAGE c COST 100;
COMMENT ON FUNCTION cod3.passes_owner_filter IS 'Runs a monitor''s filter as the table''s owner.';
GRANT EXECUTE ON FUNCTION cod3.passes_owner_filter TO PUBLIC;

-- Row security keeps members of pg_read_all_data out of the private tables, but it reaches neither
-- a TOAST table nor pg_statistic.  No privilege can be taken from that role either.  So a TOAST table
-- is marked as one that queries cannot scan, which nothing else in the server looks at, and only
-- the identifiers get statistics.  pg_upgrade loses the mark, and so workers call this too.
CREATE OR REPLACE FUNCTION cod3.close_side_tables()
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	tables oid[] := ARRAY(
		SELECT c.oid FROM pg_extension e
		JOIN pg_depend ON (refclassid, refobjid, deptype) = (e.tableoid, e.oid, 'e')
		JOIN pg_class c ON (classid, objid) = (c.tableoid, c.oid)
		WHERE extname = 'cod3' AND relkind = 'r' AND c.oid <> ALL (extconfig));
	exposed record;
BEGIN
	UPDATE pg_class SET relispopulated = false
	WHERE relispopulated AND oid IN (SELECT reltoastrelid FROM pg_class WHERE oid = ANY (tables));

	FOR exposed IN
		SELECT attrelid::regclass, attname, attnum FROM pg_attribute
		WHERE attrelid = ANY (tables) AND attnum > 0 AND NOT attisdropped
			AND atttypid NOT IN ('uuid'::regtype, 'oid'::regtype) AND attstattarget IS DISTINCT FROM 0
	LOOP
		EXECUTE format('ALTER TABLE %s ALTER %I SET STATISTICS 0', exposed.attrelid, exposed.attname);
		DELETE FROM pg_statistic WHERE (starelid, staattnum) = (exposed.attrelid, exposed.attnum);
	END LOOP;
END
$$;
COMMENT ON FUNCTION cod3.close_side_tables IS
	'Keeps stored values from being read in TOAST tables and statistics.';
SELECT cod3.close_side_tables();
