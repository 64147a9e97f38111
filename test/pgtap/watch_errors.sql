-- An error in one watch's predicate or filter leaves that watch without a verdict, and no other.
\ir helpers/monitor.sql
SELECT plan(19);

CREATE TABLE parents AS SELECT 1 AS id;
CREATE TABLE t (id int PRIMARY KEY, a text, b int, p int);
INSERT INTO t SELECT i, i::text, 1, 1 FROM generate_series(1, 20) i;
CREATE FUNCTION small(int) RETURNS bool IMMUTABLE LANGUAGE plpgsql
AS $$ BEGIN IF $1 < 0 THEN RAISE 'negative'; END IF; RETURN $1 < 100; END $$;
SELECT cod3_attach('t', fds => false),
       cod3_attach('t', 'last', fds => false, window_by => 'id', window_rows => 5, filter => 'id > 3');
SELECT cod3_watch('t', 'cast', 'check(a::int > 0)'), cod3_watch('t', 'key', 'unique(id)'),
       cod3_watch('t', 'filtered', 'not_null(a)', filter => '10 / b > 0'),
       cod3_watch('t', 'refers', 'foreign key (p) references parents (id)', filter => '10 / b > 0'),
       cod3_watch('t', 'raises', 'check(small(b))'), cod3_watch('t', 'recent', 'check(a::int > 0)', 'last');

CREATE FUNCTION unsound() RETURNS text LANGUAGE sql AS $$
    SELECT cod3_sync();
    SELECT coalesce(string_agg(name || ' ' || coalesce(holds::text, 'null'), ', ' ORDER BY name), '')
    FROM cod3_watches WHERE holds IS NOT TRUE;
$$;
CREATE FUNCTION reason_of(text) RETURNS text RETURN (SELECT reason FROM cod3_watches WHERE name = $1);
CREATE FUNCTION unsound_from_scratch() RETURNS text
RETURN (SELECT string_agg(name || ' ' || coalesce(holds::text, 'null'), ', ' ORDER BY name) FROM cod3_check_all() WHERE holds IS NOT TRUE);
SET client_min_messages = warning;

SELECT is(unsound(), '', 'all hold at first');

-- The table's own counter takes in this transaction's scans at once.
BEGIN;
SET LOCAL enable_indexscan = off;
SET LOCAL enable_bitmapscan = off;
SELECT pg_stat_get_xact_numscans('t'::regclass) AS scans \gset
SELECT cod3_attach('t', 'odd', fds => false, filter => 'id % 2 = 1'), cod3_unwatch('t', 'recent'),
       cod3_watch('t', 'ten', 'row_count(10, 10)', 'odd'), cod3_watch('t', 'odd', 'check(10 / (id % 2) = 10)', 'odd');
SELECT count(*) FILTER (WHERE holds) AS held FROM cod3_check_all() \gset
SELECT pg_stat_get_xact_numscans('t'::regclass) - :scans AS scans \gset
ROLLBACK;
SELECT is(:held, 7, 'each monitor has its own rows in cod3_check_all');
SELECT is(:scans, 1, 'and one scan serves them all');

INSERT INTO t VALUES (21, 'x', 1, 1);
SELECT is(unsound(), 'cast null, recent null', 'a row that a predicate cannot take');
SELECT is(reason_of('cast'), 'the predicate raises an error for 1 of the rows: invalid input syntax for type integer: "x"', 'has a reason');
SELECT is_empty($$SELECT * FROM cod3_verify('t')$$, 'cod3_verify agrees');
SELECT is(unsound_from_scratch(), 'cast null, recent null', 'and so does cod3_check_all');

SELECT rebuilds FROM synced('t') \gset
INSERT INTO t SELECT i, '-1', 1, 1 FROM generate_series(22, 26) i;
SELECT is(unsound(), 'cast null, recent false', 'the row leaves the window');
SELECT is(unsound_from_scratch(), 'cast null, recent false', 'which cod3_check_all heeds');
UPDATE t SET a = '1' WHERE id > 20;
SELECT is(unsound(), '', 'and is mended');
SELECT is((synced('t')).rebuilds, :rebuilds::bigint, 'without a rebuild');

INSERT INTO t VALUES (27, '1', 0, 1), (28, '1', -1, 1);
SELECT is(unsound(), 'filtered null, raises null, refers null', 'errors in filters, and in a function');
SELECT is(reason_of('refers'), 'the filter raises an error for 1 of the rows: division by zero', 'name the filter');
SELECT is(unsound_from_scratch(), 'filtered null, raises null, refers null', 'blind no other watch in cod3_check_all');
DELETE FROM t WHERE id > 26;
SELECT is(unsound(), '', 'and go with their rows');

ALTER TABLE t ALTER b TYPE text;
SELECT is(unsound(), 'filtered null, raises null, refers null', 'a column changes its type');
SELECT matches(reason_of('raises'), '^the predicate is no longer valid: function', 'which the reason tells');
CREATE FUNCTION small(text) RETURNS bool IMMUTABLE RETURN length($1) < 3;
SELECT is(unsound(), 'filtered null, refers null', 'a missing function comes');
SELECT throws_ok($$SELECT cod3_watch('t', 'w', 'check(random() < 2)')$$, '42P17',
                 'functions in a predicate must be marked IMMUTABLE', 'a predicate is not called a filter');

SELECT * FROM finish();
