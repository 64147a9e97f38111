# Watches that probe indexes agree with brute force under concurrent writers, with each capture.
use strict;
use warnings;

use Cod3Test;
use File::Basename;
use PostgreSQL::Test::Utils;
use Test::More tests => 16;

my $node = start_logical_node('watch_probes', 'cod3.monitor_max_memory = 2MB', 'jit = off');
my $script = PostgreSQL::Test::Utils::tempdir . '/change.sql';

append_to_file($script, "\\set seed random(0, 1000000)\nSELECT setseed(:seed / 1e6);\nCALL change();\n");

sub all_match
{
	my ($database, $description) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	is( sql($node, q{
			SET statement_timeout = '60s';
			SELECT cod3_sync('t') \gset
			SELECT count(*), string_agg(name || ': ' || difference, '; ') FILTER (WHERE is_right IS NOT TRUE) FROM verdicts},
			$database),
		'10|',
		"$database capture: $description");
}

for my $capture (qw(by_trigger by_logical))
{
	sql($node, "CREATE DATABASE $capture");
	sql($node,
		"CREATE EXTENSION cod3;\n\\set capture " . substr($capture, 3) . "\n" . slurp_file(dirname(__FILE__) . '/probes.sql'),
		$capture);
	all_match($capture, 'the first reading');
	is(sql($node, q{SELECT string_agg(monitor || ' ' || memory_bytes, ', ') FROM cod3_monitors WHERE memory_bytes > 700000}, $capture),
		'', 'the monitors hold little');

	$node->pgbench("--no-vacuum --client 3 --transactions 50 --rate 150 --random-seed 7 --file $script $capture",
		0, [], [], 'writers');
	all_match($capture, 'concurrent changes');

	# So many values are in doubt that they go to files, and foreign keys are surveyed.
	sql($node, q{
		SELECT setseed(0.5);
		BEGIN;
		UPDATE t SET a = DEFAULT, b = DEFAULT, k = DEFAULT, doc = DEFAULT;
		UPDATE p SET x = x + 3;
		DELETE FROM p WHERE y = '1' AND n % 2 = 0;
		COMMIT}, $capture);
	all_match($capture, 'a change of every row');

	sql($node, q{
		REINDEX TABLE CONCURRENTLY t0;
		DROP INDEX t_a, t_k;
		SELECT setseed(0.7);
		SELECT 'CALL change()' FROM generate_series(1, 20) \gexec}, $capture);
	all_match($capture, 'indexes that have gone');
	is(sql($node, q{SELECT max(rebuilds) FROM cod3_monitors WHERE rel = 't'::regclass}, $capture),
		1, 'nothing needed a rebuild');
	is(sql($node, q{SELECT cod3_verify('t', 'two') UNION ALL SELECT cod3_verify('t', 'path key')}, $capture),
		'', 'cod3_verify agrees');
	sql($node, "DROP DATABASE $capture");
}
