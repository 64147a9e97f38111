
-- Monitors.

CREATE OR REPLACE FUNCTION cod3_attach(
	rel regclass, monitor text = 'default', fields text[] = NULL, exclude text[] = NULL,
	max_lhs int = NULL, nulls text = 'equal', filter text = NULL, capture text = 'trigger',
	window_by text = NULL, window_size interval = NULL, window_rows bigint = NULL,
	window_end text = 'now', slide interval = NULL, fds bool = true, clean bool = false,
	clean_rules text[] = NULL, group_size int = NULL, alpha float8 = NULL,
	state_capacity float8 = NULL, time_budget interval = NULL, mandatory text[] = NULL,
	hidden text[] = NULL, refs bool = false, max_error float8 = 0, window_format text = NULL,
	each text = NULL)
RETURNS void
AS 'MODULE_PATHNAME', 'cod3_attach_0_2' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_attach IS
	'Creates a monitor, for which a background worker keeps a table''s dependencies and keys current.';

CREATE OR REPLACE FUNCTION cod3_attach_0_1(
	rel regclass, monitor text = 'default', fields text[] = NULL, exclude text[] = NULL,
	max_lhs int = NULL, nulls text = 'equal', filter text = NULL, capture text = 'trigger',
	window_by text = NULL, window_size interval = NULL, window_rows bigint = NULL,
	window_end text = 'now', slide interval = NULL, fds bool = true, clean bool = false,
	clean_rules text[] = NULL, group_size int = NULL, alpha float8 = NULL,
	state_capacity float8 = NULL, time_budget interval = NULL, mandatory text[] = NULL,
	hidden text[] = NULL)
RETURNS void
AS 'MODULE_PATHNAME', 'cod3_attach' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_attach_0_1 IS
	'Keeps cod3_attach as release 0.1.0 declared it, for the views that use it.';

CREATE OR REPLACE FUNCTION cod3_alter(
	rel regclass, monitor text = NULL, reset text[] = NULL, fields text[] = NULL,
	exclude text[] = NULL, max_lhs int = NULL, nulls text = NULL, filter text = NULL,
	capture text = NULL, window_by text = NULL, window_size interval = NULL,
	window_rows bigint = NULL, window_end text = NULL, slide interval = NULL, fds bool = NULL,
	clean bool = NULL, clean_rules text[] = NULL, group_size int = NULL, alpha float8 = NULL,
	state_capacity float8 = NULL, time_budget interval = NULL, mandatory text[] = NULL,
	hidden text[] = NULL, refs bool = NULL, max_error float8 = NULL, window_format text = NULL,
	each text = NULL)
RETURNS void
AS 'MODULE_PATHNAME', 'cod3_alter_0_2' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_alter IS 'Changes the settings of a monitor, or rebuilds it if none is given.';

CREATE OR REPLACE FUNCTION cod3_alter_0_1(
	rel regclass, monitor text = NULL, reset text[] = NULL, fields text[] = NULL,
	exclude text[] = NULL, max_lhs int = NULL, nulls text = NULL, filter text = NULL,
	capture text = NULL, window_by text = NULL, window_size interval = NULL,
	window_rows bigint = NULL, window_end text = NULL, slide interval = NULL, fds bool = NULL,
	clean bool = NULL, clean_rules text[] = NULL, group_size int = NULL, alpha float8 = NULL,
	state_capacity float8 = NULL, time_budget interval = NULL, mandatory text[] = NULL,
	hidden text[] = NULL)
RETURNS void
AS 'MODULE_PATHNAME', 'cod3_alter' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_alter_0_1 IS
	'Keeps cod3_alter as release 0.1.0 declared it, for the views that use it.';

CREATE OR REPLACE FUNCTION cod3_detach(rel regclass, monitor text = NULL)
RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION cod3_detach IS 'Removes a monitor with its watches and history.';

CREATE OR REPLACE FUNCTION cod3_capture()
RETURNS trigger
AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION cod3_capture IS
	'Queues changed rows for the monitors, as the trigger that cod3_attach puts on a table.';

CREATE OR REPLACE FUNCTION cod3.follow_ddl()
RETURNS event_trigger
AS 'MODULE_PATHNAME', 'cod3_follow_ddl' LANGUAGE c;
COMMENT ON FUNCTION cod3.follow_ddl IS 'Keeps monitors in step with renamed and dropped objects.';

DROP EVENT TRIGGER IF EXISTS cod3_follow_drops;
CREATE EVENT TRIGGER cod3_follow_drops ON sql_drop
EXECUTE FUNCTION cod3.follow_ddl();
ALTER EVENT TRIGGER cod3_follow_drops ENABLE ALWAYS;

-- These can rename a table, its schema, its columns, or what a filter uses.
DROP EVENT TRIGGER IF EXISTS cod3_follow_renames;
CREATE EVENT TRIGGER cod3_follow_renames ON ddl_command_end
WHEN tag IN ('ALTER TABLE', 'ALTER SCHEMA', 'ALTER INDEX', 'ALTER VIEW', 'ALTER MATERIALIZED VIEW',
	'ALTER FOREIGN TABLE', 'ALTER TYPE', 'ALTER DOMAIN', 'ALTER FUNCTION', 'ALTER ROUTINE',
	'ALTER OPERATOR', 'ALTER COLLATION', 'ALTER TEXT SEARCH CONFIGURATION', 'ALTER EXTENSION',
	'ALTER SEQUENCE', 'ALTER TEXT SEARCH DICTIONARY')
EXECUTE FUNCTION cod3.follow_ddl();
ALTER EVENT TRIGGER cod3_follow_renames ENABLE ALWAYS;
