-- What has been released stays as it is, and every function is declared and treats NULL as it should.
\ir helpers/errors.sql
SELECT plan(495);

-- The released interface.  A later version may only add to the end of any of these lists.
CREATE TABLE released (name text, arguments text, result text);
INSERT INTO released VALUES
('fds', 'rel regclass, monitor text = NULL, wait bool = true, as_of timestamptz = NULL', 'lhs text[], rhs text'),
('keys', 'rel regclass, monitor text = NULL, wait bool = true', 'fields text[]'),
('discover', $$rel regclass, fields text[] = NULL, exclude text[] = NULL, max_lhs int = NULL, nulls text = 'equal',
    max_error float8 = 0, filter text = NULL, min_support float8 = 0, sample_rows bigint = NULL$$,
    'lhs text[], rhs text, error float8'),
('discover_keys', $$rel regclass, fields text[] = NULL, exclude text[] = NULL, max_size int = NULL,
    nulls text = 'equal', max_error float8 = 0, filter text = NULL, min_support float8 = 0, sample_rows bigint = NULL$$,
    'fields text[], error float8'),
('attach', $$rel regclass, monitor text = 'default', fields text[] = NULL, exclude text[] = NULL, max_lhs int = NULL,
    nulls text = 'equal', filter text = NULL, capture text = 'trigger', window_by text = NULL,
    window_size interval = NULL, window_rows bigint = NULL, window_end text = 'now', slide interval = NULL,
    fds bool = true, clean bool = false, clean_rules text[] = NULL, group_size int = NULL, alpha float8 = NULL,
    state_capacity float8 = NULL, time_budget interval = NULL, mandatory text[] = NULL, hidden text[] = NULL$$, 'void'),
('alter', $$rel regclass, monitor text = NULL, reset text[] = NULL, fields text[] = NULL, exclude text[] = NULL,
    max_lhs int = NULL, nulls text = NULL, filter text = NULL, capture text = NULL, window_by text = NULL,
    window_size interval = NULL, window_rows bigint = NULL, window_end text = NULL, slide interval = NULL,
    fds bool = NULL, clean bool = NULL, clean_rules text[] = NULL, group_size int = NULL, alpha float8 = NULL,
    state_capacity float8 = NULL, time_budget interval = NULL, mandatory text[] = NULL, hidden text[] = NULL$$, 'void'),
('detach', 'rel regclass, monitor text = NULL', 'void'),
('sync', 'rel regclass = NULL, monitor text = NULL', 'void'),
('verify', 'rel regclass, monitor text = NULL', 'problem text'),
('check', $$rel regclass, rule text, filter text = NULL, nulls text = 'ignore', max_error float8 = 0, OUT holds bool,
    OUT error float8, OUT rows_checked bigint, OUT violating_rows bigint, OUT query text$$, 'record'),
('watch', $$rel regclass, name text, rule text, monitor text = NULL, filter text = NULL, nulls text = 'ignore',
    max_error float8 = 0$$, 'void'),
('unwatch', 'rel regclass, name text', 'void'),
('history', 'rel regclass, monitor text = NULL, since timestamptz = NULL',
    'changed_at timestamptz, change text, lhs text[], rhs text, evidence jsonb'),
('schema_changes', 'rel regclass, monitor text = NULL, since timestamptz = NULL',
    'changed_at timestamptz, field text, change text, old_type text, new_type text'),
('fd_counts', 'rel regclass, monitor text = NULL, since timestamptz = NULL',
    'changed_at timestamptz, rows bigint, fds bigint'),
('stability', 'rel regclass, monitor text = NULL, since timestamptz = NULL, until timestamptz = NULL',
    'lhs text[], rhs text, held float8'),
('replay', $$rel regclass, window_by text, window_size interval = NULL, window_rows bigint = NULL, step_rows int = 1,
    fields text[] = NULL, exclude text[] = NULL, max_lhs int = NULL, nulls text = 'equal', filter text = NULL,
    details bool = false$$,
    'step bigint, up_to text, rows bigint, fds bigint, gained bigint, lost bigint, details jsonb'),
