# Concurrent writers, readers and disturbances: nobody fails, and every answer is right.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 18;

my $node = start_logical_node('concurrency', 'synchronous_commit = off');
sql($node, q{
	CREATE TABLE t (client int, a int, b int) PARTITION BY LIST (a);
	CREATE TABLE zero PARTITION OF t FOR VALUES IN (0);
	CREATE TABLE other PARTITION OF t DEFAULT;
	CREATE TABLE flags AS SELECT 0 AS c0, 0 AS c1, 0 AS c2, 0 AS c3 FROM generate_series(1, 2);
	ALTER TABLE flags ADD id serial PRIMARY KEY;
	ALTER TABLE zero REPLICA IDENTITY FULL;
	ALTER TABLE other REPLICA IDENTITY FULL});

# Each client writes only its own rows of t.  In flags it alone decides whether its column is
# constant, so it knows what a read after its commit must say.  A wrong answer divides by zero.
my %scripts = (
	'write@20' => q{
		\set a random(0, 3)
		\set b random(0, 3)
		BEGIN;
		INSERT INTO t VALUES (:client_id, :a, :b);
		SAVEPOINT s;
		DELETE FROM t WHERE client = :client_id;
		ROLLBACK TO s;
		UPDATE t SET a = :b WHERE client = :client_id AND b = :a;
		DELETE FROM t WHERE client = :client_id AND b <> :b AND a = :a;
		COMMIT;},
	'read@10' => q{
		\set flag random(0, 1)
		UPDATE flags SET c:client_id = :flag WHERE id = 1;
		SELECT 1 / (count(*) = 1 - :flag)::int FROM cod3_fds('flags') WHERE lhs = '{}' AND rhs = 'c:client_id';},
	'verify@1' => q{
		DO $$BEGIN
			ASSERT NOT EXISTS (SELECT FROM cod3_verify('t'));
		EXCEPTION WHEN object_not_in_prerequisite_state THEN
			ASSERT SQLERRM ~ 'keeps changing|cannot wait', SQLERRM;
		END$$;});

sub run_clients
{
	my ($description, %more) = @_;
	my %all = (%scripts, %more);

	$node->pgbench('--no-vacuum --client=4 --transactions=250 --random-seed=3',
		0, [qr{processed: 1000/1000}], [qr{\A(?!.*(error|ERROR))}s],
		$description, { map { ("${description}_$_" => $all{$_}) } keys %all });
	is_current($node, 't', "$description: the monitor is current");
}

for my $capture (qw(trigger logical))
{
	sql($node, "SELECT cod3_attach('t', capture => '$capture'), cod3_attach('flags', capture => '$capture');
		SELECT cod3_sync()");
	run_clients("calm_$capture");
	is(sql($node, 'SELECT max(rebuilds) FROM cod3_monitors'), 1, "$capture: concurrent writes cause no rebuild");

	run_clients(
		"disturbed_$capture",
		'alter@1' => "SELECT cod3_alter('t');\nSELECT cod3_alter('flags');",
		'truncate@1' => 'TRUNCATE t;',
		'terminate@1' => q{SELECT pg_terminate_backend(worker_pid) FROM cod3_monitors WHERE random() < 0.2;});
	sql($node, "SELECT cod3_detach('t'), cod3_detach('flags')");
}
