-- The queries about whatever a view shows.

-- query: subject
-- Which table has a name, if any, and a value that moves with its rows and its columns' names.
-- This takes no lock.
WITH RECURSIVE part(oid) AS (
	SELECT to_regclass($1 ->> 'rel')::oid
	UNION SELECT inhrelid FROM pg_inherits JOIN part ON inhparent = oid
)
SELECT json_build_object('rel', $1 ->> 'rel', 'oid', to_regclass($1 ->> 'rel')::oid,
	'revision', sum(relfilenode::bigint + pg_stat_get_tuples_inserted(oid)
		+ pg_stat_get_tuples_updated(oid) + pg_stat_get_tuples_deleted(oid)
		+ (SELECT coalesce(sum(hashname(attname)), 0) FROM pg_attribute WHERE attrelid = oid)))
FROM part JOIN pg_class USING (oid);

-- query: failure
-- Raises the error that stopped a monitor.
SELECT 'true'
FROM jsonb_to_record($1) AS a(rel regclass, monitor text), @extschema@.cod3_sync(a.rel, a.monitor);
