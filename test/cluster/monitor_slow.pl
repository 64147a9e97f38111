# A long scan or search stands in nobody's way.  All monitors here share one worker.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 17;

my $node = start_logical_node('slow', 'cod3.max_database_workers = 1', 'cod3.monitor_max_results = 2000000000');
create_monitored($node, 'quick');

# The filter makes a scan last longer than any statement here may wait.
sql($node, q{
	CREATE FUNCTION dawdle(n int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
	AS $$BEGIN IF n % 100 = 0 THEN PERFORM pg_sleep(0.01); END IF; RETURN true; END$$;
	CREATE TABLE long AS SELECT n FROM generate_series(1, 500000) n;
	CREATE INDEX ON long (n) WHERE n < 10;
	ALTER TABLE long REPLICA IDENTITY FULL;
	SELECT cod3_attach('long', filter => 'dawdle(n)')});
my $scanning = status_of('long', "state = 'building' AND phase = 'scanning' AND progress > 0 AND progress < 1");
eventually($node, $scanning, 'a scan shows its progress');
is( sql($node, "INSERT INTO quick VALUES (1, 5, 'x'); SELECT * FROM cod3_fds('quick')"),
	sql($node, "SELECT lhs, rhs FROM cod3_discover('quick')"),
	'readers of another table are served meanwhile');

for my $ddl (
	'ALTER TABLE long ADD m int', 'REINDEX TABLE long', "SELECT cod3_alter('long', capture => 'logical')",
	'ALTER TABLE long DROP m', "SELECT cod3_alter('long', capture => 'trigger')", "SELECT cod3_detach('long')")
{
	$node->poll_query_until('postgres', $scanning) or die 'the scan did not start';
	is(error_of($node, $ddl), '', "a scan gives way to $ddl");
}

# Few rows of many two-valued columns make a search that does not end.
sub coin_flips
{
	my ($columns, $rows) = @_;

	return 'SELECT ' . join(', ', map { "random() < 0.5 AS c$_" } 1 .. $columns)
	  . " FROM generate_series(1, $rows)";
}
my $middling = coin_flips(22, 300);
my $hard = coin_flips(50, 3000);
sql($node, qq{
	SELECT setseed(0);
	CREATE TABLE middling AS $middling;
	CREATE TABLE hard AS $hard;
	SELECT cod3_attach('middling');
	SELECT cod3_sync();
	SELECT cod3_attach('hard')});
eventually($node, status_of('hard', "phase = 'searching'"), 'a search shows itself');
sql($node, 'DELETE FROM quick WHERE b = 5');
is_current($node, 'quick', 'another monitor stays current meanwhile');
is(error_of($node, 'BEGIN; LOCK hard NOWAIT; COMMIT'), '', 'a search holds no lock');
is(sql($node, status_of('hard', 'phase')), 'searching', 'and is still under way');
sql($node, "SELECT cod3_alter('hard', max_lhs => 1)");
is(error_of($node, "SELECT cod3_sync('hard')"), '', 'it ends when its monitor is altered');

sql($node, "SELECT cod3_attach('hard', 'narrow', '{c1,c2}'); SELECT cod3_alter('hard', reset => '{max_lhs}')");
eventually($node, status_of('hard', "phase = 'searching'"), 'the search starts again');
is(error_of($node, "SELECT cod3_fds('hard', 'narrow')"), '', 'readers of the same table\'s other monitor are served');

# The worker comes to the middling table first, and that search is long enough to make way.
sql($node, qq{
	SELECT cod3_alter('hard', max_lhs => 1);
	SELECT cod3_sync();
	BEGIN;
	SELECT cod3_alter('middling'), cod3_alter('hard', reset => '{max_lhs}');
	COMMIT});
is(error_of($node, "SELECT count(*) FROM cod3_fds('middling')"), '', 'and so are those of a shorter search');
sql($node, 'DROP TABLE hard, middling');

# ANALYZE takes the lock that a vacuum does.
my $maintenance = open_session($node, 'BEGIN; ANALYZE quick');
sql($node, status_of('quick', 'pg_terminate_backend(worker_pid, 60000)'));
is(error_of($node, "SELECT cod3_sync('quick')"), '', 'a build does not wait for maintenance');
$maintenance->quit;
