# The limits on workers, on the queue, and on a monitor's memory and results.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 25;

my $node = start_node('limits', 'max_worker_processes = 0');
sql($node, q{
	CREATE TABLE t (a int, b int, c text);
	SELECT cod3_attach('t');
	INSERT INTO t VALUES (1, 1, 'x'), (2, 1, 'y')});
is(sql($node, status_of('t', 'state, phase')), 'waiting|waiting for a worker', 'with no worker slot, a monitor waits');
is( sql($node, "SELECT * FROM cod3_fds('t')"),
	sql($node, "SELECT lhs, rhs FROM cod3_discover('t')"),
	'readers compute');
my @warnings = error_of($node, "SELECT cod3_fds('t'); SELECT cod3_fds('t')") =~ /max_worker_processes/g;
is(scalar @warnings, 1, 'with one warning that names the setting');
like(error_of($node, "SELECT cod3_sync('t')"), qr/55000.*max_worker_processes/s, 'a sync is refused');

$node->append_conf('postgresql.conf', "max_worker_processes = 8\ncod3.max_workers = 2");
$node->restart;
create_monitored($node, 'u');
is_current($node, 't', 'with a slot, it builds');

for my $database (qw(second third))
{
	sql($node, "CREATE DATABASE $database");
	sql($node, "CREATE EXTENSION cod3; CREATE TABLE t (a int, b int); SELECT cod3_attach('t')", $database);
}
is_current($node, 't', 'a database leaves the last worker to another', 'second');
is(sql($node, status_of('t', 'state'), 'third'), 'waiting', 'a database past cod3.max_workers waits');
sql($node, "SELECT cod3_detach('t')", 'second');
eventually($node, status_of('t', "state = 'live'"), 'until another needs its worker no more', 'third');

# The queue.  The worker has the new cap once it has served a sync.
configure($node, 'cod3.max_queue_size', '256kB');
my $load = "INSERT INTO t SELECT n, mod(n, 7), 'bulk' FROM generate_series(1, %d) n";
my $rebuilds = sql($node, "SELECT cod3_sync() \\gset\n" . status_of('t', 'rebuilds'));
sql($node, sprintf $load, 50_000);
is_current($node, 't', 'a load that overflows the queue counts');
is(sql($node, status_of('t', "rebuilds - $rebuilds")), 1, 'by one rebuild');

my $blocker = open_session($node, "BEGIN; SELECT cod3_alter('t')");
sql($node, "INSERT INTO t VALUES (0, 0, NULL); DELETE FROM t;\n" . sprintf("$load;", 1000) x 30);
cmp_ok(sql($node, "SELECT pg_relation_size('cod3.queue') / 1024"), '<=', 256, 'a backlog stays within the cap');
$blocker->query_safe('ROLLBACK');
$blocker->quit;
is_current($node, 't', 'and loses no change');

sql($node, 'VACUUM cod3.queue;' . sprintf("BEGIN; $load; ROLLBACK;", 2000) x 5);
$rebuilds = sql($node, "SELECT cod3_sync() \\gset\n" . status_of('u', 'rebuilds'));
sql($node, "INSERT INTO u SELECT n, n, n FROM generate_series(1, 100) n; SELECT cod3_sync();" x 8);
cmp_ok(sql($node, status_of('u', "rebuilds - $rebuilds")), '<=', 2,
	'a queue full of rolled-back rows does not make every write a rebuild');

my $reader = open_session($node, 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
sql($node, "UPDATE u SET b = b + 1; SELECT cod3_sync('u');" x 10);
cmp_ok(sql($node, "SELECT pg_relation_size('cod3.queue') / 1024"),
	'<=', 256, 'nor does an old snapshot, which keeps it from being vacuumed, make it pass the cap');
is_current($node, 'u', 'or lose a change');
$reader->quit;

# A worker whose rounds end in an error.
sql($node, "ALTER TABLE cod3.answer ADD CONSTRAINT refuse CHECK (false) NOT VALID; SELECT cod3_alter('u')");
like(error_of($node, "SELECT cod3_sync('u')"), qr/55000.*keeps failing/s, 'a sync gives up on a failing worker');
is( sql($node, "SELECT * FROM cod3_fds('u')"),
	sql($node, "SELECT lhs, rhs FROM cod3_discover('u')"),
	'readers compute');
sql($node, 'ALTER TABLE cod3.answer DROP CONSTRAINT refuse');
eventually($node, status_of('u', "state = 'live' AND phase IS NULL"), 'it recovers when the cause is gone');

# A monitor's own caps.
sql($node, sprintf "$load; ANALYZE t", 100_000);
configure($node, 'cod3.monitor_max_memory', '512kB');
like(error_of($node, "SELECT cod3_alter('t')"), qr/WARNING.*may not fit/, 'a table that will not fit draws a warning');
like(error_of($node, "SELECT cod3_sync('t')"), qr/54000.*cod3.monitor_max_memory/s, 'its monitor fails at the cap');
is(sql($node, status_of('t', 'state, memory_bytes')), 'failed|0', 'and frees its memory');
is_current($node, 'u', 'while another goes on');
sql($node, 'DELETE FROM t WHERE a > 2');
is_current($node, 't', 'it recovers when the table shrinks');

configure($node, 'cod3.monitor_max_results', '1');
like(error_of($node, "SELECT cod3_alter('u'); SELECT cod3_sync('u')"),
	qr/54000.*cod3.monitor_max_results/s, 'a monitor with too many results fails');
configure($node, 'cod3.monitor_max_results', '100');
eventually($node, status_of('u', "state = 'live'"), 'and recovers when the cap is raised');
