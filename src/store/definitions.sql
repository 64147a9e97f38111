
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
	owner name,							-- the table's at the last attach or alter; see stored_filter.c
	refs bool,
	max_error float8,
	window_format text,
	each text,
	guard bool,							-- did cod3_guard attach it?
	key_of uuid UNIQUE					-- the watch whose parent it follows; see stages/key_link.c
);
CREATE INDEX ON cod3.monitor (schema_name, table_name);

CREATE TABLE cod3.watch (
	id uuid PRIMARY KEY,
	monitor uuid NOT NULL,
	name text COLLATE "C" NOT NULL,
	rule text NOT NULL,
	filter text,
	nulls text NOT NULL,
	max_error float8 NOT NULL,
	owner name,							-- the table's, when the filter was written or approved
	predicate text,						-- of a check, stored like a filter; its rule is made from it
	predicate_owner name,
	baseline text[],					-- see rules/strict_schema_rule.c
	severity text,						-- null is 'error'
	UNIQUE (monitor, name)
);

-- What the names of a monitor or a watch stand for in this database.  It is not dumped.
CREATE TABLE cod3.binding (
	id uuid PRIMARY KEY,
	relid oid,							-- a monitor's table
	columns text[],						-- by number, under the names that the monitor uses
	filter text,						-- these two as trees; see stored_filter.c
	predicate text
);
CREATE INDEX ON cod3.binding (relid);
