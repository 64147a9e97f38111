
-- How a definition finds its table, here and after a restore.  See store/binding.c.

SET LOCAL search_path = pg_catalog, pg_temp;

-- A dump leaves out a monitor whose table is gone, or whose name stands for another table.  This is
-- inlined like a view, which pg_dump would refuse to read.
CREATE OR REPLACE FUNCTION cod3.monitored_tables()
RETURNS TABLE (id uuid, relid oid, is_dumped bool, schema_name name, table_name name, columns text[])
LANGUAGE sql STABLE
BEGIN ATOMIC
	SELECT m.id, own.oid,
		CASE WHEN own.oid IS NULL THEN b.id IS NULL AND named.oid IS NULL
			ELSE own.oid = coalesce(named.oid, own.oid) END,
		(SELECT nspname FROM pg_namespace WHERE oid = own.relnamespace),
		own.relname,
		ARRAY(SELECT CASE WHEN NOT attisdropped THEN attname::text END FROM pg_attribute
			  WHERE attrelid = own.oid AND attnum > 0 ORDER BY attnum)
	FROM cod3.monitor m
	LEFT JOIN cod3.binding b ON b.id = m.id
	LEFT JOIN LATERAL (
		SELECT oid, relowner FROM pg_class
		WHERE relname = m.table_name AND relkind IN ('r', 'p')
			AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = m.schema_name)
		LIMIT 1) named ON true
	LEFT JOIN LATERAL (
		SELECT oid, relname, relnamespace FROM pg_class
		WHERE relkind IN ('r', 'p') AND oid = coalesce(b.relid, CASE
			WHEN pg_get_userbyid(named.relowner) = m.owner AND NOT EXISTS (
				SELECT FROM cod3.binding taken JOIN cod3.monitor other USING (id)
				WHERE taken.relid = named.oid AND other.name = m.name)
			THEN named.oid END)
		LIMIT 1) own ON true;
END;
COMMENT ON FUNCTION cod3.monitored_tables IS 'Returns the table of each monitor, under its present names.';

CREATE OR REPLACE FUNCTION cod3.dumped_monitors()
RETURNS SETOF uuid
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
	SELECT id FROM cod3.monitored_tables() WHERE is_dumped;
END;
COMMENT ON FUNCTION cod3.dumped_monitors IS 'Returns the monitors that a dump includes.';
GRANT EXECUTE ON FUNCTION cod3.dumped_monitors TO PUBLIC;

SELECT pg_extension_config_dump('cod3.monitor', 'WHERE id IN (SELECT cod3.dumped_monitors())');
SELECT pg_extension_config_dump('cod3.watch', 'WHERE monitor IN (SELECT cod3.dumped_monitors())');
SELECT pg_extension_config_dump('cod3.incident', 'WHERE monitor IN (SELECT cod3.dumped_monitors())');
SELECT pg_extension_config_dump('cod3.guard_record', 'WHERE monitor IN (SELECT cod3.dumped_monitors())');

CREATE OR REPLACE FUNCTION cod3.restore_definition()
RETURNS trigger
AS 'MODULE_PATHNAME', 'cod3_restore_definition' LANGUAGE c;
COMMENT ON FUNCTION cod3.restore_definition IS
	'Binds a restored definition to its table, unless the database already has it.';

CREATE OR REPLACE TRIGGER restore_definition BEFORE INSERT ON cod3.monitor
FOR EACH ROW EXECUTE FUNCTION cod3.restore_definition();
ALTER TABLE cod3.monitor ENABLE ALWAYS TRIGGER restore_definition;

CREATE OR REPLACE TRIGGER restore_definition BEFORE INSERT ON cod3.watch
FOR EACH ROW EXECUTE FUNCTION cod3.restore_definition();
ALTER TABLE cod3.watch ENABLE ALWAYS TRIGGER restore_definition;

CREATE OR REPLACE TRIGGER restore_definition BEFORE INSERT ON cod3.incident
FOR EACH ROW EXECUTE FUNCTION cod3.restore_definition();
ALTER TABLE cod3.incident ENABLE ALWAYS TRIGGER restore_definition;

CREATE OR REPLACE TRIGGER restore_definition BEFORE INSERT ON cod3.guard_record
FOR EACH ROW EXECUTE FUNCTION cod3.restore_definition();
ALTER TABLE cod3.guard_record ENABLE ALWAYS TRIGGER restore_definition;

CALL cod3.use_extension_schema();
