# Two servers hold a share of the orders each.  A third gathers them, and has a standby.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 28;

my %shards = map { ($_ => start_logical_node($_)) } qw(east west);
my $hub = start_logical_node('hub', 'max_worker_processes = 16', 'wal_retrieve_retry_interval = 20ms');
my $columns = 'region text, id int, zip int, city text, PRIMARY KEY (region, id)';

sub subscribe
{
	my ($name, $publication, $database) = @_;
	my $shard = $shards{$name};
	my $connection = $shard->connstr('postgres') =~ s/'/''/gr;

	sql($hub, "CREATE SUBSCRIPTION $publication CONNECTION '$connection' PUBLICATION $publication", $database);
	$hub->wait_for_subscription_sync($shard, $publication, $database);
}

# Writes on a shard, and waits until the hub has applied that.
sub write_on
{
	my ($name, $statements, $subscription) = @_;

	sql($shards{$name}, "$statements; SELECT pg_current_xact_id()");
	$shards{$name}->wait_for_catchup($subscription // $name);
}

# One test: both of the hub's monitors have the same answer as discovery, and say this of zip -> city.
sub hub_finds
{
	my ($holds, $description) = @_;
	my $expected = sql($hub, "SELECT lhs, rhs FROM cod3_discover('orders')");
	my @answers =
	  map { sql($hub, "SELECT cod3_sync() \\gset\nSELECT * FROM cod3_fds('orders', '$_', wait => false)") }
	  qw(default decoded);
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	is_deeply([ @answers, scalar($expected =~ /^\{zip\}\|city$/m) + 0 ], [ $expected, $expected, $holds ], $description);
}

sql($hub, qq{
	CREATE TABLE orders ($columns);
	SELECT cod3_attach('orders'), cod3_attach('orders', 'decoded', capture => 'logical');
	SELECT cod3_sync()});
for my $name (sort keys %shards)
{
	sql($shards{$name}, qq{
		DROP EXTENSION cod3;
		CREATE TABLE orders ($columns);
		INSERT INTO orders VALUES ('$name', 1, 10, 'Oslo'), ('$name', 2, 10, 'Oslo'), ('$name', 3, 20, 'Bergen');
		CREATE PUBLICATION $name FOR TABLE orders WITH (publish = 'insert, update, delete')});
	subscribe($name, $name);
}
hub_finds(1, 'the initial copies reach the monitors');
write_on('east', "INSERT INTO orders VALUES ('east', 4, 30, 'Molde')");
write_on('west', "UPDATE orders SET zip = 30 WHERE id = 3");
hub_finds(0, 'a dependency that holds on each shard breaks across them');
write_on('west', 'DELETE FROM orders WHERE id = 3');
hub_finds(1, 'and holds again after a replicated delete');
is(sql($hub, 'SELECT rows, rebuilds FROM cod3_monitors'), "6|1\n6|1", 'with no rebuild');

# Foreign partitions.
sql($hub, q{
	CREATE EXTENSION postgres_fdw;
	CREATE TABLE all_orders (LIKE orders) PARTITION BY LIST (region)});
for my $name (sort keys %shards)
{
	my ($host, $port) = ($shards{$name}->host, $shards{$name}->port);

	sql($hub, qq{
		CREATE SERVER $name FOREIGN DATA WRAPPER postgres_fdw
		OPTIONS (host '$host', port '$port', dbname 'postgres', fetch_size '10000', async_capable 'true');
		CREATE USER MAPPING FOR CURRENT_USER SERVER $name;
		CREATE FOREIGN TABLE ${name}_orders PARTITION OF all_orders FOR VALUES IN ('$name')
		SERVER $name OPTIONS (table_name 'orders')});
}
write_on('west', "INSERT INTO orders VALUES ('west', 5, 30, 'Bergen')");
for my $call ("discover('%s')", "discover_keys('%s')", "discover('%s', filter => 'zip < 30')", "fds('%s')")
{
	is( sql($hub, 'SELECT * FROM cod3_' . sprintf $call, 'all_orders'),
		sql($hub, 'SELECT * FROM cod3_' . sprintf $call, 'orders'),
		'over foreign shards: cod3_' . sprintf $call, 'all_orders');
}
is( sql($hub, "SELECT holds FROM unnest('{east_orders,west_orders,all_orders}'::regclass[]) AS rel,
		cod3_check(rel, 'zip -> city')"),
	"t\nt\nf", 'a check tells the shards from their union');
like(error_of($hub, "SELECT cod3_attach('all_orders')"), qr/55000.*cod3_discover/s, 'foreign shards have no monitor');
sql($hub, 'ALTER SERVER west OPTIONS (SET dbname \'missing\')');
like(error_of($hub, "SELECT cod3_discover('all_orders')"), qr/08001.*"west"/,
	'a shard that is out of reach gives an error, not a partial answer');

# A standby.  A worker commits asynchronously, so a later synchronous commit flushes its answer.
sql($hub, "SELECT cod3_watch('orders', 'cities', 'zip -> city', 'decoded'); SELECT cod3_sync()");
my $standby = start_standby($hub);
write_on('west', 'DELETE FROM orders WHERE id = 5');
sql($hub, 'SELECT cod3_sync(); CREATE TABLE flushed ()');
$hub->wait_for_catchup($standby);
is(sql($standby, 'SELECT holds FROM cod3_watches'), 't', 'a shard\'s write reaches a watch on the standby');
for my $call ("fds('orders')", "keys('orders', 'decoded')", "history('orders')", "discover('orders')",
	"check('orders', 'zip -> city')", "schema('orders')")
{
	is(sql($standby, "SELECT * FROM cod3_$call"), sql($hub, "SELECT * FROM cod3_$call"), "on the standby: cod3_$call");
}
like(error_of($standby, "SELECT cod3_verify('orders')"), qr/55000.*standby/s, 'it cannot verify');
like(error_of($standby, "SELECT cod3_watch('orders', 'zips', 'unique(zip)')"), qr/25006/, 'or add a watch');
$standby->stop;

# Workers look for this every few seconds; the last test sees that they did.
my $logged = -s $hub->logfile;
sql($hub, 'CREATE PUBLICATION later FOR TABLES IN SCHEMA cod3');

# A publication of all tables, cod3's included.
my $east = $shards{east};
sql($east, "CREATE PUBLICATION everything FOR ALL TABLES; SELECT pg_create_logical_replication_slot('peek', 'pgoutput')");
sql($east, 'CREATE EXTENSION cod3');
is( sql($east, "SELECT count(*) FROM pg_logical_slot_get_binary_changes('peek', NULL, NULL,
		'proto_version', '1', 'publication_names', 'everything'); SELECT pg_drop_replication_slot('peek') \\gset"),
	0, 'installing publishes no row');
is( sql($east, q{
		SELECT relname FROM pg_class c
		WHERE relnamespace = 'cod3'::regnamespace AND relkind = 'r' AND relpersistence = 'p'
			AND pg_get_replica_identity_index(oid) IS NULL AND relreplident <> 'f'}),
	'', 'every logged table has a replica identity');
like(error_of($east, "SELECT cod3_attach('orders')"), qr/55000.*"everything".*cod3.allow_publication/s,
	'attaching is refused under the publication');

configure($east, 'cod3.allow_publication', 'on');
sql($east, "SELECT cod3_attach('orders', 'upstream'); SELECT cod3_sync()");
sql($hub, 'CREATE DATABASE mirror');
sql($hub, "CREATE EXTENSION cod3; CREATE TABLE orders ($columns); SELECT cod3_attach('orders')", 'mirror');
subscribe('east', 'everything', 'mirror');
write_on('east', q{
	SELECT cod3_attach('orders', capture => 'logical'), cod3_watch('orders', 'cities', 'zip -> city', 'default');
	SELECT cod3_sync();
	UPDATE orders SET zip = 10;
	SELECT cod3_sync();
	SELECT cod3_detach('orders', 'upstream');
	INSERT INTO orders VALUES ('east', 9, 90, 'Alta')}, 'everything');
is_current($east, 'orders', 'once allowed, the publisher runs monitors');
is(sql($hub, 'SELECT count(*) FROM orders', 'mirror'), 5, 'a subscriber with cod3 goes on replicating');
is_current($hub, 'orders', 'its own monitor is current', 'mirror');
is( sql($hub, q{
		SELECT (SELECT count(*) FROM cod3.monitor), (SELECT count(*) FROM cod3.watch),
			(SELECT count(*) FROM cod3.answer), (SELECT count(DISTINCT monitor) FROM cod3.history)}, 'mirror'),
	'1|0|1|1', 'and it has discarded the publisher\'s');

ok($hub->wait_for_log(qr/WARNING: +publication "later" includes the tables of cod3/, $logged),
	'workers warn of a publication that comes after their monitors');
