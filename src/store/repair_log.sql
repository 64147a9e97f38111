
-- See repair_log.c.
CREATE TABLE cod3.repair (
	monitor uuid,
	position bigint,					-- the sum of the sizes of all entries before it
	size bigint NOT NULL,
	digest bigint NOT NULL,				-- of the change
	seen_at timestamptz NOT NULL,
	attnums int[] NOT NULL,				-- of the columns that a reader needs SELECT on
	row_key text NOT NULL,
	field text NOT NULL,
	found text,
	suggested text,
	confidence float8 NOT NULL,
	rule text,
	change text NOT NULL,				-- the UPDATE, from SET on, so that the table may be renamed
	format smallint NOT NULL DEFAULT 1,
	kind text NOT NULL,
	PRIMARY KEY (monitor, position),
	UNIQUE (monitor, digest)
);
