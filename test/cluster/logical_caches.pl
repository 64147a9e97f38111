# Decoding keeps a worker's caches, except where DDL makes the catalogs differ from what they were.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 10;

my $node = start_logical_node('caches', "shared_preload_libraries = 'cod3'", 'max_prepared_transactions = 1',
	'synchronous_commit = local', "synchronous_standby_names = 'absent'");
my $sync = "SELECT cod3_sync() \\gset\n";
my $round = "UPDATE t SET b = b + 1; $sync";

sql($node, qq{
	CREATE TABLE t (a int PRIMARY KEY, b int) PARTITION BY RANGE (a);
	CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (10);
	CREATE TABLE t2 (LIKE t INCLUDING ALL);
	INSERT INTO t VALUES (1, 1), (2, 1), (3, 2);
	SELECT cod3_attach('t', capture => 'logical'); $sync $round});

# How often a worker plans its query for the definitions of a table, during some statements.
sub plannings_during
{
	my ($statements) = @_;
	my $offset = -s $node->logfile;

	sql($node, "SET log_planner_stats = off; $statements");
	my $log = PostgreSQL::Test::Utils::slurp_file($node->logfile, $offset);
	return scalar(() = $log =~ /^.*SQL statement "SELECT id, revision.*WHERE t\.relid = \$1/mg);
}

configure($node, 'log_planner_stats', 'on');
$node->safe_psql('postgres', "SET log_planner_stats = off; $round $round");

# The caller of cod3_sync plans the same query, but does not log that.
cmp_ok(plannings_during($round x 20), '<', 10, 'rounds without DDL keep their plans');
cmp_ok(plannings_during("CREATE TABLE x (); DROP TABLE x; $round" x 20), '>=', 20, 'and those after DDL do not');
configure($node, 'log_planner_stats', 'off');

# With the present identity, such an update would be taken for a key without a snapshot to look in.
my $full = "ALTER TABLE t1 REPLICA IDENTITY FULL; $sync $round";
my $keyed = 'ALTER TABLE t1 REPLICA IDENTITY DEFAULT';
my $rebuilds = rebuilds_of($node, 't');
sql($node, "$full UPDATE t SET b = a; $keyed; $sync" x 5);
is(rebuilds_of($node, 't'), $rebuilds, 'a write just before DDL is decoded with the catalogs of its time');
sql($node, "$full BEGIN; $keyed; PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p'; $sync $round" x 2);
is(rebuilds_of($node, 't'), $rebuilds, 'and one after prepared DDL too');

# This commit is in WAL, and has yet to tell any cache.
my $waiting = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
my $other = open_session($node, 'SET synchronous_commit = on; SET client_min_messages = error');
$other->query_until(qr/sent/, "\\echo sent\nALTER TABLE t ATTACH PARTITION t2 FOR VALUES FROM (10) TO (20);\n");
eventually($node, "SELECT count(*) = 1 $waiting", 'DDL waits for a standby');
sql($node, $round x 2);
is_current($node, 't', 'rounds go on meanwhile');
sql($node, "SELECT pg_cancel_backend(pid) $waiting");
$other->query_safe('SET synchronous_commit = local');
sql($node, "$sync INSERT INTO t VALUES (11, 1)");
is_current($node, 't', 'and then follow it');

# Its first change is decoded with the catalogs from before the DDL.
sql($node, "CREATE TABLE u (a int PRIMARY KEY, b int); SELECT cod3_attach('u', capture => 'logical'); $sync");
$other->query_safe('BEGIN; INSERT INTO u VALUES (1, 1)');
sql($node, "ALTER TABLE t RENAME b TO c; $sync $sync");
$other->query_safe('UPDATE t SET c = 7 WHERE a = 1; COMMIT');
$other->quit;
is_current($node, 't', 'a transaction that wrote before some DDL counts');
is_current($node, 'u', 'in all its tables');
$rebuilds = rebuilds_of($node, 't');
sql($node, "UPDATE t SET c = c + 1; $sync" x 2);
is(rebuilds_of($node, 't'), $rebuilds, 'and leaves nothing stale behind');
