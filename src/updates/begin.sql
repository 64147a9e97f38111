
-- A process keeps the library that it loaded first, and an earlier one cannot run the new functions.
DO $$
BEGIN
	CREATE FUNCTION cod3.check_library() RETURNS void
	AS 'MODULE_PATHNAME', 'cod3_check_library' LANGUAGE c;
	PERFORM cod3.check_library();
	DROP FUNCTION cod3.check_library();
EXCEPTION WHEN undefined_function OR object_not_in_prerequisite_state THEN
	RAISE object_not_in_prerequisite_state USING
		MESSAGE = 'cannot update extension "cod3" in a session that has loaded an earlier library',
		HINT = 'Run the update in a new session. If cod3 is in "shared_preload_libraries", restart the server first.';
END
$$;
