# Monitors with refs under restarts, locks and limits, and on a standby.
use strict;
use warnings;

use Cod3Test;
use FindBin;
use PostgreSQL::Test::Utils;
use Test::More tests => 28;

my $node = start_node('primary', 'client_min_messages = warning');
my $pairs = "SELECT pairs('customers', 'orders')";
my $history = 'SELECT * FROM cod3_reference_changes()';

sub are_kept
{
	my ($description, $tables) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	$tables //= 'customers,orders';
	is(sql($node, "SET statement_timeout = '60s'; SELECT kept_problems(VARIADIC '{$tables}')"), '', $description);
}

# The tables begin with a worker each.
sql($node, slurp_file("$FindBin::RealBin/kept_checks.sql") . q{
	CALL create_shop();
	SELECT cod3_attach('customers'); SELECT cod3_sync();
	SELECT cod3_attach('orders'); SELECT cod3_sync()});
is(sql($node, 'SELECT count(DISTINCT worker_pid) FROM cod3_monitors'), 2, 'two tables have two workers');
sql($node, 'SELECT cod3_alter(rel, refs => true) FROM cod3_monitors; SELECT cod3_sync()');
is(sql($node, 'SELECT count(DISTINCT worker_pid) FROM cod3_monitors'), 1, 'and with refs one');
are_kept('which keeps both');
my $recorded = sql($node, $history);
like($recorded, qr/\A[^\n]*gained\|orders\|\{customer_id\}\|customers[^\n]*\z/, 'and records their pair');

sql($node, status_of('orders', 'pg_terminate_backend(worker_pid, 60000)') . '; DELETE FROM customers WHERE id = 1007');
are_kept('a terminated worker has a successor');
$node->restart;
sql($node, 'DELETE FROM customers WHERE id = 1014');
are_kept('so has one whose server restarts');
sql($node, 'DELETE FROM customers WHERE id = 1021');
$node->stop('immediate');
$node->start;
is(sql($node, $pairs), 'orders{customer_id}>customers{id} 13', 'the first read after a crash has the last commit');
are_kept('and later ones are kept');
is(sql($node, $history), $recorded, 'no rebuild is a change of pairs');

sql($node, q{
	CREATE TABLE wide AS SELECT i AS id, 1035 AS customer_id, md5(i::text) AS digest FROM generate_series(1, 100) i;
	SELECT cod3_attach('wide', fds => false, refs => true); SELECT cod3_sync()});
$recorded = sql($node, $history);
my $locker = open_session($node, 'BEGIN; LOCK TABLE wide');
sql($node, 'DELETE FROM customers WHERE id = 1028');
are_kept('a locked table holds up no set that it is not in');
$locker->query_safe('COMMIT');
$locker->quit;
are_kept('and joins the others when it is free', 'customers,orders,wide');
is(sql($node, $history), $recorded, 'without a change of pairs');

# A reader who is held up computes, so on a busy machine it may take another try.
$locker = open_session($node, 'BEGIN; LOCK TABLE cod3.reference_set');
sql($node, "INSERT INTO customers VALUES (2000, 'late')");
eventually($node, q{SELECT NOT is_read($$SELECT cod3_fds('customers')$$, '{customers}')},
	'a reader of dependencies does not wait for the references');
$locker->query_safe('COMMIT');
$locker->quit;

# One client locks, alters and rebuilds a table while others write and read, and no orphan may show.
sql($node, 'DELETE FROM orders WHERE customer_id NOT IN (SELECT id FROM customers)');
$node->pgbench('--no-vacuum --client=3 --transactions=25 --random-seed=7 postgres',
	0, [qr{processed: 75/75}], [qr{\A(?!.*(error|ERROR))}s], 'readers amid changes of a third table',
	{
		amid_changes => q{
			\set id random(10000, 100000000)
			\if :client_id > 0
				WITH c AS (INSERT INTO customers VALUES (:id, 'new')) INSERT INTO orders VALUES (:id, :id);
				SELECT 1 / (count(*) = 1)::int FROM cod3_references('{customers,orders}') WHERE orphans = 0;
			\elif :id % 4 = 0
				SELECT cod3_alter('wide');
			\elif :id % 4 = 1
				VACUUM FULL wide;
			\elif :id % 4 = 2
				SELECT cod3_detach('wide'), cod3_attach('wide', fds => false, refs => true);
			\else
				DO 'BEGIN LOCK TABLE wide; PERFORM pg_sleep(0.05); END';
			\endif
		}
	});
are_kept('after which all is kept', 'customers,orders,wide');

# Memory follows the distinct values that are present.
my $memory = "SELECT cod3_sync() \\gset\n" . status_of('wide', 'memory_bytes');
my $small = sql($node, $memory);
cmp_ok(sql($node, "INSERT INTO wide SELECT w.* FROM wide w, generate_series(1, 500); $memory"),
	'<', $small + (1 << 20), 'copies take no memory');
my $replace = 'DELETE FROM wide; INSERT INTO wide SELECT i, 1035, md5(random()::text) FROM generate_series(1, 5000) i;';
my $first = sql($node, "$replace $memory");
cmp_ok(sql($node, "$replace SELECT cod3_sync() \\gset\n" x 12 . $memory), '<', 2.5 * $first, 'nor do values that have gone');

configure($node, 'cod3.monitor_max_memory', '8MB');
sql($node, 'INSERT INTO wide SELECT i, 1035, md5(i::text) FROM generate_series(5001, 90000) i');
eventually($node, status_of('wide', "state = 'failed'"), 'a monitor fails at its cap');
like(error_of($node, "SELECT cod3_sync('wide')"), qr/54000.*HINT:.*refs.*monitor_max_memory/s, 'and says what to do');
is(sql($node, "SELECT distinct_values FROM cod3_schema('wide') WHERE field = 'id'"), 90000, 'its readers compute');
like(error_of($node, "SET client_min_messages = warning; $history"), qr/WARNING.*may lack/, 'those of the history are warned');
are_kept('and the other tables go on');
sql($node, 'DELETE FROM wide WHERE id > 100');
configure($node, 'cod3.monitor_max_memory', '64MB');
are_kept('it comes back once there is room', 'customers,orders,wide');

# A worker commits asynchronously, so a later synchronous commit flushes its answer.
my $standby = start_standby($node);
sql($node, 'DELETE FROM customers WHERE id = 1042; SELECT cod3_sync(); CREATE TABLE flushed ()');
$node->wait_for_catchup($standby);
is(sql($standby, "SELECT kept_problems('customers', 'orders', 'wide')"), '', 'a standby serves what is published');
is(sql($standby, $history), sql($node, $history), 'and the history');

configure($node, 'cod3.history_retention', '1s');
eventually($node, 'SELECT NOT EXISTS (SELECT FROM cod3_reference_changes())', 'which is pruned like any other');
