# Each kind of long work gives way to whoever waits for it, and nobody waits for a worker for ever.
use strict;
use warnings;

use Cod3Test;
use PostgreSQL::Test::Utils;
use Test::More tests => 27;

my $node = start_logical_node('waiters', 'cod3.max_database_workers = 1');
my $workers = "pg_stat_activity WHERE backend_type = 'cod3 worker'";

sub await
{
	my ($query) = @_;

	$node->poll_query_until('postgres', $query) or die "never true: $query";
}

sub count_in_log
{
	my ($pattern) = @_;

	return scalar(() = slurp_file($node->logfile) =~ /$pattern/g);
}

sql($node, q{
	CREATE TABLE lookup AS SELECT 1 AS a;
	CREATE FUNCTION known(n int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
	AS $$BEGIN RETURN EXISTS (SELECT FROM public.lookup WHERE a = n); END$$;
	CREATE FUNCTION dawdle(n int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
	AS $$BEGIN IF n % 100 = 0 THEN PERFORM pg_sleep(0.01); END IF; RETURN true; END$$;
	CREATE FUNCTION endless(n int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
	AS $$BEGIN PERFORM pg_sleep(3600); RETURN true; END$$});

# A filter meets a lock in a scan, or with a constant argument while it is planned.
for my $filter ('known(a)', 'known(1)')
{
	sql($node, 'CREATE TABLE t AS SELECT 1 AS a, n AS b FROM generate_series(1, 2) n');
	sql($node, "SELECT cod3_attach('t', filter => '$filter'), cod3_attach('t', 'plain'); SELECT cod3_sync()");
	my $reader = $node->background_psql('postgres', on_error_stop => 0);
	$reader->query_safe("SET statement_timeout = '30s'; BEGIN; LOCK lookup");
	sql($node, 'ALTER TABLE t ADD c int; ALTER TABLE t DROP c');

	is(error_of($node, "SELECT cod3_sync('t', 'plain')"), '', "$filter meets a lock, and holds up no other monitor");
	is($reader->query("SELECT rhs FROM cod3_fds('t', 'default')"), 'a', 'the lock\'s holder can read the answer');
	$reader->query("SELECT cod3_sync('t', 'default')");
	like($reader->{stderr}, qr/held up by this transaction/, 'and is told that it cannot wait for the monitor');
	$reader->quit;
	is_current($node, 't', 'which is built once the lock is free');
	sql($node, 'DROP TABLE t');
}

# The scan polls often, and would last longer than any statement here may wait.
sql($node, "CREATE TABLE t AS SELECT generate_series(1, 500000) n; SELECT cod3_attach('t', filter => 'dawdle(n)')");
await(status_of('t', "phase = 'scanning'"));
is(error_of($node, "SELECT cod3_alter('t', filter => 'n < 10'); SELECT cod3_sync('t')"), '',
	'a scan ends when its monitor is altered');
sql($node, 'DROP TABLE t');

sql($node, q{
	CREATE TABLE t (n int);
	SELECT cod3_attach('t', 'm' || n, filter => 'endless(n)') FROM generate_series(1, 12) n;
	SELECT cod3_sync();
	INSERT INTO t VALUES (1)});
await("SELECT count(*) = 1 FROM $workers AND wait_event = 'PgSleep'");
is(error_of($node, 'DROP TABLE t'), '', 'many slow monitors give way to DDL');
cmp_ok(count_in_log('a long call was in the way'), '<', 4, 'without each making it wait for a call');

# A trigger on one of the extension's tables makes publishing last for ever, and then fail.
create_monitored($node, 't');
sql($node, q{
	CREATE SEQUENCE mode;
	CREATE SEQUENCE attempts;
	CREATE FUNCTION hinder() RETURNS trigger LANGUAGE plpgsql AS $$
	DECLARE mode int := (SELECT last_value FROM public.mode);
	BEGIN
		PERFORM nextval('public.attempts');
		IF mode = 1 THEN PERFORM pg_sleep(3600); END IF;
		IF mode < 4 THEN RAISE 'hindrance %', mode; END IF;
		RETURN NULL;
	END$$;
	CREATE TRIGGER hinder BEFORE INSERT ON cod3.left_sides EXECUTE FUNCTION hinder();
	INSERT INTO t VALUES (1, 5, 'x')});
await("SELECT count(*) = 1 FROM $workers AND wait_event = 'PgSleep'");
is(error_of($node, "SELECT setval('mode', 2); ALTER TABLE t RENAME c TO d"), '', 'publishing gives way to a rename');
await('SELECT last_value >= 5 FROM attempts');
is(count_in_log('ERROR:  hindrance 2'), 1, 'an error that recurs is logged once');
sql($node, "SELECT setval('mode', 3)");
await(status_of('t', "last_error = 'hindrance 3'"));
is(count_in_log('ERROR:  hindrance 3'), 1, 'and again when it changes');
sql($node, "SELECT setval('mode', 4)");
await(status_of('t', "state = 'live'"));
is_current($node, 't', 'what could not be published is not lost');
sql($node, 'DROP TABLE t');

# Decoding stops at a lock on a catalog: at a commit's first change for the index that finds its
# table, and at a change of a partition for pg_inherits.
sql($node, 'CREATE ROLE outsider LOGIN IN ROLE pg_read_all_stats; CREATE DATABASE busy');
sql($node, q{
	CREATE EXTENSION cod3;
	CREATE TABLE noise (n int);
	CREATE TABLE parts (n int) PARTITION BY LIST (n);
	CREATE TABLE part PARTITION OF parts DEFAULT}, 'busy');
create_monitored($node, 't', 'busy', 'logical');

sub session_in_busy
{
	my ($statements) = @_;
	my $session = $node->background_psql('busy');

	$session->query_safe($statements);
	return $session;
}

my $first_lock = 'BEGIN; REINDEX INDEX pg_class_tblspc_relfilenode_index';
my $decoding_stopped = "SELECT count(*) = 1 FROM $workers AND wait_event = 'relation' AND query LIKE '%decoding%'";

# The reader asks for a round, in which the commit is then decoded.
my $writer = session_in_busy("SELECT cod3_sync('t')");
my $gate = session_in_busy($first_lock);
$writer->query_until(qr/sent/, "\\echo sent\nINSERT INTO noise VALUES (1); SELECT cod3_sync('t');\n");
await($decoding_stopped);
is(error_of($node, 'BEGIN; LOCK t NOWAIT; COMMIT', 'busy'), '', 'decoding holds no lock on a monitored table');
$_->quit for $gate, $writer;

# Has a session run a command as soon as a query is true, without a round trip in between.
sub send_when
{
	my ($session, $query, $command) = @_;

	$session->query_until(qr/sent/, qq{\\echo sent
		DO \$\$BEGIN
			WHILE NOT ($query) LOOP
				PERFORM pg_sleep(0.005), pg_stat_clear_snapshot();
			END LOOP;
		END\$\$;
		$command\n});
}

# Returns the errors of a command that arrives in the middle of a commit that cannot be finished.
# The first gate must open within half a second, or else the watchdog cancels the worker's wait.
sub interrupt_commit
{
	my ($role, $command) = @_;
	my $user = $node->background_psql('postgres', on_error_stop => 0, extra_params => [ '-U', $role ]);
	my $loader = session_in_busy(
		'BEGIN; INSERT INTO noise SELECT generate_series(1, 1000); INSERT INTO part VALUES (1)');

	# After DDL the commit is decoded with empty caches, and so comes to the first gate.
	sql($node, 'CREATE TABLE brief (); DROP TABLE brief', 'busy');
	my @gates = map { session_in_busy($_) } $first_lock, 'BEGIN; LOCK pg_inherits';

	$user->query_safe("SET lock_timeout = '30s'");
	send_when($user, $decoding_stopped, "$command;");
	send_when($gates[0], "SELECT count(*) = 1 FROM pg_locks WHERE locktype = 'object' AND NOT granted", '\q');
	$loader->query_safe('COMMIT');
	$loader->quit;
	$user->query('SELECT 1');
	my $errors = $user->{stderr};
	$user->quit;
	$_->{run}->kill_kill for @gates;
	return $errors;
}

my $slots = 'SELECT slot_name, active_pid FROM pg_replication_slots';
my $rebuilds = "SELECT cod3_sync() \\gset\n" . status_of('t', 'rebuilds');
my @before = (sql($node, $rebuilds, 'busy'), sql($node, $slots));
like(interrupt_commit('outsider', 'DROP DATABASE busy'), qr/must be owner/, 'decoding gives way within a commit');
is_deeply([ sql($node, $rebuilds, 'busy'), sql($node, $slots) ], \@before, 'and goes on when the command is refused');
sql($node, 'INSERT INTO t VALUES (1, 5)', 'busy');
is_current($node, 't', 'with the right result', 'busy');

my $superuser = sql($node, 'SELECT current_user');
like(interrupt_commit($superuser, 'ALTER DATABASE busy RENAME TO idle'), qr/There is 1 other session/,
	'a worker leaves in the middle of a commit, for a command that only a client holds up');
is_current($node, 't', 'its successor takes over', 'busy');
is(sql($node, 'SELECT count(*) FROM pg_replication_slots'), 1, 'with the only slot');
is(interrupt_commit($superuser, 'DROP DATABASE busy WITH (FORCE)'), '', 'it gives way to a drop');
is(sql($node, $slots), '', 'which leaves no slot');

# Rounds keep ending in an abort while they wait for the extension.
for my $try (1 .. 3)
{
	sql($node, 'CREATE DATABASE busy');
	sql($node, 'CREATE EXTENSION cod3', 'busy');
	create_monitored($node, 't', 'busy', 'logical');
	my $dropper = session_in_busy('BEGIN; DROP EXTENSION cod3');
	await("SELECT count(*) = 1 FROM $workers AND wait_event_type = 'Lock'");
	is(error_of($node, 'DROP DATABASE busy WITH (FORCE)'), '', "a drop meets no slot after an abort, try $try");
	$dropper->{run}->kill_kill;
}
