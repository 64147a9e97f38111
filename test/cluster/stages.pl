# A stage is added or dropped alone, whatever it has to wait for, and the other stages go on.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 79;

my $node = start_logical_node('stages');

# A scan with "dawdle" lasts for minutes while the table "pace" has a row.
sql($node, q{
	CREATE TABLE pace (seconds float8);
	CREATE FUNCTION dawdle(n int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
	AS $$BEGIN PERFORM pg_sleep(seconds) FROM public.pace; RETURN true; END$$});

sub watch_of { return "SELECT $_[1] FROM cod3_watches WHERE name = '$_[0]'" }
sub synced { return sql($node, "SELECT cod3_sync() \\gset\n$_[0]") }

sub await_filter
{
	$node->poll_query_until('postgres',
		"SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'cod3 worker' AND wait_event = 'PgSleep'")
	  or die 'the filter did not start';
}

my $window = "window_by => 'at', window_size => '100 days', window_end => 'latest'";
for my $case ([ 'trigger', '' ], [ 'logical', '' ], [ 'trigger', ", $window" ], [ 'logical', ", $window" ])
{
	my ($capture, $arguments) = @$case;
	my $name = $capture . ($arguments ? ', window' : '');

	sql($node, qq{
		CREATE TABLE t (id int PRIMARY KEY, a int, b int, note text, at date DEFAULT '2020-01-01');
		ALTER TABLE t ALTER note SET STORAGE EXTERNAL;
		INSERT INTO t SELECT n, n % 10, n % 5, CASE WHEN n <= 4 THEN repeat('n', 5000) END FROM generate_series(1, 3000) n;
		SELECT cod3_attach('t', fields => '{a, b}', capture => '$capture' $arguments);
		SELECT cod3_watch('t', 'old', 'a -> b');
		SELECT cod3_sync()});

	# The writer has deleted a TOASTed value without queueing a copy, and commits after the watch.
	my $writer = open_session($node, 'BEGIN; DELETE FROM t WHERE id = 1');
	sql($node, q{SELECT cod3_watch('t', 'new', '-> a', filter => $$note LIKE '%n'$$)});
	eventually($node, status_of('t', "state = 'live' AND phase = 'waiting for open transactions'"),
		"$name: a filter on a column that was not captured waits for a writer");
	my $waiter = $node->background_psql('postgres');
	$waiter->query_until(qr/sent/, "\\echo sent\nSELECT cod3_sync();\n");
	sql($node, 'UPDATE t SET b = 9, note = NULL WHERE id = 2; VACUUM t');
	eventually($node, watch_of('old', 'NOT holds'), 'another watch goes on meanwhile');
	is(sql($node, watch_of('new', 'holds, reason')), '|it has not been checked yet', 'the new one has no verdict');
	is(sql($node, "SELECT count(*) FROM pg_stat_activity WHERE query = 'SELECT cod3_sync();' AND state = 'active'"),
		1, 'and cod3_sync waits for that');
	$writer->query_safe('COMMIT');
	$writer->quit;
	like($waiter->query_safe(watch_of('new', 'reason')), qr/^1 of 2 rows would have to go$/m, 'until it has one');
	$waiter->quit;
	sql($node, 'DELETE FROM t WHERE id = 3; VACUUM t');
	is(synced(watch_of('new', 'holds')), 't', 'from then on the column is captured');

	sql($node, "INSERT INTO pace VALUES (0.1); SELECT cod3_watch('t', 'slow', 'b -> a', filter => 'dawdle(id)')");
	await_filter();
	is(sql($node, status_of('t', 'state, phase')), 'live|scanning', 'a monitor stays live while a watch is filled');
	is(error_of($node, 'BEGIN; LOCK t; DELETE FROM pace; UPDATE t SET b = 2 WHERE id = 2; COMMIT'), '',
		'filling a watch gives way to a lock');
	is(synced(watch_of('slow', 'error') . ';' . watch_of('old', 'holds')),
		sql($node, "SELECT error FROM cod3_check('t', 'b -> a')") . "\nt", 'and then starts again');

	sql($node, q{
		SELECT cod3_unwatch('t', 'slow');
		SELECT cod3_sync();
		INSERT INTO pace VALUES (1000);
		SELECT cod3_watch('t', 'stuck', 'b -> a', filter => 'dawdle(id)')});
	await_filter();
	is(error_of($node, "SELECT cod3_unwatch('t', 'stuck'); SELECT cod3_sync(); DELETE FROM pace"), '',
		'a watch whose filter never returns can be removed');

	sql($node, q{
		CREATE FUNCTION is_low(n int) RETURNS bool LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN n < 5; END';
		SELECT cod3_watch('t', 'low', 'b -> a', filter => 'is_low(a)')});
	is(synced(watch_of('low', 'holds')), 't', 'a watch holds under its filter');
	sql($node, q{
		CREATE OR REPLACE FUNCTION is_low(n int) RETURNS bool LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN n < 6; END'});
	is(synced(watch_of('low', 'holds')), 'f', 'and follows a new body of its function');
	sql($node, "BEGIN; SELECT cod3_unwatch('t', 'low'); DROP FUNCTION is_low; DELETE FROM t WHERE id > 2000; COMMIT");

	is(synced("SELECT * FROM cod3_verify('t')"), '', 'all that the monitor has published is right');
	is(rebuilds_of($node, 't'), 1, "$name: and none of that has rebuilt it");

	# An error that is not about a row's values might come or go for the same row.
	sql($node, q{
		CREATE OR REPLACE FUNCTION refuses(n int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
		AS $$ BEGIN RAISE 'not %', n USING ERRCODE = 'feature_not_supported'; END $$;
		SELECT cod3_watch('t', 'bad', 'a -> b', filter => 'refuses(id)')});
	like(error_of($node, "SELECT cod3_sync('t')"), qr/has failed: a row could not be read/,
		'a new filter that cannot run fails the monitor, and quotes no row');
	is(error_of($node, "SELECT cod3_unwatch('t', 'bad'); SELECT cod3_sync('t'); DROP TABLE t"), '', 'until it is removed');
}

# The new path comes while the watch on the schema waits to be filled, together with another.
sql($node, q{
	CREATE TABLE t AS SELECT '{"x": 1}'::jsonb AS doc, 'n' AS note;
	SELECT cod3_attach('t', fields => '{doc}');
	SELECT cod3_sync()});
my $writer = open_session($node, 'BEGIN; LOCK t IN ROW EXCLUSIVE MODE');
sql($node, q{SELECT cod3_watch('t', 'paths', 'schema'), cod3_watch('t', 'new', '-> doc.x', filter => $$note > ''$$)});
eventually($node, status_of('t', "phase = 'waiting for open transactions'"), 'two watches wait for a writer');
sql($node, q{INSERT INTO t VALUES ('{"y": 1}', 'n')});
eventually($node, status_of('t', 'changes = 1'), 'while the monitor takes in a new path');
$writer->quit;
is(synced(watch_of('paths', "evidence -> 0 ->> 'field'")), 'doc.y', 'which the watch on the schema does not miss');
sql($node, 'DROP TABLE t');

# A new overseer would write its record again, and a new engine would settle its cases again.
sql($node, qq{
	CREATE TABLE t AS SELECT n AS id, n % 10 AS a, n % 5 AS b, date '2020-01-01' + n % 50 AS at,
		jsonb_build_object('key ' || n % 300, n) AS doc FROM generate_series(1, 3000) n;
	SELECT cod3_attach('t', fields => '{a, b, doc}', $window, slide => '10 days', fds => false),
		cod3_attach('t', 'engine', '{id, a, b}');
	SELECT cod3_sync();
	INSERT INTO t SELECT n, n % 11, n % 7, '2020-01-02' FROM generate_series(3001, 3020) n});
my $untouched = q{
	SELECT xmin FROM cod3.slide;
	SELECT monitor, rows, fields, rebuilds, changes, case1, case2, case3, case4 FROM cod3_monitors ORDER BY 1};
my $before = synced($untouched);
my $memory = sql($node, status_of('t', 'memory_bytes'));
my $add_and_remove = q{
	SELECT cod3_watch('t', 'p', 'a -> b', 'default', 'id > 9'), cod3_watch('t', 'e', 'a -> b', 'engine');
	SELECT cod3_sync();
	SELECT cod3_unwatch('t', 'p'), cod3_unwatch('t', 'e');
	SELECT cod3_sync();};

sql($node, $add_and_remove x 10);
is(synced($untouched), $before, 'watches that come and go leave the panes and the engine untouched');
cmp_ok(sql($node, status_of('t', 'memory_bytes')), '<', $memory * 1.2, 'and leave no memory behind');

sql($node, "SELECT cod3_alter('t', fds => true, max_lhs => 1); SELECT cod3_sync(); SELECT cod3_alter('t', fds => false)");
is(synced('SELECT xmin FROM cod3.slide'), (split /\n/, $before)[0], 'so does turning discovery on and off');
is(sql($node, 'SELECT count(DISTINCT monitor) FROM cod3.left_sides'), 1, 'which removes its answer');
sql($node, "SELECT cod3_alter('t', reset => '{slide}')");
is(synced('SELECT count(*) FROM cod3.slide;' . status_of('t', 'rebuilds')), "0\n1", 'the overseer can go alone too');

sql($node, "SELECT cod3_alter('t')");
is(rebuilds_of($node, 't'), 2, 'cod3_alter with no setting rebuilds');
sql($node, "BEGIN; SELECT cod3_alter('t'); SELECT cod3_alter('t', clean => true); COMMIT");
is(rebuilds_of($node, 't'), 3, 'even if the worker sees it together with another call');

# A new stage for an old watch has to wait here, since another new one needs a further column.
sql($node, q{
	CREATE TABLE r AS SELECT 1 AS a, 1 AS b, 'x' AS note;
	CREATE FUNCTION wanted(int) RETURNS bool IMMUTABLE RETURN $1 > 0;
	SELECT cod3_attach('r', fields => '{a, b}'), cod3_watch('r', 'replaced', 'a -> b', filter => 'wanted(a)');
	SELECT cod3_sync()});
$writer = open_session($node, "BEGIN; INSERT INTO r VALUES (9, 9, 'y')");
sql($node, q{SELECT cod3_watch('r', 'further', 'b -> a', filter => $$note = 'x'$$)});
$node->poll_query_until('postgres', status_of('r', "phase = 'waiting for open transactions'")) or die 'no wait';
sql($node, "ALTER FUNCTION wanted COST 5; INSERT INTO r VALUES (1, 2, 'x')");
eventually($node, watch_of('replaced', 'holds IS NOT TRUE'), 'a verdict does not outlast its stage');
$writer->query_safe('COMMIT');
$writer->quit;
is(synced(watch_of('replaced', 'holds')), 'f', 'and the next stage gives the right one');

# The filter says otherwise for the delete than it did for the insert, and no guard can see why.
sql($node, q{
	CREATE TABLE g AS SELECT a, '2020-01-01'::date + a AS at FROM unnest('{1, 2, 50}'::int[]) AS a;
	CREATE FUNCTION fickle(int) RETURNS bool LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN public.wanted($1); END';
	SELECT cod3_attach('g', window_by => 'at', window_size => '5 days', window_end => 'latest'),
		cod3_watch('g', 'fickle', 'unique(a)', filter => 'fickle(a)');
	SELECT cod3_sync();
	CREATE OR REPLACE FUNCTION wanted(int) RETURNS bool IMMUTABLE RETURN false;
	DELETE FROM g WHERE a = 50;
	SELECT cod3_sync();
	SELECT cod3_unwatch('g', 'fickle')});
is(synced(status_of('g', 'rows')), 2, 'removing a watch leaves no trace of its filter in the window');

# The newest pane is not full, so the panes have fewer rows than the window.
sql($node, q{
	CREATE TABLE p AS SELECT a, '2020-01-01'::date + a AS at, 'x' AS secret FROM generate_series(1, 51) AS a;
	SELECT cod3_attach('p', fields => '{a}', window_by => 'at', window_size => '20 days', slide => '10 days',
		window_end => 'latest', fds => false, clean => true);
	CREATE ROLE reader;
	GRANT SELECT (a, at) ON p TO reader});
is(sql($node, "SELECT * FROM cod3_verify('p')"), '', 'cod3_verify counts rows as the worker does, without its repair log');
sql($node, q{SELECT cod3_alter('p', clean => false), cod3_watch('p', 'hidden', '-> a', filter => $$secret = 'x'$$)});
is(sql($node, "SET ROLE reader; SELECT * FROM cod3_verify('p')"), '', 'and without a watch that the caller may not see');
