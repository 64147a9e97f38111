# A coordinator and two workers.  test/cluster/distributed.pl has the cases that need no Citus.
use strict;
use warnings;

use Cod3Shards;
use Cod3Test;
use PostgreSQL::Test::Cluster;
use Test::More;

my $coordinator = start_node('coordinator');

plan skip_all => 'Citus is not installed'
  unless sql($coordinator, "SELECT count(*) FROM pg_available_extensions WHERE name = 'citus'");
plan tests => 15;

my @workers = map { start_node("worker$_") } 1, 2;

for my $node ($coordinator, @workers)
{
	$node->append_conf('postgresql.conf', qq{
		shared_preload_libraries = citus
		max_connections = 60
		max_prepared_transactions = 60
		jit = off
		citus.enable_statistics_collection = off
		citus.node_conninfo = 'sslmode=disable'
		citus.local_hostname = '${\ $node->host}'
		citus.shard_count = 4
		citus.max_cached_conns_per_worker = 4
		citus.repartition_join_bucket_count_per_node = 1});
	$node->restart;
	sql($node, 'CREATE EXTENSION citus');
	sql($coordinator, sprintf "SELECT %s('%s', %d)",
		$node == $coordinator ? 'citus_set_coordinator_host' : 'citus_add_node', $node->host, $node->port);
}
load_rows($coordinator);
sql($coordinator, q{
	CREATE TABLE spread (gone int, LIKE plain);
	ALTER TABLE spread DROP gone;
	SELECT create_distributed_table('spread', 'tenant');
	INSERT INTO spread TABLE plain});

# Joins are slow to set up, so only a part of the calls is made.
answers_as_plain($coordinator, 'spread', "SELECT * FROM distributed_calls WHERE call ~ 'schema' OR hashtext(call) & 3 = 0",
	"call !~ 'violations'", 'a distributed table answers as a local copy does');
like(questions_of($coordinator, "SELECT cod3_check('spread', 'unique(id)')"), qr/a\.id = b\.id/, 'Citus repartitions');
like(questions_of($coordinator, "SELECT cod3_discover('spread', '{id, zip, mood}')"), qr/shards ended/,
	'and its nodes verify candidates');

my $duplicates = "SET cod3.pushdown_min_rows = 0; SELECT violating_rows FROM cod3_check('spread', 'unique(id)')";

is(sql($coordinator, "BEGIN; INSERT INTO spread (tenant, id) VALUES (77, 1); $duplicates; $duplicates; ROLLBACK"),
	"2\n2", "they see the caller's own writes");
is(sql($coordinator, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; $duplicates; COMMIT"), 0, 'and need to make none');
is(sql($workers[0], $duplicates), 0, 'a worker can be asked too');
is( sql($coordinator, q{
		SET cod3.pushdown_min_rows = 0; SET datestyle = 'SQL, DMY'; SET extra_float_digits = -10;
		SELECT differs('cod3_check(%1$L, ''weight -> zip'', filter => ''day < ''''2020-02-03'''''')', 'spread')}),
	'f', 'constants reach the nodes whole under any settings');

sql($coordinator, 'CREATE ROLE reader LOGIN; GRANT SELECT ON spread TO reader');
is(sql($coordinator, "SET ROLE reader; $duplicates"), 0, 'an ordinary role may repartition');
sql($coordinator, 'ALTER TABLE spread ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON spread USING (id <= 50)');
is(sql($coordinator, "SET ROLE reader; SELECT rows_checked FROM cod3_check('spread', 'unique(id)')"), 50,
	'and sees only what its policy allows');

sql($coordinator, q{
	CREATE SCHEMA shop;
	CREATE TABLE shop.customers AS SELECT i AS customer_id FROM generate_series(1, 200) i;
	CREATE TABLE shop.orders AS SELECT i AS order_id, 1 + i % 200 AS customer_id FROM generate_series(1001, 1900) i;
	SELECT create_distributed_table('shop.customers', 'customer_id'), create_distributed_table('shop.orders', 'customer_id')});
is(sql($workers[0], 'SET search_path = shop, public; SELECT DISTINCT from_rel, to_rel FROM cod3_references() WHERE from_rel::text ~ \'^orders\''
	  . " AND to_rel::text ~ '^customers'"), 'orders|customers', 'a search of all tables passes over the shards');

$workers[1]->stop;
like(error_of($coordinator, "SET cod3.pushdown_min_rows = 0; SELECT $_"), qr/ERROR:  08006/, "$_ fails with a node")
  for "cod3_check('spread', 'unique(id)')", "cod3_check('spread', 'tenant -> day')",
  "cod3_violations('spread', 'zip -> city')", "cod3_schema('spread')", "cod3_discover('spread', '{id, zip}')";
