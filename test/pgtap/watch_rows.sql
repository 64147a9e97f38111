-- The argument "watch" narrows violations and repairs by a watch's filter, which runs as its owner.
\ir helpers/cleaning.sql
SELECT plan(19);

CREATE ROLE watch_rows_owner;
CREATE ROLE watch_rows_reader;
CALL create_addresses('t');
UPDATE t SET city = 'Albny' WHERE id IN (1, 2, 3);
ALTER TABLE t DROP CONSTRAINT t_pkey, OWNER TO watch_rows_owner;
GRANT SELECT ON t TO watch_rows_reader;

-- The planner calls this too, when its argument is a constant.
CREATE FUNCTION as_owner(value int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    ASSERT current_user = 'watch_rows_owner', 'a filter runs as ' || current_user;
    RETURN value;
END $$;
SET ROLE watch_rows_owner;
SELECT cod3_attach('t', fields => '{zip}') \gset
SELECT cod3_attach('t', 'low', fields => '{zip, city}', filter => 'as_owner(zip) < 3') \gset
SELECT cod3_watch('t', 'high', 'zip -> city', 'low', 'as_owner(zip) > as_owner(1) AND noise >= 0') \gset
SELECT cod3_watch('t', 'all', 'zip -> city', 'low') \gset
RESET ROLE;

CREATE FUNCTION zips(watch text, filter text = NULL) RETURNS text LANGUAGE sql AS $$
    SELECT concat(array(SELECT lhs_values -> 'zip' FROM cod3_violations('t', 'zip -> city', filter => $2, watch => $1) ORDER BY 1),
                  ' ', (SELECT count(*) FROM cod3_repairs('t', rules => '{zip -> city}', filter => $2, watch => $1)))
$$;
SELECT is(zips('all'), '{1,2} 2', 'a watch names its monitor');
SELECT is(zips('high'), '{2} 1', 'and adds its filter');
SELECT is(zips('high', 'id > 2'), '{} 0', 'which the caller''s narrows');
SELECT is(zips('high', 'id > 1'), '{2} 1', 'or leaves as it is');
SELECT is(count(*), 1::bigint, 'its monitor may be named too') FROM cod3_violations('t', 'zip -> city', 'low', watch => 'high');
SELECT matches(query, 'noise >= 0', 'a query has the filter') FROM cod3_violations('t', 'zip -> city', watch => 'high');
SELECT matches(statement, 'noise >= 0', 'and so has a statement that goes by values')
FROM cod3_repairs('t', rules => '{zip -> city}', watch => 'high');

SELECT refuses($$SELECT zips('none')$$, '22023', 'a watch must exist', 'cod3_watches');
SELECT refuses($$SELECT cod3_repairs('t', 'default', watch => 'high')$$, '22023', 'on the monitor that is named', 'monitor');

SET ROLE watch_rows_reader;
SELECT is(zips('high'), '{2} 1', 'a reader gets the same');
RESET ROLE;

CREATE POLICY some_rows ON t USING (zip <> 2);
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
SET ROLE watch_rows_reader;
SELECT is(zips('all'), '{1} 1', 'but only within row security');
SELECT is(zips('high'), '{} 0', 'also with a filter');
RESET ROLE;
ALTER TABLE t DISABLE ROW LEVEL SECURITY;

REVOKE SELECT ON t FROM watch_rows_reader;
SET ROLE watch_rows_reader;
SELECT refuses($$SELECT zips('none')$$, '42501', 'someone who may read nothing learns nothing of watches');
RESET ROLE;
GRANT SELECT (zip, city) ON t TO watch_rows_reader;
SET ROLE watch_rows_reader;
SELECT is(zips('all'), '{1,2} 2', 'the monitor''s columns are enough');
SELECT refuses($$SELECT zips('high')$$, '42501', 'unless the filter has others');
RESET ROLE;

-- The declarations of release 0.1.0 have no such argument.
SELECT results_eq($$SELECT * FROM cod3_violations_0_1('t', 'zip -> city', 'low')$$,
                  $$SELECT * FROM cod3_violations('t', 'zip -> city', watch => 'all')$$, 'the former cod3_violations');
SELECT results_eq($$SELECT * FROM cod3_repairs_0_1('t', 'low', '{zip -> city}')$$,
                  $$SELECT row_key, field, found, suggested, confidence, rule, statement
                    FROM cod3_repairs('t', rules => '{zip -> city}', watch => 'all')$$, 'the former cod3_repairs');

SELECT cod3_alter('t', 'low', reset => '{filter}', window_by => 'id', window_rows => 998) \gset
SELECT is(zips('high'), '{3} 1', 'a watch''s filter does not move a window');
SELECT cod3_detach('t', 'low') \gset
SELECT refuses($$SELECT zips('high')$$, '22023', 'a watch goes with its monitor');

DROP TABLE t;
DROP ROLE watch_rows_owner, watch_rows_reader;
SELECT * FROM finish();
