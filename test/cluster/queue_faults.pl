# Whatever is wrong with the queue, writes go on, and no watch says that it holds without knowing.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 27;
use Time::HiRes 'sleep';

my $node = start_node('queue', 'shared_buffers = 16MB');
my $holds = 'SELECT holds FROM cod3_watches';

create_monitored($node, 't');
sql($node, "SELECT cod3_watch('t', 'ab', 'a -> b'); SELECT cod3_sync()");

SKIP:
{
	skip 'there is no /dev/full', 8 unless -c '/dev/full';

	fill_disk_under_queue($node);
	sql($node, 'SELECT cod3_sync()');
	my $bystander = open_session($node, "BEGIN; LOCK t IN ROW EXCLUSIVE MODE");
	my $logged = -s $node->logfile;

	is(error_of($node, "INSERT INTO t VALUES (1, 2, 'z')"), '', 'a full disk under the queue fails no commit');
	is(error_of($node, "BEGIN; INSERT INTO t SELECT n, n FROM generate_series(9, 5000) n; COMMIT"),
		'', 'nor a statement');
	is(sql($node, 'SELECT count(*) FROM t'), 4996, 'and the rows are there');
	ok($node->log_contains(qr/cod3 could not queue changes: .*No space left/, $logged), 'the log has the cause');

	# The bystander may have written too, so it holds up the rebuild.
	eventually($node, status_of('t', "state = 'waiting' AND last_error LIKE '%queue could not be written'"),
		'so has the monitor, until it has rebuilt');
	is(sql($node, 'SELECT holds IS NULL AND reason LIKE $$%has lost changes%$$ FROM cod3_watches'),
		't', 'and its watch does not say that it holds');
	$bystander->quit;
	is(sql($node, "SELECT cod3_sync() \\gset\n$holds"), 'f', 'the rebuild needs no queue, and finds the rule broken');
	is(sql($node, status_of('t', 'state, last_error')), 'live|', 'the loss is then past');
	free_disk_under_queue($node);
	sql($node, "DELETE FROM t WHERE a > 3 OR c = 'z'");
}

# An old snapshot, as a dump holds.  Together the writes are many times the size of the queue.
configure($node, 'cod3.max_queue_size', '1MB');
my $dump = open_session($node, 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t');
my $rebuilds = rebuilds_of($node, 't');
sql($node, "INSERT INTO t SELECT 1, 1 FROM generate_series(1, 3000); SELECT cod3_sync();" x 40);
is(rebuilds_of($node, 't'), $rebuilds, 'an old snapshot does not fill the queue');
is($dump->query_safe('SELECT count(*) FROM t'), 3, 'and still sees the table as it was');

sql($node, "DO \$\$ BEGIN FOR i IN 1 .. 3000 LOOP INSERT INTO t VALUES (1, 1); COMMIT; END LOOP; END \$\$;
	SELECT cod3_sync(); VACUUM cod3.queue");
is(sql($node, "SELECT reltuples FROM pg_class WHERE oid = 'cod3.queue_source_idx'::regclass"),
	0, 'it keeps no dead row in the queue for rounds to step over');
is(sql($node, "INSERT INTO t VALUES (1, 2, 'z'); SELECT cod3_sync() \\gset\n$holds"), 'f', 'and a watch sees a bad row');
$dump->quit;
sql($node, "DELETE FROM t WHERE c IS NULL OR c = 'z'");

# Savepoints, of which each has a transaction ID if it writes.
my $ids_taken = sub {
	my ($table) = @_;
	my $first = sql($node, 'SELECT pg_current_xact_id()');
	my $writes = join '', map { "SAVEPOINT s$_; INSERT INTO $table SELECT $_, 0 FROM generate_series(1, 20);" } 10 .. 209;

	return sql($node, "BEGIN; $writes ROLLBACK TO s110; SAVEPOINT last; INSERT INTO $table VALUES (0, 0);
		SELECT xmin::text::bigint - $first FROM $table WHERE a = 0; COMMIT");
};
sql($node, 'CREATE TABLE plain (LIKE t)');
$rebuilds = rebuilds_of($node, 't');
cmp_ok($ids_taken->('t'), '<=', $ids_taken->('plain') + 2, 'writing to the queue takes no transaction IDs');
is_current($node, 't', 'changes in savepoints count unless they were rolled back');
is(rebuilds_of($node, 't'), $rebuilds, 'without a rebuild');

# A cancelled REINDEX CONCURRENTLY leaves an invalid index, which the next one leaves first in the list.
my $writer = open_session($node, 'BEGIN; INSERT INTO t SELECT 0, 0 FROM generate_series(1, 2000)');
like(error_of($node, "SET lock_timeout = '50ms'; REINDEX TABLE CONCURRENTLY cod3.queue"),
	qr/55P03/, 'a reindex of the queue is cancelled');
$writer->query_safe('COMMIT');
$writer->quit;
error_of($node, 'REINDEX TABLE CONCURRENTLY cod3.queue');
is( sql($node, "SELECT indisvalid FROM pg_index WHERE indrelid = 'cod3.queue'::regclass ORDER BY indexrelid"),
	"f\nt", 'and leaves an invalid index');
sql($node, 'INSERT INTO t VALUES (0, 1)');
is_current($node, 't', 'which rounds pass over');
sql($node, 'DELETE FROM t WHERE c IS NULL');

# Rounds that fail for a cause that is not the monitor's.  Listeners see only what is published.
is(sql($node, "SELECT cod3_sync() \\gset\n$holds"), 't', 'the rule holds again');
my $listener = open_session($node, 'LISTEN cod3');
sql($node, "ALTER TABLE cod3.queue SET LOGGED");
is(error_of($node, "INSERT INTO t VALUES (1, 2, 'z')"), '', 'a queue that cannot be used fails no write');
eventually($node, status_of('t', "state = 'failed' AND phase = 'retrying after an error' AND last_error LIKE '%cod3.queue%'"),
	'a monitor whose rounds fail has failed, and says why');
is(sql($node, 'SELECT holds IS NULL AND reason IS NOT NULL FROM cod3_watches'), 't', 'its watch does not hold');
my $heard = '';
for (my $wait = 0; $heard eq '' && $wait < 600; $wait++)
{
	sleep 0.1;
	$heard = $listener->query_safe('SELECT');
}
like($heard, qr/"holds" *: null/, 'and listeners are told so');
$listener->quit;
sql($node, 'ALTER TABLE cod3.queue SET UNLOGGED');
eventually($node, "SELECT NOT holds FROM cod3_watches", 'it recovers when the cause is gone');

# The catalog as a newly installed library finds it, for as long as nobody runs the update.
my $version = sql($node, "SELECT extversion FROM pg_extension WHERE extname = 'cod3'");
my $set_version = "UPDATE pg_extension SET extversion = '%s' WHERE extname = 'cod3'";
my $commits = 'INSERT INTO t VALUES (5, 5);' x 20;
my $gaps = "SELECT count(*) FROM cod3.queue WHERE changes = ''";
sql($node, sprintf $set_version, '0.1.0');
eventually($node, "SELECT NOT EXISTS (SELECT FROM pg_stat_activity WHERE backend_type = 'cod3 worker')",
	'no worker serves another version');
is(sql($node, "$commits $gaps"), 0, 'before the update, the queue does not grow with gaps that nobody reads');
sql($node, sprintf $set_version, $version);
is_current($node, 't', 'and those writes count afterwards');
