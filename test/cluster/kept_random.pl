# Monitors with refs give what a computation would, amid seeded random changes and under either capture.
use strict;
use warnings;

use Cod3Test;
use FindBin;
use PostgreSQL::Test::Utils;
use Test::More tests => 25;

my $steps = 15 * ($ENV{COD3_SCALE} // 1);
my $seed = $ENV{COD3_SEED} // 1;
my $node = start_logical_node('kept', 'synchronous_commit = off', 'jit = off', 'client_min_messages = warning');
my $problems = 'SELECT kept_problems(VARIADIC all_tables())';
my %captures = (
	trigger => "'trigger'",
	logical => "'logical'",
	mixed => "CASE WHEN size > 30 THEN 'trigger' ELSE 'logical' END");

for my $name (sort keys %captures)
{
	sql($node, "CREATE DATABASE \"$name\"");
	sql($node,
		'CREATE EXTENSION cod3;'
		  . slurp_file("$FindBin::RealBin/kept_checks.sql")
		  . slurp_file("$FindBin::RealBin/kept.sql") . qq{
		SELECT setseed(0.3);
		CALL fill();
		SELECT cod3_attach(rel, fds => false, refs => true, capture => $captures{$name}) FROM subjects;
		SELECT cod3_sync()}, $name);
	is( sql($node, q{
			SELECT array_agg(from_fields::text) @> ARRAY['{doc.customer_id}', '{doc.payer}', '{doc.items[*].sku}',
				'{buyer_ids[*]}', '{customer_email}', '{owner_id}', '{store_code,shelf_no}', '{referrer_id}']
			FROM cod3_references(all_tables())}, $name),
		't', "$name: the tables have every kind of pair");

	$seed++;
	my @lines = split /\n/, sql($node,
		"SELECT setseed(1.0 / $seed) \\gset\n"
		  . join('', map { "CALL churn(); $problems; SELECT 'step $_';\n" } 1 .. $steps), $name);
	is(join("\n", @lines), join("\n", map { "step $_" } 1 .. $steps), "$name: all is right after every step");

	# So many values come and go that the counts are compacted, and sketches halve and grow back.
	is( sql($node, qq{
			INSERT INTO customers SELECT FROM generate_series(1, 5000); $problems;
			DELETE FROM customers WHERE n > 900; $problems;
			DELETE FROM customers WHERE n > 60; $problems}, $name),
		'', "$name: and after bulk changes");

	# A child and its parent come and go together, and no reader may see one without the other.
	my $orphans = "(SELECT orphans FROM cod3_references(all_tables()) WHERE from_fields = '{doc.customer_id}')";
	my $before = sql($node, "SELECT $orphans", $name);
	$node->pgbench("--no-vacuum --client=3 --transactions=10 --random-seed=7 $name",
		0, [qr{processed: 30/30}], [qr{\A(?!.*(error|ERROR))}s],
		"$name: concurrent writers make no orphans",
		{
			"family_$name" => qq{
				\\set id 900000 + :client_id
				BEGIN;
				DELETE FROM orders WHERE n = :id;
				DELETE FROM customers WHERE n = :id;
				INSERT INTO customers (n) VALUES (:id);
				INSERT INTO orders VALUES (:id, jsonb_build_object('customer_id', currval('customer_ids')));
				COMMIT;
				SELECT 1 / coalesce(($orphans = $before)::int, 0);
			}
		});
	is( sql($node, "$problems; SELECT cod3_verify(rel) FROM subjects; SELECT max(rebuilds), count(DISTINCT worker_pid)
			FROM cod3_monitors", $name),
		'1|1', "$name: one worker has it all right, without a rebuild");
	is(sql($node, "DELETE FROM orders; DELETE FROM customers; DELETE FROM notes; $problems", $name),
		'', "$name: and when tables are emptied");
}
unlike(slurp_file($node->logfile), qr/WARNING|ERROR/, 'no worker complains');
