# The files in prometheus/ work with promtool and postgres_exporter, from a broken watch to its alert.
use strict;
use warnings;

use Cod3Test;
use File::Basename;
use HTTP::Tiny;
use IPC::Run;
use JSON::PP;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes 'usleep';

my $exporter = 'prometheus-postgres-exporter';
my $folder = dirname(__FILE__) . '/../../prometheus';

for my $program ('promtool', $exporter)
{
	plan skip_all => "$program is not installed" unless grep { -x "$_/$program" } split /:/, $ENV{PATH};
}
plan tests => 6;

command_ok([ 'promtool', 'test', 'rules', "$folder/alerts_test.yaml" ], 'the alerts fire as their own test says');

my $node = start_node('main');
sql($node, q{
	CREATE TABLE t AS SELECT 1 AS a FROM generate_series(1, 4);
	SELECT cod3_attach('t', fds => false);
	SELECT cod3_watch('t', 'held', 'not_null(a)'), cod3_watch('t', 'known', 'check(a > 1)'),
	       cod3_watch('t', 'say "twice"', 'unique(a)', severity => 'warning'), cod3_watch('t', 'idle', '-> a', filter => 'a > 1');
	SELECT cod3_sync();
	SELECT cod3_acknowledge('t', 'known');
	CREATE ROLE prometheus LOGIN IN ROLE pg_read_all_data});

my $address = '127.0.0.1:' . PostgreSQL::Test::Cluster::get_free_port();
local $ENV{DATA_SOURCE_NAME} = sprintf 'host=%s port=%d user=prometheus dbname=postgres sslmode=disable', $node->host, $node->port;
my $process = IPC::Run::start([ $exporter, "--web.listen-address=$address", "--extend.query-path=$folder/queries.yaml",
	'--disable-default-metrics', '--disable-settings-metrics' ]);
END { local $? = $?; $process->kill_kill if $process }

# The values of cod3's metrics, by series.
sub scrape
{
	my $client = HTTP::Tiny->new(proxy => undef, http_proxy => undef, https_proxy => undef);

	for (1 .. 600)
	{
		my $response = $client->get("http://$address/metrics");

		return { $response->{content} =~ /^(cod3_.*\}) (\S+)$/gm } if $response->{success};
		usleep 50_000;
	}
	die 'the exporter does not answer';
}

my $series = scrape();

# A metric's value for each watch or monitor.
sub metric
{
	my ($name) = @_;

	return { map { /\A$name\{.*\b(?:name|monitor)="((?:[^"\\]|\\.)*)"/ ? ($1 => $series->{$_}) : () } keys %$series };
}

my $twice = 'say \"twice\"';
is_deeply([ map { metric("cod3_watch_$_") } qw(broken unknown acknowledged error) ],
	[ map { +{ held => $_->[0], known => $_->[1], $twice => $_->[2], idle => $_->[3] } }
		[ 0, 1, 1, 0 ], [ 0, 0, 0, 1 ], [ 0, 1, 0, 0 ], [ 0, 1, 0.75, 'NaN' ] ], 'each watch has its metrics');
is_deeply(metric('cod3_monitor_failing'), { default => 0 }, 'the monitor is not failing');
like(metric('cod3_monitor_lag_seconds')->{default}, qr/\A\d/, 'and has a finite lag');

# The scraped series go to the alert rules, so the two files must agree on names and labels.
my ($server) = join('', keys %$series) =~ /server="([^"]*)"/;
my $test = PostgreSQL::Test::Utils::tempdir() . '/scraped.yaml';
append_to_file($test, encode_json({
	rule_files => ["$folder/alerts.yaml"],
	tests => [ {
		interval => '1m',
		input_series => [ map { +{ series => $_, values => "$series->{$_}" } } grep { $series->{$_} ne 'NaN' } keys %$series ],
		alert_rule_test => [ { eval_time => '0m', alertname => 'Cod3WatchBroken', exp_alerts => [ {
			exp_labels => { datname => 'postgres', rel => 't', name => 'say "twice"', severity => 'warning', server => $server },
			exp_annotations => { summary => 'Watch say "twice" of t is broken. See cod3_incidents.' } } ] } ] } ] }));
command_ok([ 'promtool', 'test', 'rules', $test ], 'only the broken watch that nobody has acknowledged raises an alert');

sql($node, 'REVOKE pg_read_all_data FROM prometheus');
is_deeply(scrape(), {}, 'a role that may not read the table gets no metric');
