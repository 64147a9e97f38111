# Records of slides survive a crash, reach a standby, stay in bounds, and follow logical capture.
use strict;
use warnings;

use Cod3Test;
use PostgreSQL::Test::Cluster;
use Test::More tests => 12;

my $node = start_node('primary', 'wal_level = logical');

# Adds fifty documents of each of some kinds to one minute.
sub feed
{
	my ($minute, $kinds) = @_;

	sql($node,
		"INSERT INTO t SELECT jsonb_build_object('at', 60 * $minute, kind || 1, 'v' || n % 3, kind || 2, n, kind || 3, n)"
		  . " FROM generate_series(1, 50) n, unnest('{$kinds}'::text[]) kind");
	return sql($node, "SELECT cod3_sync('t')");
}

sub record_at
{
	my ($as_of) = @_;

	return join '', map { "SELECT * FROM cod3_$_('t', as_of => $as_of);" } qw(profile support afds queries summary);
}

sql($node,
	"CREATE TABLE t (doc jsonb); SELECT cod3_attach('t', window_by => 'doc.at', window_size => '2 min',"
	  . " slide => '1 min', window_end => 'latest', fds => false, group_size => 1)");
feed(0, 'a');
feed(1, 'b');
feed(2, 'b,c');
feed(3, 'c,d,d');
my $records = record_at('NULL') . record_at('to_timestamp(60)');
my $before = sql($node, $records);
is(sql($node, "SELECT string_agg(cluster::text, ',') FROM cod3_profile('t')"), '2,3,4', 'the first kind has gone');

# A worker commits asynchronously, so a later synchronous commit flushes its records.
sql($node, 'CREATE TABLE flushed ()');
$node->stop('immediate');
$node->start;
sql($node, "SELECT cod3_sync('t')");
is(sql($node, $records), $before, 'after a crash, the present and the past are as they were');

$node->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'base', has_streaming => 1);
$standby->start;
is(sql($standby, $records), $before, 'a standby serves both');
$standby->stop;

$node->append_conf('postgresql.conf', "cod3.history_max_size = '8kB'");
$node->restart;
feed($_, 'c,d') for 4 .. 20;
is(sql($node, 'SELECT count(*) > 1 AND sum(size) <= 8192 FROM cod3.slide WHERE isfinite(slot)'),
	't', 'past slides stay within cod3.history_max_size');
like(error_of($node, record_at('to_timestamp(60)')), qr/22023.*history_max_size/s, 'the oldest are gone');
is(sql($node, "SELECT sum(rows) FROM cod3_summary('t', as_of => to_timestamp(19 * 60))"), 200, 'the newest are not');

$node->append_conf('postgresql.conf', "cod3.history_retention = '1s'");
sql($node, 'SELECT pg_sleep(1), pg_reload_conf()');
eventually($node, 'SELECT count(*) = 1 FROM cod3.slide', 'cod3.history_retention leaves only the current one');
sql($node, "SELECT cod3_detach('t')");
is(sql($node, 'SELECT count(*) FROM cod3.slide'), 0, 'which goes with the monitor');

if (sql($node, "SELECT count(*) FROM pg_settings WHERE name = 'output_plugin_libraries'"))
{
	$node->append_conf('postgresql.conf', "output_plugin_libraries = 'cod3'");
	$node->restart;
}
sql($node,
	"CREATE TABLE l (id int PRIMARY KEY, at timestamptz, kind text, x int);"
	  . " SELECT cod3_attach('l', exclude => '{id}', capture => 'logical', window_by => 'at', window_size => '2 min',"
	  . " slide => '1 min', window_end => 'latest', fds => false)");
for my $change (
	"INSERT INTO l SELECT n, to_timestamp(n), 'k' || n % 3, n FROM generate_series(0, 599) n",
	'UPDATE l SET x = -x, at = at - interval \'30 seconds\' WHERE id % 7 = 0',
	'DELETE FROM l WHERE id > 400 OR id % 5 = 0')
{
	sql($node, "SELECT cod3_sync('l'); $change; SELECT cod3_sync('l')");
	is( sql($node,
			"SELECT group_values->>'kind', rows, m->'sum', m->'min', m->'max'"
			  . " FROM cod3_summary('l'), LATERAL (SELECT measures->'x') x (m) ORDER BY 1"),
		sql($node,
			"SELECT kind, count(*), sum(x), min(x), max(x) FROM l"
			  . " WHERE at >= (SELECT date_trunc('minute', max(at)) - interval '1 minute' FROM l) GROUP BY 1 ORDER BY 1"),
		'under logical capture, the summary follows ' . substr $change, 0, 6);
}
is(sql($node, status_of('l', 'rebuilds')), 1, 'without a rebuild');
