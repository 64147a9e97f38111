# A monitor that has passed a limit reads its table again only when that may help.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 14;

my $node = start_logical_node('retry');

sub builds { return sql($node, status_of('t', 'rebuilds')) }

for my $capture (qw(trigger logical))
{
	configure($node, 'cod3.monitor_max_memory', '2MB');
	create_monitored($node, 'other', undef, $capture);
	sql($node, "CREATE TABLE t AS SELECT n, md5(n::text) AS token FROM generate_series(1, 100000) n");
	sql($node, 'ALTER TABLE t REPLICA IDENTITY FULL');
	like(error_of($node, "SELECT cod3_attach('t', capture => '$capture'); SELECT cod3_sync('t')"),
		qr/ERROR:  54000/, "a $capture monitor fails at its cap");

	my $builds = builds();
	my $errors = error_of($node, "\\set ON_ERROR_STOP off\n" . "INSERT INTO t VALUES (0, 'x'); SELECT cod3_sync('t');" x 10);
	is(scalar(() = $errors =~ /ERROR:  54000/g), 10, 'each reader gets its error');
	is(builds(), $builds, 'and neither they nor more rows make it read the table again');
	is_current($node, 'other', 'its worker serves the others');

	sql($node, 'DELETE FROM t WHERE n > 100');
	is_current($node, 't', 'it recovers at once when the table has shrunk');

	like(error_of($node, "INSERT INTO t SELECT n, md5(n::text) FROM generate_series(101, 100000) n; SELECT cod3_sync('t')"),
		qr/ERROR:  54000/, 'it fails again when the table has grown');
	configure($node, 'cod3.monitor_max_memory', '64MB');
	eventually($node, status_of('t', "state = 'live'"), 'and recovers unasked when the cap is raised');
	sql($node, 'DROP TABLE t, other');
}