('time', 'value jsonb', 'timestamptz'),
('ordinal', 'value jsonb', 'jsonb'),
('schema', 'rel regclass, monitor text = NULL, min_support float8 = 0.8, filter text = NULL, sample_rows bigint = NULL',
    'field text, type text, hidden_type text, types jsonb, support float8, required bool, depth int,
     distinct_values bigint, example text, expression text'),
('identifiers', 'rel regclass, monitor text = NULL, min_support float8 = 0.8, max_size int = 3, filter text = NULL,
    sample_rows bigint = NULL', 'fields text[], score float8, selected bool, features jsonb'),
('references', $$rels regclass[] = NULL, evidence text = 'all', min_score float8 = NULL, from_rels regclass[] = NULL,
    min_support float8 = 0.8$$,
    'from_rel regclass, from_fields text[], to_rel regclass, to_fields text[], score float8, overlap float8,
     orphans bigint, declared bool, features jsonb, join_sql text, orphans_sql text'),
('panes', 'rel regclass, monitor text = NULL',
    'pane_start timestamptz, pane_end timestamptz, rows bigint, in_window bool'),
('slides', 'rel regclass, monitor text = NULL',
    'pane_start timestamptz, pane_end timestamptz, rows bigint, window_start timestamptz, window_rows bigint'),
('profile', 'rel regclass, monitor text = NULL, as_of timestamptz = NULL',
    'cluster int, rows bigint, share float8, fields jsonb, similarity jsonb, change text'),
('cluster_of', 'rel regclass, doc jsonb, monitor text = NULL', 'int'),
('support', 'rel regclass, monitor text = NULL, as_of timestamptz = NULL', 'field text, support float8, previous float8'),
('afds', 'rel regclass, monitor text = NULL, as_of timestamptz = NULL, min_strength float8 = 0',
    'lhs text, rhs text, strength float8'),
('queries', 'rel regclass, monitor text = NULL, as_of timestamptz = NULL',
    'group_by text[], representativeness float8, continuity float8, score float8, stored bool, chosen bool,
     pane_groups bigint, fits bool'),
('summary', 'rel regclass, monitor text = NULL, as_of timestamptz = NULL',
    'group_values jsonb, rows bigint, measures jsonb'),
('rules', $$rel regclass, monitor text = NULL, max_error float8 = NULL, max_lhs int = 2, top int = 50,
    exclude text[] = NULL, filter text = NULL, nulls text = 'ignore', sample_rows bigint = NULL$$,
    'rule text, lhs text[], rhs text, error float8, support float8, score float8'),
('relevance', 'rel regclass, monitor text = NULL', 'lhs text, rhs text, relevance float8'),
('violations', $$rel regclass, rule text, monitor text = NULL, filter text = NULL, nulls text = 'ignore'$$,
    'lhs_values jsonb, rhs_counts jsonb, rows bigint, query text'),
('repairs', 'rel regclass, monitor text = NULL, rules text[] = NULL, min_confidence float8 = NULL,
    exclude text[] = NULL, filter text = NULL',
    'row_key jsonb, field text, found text, suggested text, confidence float8, rule text, statement text'),
('cleaned', 'rowtype anyelement, monitor text = NULL, rules text[] = NULL, min_confidence float8 = NULL',
    'SETOF anyelement'),
('advice', 'rel regclass, monitor text = NULL', 'kind text, reason text, statement text');

-- The server prints these as it prints the real ones.
CREATE SCHEMA released;
SET check_function_bodies = off;
SELECT format('CREATE FUNCTION released.cod3_%s(%s) RETURNS %s LANGUAGE plpgsql AS $$ $$', name, arguments,
              CASE WHEN result ~ '^[a-z_]+ ' THEN 'TABLE (' || result || ')' ELSE result END)
FROM released \gexec
CREATE TABLE released.cod3_monitors (
    rel regclass, monitor text, state text, capture text, rows bigint, fields int, fds bigint, lag interval,
    memory_bytes bigint, changes bigint, rebuilds bigint, worker_pid int, last_error text, keys bigint, phase text,
    progress float8, published_at timestamptz, case1 bigint, case2 bigint, case3 bigint, case4 bigint, settings jsonb,
    unreadable_rows bigint, unreadable_example text, blocker_pid int);
CREATE TABLE released.cod3_watches (
    rel regclass, name text, monitor text, rule text, holds bool, reason text, error float8, since timestamptz,
    evidence jsonb, filter text, nulls text, max_error float8);
CREATE TABLE released.cod3_repair_log (
    rel regclass, monitor text, seen_at timestamptz, row_key jsonb, field text, found text, suggested text,
    confidence float8, rule text, statement text);

CREATE VIEW members AS
SELECT classid, objid FROM pg_depend
WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'cod3');
CREATE VIEW functions AS
SELECT p.*, pronamespace = 'public'::regnamespace AND prorettype <> 'trigger'::regtype AS is_public
FROM members JOIN pg_proc p ON classid = 'pg_proc'::regclass AND oid = objid;
CREATE VIEW relations AS SELECT c.* FROM members JOIN pg_class c ON classid = 'pg_class'::regclass AND oid = objid;

CREATE FUNCTION extends(have text, want text, description text) RETURNS text
RETURN is(left(rtrim(have, ')') || ',', length(rtrim(want, ')')) + 1), rtrim(want, ')') || ',', description);
CREATE FUNCTION columns_of(rel oid) RETURNS text
RETURN (SELECT string_agg(attname || ' ' || atttypid::regtype, ', ' ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = rel AND attnum > 0);

-- OUT parameters are part of the result, and new arguments come before them.
CREATE FUNCTION inputs_of(function oid) RETURNS text RETURN split_part(pg_get_function_arguments(function), ', OUT ', 1);
CREATE FUNCTION outputs_of(function oid) RETURNS text
RETURN pg_get_function_result(function) || coalesce(substring(pg_get_function_arguments(function), ', OUT .*'), '');

SELECT extends(inputs_of(f.oid), inputs_of(r.oid), r.proname || ': arguments')
       || E'\n' || extends(outputs_of(f.oid), outputs_of(r.oid), r.proname || ': result')
FROM pg_proc r LEFT JOIN functions f ON f.is_public AND f.proname = r.proname
WHERE r.pronamespace = 'released'::regnamespace;
SELECT extends(columns_of(v.oid), columns_of(r.oid), r.relname || ': columns')
FROM pg_class r LEFT JOIN relations v ON v.relkind = 'v' AND v.relname = r.relname
WHERE r.relnamespace = 'released'::regnamespace;
SELECT bag_eq('SELECT proname::text COLLATE "default" FROM functions WHERE is_public AND proname !~ ''_\d+_\d+$|^cod3_to_''',
              $$SELECT 'cod3_' || name FROM released UNION ALL VALUES ('cod3_jsonb'), ('cod3_json'),
                ('cod3_reference_changes'), ('cod3_kinds'), ('cod3_json_schema'), ('cod3_acknowledge'), ('cod3_check_all'),
                ('cod3_normalize'), ('cod3_advice_all'),
                ('cod3_suggest'), ('cod3_guard'), ('cod3_unguard'), ('cod3_export'),
                ('cod3_flatten'), ('cod3_scalar'), ('cod3_elements'), ('cod3_entries'), ('cod3_remainder')$$,
              'every function is listed above');

SELECT is_empty($$SELECT proname FROM functions WHERE obj_description(oid, 'pg_proc') IS NULL
                  UNION ALL
                  SELECT relname FROM relations WHERE relkind = 'v' AND obj_description(oid, 'pg_class') IS NULL$$,
                'every function and view has a comment');
SELECT bag_eq($$SELECT concat_ws(' ', proname, provolatile, proparallel, proisstrict) COLLATE "default" FROM functions
                WHERE (provolatile, proparallel, proisstrict)::text <> CASE WHEN proname ^@ 'cod3_to_' THEN '(i,s,t)' ELSE '(v,u,f)' END$$,
              ARRAY['cod3_time i s t', 'cod3_ordinal i s t', 'cod3_jsonb i s t', 'cod3_json i s t',
                    'cod3_scalar i s t', 'cod3_elements i s t', 'cod3_entries i s t', 'cod3_remainder i s t',
                    'dumped_monitors s u f', 'monitored_tables s u f'],
              'only functions of a value alone are immutable, parallel safe or strict, and only lookups stable');
SELECT is(array(SELECT proname::text FROM functions WHERE prosecdef OR proleakproof), '{dumped_monitors}',
          'none is trusted beyond its caller, but the one that gives pg_dump a list of IDs');
SELECT is_empty($$SELECT proname FROM functions WHERE NOT has_function_privilege('public', oid, 'EXECUTE')$$,
                'each checks privileges itself, so anyone may call it');
SELECT bag_eq($$SELECT concat_ws(' ', relname, grantee, privilege_type) COLLATE "default"
                FROM relations, aclexplode(relacl) WHERE grantee <> relowner$$,
              ARRAY['cod3_monitors 0 SELECT', 'cod3_watches 0 SELECT', 'cod3_repair_log 0 SELECT', 'cod3_incidents 0 SELECT',
                    'cod3_progress 0 SELECT'],
              'anyone may read the views, and nobody the tables');
SELECT ok(NOT has_schema_privilege('public', 'cod3', 'CREATE'), 'nor add to their schema');

-- NULL for each argument in turn.
CREATE SCHEMA data;
CREATE TABLE data.zips AS SELECT generate_series(0, 19) AS zip;
CREATE TABLE data.t AS
SELECT i AS id, timestamptz '2020-01-01' + i * interval '1 min' AS at, i % 20 AS zip,
       CASE i WHEN 50 THEN 'Albny' WHEN 51 THEN NULL ELSE (ARRAY['Albany', 'Utica'])[1 + i % 2] END AS city,
       jsonb_build_object('kind', 'k' || i % 3) AS doc
FROM generate_series(1, 200) i;
CREATE TABLE data.idle AS TABLE data.t;
SELECT cod3_attach('data.t', window_by => 'at', window_size => '1 day', window_end => 'latest', slide => '1 hour') \gset
SELECT cod3_watch('data.t', 'old', 'zip -> city') \gset
SELECT cod3_sync() \gset
INSERT INTO data.t VALUES (1, '2020-01-01 02:00', 1, 'Utica', '{"new": 1}');
SELECT cod3_sync() \gset

-- What a call returns and does to the definitions, after which it is undone; or NULL if it fails.
CREATE FUNCTION outcome(call text) RETURNS text LANGUAGE plpgsql SET search_path = data, pg_catalog AS $$
DECLARE
    outcome text;
BEGIN
    -- How long a dependency has held goes by the clock.
    EXECUTE format('SELECT array(SELECT %s::text FROM public.%s r ORDER BY 1)',
                   CASE WHEN call ^@ 'cod3_stability' THEN '(lhs, rhs)' ELSE 'r' END, call) INTO outcome;
    -- A key monitor is named after its watch's ID, which is random.
    outcome := outcome || array(SELECT to_jsonb(m) - 'id' FROM cod3.monitor m WHERE key_of IS NULL ORDER BY table_name, name)::text
                       || array(SELECT ROW(name, rule, filter, nulls, max_error, severity) FROM cod3.watch ORDER BY 1)::text;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION
    WHEN SQLSTATE 'UNDO0' THEN RETURN outcome;
    WHEN OTHERS THEN RETURN NULL;
END $$;

CREATE VIEW arguments AS
SELECT proname, name, position > pronargs - pronargdefaults AS has_default,
       CASE name WHEN 'rel' THEN CASE WHEN proname ^@ 'cod3_attach' THEN '''data.idle''' ELSE '''data.t''' END
                 WHEN 'name' THEN CASE WHEN proname ^@ 'cod3_watch' THEN '''new''' ELSE '''old''' END
                 WHEN 'rule' THEN '''zip -> city''' WHEN 'window_by' THEN '''id''' WHEN 'rowtype' THEN 'NULL::data.t'
                 WHEN 'format' THEN '''mermaid''' ELSE '''{}''' END AS example
FROM functions, unnest(proargnames[:pronargs]) WITH ORDINALITY AS a (name, position)
WHERE is_public AND NOT proisstrict;

-- With examples for the required arguments, but NULL for one if it is named.
CREATE FUNCTION call_of(function name, nulled text = NULL) RETURNS text
RETURN (SELECT format('%s(%s)', function,
                      string_agg(format('%I => %s', name, CASE name WHEN nulled THEN 'NULL' ELSE example END), ', '))
        FROM arguments WHERE proname = function AND (NOT has_default OR name = nulled));

SET client_min_messages = warning;
SELECT ok(outcome(call_of(proname, name)) = outcome(call_of(proname)), call_of(proname, name) || ' takes the default')
FROM arguments WHERE has_default;
SELECT refuses('SELECT ' || call_of(proname, name), '22023', call_of(proname, name) || ' is refused', 'no default')
FROM arguments WHERE NOT has_default AND name NOT IN ('value', 'doc', 'rowtype');
SELECT is(num_nulls(cod3_time(NULL), cod3_ordinal(NULL), cod3_cluster_of('data.t', NULL)), 3,
          'a function of a value gives NULL for NULL');
SELECT refuses('SELECT cod3_cleaned(NULL::int)', '22023', 'cod3_cleaned needs a row type');

-- This is the catalog as a newly installed library finds it.  Indexes must still take writes.
BEGIN;
UPDATE pg_extension SET extversion = '0.0' WHERE extname = 'cod3';
SELECT refuses('SELECT ' || call_of(proname), '55000', proname || ' needs its own version', 'UPDATE')
FROM functions WHERE is_public AND provolatile = 'v' AND proname !~ '_\d+_\d+$';
SELECT refuses('TABLE ' || relname, '55000', relname || ' needs its own version', 'UPDATE')
FROM relations WHERE relkind = 'v';
SELECT is(cod3_time('0'), 'epoch', 'a function of a value alone does not');
UPDATE pg_extension SET extversion = default_version FROM pg_available_extensions WHERE (extname, name) = ('cod3', 'cod3');
COMMIT;

-- A user's view may hold on to a former declaration, which has fewer arguments and columns.
CREATE FUNCTION former_discover(rel regclass) RETURNS TABLE (lhs text[], rhs text)
AS 'cod3', 'cod3_discover' LANGUAGE c;
SELECT results_eq($$SELECT * FROM former_discover('data.t')$$, $$SELECT lhs, rhs FROM cod3_discover('data.t')$$,
                  'arguments that a declaration lacks take their defaults, and its columns are the first');

BEGIN;
CREATE ROLE uses_old_views;
GRANT USAGE ON SCHEMA data TO uses_old_views;
GRANT SELECT ON data.idle TO uses_old_views;
SET ROLE uses_old_views;
SELECT isnt_empty($$SELECT FROM cod3_violations_0_1('data.idle', 'zip -> city')$$, 'anyone may call a former declaration');
RESET ROLE;
REVOKE EXECUTE ON FUNCTION cod3_violations FROM PUBLIC;
SET ROLE uses_old_views;
SELECT throws_ok($$SELECT FROM cod3_violations_0_1('data.idle', 'zip -> city')$$, '42501',
                 'permission denied for function cod3_violations', 'until the function is revoked by its name');
RESET ROLE;
DROP OWNED BY uses_old_views;
DROP ROLE uses_old_views;
COMMIT;

SELECT * FROM finish();
