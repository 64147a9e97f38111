
-- One period in which a watch did not hold; see store/incident.c.
CREATE TABLE cod3.incident (
	watch uuid,
	opened_at timestamptz,
	monitor uuid NOT NULL,
	closed_at timestamptz,
	position bigint,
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
	attnums int[] NOT NULL,
	announced bigint NOT NULL,
	PRIMARY KEY (watch, opened_at)
);

-- A watch that is broken has been so since its verdict turned.  Workers add the evidence.
INSERT INTO cod3.incident (watch, opened_at, monitor, worst_error)
SELECT watch, since, monitor, error FROM cod3.verdict JOIN cod3.watch w ON w.id = watch WHERE NOT holds;
