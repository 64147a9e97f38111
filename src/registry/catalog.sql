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
	window_by text,
	window_size interval,
	window_rows bigint,
	window_end text,					-- 'now' or 'latest', if there is a window
	slide interval,
	fds bool NOT NULL,
	clean bool NOT NULL,
	clean_rules text[],
	group_size int,						-- these four are null where they have their defaults
	alpha float8,
	state_capacity float8,
	time_budget interval,
	mandatory text[],
	hidden text[],
	UNIQUE (schema_name, table_name, name)
);
SELECT pg_catalog.pg_extension_config_dump('cod3.monitor', '');

CREATE TABLE cod3.watch (
	id uuid PRIMARY KEY,
	monitor uuid NOT NULL,
	name text COLLATE "C" NOT NULL,
	rule text NOT NULL,
	filter text,
	nulls text NOT NULL,
	max_error float8 NOT NULL,
	UNIQUE (monitor, name)
);
SELECT pg_catalog.pg_extension_config_dump('cod3.watch', '');

-- What a monitor last published: an answer, or the error that stopped it.
CREATE TABLE cod3.answer (
	monitor uuid PRIMARY KEY,
	revision int NOT NULL,
	published_at timestamptz NOT NULL,
	attnums int[] NOT NULL,				-- of the columns that a reader needs SELECT on
	fields text[] NOT NULL,
	rows bigint,						-- null if there has never been an answer
	fds bigint,							-- null without discovery
	error text[]						-- SQLSTATE, message, detail and hint
);

-- An answer's left sides for one right side; answer_format.c describes the bytes.
CREATE TABLE cod3.left_sides (
	monitor uuid,
	rhs int,							-- counts from 0 in fields; one past the last means keys
	sides bytea NOT NULL,
	PRIMARY KEY (monitor, rhs)
);

-- The fields that a monitor's rows have, and the pairs of field and type that they ever had.
CREATE TABLE cod3.schema (
	monitor uuid PRIMARY KEY,
	fields text[] NOT NULL,
	types text[] NOT NULL,
	seen text[] NOT NULL
);

CREATE TABLE cod3.verdict (
	watch uuid PRIMARY KEY,
	holds bool,
	reason text,
	error float8,
	evidence jsonb,
	since timestamptz NOT NULL,			-- when holds last changed
	attnums int[] NOT NULL				-- of further columns that the evidence may name
);

-- See history.h.
CREATE TABLE cod3.history (
	monitor uuid,
	changed_at timestamptz,
	position bigint NOT NULL,			-- the sum of the sizes of all entries before it
	size bigint NOT NULL,
	rows bigint NOT NULL,
	fds bigint,
	former_fields text[],				-- these two are null unless the entry changed them
	former_attnums int[],
	changes bytea,						-- null in a stub
	evidence jsonb,
	schema_changes text[],				-- field, change, old type and new type, for each
	PRIMARY KEY (monitor, changed_at)
);

-- See loan.h.
CREATE UNLOGGED TABLE cod3.loan (
	monitor uuid PRIMARY KEY,
	snapshot bytea NOT NULL,
	window_end timestamptz NOT NULL,
	rows bigint NOT NULL
);

-- Changed rows on their way to a worker; see queue.h.  After a crash monitors rebuild anyway.
CREATE UNLOGGED TABLE cod3.queue (
	source oid NOT NULL,
	changes bytea NOT NULL
) USING heap WITH (toast_tuple_target = 8160);
ALTER TABLE cod3.queue ALTER changes SET STORAGE EXTERNAL;
CREATE INDEX ON cod3.queue (source) WITH (deduplicate_items = off);
