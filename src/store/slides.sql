
-- What a monitor's overseer says at each slide.  See store/slide_format.c for the sections.
CREATE TABLE cod3.slide (
	monitor uuid,
	slot timestamptz,					-- pane_start, or infinity for the slide under way
	pane_start timestamptz NOT NULL,	-- of the open pane; -infinity if there is none
	pane_end timestamptz NOT NULL,
	rows bigint NOT NULL,				-- in the window
	opened_at timestamptz NOT NULL,		-- these two are by the clock
	recorded_at timestamptz NOT NULL,
	position bigint NOT NULL,			-- the sum of the sizes of all slides that ended before it
	size bigint NOT NULL,
	revision int NOT NULL,
	attnums int[] NOT NULL,				-- of the columns that a reader needs SELECT on
	lacking_capacity bigint NOT NULL,
	omitted_dimensions int NOT NULL,
	last_cluster int NOT NULL,
	current_query text[] NOT NULL,
	previous_query text[] NOT NULL,
	panes text NOT NULL,
	profile text NOT NULL,
	support text NOT NULL,
	afds text NOT NULL,
	queries text NOT NULL,
	summary text NOT NULL,
	slides text NOT NULL,
	format smallint NOT NULL DEFAULT 1,
	columns text[] NOT NULL DEFAULT '{}',	-- the names of attnums; see redaction.c
	PRIMARY KEY (monitor, slot)
);
CREATE INDEX ON cod3.slide (monitor, position);
