
-- One period in which a watch did not hold; see store/incident.c.
CREATE TABLE cod3.incident (
	watch uuid,
	opened_at timestamptz,
	monitor uuid NOT NULL,
	closed_at timestamptz,
	position bigint,					-- once closed, the size of the monitor's that have closed so far
	worst_error float8,
	acknowledged_by name,
	note text,
	PRIMARY KEY (watch, opened_at)
);
CREATE UNIQUE INDEX ON cod3.incident (watch) WHERE closed_at IS NULL;
CREATE INDEX ON cod3.incident (monitor, position);

-- What an incident has from the table's rows.  Unlike the incident, it is not dumped.
CREATE TABLE cod3.incident_evidence (
	watch uuid,
	opened_at timestamptz,
	evidence jsonb,
	attnums int[] NOT NULL,				-- of the columns that a reader needs SELECT on
	announced bigint NOT NULL,			-- the violations when listeners were last told
	PRIMARY KEY (watch, opened_at)
);
