
-- These functions have gained arguments.  Users' views go on calling them under the new names.
CALL cod3.use_extension_schema();
ALTER FUNCTION cod3_attach(regclass, text, text[], text[], int, text, text, text,
	text, interval, bigint, text, interval, bool, bool, text[], int, float8, float8, interval, text[], text[])
RENAME TO cod3_attach_0_1;
ALTER FUNCTION cod3_alter(regclass, text, text[], text[], text[], int, text, text, text,
	text, interval, bigint, text, interval, bool, bool, text[], int, float8, float8, interval, text[], text[])
RENAME TO cod3_alter_0_1;
ALTER FUNCTION cod3_schema(regclass, text, float8, text, bigint) RENAME TO cod3_schema_0_1;
ALTER FUNCTION cod3_profile(regclass, text, timestamptz) RENAME TO cod3_profile_0_1;
ALTER FUNCTION cod3_replay(regclass, text, interval, bigint, int, text[], text[], int, text, text, bool)
RENAME TO cod3_replay_0_1;
ALTER FUNCTION cod3.monitors() RENAME TO monitors_0_1;
ALTER FUNCTION cod3_violations(regclass, text, text, text, text) RENAME TO cod3_violations_0_1;
ALTER FUNCTION cod3_repairs(regclass, text, text[], float8, text[], text) RENAME TO cod3_repairs_0_1;
ALTER FUNCTION cod3_cleaned(anyelement, text, text[], float8) RENAME TO cod3_cleaned_0_1;
ALTER FUNCTION cod3.repair_log() RENAME TO repair_log_0_1;
ALTER FUNCTION cod3_references(regclass[], text, float8, regclass[], float8) RENAME TO cod3_references_0_1;
ALTER FUNCTION cod3_rules(regclass, text, float8, int, int, text[], text, text, bigint) RENAME TO cod3_rules_0_1;
ALTER FUNCTION cod3_advice(regclass, text) RENAME TO cod3_advice_0_1;
ALTER FUNCTION cod3_watch(regclass, text, text, text, text, text, float8) RENAME TO cod3_watch_0_1;
ALTER FUNCTION cod3.watches() RENAME TO watches_0_1;
ALTER FUNCTION cod3_discover(regclass, text[], text[], int, text, float8, text, float8, bigint)
RENAME TO cod3_discover_0_1;
ALTER FUNCTION cod3_discover_keys(regclass, text[], text[], int, text, float8, text, float8, bigint)
RENAME TO cod3_discover_keys_0_1;
ALTER FUNCTION cod3_check(regclass, text, text, text, float8) RENAME TO cod3_check_0_1;
SET LOCAL search_path = pg_catalog, pg_temp;
