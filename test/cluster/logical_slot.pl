# What logical capture needs of a server and a table, and what its slot may cost.
use strict;
use warnings;

use Cod3Test;
use PostgreSQL::Test::Utils;
use Test::More tests => 49;

my $node = start_node('slot', 'max_replication_slots = 1', 'max_prepared_transactions = 1');
my $no_slot = 'SELECT NOT EXISTS (TABLE pg_replication_slots)';

# As the manual gives it.
my $alerts = q{
	SELECT rel FROM cod3_monitors
	WHERE state = 'failed' OR lag IS NULL OR lag > '5 minutes' OR phase = 'retrying after an error'};

# Two tests: attaching is refused for a reason, and the statement in the hint runs.
sub follow_hint
{
	my ($table, $reason, $description) = @_;
	my $error = error_of($node, "SELECT cod3_attach('$table', capture => 'logical')");
	my ($remedy) = $error =~ /HINT: .*\brun (ALTER .*?)(?: and |, or |\.$)/mi;

	like($error, qr/55000.*$reason/, "$description is refused");
	is(error_of($node, $remedy // 'no remedy'), '', 'with a remedy that runs');
}

sql($node, "CREATE TABLE t (a int PRIMARY KEY, b int); INSERT INTO t VALUES (1, 1), (2, 1)");
follow_hint('t', 'wal_level', 'a wrong wal_level');
$node->restart;
SKIP:
{
	my $trusted = sql($node, "SELECT current_setting('output_plugin_libraries', true)");

	skip 'this release trusts every output plugin', 3 if $trusted eq '';
	follow_hint('t', 'output_plugin_libraries', 'an untrusted plugin');
	$node->reload;
	eventually($node, "SELECT current_setting('output_plugin_libraries') = '$trusted, cod3'",
		'and keeps the other plugins');
}

like(error_of($node, "SELECT pg_create_logical_replication_slot('own', 'cod3')"),
	qr/0A000.*cod3_attach/s, 'the plugin serves no slot of a user\'s');
sql($node, "SELECT pg_create_physical_replication_slot('taken')");
like(error_of($node, "SELECT cod3_attach('t', capture => 'logical')"),
	qr/55000.*HINT.*max_replication_slots/s, 'without a free slot, attaching is refused');
sql($node, "SELECT pg_drop_replication_slot('taken'); SELECT cod3_attach('t', capture => 'logical')");
is_current($node, 't', 'after those remedies it works');

sql($node, q{
	CREATE UNLOGGED TABLE "Not Logged" (a int PRIMARY KEY);
	CREATE TABLE keyless (a int);
	CREATE TABLE deferred (a int PRIMARY KEY DEFERRABLE);
	CREATE TABLE anonymous (a int PRIMARY KEY);
	ALTER TABLE anonymous REPLICA IDENTITY NOTHING;
	CREATE TABLE parent (a int) PARTITION BY LIST (a);
	CREATE TABLE child PARTITION OF parent DEFAULT;
	ALTER TABLE parent REPLICA IDENTITY FULL});
for (
	[ '"Not Logged"', 'cannot decode', 'an unlogged table' ],
	[ 'keyless', 'replica identity', 'a table without a key' ],
	[ 'deferred', 'replica identity', 'a deferrable key' ],
	[ 'anonymous', 'replica identity', 'REPLICA IDENTITY NOTHING' ],
	[ 'parent', '"child" has no replica identity', 'a partition without an identity' ])
{
	my ($table) = @$_;

	follow_hint(@$_);
	sql($node, qq{
		SELECT cod3_attach('$table', capture => 'logical');
		SELECT cod3_sync('$table');
		INSERT INTO $table VALUES (1), (2), (3);
		DELETE FROM $table WHERE a = 1});
	is_current($node, $table, 'and mends it');
}
is(sql($node, 'SELECT temporary, plugin FROM pg_replication_slots'), 't|cod3', 'all share one temporary slot');

sql($node, 'ALTER TABLE keyless REPLICA IDENTITY DEFAULT');
is(error_of($node, 'UPDATE keyless SET a = 5'), '', 'losing the identity later fails no write');
like(error_of($node, "SELECT cod3_fds('keyless')"), qr/55000.*REPLICA IDENTITY FULL/s, 'but fails the monitor');
is_current($node, 't', 'and no other');
is(sql($node, $alerts), 'keyless', 'it alone raises an alert');
sql($node, 'ALTER TABLE keyless REPLICA IDENTITY FULL');
is_current($node, 'keyless', 'until it is back');
sql($node, 'DROP TABLE "Not Logged", keyless, deferred, anonymous, parent');

# The monitored table is idle, and another database is not.  A checkpoint logs a point to restart from.
sql($node, 'CREATE DATABASE other');
my ($lsn, $xid) = split /\|/,
  sql($node, 'CREATE TABLE noise (n int); SELECT pg_current_wal_insert_lsn(), pg_current_xact_id()::xid', 'other');
eventually($node, qq{
	\\set QUIET on
	CHECKPOINT;
	SELECT restart_lsn > '$lsn' AND age(catalog_xmin) < age(xid '$xid') AND age(backend_xmin) < age(xid '$xid')
	FROM pg_replication_slots JOIN pg_stat_activity ON pid = active_pid},
	'the slot of an idle table lets go of WAL and of dead rows');

# The slot cannot move past a transaction that has written.
my $rebuilds = rebuilds_of($node, 't');
my $writer = open_session($node, 'CREATE TABLE aside (n int); BEGIN; INSERT INTO aside VALUES (1)');
my $writer_pid = $writer->query_safe('SELECT pg_backend_pid()');
my $logged = -s $node->logfile;
configure($node, 'cod3.max_retained_wal', '64MB');
sql($node, 'INSERT INTO noise VALUES (1); SELECT pg_switch_wal();' x 5, 'other');
ok($node->wait_for_log(qr/cod3 drops its replication slot.*cod3.max_retained_wal/s, $logged),
	'past cod3.max_retained_wal the slot is dropped');
eventually($node, status_of('t', "(phase, blocker_pid) = ('waiting for open transactions', $writer_pid)"),
	'the new one names the transaction that it waits for');
is(sql($node, 'SELECT pg_current_wal_insert_lsn() - restart_lsn < 64 << 20 FROM pg_replication_slots'),
	't', 'and holds back less');
is( sql($node, "INSERT INTO t VALUES (3, 2); SELECT * FROM cod3_fds('t')"),
	sql($node, "SELECT lhs, rhs FROM cod3_discover('t')"),
	'readers compute meanwhile');
$writer->query_safe('COMMIT');
$writer->quit;
is_current($node, 't', 'when it ends, the monitor is current');
is(sql($node, status_of('t', "rebuilds - $rebuilds, blocker_pid")), '1|', 'by one rebuild');

sql($node, status_of('t', 'pg_terminate_backend(worker_pid, 60000)'));
is(sql($node, $no_slot), 't', 'a terminated worker leaves no slot');
sql($node, 'DELETE FROM t WHERE a = 3');
is_current($node, 't', 'and a call starts another');

sql($node, "BEGIN; UPDATE t SET b = a; PREPARE TRANSACTION 'p'");
$node->stop('immediate');
$node->start;
is(sql($node, $no_slot), 't', 'nor does a crash');
eventually($node, status_of('t', "phase = 'waiting for open transactions' AND blocker_pid IS NULL"),
	'then a build waits for a prepared transaction');
sql($node, "COMMIT PREPARED 'p'");
is_current($node, 't', 'whose rows count');

$node->append_conf('postgresql.auto.conf', 'wal_level = replica');
$node->restart;
like(error_of($node, "DELETE FROM t WHERE a = 2; SELECT cod3_fds('t')"),
	qr/\A[^\n]*55000.*wal_level/, 'lowering wal_level fails the monitor, and neither the server nor a write');
$node->append_conf('postgresql.auto.conf', "wal_level = logical\nmax_slot_wal_keep_size = 0");
$node->restart;
is_current($node, 't', 'until it is raised');

$writer = open_session($node, 'BEGIN; INSERT INTO t VALUES (2, 1)');
sql($node, 'INSERT INTO noise VALUES (1); SELECT pg_switch_wal();' x 2 . 'CHECKPOINT', 'other');
$writer->query_safe('COMMIT');
$writer->quit;
is_current($node, 't', 'a slot that max_slot_wal_keep_size takes away loses no change');
sql($node, 'ALTER SYSTEM RESET max_slot_wal_keep_size; SELECT pg_reload_conf()');

# The server writes some WAL of its own, but a worker's would belong to a transaction or a table.
create_monitored($node, 'triggered');
sql($node, q{
	CREATE TABLE timed AS SELECT now() AS at;
	ALTER TABLE timed REPLICA IDENTITY FULL;
	SELECT cod3_attach('timed', kind, capture => kind, window_by => 'at', window_size => '1 day')
	FROM unnest('{trigger,logical}'::text[]) AS kind;
	SELECT cod3_watch('t', 'unique', 'unique(a)');
	SELECT cod3_sync();
	VACUUM;
	SELECT cod3_sync()});
my ($from, $to) = split /\n/, sql($node, q{
	SELECT pg_current_wal_insert_lsn();
	SELECT pg_sleep(2) \gset
	SELECT pg_current_wal_insert_lsn();
	CHECKPOINT});
my ($records) = $from eq $to ? '' : run_command([ 'pg_waldump', '-p', $node->data_dir, '-s', $from, '-e', $to ]);
is($records =~ s/^.*RUNNING_XACTS.*\n?//mgr, '', 'idle monitors write no WAL');

sql($node, "SELECT cod3_detach('timed', 'logical'); BEGIN; SELECT cod3_detach('t'); ROLLBACK; DELETE FROM t WHERE a = 1");
is_current($node, 't', 'a rolled-back detach changes nothing');
sql($node, "SELECT cod3_detach('t')");
eventually($node, $no_slot, 'the slot goes with the last logical monitor');

sql($node, "SELECT cod3_attach('t', capture => 'logical'); SELECT cod3_sync('t')");
sql($node, 'BEGIN; DROP EXTENSION cod3; ROLLBACK; INSERT INTO t VALUES (8, 8)');
is_current($node, 't', 'a rolled-back DROP EXTENSION changes nothing');
sql($node, 'DROP EXTENSION cod3');
eventually($node, "$no_slot AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE backend_type LIKE 'cod3%')",
	'DROP EXTENSION leaves no slot and no worker');
