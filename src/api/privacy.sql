
-- What keeps roles apart, beyond the privileges on the extension's own objects.

-- See owner_filter.c.  It runs in callers' queries, so no default privileges may close it.
CREATE OR REPLACE FUNCTION cod3.passes_owner_filter(filter internal, columns record)
RETURNS bool
AS 'MODULE_PATHNAME', 'cod3_passes_owner_filter' LANGUAGE c COST 100;
COMMENT ON FUNCTION cod3.passes_owner_filter IS 'runs a monitor''s filter as the table''s owner';
GRANT EXECUTE ON FUNCTION cod3.passes_owner_filter TO PUBLIC;
