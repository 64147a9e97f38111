# Tables that are due together are read with one snapshot and published together, and yet a table
# that is locked, failing or slow holds up no other.
use strict;
use warnings;

use Cod3Test;
use PostgreSQL::Test::Utils;
use Test::More tests => 43;

my $node = start_logical_node('rounds', 'track_commit_timestamp = on',
	'cod3.max_database_workers = 1', 'cod3.monitor_max_results = 2000000000');
my @tables = qw(first second third);

sql($node, q{
	CREATE TABLE pace (seconds float8);
	CREATE FUNCTION dawdle(n int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
	AS $$BEGIN PERFORM pg_sleep(seconds) FROM public.pace WHERE n < 0; RETURN true; END$$});

sub in_one_transaction { return 'BEGIN;' . join('', map { "INSERT INTO $_ DEFAULT VALUES;" } @tables) . 'COMMIT;' }

# Each watch fails by one row less than its table has, so the stored verdicts tell how many that is.
my $verdicts = 'FROM cod3.verdict v JOIN cod3.watch w ON w.id = v.watch';
sub is_counted
{
	my ($table) = @_;

	return "SELECT reason ~ (' of ' || (SELECT count(*) FROM $table) || ' rows') $verdicts WHERE w.name = '$table'";
}

sub await_worker
{
	my ($event) = @_;

	$node->poll_query_until('postgres',
		"SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'cod3 worker' AND wait_event = '$event'")
	  or die "the worker did not come to $event";
}

# Runs statements while the worker is stopped, until every table is due for a poll.
sub while_stopped
{
	my ($statements) = @_;
	my $pid = sql($node, "SELECT cod3_sync() \\gset\n" . status_of('first', 'worker_pid'));

	# It must not be stopped in a round, where it holds locks.
	my $resting = "SELECT wait_event = 'Extension' AND state = 'idle' FROM pg_stat_activity WHERE pid = $pid";
	for (kill 'STOP', $pid; sql($node, $resting) ne 't'; kill 'STOP', $pid)
	{
		kill 'CONT', $pid;
		await_worker('Extension');
	}
	ref $statements ? $statements->() : sql($node, $statements);
	sql($node, 'SELECT pg_sleep(0.6)');
	kill 'CONT', $pid;
}

for my $capture (qw(trigger logical))
{
	sql($node, qq{
		CREATE TABLE $_ (id serial PRIMARY KEY, a int DEFAULT 0);
		INSERT INTO $_ (a) VALUES (0), (0);
		SELECT cod3_attach('$_', fields => '{a}', filter => 'dawdle(a)', capture => '$capture');
		SELECT cod3_watch('$_', '$_', 'unique(a)');
		SELECT cod3_sync()}) for @tables;

	# On a busy machine a round may take so long that it leaves a table for the next.
	my $transactions;
	for (1 .. 5)
	{
		while_stopped(in_one_transaction());
		$transactions = sql($node, "SELECT cod3_sync() \\gset\nSELECT count(DISTINCT pg_xact_commit_timestamp(v.xmin)) $verdicts");
		last if $transactions == 1;
	}
	is($transactions, 1, "$capture: tables that are due together publish in one transaction");

	# The tables always have equally many rows, so verdicts from one snapshot are equal.
	sql($node, 'CREATE TABLE seen (together bool, equal bool)');
	$node->pgbench('--no-vacuum --client=3 --transactions=400', 0, [qr{processed: 1200/1200}], [qr{\A(?!.*ERROR)}s],
		"$capture: writers keep the tables alike",
		{
			"write_$capture" => in_one_transaction() =~ s/;/;\n/gr
			  . "INSERT INTO seen SELECT count(DISTINCT pg_xact_commit_timestamp(v.xmin)) = 1, count(DISTINCT reason) = 1 $verdicts;"
		});
	is(sql($node, 'SELECT count(*) > 0, bool_and(equal) FROM seen WHERE together; DROP TABLE seen'), 't|t',
		'what is published together is of one snapshot');
	is(sql($node, "SELECT cod3_sync() \\gset\n" . is_counted($_)), 't', "$_ has had each row once") for @tables;

	my $session;
	for my $locked (qw(first second))
	{
		while_stopped(sub { sql($node, in_one_transaction()); $session = open_session($node, "BEGIN; LOCK $locked") });
		eventually($node, is_counted('third'), "a lock on the $locked table holds up no other");
		$session->quit;
	}

	while_stopped(sub {
		sql($node, in_one_transaction());
		$session = open_session($node, "BEGIN; SELECT cod3_watch('second', 'more', '-> a')");
	});
	eventually($node, is_counted($_), "nor does a change of its definitions hold up the $_") for qw(first third);
	$session->quit;

	# Publishing the second table's verdict raises an error.
	while_stopped(in_one_transaction() . qq{
		SELECT format('ALTER TABLE cod3.verdict ADD CONSTRAINT refuse CHECK (watch <> %L) NOT VALID', id)
		FROM cod3.watch WHERE name = 'second' \\gexec});
	eventually($node, status_of('second', "last_error ~ 'refuse'"), 'an error in publishing fails its table');
	is(sql($node, is_counted($_) . ';' . status_of($_, 'state')), "t\nlive", "but not the $_") for qw(first third);
	sql($node, 'ALTER TABLE cod3.verdict DROP CONSTRAINT refuse');
	eventually($node, is_counted('second'), 'and the table publishes once it can');

	# The first table has been read when the second gets stuck, and the third has yet to be.
	while_stopped(in_one_transaction() . 'INSERT INTO pace VALUES (3); INSERT INTO second (a) VALUES (-1)');
	await_worker('PgSleep');
	is(error_of($node, 'BEGIN; LOCK first, third NOWAIT; COMMIT'), '', 'while one table is slow, no other is locked');
	is(sql($node, "SELECT cod3_sync() \\gset\nDELETE FROM pace; SELECT max(rebuilds) FROM cod3_monitors"), 1,
		"$capture: none of that has rebuilt a monitor");

	# A partition comes while the first table is being read, with rows that the snapshot does not see.
	sql($node, qq{
		CREATE TABLE parted (a int PRIMARY KEY) PARTITION BY LIST (a);
		CREATE TABLE rest PARTITION OF parted DEFAULT;
		SELECT cod3_attach('parted', capture => '$capture');
		INSERT INTO pace VALUES (0.1)} . join '', map { qq{;
		SELECT cod3_sync();
		BEGIN; INSERT INTO first (a) VALUES (-1); INSERT INTO parted VALUES (-$_); COMMIT;
		SELECT pg_sleep(0.0$_ * 2);
		BEGIN; CREATE TABLE part_$_ (a int PRIMARY KEY); INSERT INTO part_$_ VALUES ($_);
		ALTER TABLE parted ATTACH PARTITION part_$_ FOR VALUES IN ($_); COMMIT} } 1 .. 9);
	is_current($node, 'parted', 'a table may gain a partition during a round');
	sql($node, 'DELETE FROM pace; DROP TABLE parted');

	sql($node, 'DROP TABLE ' . join ', ', @tables);
}

# Rows of many two-valued columns make a search that does not end.
create_monitored($node, 'first');
sql($node, 'CREATE TABLE hard (' . join(', ', map { "c$_ bool DEFAULT random() < 0.5" } 1 .. 50) . q{);
	SELECT cod3_attach('hard');
	SELECT cod3_sync()});
create_monitored($node, 'last');
while_stopped(q{
	INSERT INTO hard SELECT FROM generate_series(1, 3000);
	INSERT INTO first VALUES (1, 7, 'z');
	INSERT INTO last VALUES (1, 7, 'z')});
is_current($node, $_, "the $_ table publishes, though a search in its round does not end") for qw(first last);
is(sql($node, status_of('hard', "lag > '0'")), 't', 'and is still under way');
sql($node, 'DROP TABLE hard');

my $logged = -s $node->logfile;
my $dropper;
while_stopped(sub {
	sql($node, "INSERT INTO first VALUES (1, 8, 'z')");
	$dropper = open_session($node, 'BEGIN; SET client_min_messages = error; DROP EXTENSION cod3 CASCADE');
});
await_worker('object');
$dropper->query_safe('COMMIT');
$dropper->quit;
eventually($node, "SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type = 'cod3 worker'",
	'a worker that was waiting for DROP EXTENSION leaves');
unlike(slurp_file($node->logfile, $logged), qr/ERROR/, 'without an error');
