
-- Each monitor is bound to the table that has its name now.  Workers add the filters' trees.
ALTER TABLE cod3.monitor ADD owner name, ADD refs bool, ADD max_error float8,
	ADD window_format text, ADD each text, ADD guard bool, ADD key_of uuid UNIQUE,
	DROP CONSTRAINT monitor_schema_name_table_name_name_key;
CREATE INDEX ON cod3.monitor (schema_name, table_name);
ALTER TABLE cod3.watch ADD owner name, ADD predicate text, ADD predicate_owner name,
	ADD baseline text[], ADD severity text;

CREATE TABLE cod3.binding (
	id uuid PRIMARY KEY,
	relid oid,
	columns text[],
	filter text,
	predicate text
);
CREATE INDEX ON cod3.binding (relid);

INSERT INTO cod3.binding (id, relid)
SELECT m.id, c.oid
FROM cod3.monitor m
JOIN pg_namespace n ON n.nspname = m.schema_name
JOIN pg_class c ON (c.relnamespace, c.relname) = (n.oid, m.table_name) AND c.relkind IN ('r', 'p');

UPDATE cod3.monitor m SET owner = pg_get_userbyid(c.relowner)
FROM cod3.binding b JOIN pg_class c ON c.oid = b.relid WHERE b.id = m.id;
UPDATE cod3.watch w SET owner = m.owner FROM cod3.monitor m WHERE m.id = w.monitor;
