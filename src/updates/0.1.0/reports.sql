
-- What a monitor with refs last published of its own table.  Each array has the cells of a
-- function's result as text, row after row; see reports/report.h.
CREATE TABLE cod3.report (
	monitor uuid PRIMARY KEY,
	signature bigint NOT NULL,			-- of the table's catalog entries; see kept/table_signature.c
	schema text[] NOT NULL,
	identifiers text[] NOT NULL,
	format smallint NOT NULL DEFAULT 1
);

-- The same for the references among some tables.
CREATE TABLE cod3.reference_set (
	signature bigint PRIMARY KEY,
	monitors uuid[] NOT NULL,			-- in the order of their tables' OIDs
	pairs text[] NOT NULL,
	format smallint NOT NULL DEFAULT 1
);

-- One period in which a pair was among the references of all tables that have refs.
CREATE TABLE cod3.reference_period (
	id uuid PRIMARY KEY,
	gained_at timestamptz NOT NULL,
	lost_at timestamptz,
	from_monitor uuid NOT NULL,
	from_attnums int[] NOT NULL,
	from_fields text[] NOT NULL,
	to_monitor uuid NOT NULL,
	to_attnums int[] NOT NULL,
	to_fields text[] NOT NULL,
	kind text NOT NULL,
	from_filter text,
	score float8 NOT NULL,				-- when it was gained
	dropped_until timestamptz			-- the later of its two times that history no longer keeps
);
