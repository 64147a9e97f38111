# Incidents survive crashes and dumps without opening twice, and their history is bounded.
use strict;
use warnings;

use Cod3Test;
use PostgreSQL::Test::Utils;
use Test::More tests => 10;

my $node = start_node('primary');
my $file = PostgreSQL::Test::Utils::tempdir() . '/dump';
my $incidents = 'SELECT rel, name, severity, opened_at, closed_at, worst_error, acknowledged_by, note FROM cod3_incidents';

sub synced
{
	my ($query, $database) = @_;

	sql($node, 'SELECT cod3_sync()', $database // 'postgres');
	return sql($node, $query, $database // 'postgres');
}

sub flap
{
	my ($times) = @_;

	sql($node, 'UPDATE t SET a = 2; SELECT cod3_sync(); UPDATE t SET a = -4711; SELECT cod3_sync();' x $times);
	return;
}

sql($node, q{
	CREATE TABLE t AS SELECT 1 AS a;
	SELECT cod3_attach('t', fds => false), cod3_watch('t', 'w', 'check(a > 0)', severity => 'warning')});
flap(2);
sql($node, "SELECT cod3_acknowledge('t', 'w', 'known')");
my $before = synced($incidents);
like($before, qr/\At\|w\|warning\|[^|]+\|[^|]+\|1\|\|\nt\|w\|warning\|[^|]+\|\|1\|[^|]+\|known\z/, 'one is closed and one open');

$node->stop('immediate');
$node->start;
is(synced($incidents), $before, 'a crash changes nothing');

sql($node, 'CREATE DATABASE copy');
system_or_bail('pg_dump', '-Fc', '-f', $file, $node->connstr('postgres'));
system_or_bail('pg_restore', '--exit-on-error', '-d', $node->connstr('copy'), $file);
is(synced($incidents, 'copy'), $before, 'nor does a restore');
is(synced('SELECT evidence FROM cod3_incidents', 'copy'), qq{\n[{"a": -4711}]}, 'the open one has evidence again');
command_ok([ 'pg_restore', '--exit-on-error', '-a', '-n', 'cod3', '-d', $node->connstr('copy'), $file ],
	'the data can be restored twice');
sql($node, 'UPDATE t SET a = 1', 'copy');
is(synced('SELECT count(*), count(closed_at) FROM cod3_incidents', 'copy'), '2|2', 'a restored incident closes');

$node->append_conf('postgresql.conf', 'cod3.history_max_size = 8kB');
$node->restart;
flap(30);
is(synced('SELECT count(*) BETWEEN 20 AND 27, count(note) FROM cod3_incidents'), 't|0', 'the oldest go for their size');
is(synced('SELECT (SELECT count(*) FROM cod3.incident_evidence) = count(*) FROM cod3_incidents'), 't', 'with their evidence');

$node->append_conf('postgresql.conf', 'cod3.history_retention = 1s');
sleep 1;
$node->restart;
is(synced('SELECT count(closed_at) FROM cod3_incidents'), '0', 'all that are closed go for their age');
is(synced('SELECT count(*) FROM cod3_incidents'), '1', 'and the open one stays');
