# A database's spare worker gives way to whoever has none.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 22;

my $node = start_logical_node('sharing', 'cod3.max_workers = 4', 'cod3.max_database_workers = 3');
my $workers = q{
	SELECT string_agg(datname, ' ' ORDER BY datname) FROM pg_stat_activity WHERE backend_type = 'cod3 worker'};

for my $database (qw(one two three))
{
	sql($node, "CREATE DATABASE $database");
	sql($node, 'CREATE EXTENSION cod3', $database);
}
create_monitored($node, $_, 'one') for qw(a b c);
is(sql($node, $workers), 'one one one', 'a database may spread its tables over idle places');
create_monitored($node, 'a', 'two');
eventually($node, "SELECT ($workers) = 'one one two'", 'when another takes the last place, a spare worker leaves');
is_current($node, $_, "and the others have table $_", 'one') for qw(a b c);

# The other spare worker has to be roused from a call that never returns.
sql($node, q{
	CREATE FUNCTION endless(n int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
	AS $$BEGIN PERFORM pg_sleep(3600); RETURN true; END$$;
	SELECT cod3_alter(rel, filter => 'endless(a)') FROM cod3_monitors}, 'one');
eventually($node, "SELECT count(*) = 2 FROM pg_stat_activity WHERE wait_event = 'PgSleep'", 'both workers are stuck');
sql($node, "CREATE TABLE l (a int PRIMARY KEY, b int); SELECT cod3_attach('l', capture => 'logical')", 'two');
eventually($node, "SELECT ($workers) = 'one two two'", 'and one gives way to another kind of capture');
is_current($node, 'l', 'whose monitor then runs', 'two');
create_monitored($node, 'a', 'three');
is(sql($node, $workers), 'one three two two', 'the last place is there for a third database');
sql($node, "SELECT cod3_alter(rel, reset => '{filter}') FROM cod3_monitors; INSERT INTO b VALUES (1, 7, 'z')", 'one');
is_current($node, $_, "the remaining worker has table $_", 'one') for qw(a b c);

my $logged = -s $node->logfile;
sql($node, "CREATE TABLE a (a int, b int); SELECT cod3_attach('a')");
ok($node->wait_for_log(qr/no cod3 worker can be started.*cod3.max_workers/s, $logged),
	'with no spare worker left, the log names the setting');
is(sql($node, status_of('a', 'state, phase, lag')), 'waiting|waiting for a worker|', 'and the monitor shows why it waits');
is(sql($node, $workers), 'one three two two', 'nobody loses their only worker');
sql($node, 'DROP DATABASE three');
is_current($node, 'a', 'a place that comes free is used');

# Now the server runs out of processes before the pool is full.
$node->append_conf('postgresql.conf', "max_worker_processes = 2\nmax_logical_replication_workers = 0");
$node->restart;
is_current($node, 'c', 'after a restart', 'one');
eventually($node, "SELECT ($workers) = 'one one'", 'a database takes all processes');
is_current($node, 'a', 'but its spare worker gives way to another');
is_current($node, $_, "and table $_ is still served", 'one') for qw(a b c);
