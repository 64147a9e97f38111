
-- Each watch that cod3_guard has made, whether or not it is still there; see store/guard_record.c.
CREATE TABLE cod3.guard_record (
	watch uuid PRIMARY KEY,
	monitor uuid NOT NULL,
	name text COLLATE "C" NOT NULL,
	kind text NOT NULL,					-- as cod3_suggest gave it
	rule text NOT NULL,					-- as it was made
	fields text[] NOT NULL,				-- these two follow renamed columns
	filter text
);
CREATE INDEX ON cod3.guard_record (monitor);
