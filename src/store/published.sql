
-- What a monitor last published: an answer, or the error that stopped it.
CREATE TABLE cod3.answer (
	monitor uuid PRIMARY KEY,
	revision int NOT NULL,
	published_at timestamptz NOT NULL,
	attnums int[] NOT NULL,				-- of the columns that a reader needs SELECT on
	fields text[] NOT NULL,
	rows bigint,						-- null if there has never been an answer
	fds bigint,							-- null without discovery
	error text[],						-- SQLSTATE, message, detail and hint
	format smallint NOT NULL DEFAULT 1,	-- see format.h
	columns text[] NOT NULL DEFAULT '{}',	-- the names of attnums; see redaction.c
	error_attnums int[]					-- of the columns that the error may quote
);

-- An answer's left sides for one right side; answer_format.c describes the bytes.
CREATE TABLE cod3.left_sides (
	monitor uuid,
	rhs int,							-- counts from 0 in fields; one past the last means keys
	sides bytea NOT NULL,
	format smallint NOT NULL DEFAULT 1,
	PRIMARY KEY (monitor, rhs)
);

-- The fields that a monitor's rows have, and the pairs of field and type that they ever had.
CREATE TABLE cod3.schema (
	monitor uuid PRIMARY KEY,
	fields text[] NOT NULL,
	types text[] NOT NULL,
	seen text[] NOT NULL,
	format smallint NOT NULL DEFAULT 1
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

-- See history_log.h.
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
	format smallint NOT NULL DEFAULT 1,
	former_columns text[],				-- null unless the entry changed them
	PRIMARY KEY (monitor, changed_at)
);

-- See exported_snapshot.h.
CREATE UNLOGGED TABLE cod3.loan (
	monitor uuid PRIMARY KEY,
	snapshot bytea NOT NULL,
	window_end timestamptz NOT NULL,
	rows bigint NOT NULL
);
