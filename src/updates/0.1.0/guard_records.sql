
-- Each watch that cod3_guard has made, whether or not it is still there; see store/guard_record.c.
CREATE TABLE cod3.guard_record (
	watch uuid PRIMARY KEY,
	monitor uuid NOT NULL,
	name text COLLATE "C" NOT NULL,
	kind text NOT NULL,
	rule text NOT NULL,
	fields text[] NOT NULL,
	filter text
);
CREATE INDEX ON cod3.guard_record (monitor);
