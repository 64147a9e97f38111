\echo Use "CREATE EXTENSION cod3" to load this file. \quit

-- The private tables.  Only the extension's own code reads and writes them.

DO $$
BEGIN
	IF (SELECT extnamespace::pg_catalog.regnamespace::pg_catalog.text
		FROM pg_catalog.pg_extension WHERE extname = 'cod3') <> 'cod3' THEN
		CREATE SCHEMA cod3;
	END IF;
END
$$;

-- A monitor names its table, so that a dump restores it, even if the table is left out.
-- Event triggers keep the names current.
CREATE TABLE cod3.monitor (
	id uuid PRIMARY KEY,
	revision int NOT NULL,
	schema_name name NOT NULL,
	table_name name NOT NULL,
	name text COLLATE "C" NOT NULL,
	fields text[],
	exclude text[],
	max_lhs int,
	nulls text NOT NULL,
	filter text,
	capture text NOT NULL,
	UNIQUE (schema_name, table_name, name)
);
SELECT pg_catalog.pg_extension_config_dump('cod3.monitor', '');

-- What a monitor last published: an answer, or the error that stopped it.
CREATE TABLE cod3.answer (
	monitor uuid PRIMARY KEY,
	revision int NOT NULL,
	published_at timestamptz NOT NULL,
	columns text[] NOT NULL,			-- that a reader needs SELECT on
	fields text[] NOT NULL,
	rows bigint NOT NULL,
	fds bigint NOT NULL,
	error text[]						-- SQLSTATE, message, detail and hint
);

-- An answer's left sides for one right side; answer_format.c describes the bytes.
CREATE TABLE cod3.left_sides (
	monitor uuid,
	rhs int,							-- counts from 0 in fields; one past the last means keys
	sides bytea NOT NULL,
	PRIMARY KEY (monitor, rhs)
);

-- Changed rows on their way to a worker; see queue.h.  After a crash monitors rebuild anyway.
CREATE UNLOGGED TABLE cod3.queue (
	source oid NOT NULL,
	changes bytea NOT NULL
) USING heap WITH (toast_tuple_target = 8160);
ALTER TABLE cod3.queue ALTER changes SET STORAGE EXTERNAL;
CREATE INDEX ON cod3.queue (source) WITH (deduplicate_items = off);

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
			AND c.xmin = (SELECT xmin FROM pg_catalog.pg_class WHERE oid = 'cod3.monitor'::pg_catalog.regclass)
	LOOP
		EXECUTE command;
	END LOOP;
END
$$;
