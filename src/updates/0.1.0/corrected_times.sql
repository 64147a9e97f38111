
-- cod3_time and cod3_ordinal now read some values differently, and users have stored their results.
-- An index can be made right without changing a row, so it is rebuilt.  For the rest there is a
-- warning.  This part comes first, so that it holds no lock on a private table while it waits for
-- the writers of an indexed one.

-- All that calls either function, however indirectly.  The server does not know what a function
-- calls whose body is a string, so such a function counts if it mentions a caller's name.
CREATE VIEW cod3.time_user AS
WITH RECURSIVE caller (classid, objid) AS (
	SELECT classid, objid FROM cod3.earlier_member JOIN pg_proc p ON (classid, objid) = (p.tableoid, p.oid)
	WHERE proname IN ('cod3_time', 'cod3_ordinal')
	UNION
	SELECT next.* FROM caller c, LATERAL (
		SELECT d.classid, d.objid FROM pg_depend d
		WHERE (d.refclassid, d.refobjid) = (c.classid, c.objid) AND d.deptype = 'n' AND (
			c.classid IN ('pg_proc'::regclass, 'pg_operator'::regclass)
			OR d.classid = 'pg_rewrite'::regclass AND EXISTS (
				SELECT FROM pg_class v WHERE (v.tableoid, v.oid) = (c.classid, c.objid) AND relkind IN ('v', 'm')))
		UNION ALL
		SELECT 'pg_class'::regclass, ev_class FROM pg_rewrite r
		WHERE (r.tableoid, r.oid) = (c.classid, c.objid) AND ev_type = '1'
		UNION ALL
		SELECT p.tableoid, p.oid FROM pg_proc callee, pg_proc p JOIN pg_language l ON l.oid = p.prolang
		WHERE (callee.tableoid, callee.oid) = (c.classid, c.objid) AND lanname NOT IN ('c', 'internal')
			AND p.pronamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)
			AND p.prosrc ~* ('(?<!\w)' || regexp_replace(callee.proname, '\W', '.', 'g') || '"?\s*\(')) next)
TABLE caller;

DO $$
DECLARE
	index record;
	command text;
	members bigint;
	rebuilt text[];
	sessions text;

	-- Before version 17, an index's functions look for names on the path of the session, and users'
	-- functions rely on that.  From then on the server sets the path, and event triggers fire.
	path text := CASE WHEN current_setting('server_version_num')::int >= 170000 THEN 'pg_catalog, pg_temp' ELSE (
		SELECT concat_ws(', ', nullif(reset_val, ''), extnamespace::regnamespace, 'pg_temp')
		FROM pg_settings, pg_extension WHERE name = 'search_path' AND extname = 'cod3') END;
BEGIN
	SELECT count(*) INTO members FROM cod3.member;
	FOR index IN
		SELECT indexrelid::regclass::text AS name, indexrelid, indrelid
		FROM cod3.time_user JOIN pg_class c ON (classid, objid) = (c.tableoid, c.oid) JOIN pg_index ON indexrelid = c.oid
		WHERE relkind = 'i' AND relpersistence <> 't' AND indisvalid ORDER BY indrelid, indexrelid
	LOOP
		BEGIN
			-- The server runs the functions as the table's owner, in a security-restricted operation.
			command := 'REINDEX INDEX ' || index.name;
			PERFORM set_config('search_path', path, true);
			EXECUTE command;
			SET LOCAL search_path = pg_catalog, pg_temp;

			-- Whatever they create would pass for a part of the extension.
			IF (SELECT count(*) FROM cod3.member) <> members THEN
				RAISE 'a function of the index creates objects';
			END IF;
			rebuilt := rebuilt || index.name;
		EXCEPTION
			WHEN lock_not_available OR transaction_rollback OR insufficient_resources THEN
				RAISE;
			WHEN OTHERS THEN
				-- As after a failed concurrent build.  The second command makes sessions plan anew.
				UPDATE pg_index SET indisvalid = false, indisclustered = false WHERE indexrelid = index.indexrelid;
				UPDATE pg_class SET relhasindex = true WHERE oid = index.indrelid;
				RAISE WARNING 'index % could not be rebuilt, and is now invalid', index.name USING
					ERRCODE = 'object_not_in_prerequisite_state',
					DETAIL = format('It holds results of cod3_time or cod3_ordinal that have been corrected. The rebuild failed with: %s.', SQLERRM),
					HINT = format('Queries and dumps ignore it until you mend that and run REINDEX INDEX CONCURRENTLY %s.', index.name);
		END;
	END LOOP;

	-- Nothing can give a process the new library, and its writes must not fail.  A library that is
	-- preloaded is the same in all processes.
	SELECT string_agg(pid::text, ', ' ORDER BY pid) INTO sessions FROM pg_stat_activity
	WHERE datname = current_database() AND pid <> pg_backend_pid()
		AND backend_type NOT IN ('cod3 worker', 'autovacuum worker', 'walsender', 'parallel worker')
		AND current_setting('shared_preload_libraries') !~ '\mcod3\M';
	IF rebuilt IS NOT NULL AND sessions IS NOT NULL THEN
		RAISE WARNING 'sessions that have loaded the earlier library would write its results to rebuilt indexes' USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = format('The processes %s are connected. Those that began before the new files were installed may have loaded it.', sessions),
			HINT = format('If so, have them reconnect, and then run REINDEX INDEX CONCURRENTLY on %s.', array_to_string(rebuilt, ', '));
	END IF;
