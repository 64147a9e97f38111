# Watches and settings come and go amid seeded random writes, and no monitor is built a second time.
use strict;
use warnings;

use Cod3Test;
use FindBin;
use PostgreSQL::Test::Utils;
use Test::More tests => 17;

my $steps = 60;
my $node = start_logical_node('stages', 'synchronous_commit = off');

for my $capture (qw(trigger logical))
{
	sql($node, "CREATE DATABASE \"$capture\"");
	sql($node, 'CREATE EXTENSION cod3;' . slurp_file("$FindBin::RealBin/stages.sql") . qq{
		SELECT setseed(0.3);
		INSERT INTO t (client) SELECT 0 FROM generate_series(1, 40);
		CALL attach_all('$capture');
		SELECT cod3_sync()}, $capture);

	# A step's actions often share a transaction, and so reach the worker in one round.
	srand 14;
	my $script = "SET jit = off; SELECT setseed(0.5) \\gset\n";
	for my $step (1 .. $steps)
	{
		my @actions = map { rand() < 0.55 ? 'CALL write(0);' : 'CALL toggle_watch(0, 2);' } 0 .. rand 6;

		splice @actions, rand @actions, 0, 'CALL toggle_setting();' if rand() < 0.3;
		$script .= (rand() < 0.5 ? "BEGIN; @actions COMMIT;" : "@actions") . (rand() < 0.3 ? 'VACUUM t;' : '')
		  . "SELECT cod3_sync() \\gset\nSELECT 'step $step', * FROM problems;"
		  . "SELECT count(expected) FROM checked_watches WHERE filter ~ 'note|extra';\n";
	}
	my @lines = split /\n/, sql($node, $script, $capture);
	my @counts = grep { /^\d+$/ } @lines;

	is(join("\n", grep { !/^\d+$/ } @lines), '', "$capture: all is right after every step");
	is(scalar @counts, $steps, "$capture: every step was checked");
	cmp_ok(scalar(grep { $_ > 0 } @counts), '>', $steps / 2, "$capture: mostly with filters on other columns");

	# Each client also sees that cod3_sync has waited for the verdicts of its own watches.
	$node->pgbench("--no-vacuum --client=4 --transactions=100 --random-seed=7 $capture",
		0, [qr{processed: 400/400}], [qr{\A(?!.*(error|ERROR))}s],
		"$capture: concurrent writers and watches",
		{
			"write_$capture\@12" => "BEGIN;\nCALL write(:client_id);\n\\sleep 2 ms\nCALL write(:client_id);\nCOMMIT;",
			"vacuum_$capture\@1" => 'VACUUM (SKIP_LOCKED) t;',
			"watch_$capture\@4" => q{
				CALL toggle_watch(:client_id, 1);
				SELECT cod3_sync();
				SELECT 1 / (count(*) = 0)::int FROM cod3_watches WHERE name ~ ('_' || :client_id || '_')
					AND reason = 'it has not been checked yet';},
		});
	is(sql($node, "SELECT cod3_sync() \\gset\nTABLE problems", $capture), '', "$capture: all is right after them");
	cmp_ok(sql($node, 'SELECT count(expected) FROM checked_watches', $capture), '>', 2, "$capture: with watches to show it");
}

unlike(slurp_file($node->logfile), qr/must rebuild|ERROR:|WARNING:(?!\s+skipping vacuum)/, 'the workers met no error');