END
$$;

DO $$
DECLARE
	stale record;
BEGIN
	FOR stale IN
		SELECT * FROM cod3.time_user, LATERAL (
			SELECT format('materialized view %s', c.oid::regclass), format('Run REFRESH MATERIALIZED VIEW %s.', c.oid::regclass)
			FROM pg_class c WHERE (classid, objid) = (c.tableoid, c.oid) AND relkind = 'm' AND relispopulated
			UNION ALL
			SELECT format('the partition key of table %s', c.oid::regclass),
				format('Queries can miss rows that are in the wrong partition. Move them with UPDATE %s SET %2$I = %2$I.', c.oid::regclass, (
					SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
					ORDER BY attgenerated, attidentity, attnum LIMIT 1))
			FROM pg_class c WHERE (classid, objid) = (c.tableoid, c.oid) AND relkind = 'p'
			UNION ALL
			SELECT format('generated column %I of table %s', attname, adrelid::regclass),
				-- The server computes it again only if an update names a column that it depends on.
				format('Compute it again with UPDATE %s SET %2$I = %2$I.', adrelid::regclass, coalesce((
					SELECT min(a.attname) FROM pg_depend x JOIN pg_attribute a ON (a.attrelid, a.attnum) = (x.refobjid, x.refobjsubid)
					WHERE (x.classid, x.objid, x.deptype) = (d.tableoid, d.oid, 'n')), attname))
			FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
			WHERE (classid, objid) = (d.tableoid, d.oid) AND attgenerated = 's' AND attinhcount = 0
			UNION ALL
			SELECT format('constraint %I of %s', conname, CASE conrelid WHEN 0 THEN 'domain ' || contypid::regtype
																ELSE 'table ' || conrelid::regclass END),
				'Rows that it accepted may break it now. Drop it and add it again to check them.'
			FROM pg_constraint c WHERE (classid, objid) = (c.tableoid, c.oid) AND contype = 'c' AND coninhcount = 0
			UNION ALL
			SELECT pg_describe_object(classid, objid, 0), format('Run ANALYZE %s.', stxrelid::regclass)
			FROM pg_statistic_ext s WHERE (classid, objid) = (s.tableoid, s.oid)
			UNION ALL
			SELECT format('the order of %s', pg_describe_object(classid, objid, 0)), 'Rebuild the indexes that use it.'
			WHERE classid = 'pg_amproc'::regclass) AS s (name, remedy)
		ORDER BY name
	LOOP
		RAISE WARNING '% rests on results of cod3_time or cod3_ordinal that may have been corrected', stale.name USING
			ERRCODE = 'object_not_in_prerequisite_state', HINT = stale.remedy;
	END LOOP;
END
$$;

DROP VIEW cod3.time_user;
