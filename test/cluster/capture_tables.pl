# Both kinds of capture follow unusual columns, DDL and partitions.  Each has a schema of its name.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 98;

my $node = start_logical_node('tables');
my $capture;

sub run
{
	my ($statements) = @_;

	return sql($node, qq{SET search_path = "$capture", public; $statements});
}

sub check_types
{
	run(qq{
		CREATE DOMAIN small AS int CHECK (VALUE < 9);
		CREATE TYPE colour AS ENUM ('red', 'blue');
		CREATE TYPE pair AS (x numeric, y text);
		CREATE TABLE types (
			"Key" pair, "of Key" numeric, PRIMARY KEY ("Key", "of Key"), d small, e colour, list int[], doc json,
			place point, twice int GENERATED ALWAYS AS (d * 2) STORED);
		SELECT cod3_attach('types', capture => '$capture');
		SELECT cod3_sync();
		INSERT INTO types SELECT (n, 'k')::pair, 1.0, n % 3, (enum_range(NULL::colour))[n % 2 + 1], ARRAY[n / 2],
			json_build_object('n', n / 3), point(n % 2, 0) FROM generate_series(1, 6) n});
	is_current($node, "$capture.types", "$capture: columns of many types");
	run(q{UPDATE types SET "of Key" = 1.00, d = 1 WHERE e = 'red'});
	is_current($node, "$capture.types", "$capture: a key that is written differently, but equal");
	run('DELETE FROM types');
	is(rebuilds_of($node, "$capture.types"), 1, "$capture: they need no rebuild");

  SKIP:
	{
		skip 'virtual generated columns need PostgreSQL 18', 1 if $node->pg_version < 18;
		run(qq{
			CREATE TABLE computed (id int PRIMARY KEY, a int, b int GENERATED ALWAYS AS (a % 2) VIRTUAL);
			SELECT cod3_attach('computed', capture => '$capture');
			SELECT cod3_sync();
			INSERT INTO computed VALUES (1, 1), (2, 2), (3, 4);
			SELECT cod3_sync();
			UPDATE computed SET a = 3 WHERE id = 3});
		is_current($node, "$capture.computed", "$capture: a virtual generated column");
	}
}

# Each change has writes of the old shape before it, and of the new after it, in one transaction.
sub check_ddl
{
	my $id = 10;

	run(qq{
		CREATE TABLE t (id int PRIMARY KEY, a int, b text, c numeric);
		INSERT INTO t VALUES (1, 1, 'x', 1.2), (2, 2, 'X', 1.4), (3, 2, 'y', 2.1);
		SELECT cod3_attach('t', capture => '$capture');
		SELECT cod3_sync()});
	for my $ddl (
		'ALTER TABLE t ADD d int DEFAULT 7',
		'ALTER TABLE t ALTER c TYPE numeric(4, 0)',
		'ALTER TABLE t RENAME b TO renamed',
		'ALTER TABLE t DROP c',
		'ALTER TABLE t ALTER id TYPE bigint',
		'CLUSTER t USING t_pkey',
		'REINDEX TABLE t',
		'ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (a, id)',
		'ALTER TABLE t REPLICA IDENTITY FULL',
		'ALTER TABLE t REPLICA IDENTITY DEFAULT',
		'ALTER TABLE t REPLICA IDENTITY NOTHING; DELETE FROM t WHERE id = 11; ALTER TABLE t REPLICA IDENTITY DEFAULT',
		'ALTER TABLE t SET UNLOGGED; DELETE FROM t WHERE id = 12; ALTER TABLE t SET LOGGED')
	{
		$id++;
		run(qq{
			BEGIN;
			INSERT INTO t (id, a) VALUES ($id, 1);
			UPDATE t SET a = $id WHERE id = 1;
			$ddl;
			UPDATE t SET a = a + 1 WHERE id IN (2, $id);
			COMMIT});
		is_current($node, "$capture.t", "$capture: $ddl");
	}
	for my $command ('VACUUM FULL t', 'REINDEX TABLE CONCURRENTLY t')
	{
		run("UPDATE t SET a = a + 1 WHERE id = 1; $command; DELETE FROM t WHERE id = " . $id--);
		is_current($node, "$capture.t", "$capture: $command");
	}

	my $rebuilds = rebuilds_of($node, "$capture.t");
	run(qq{
		CREATE INDEX ON t (d);
		VACUUM (FREEZE, ANALYZE) t;
		BEGIN; DROP TABLE t; ROLLBACK;
		BEGIN; DROP SCHEMA "$capture" CASCADE; ROLLBACK;
		ALTER TABLE t RENAME TO moved_$capture;
		ALTER TABLE moved_$capture SET SCHEMA public;
		DELETE FROM moved_$capture WHERE id > 2});
	is_current($node, "moved_$capture", "$capture: a new name and schema");
	is(rebuilds_of($node, "moved_$capture"), $rebuilds, "$capture: DDL that changes no row costs no rebuild");
	run("ALTER TABLE moved_$capture OWNER TO keeper; UPDATE moved_$capture SET a = 0");
	is_current($node, "moved_$capture", "$capture: a new owner");
	run("DROP TABLE moved_$capture");
}

# A snapshot from before a rewrite sees no rows, so a worker must take its own after its lock.
sub check_rewrite
{
	create_monitored($node, "$capture.rewritten", 'postgres', $capture);

	my $rewriter = open_session($node, "BEGIN; ALTER TABLE $capture.rewritten ALTER b TYPE bigint USING a");
	$node->poll_query_until('postgres', status_of("$capture.rewritten", "phase = 'waiting for a lock'"))
	  or die 'the worker did not come for the table';
	$rewriter->query_safe('COMMIT');
	$rewriter->quit;
	is_current($node, "$capture.rewritten", "$capture: a rewrite that the worker waited for");
}

# An owner needs no further privilege, and the owner's code gets none.
sub check_owner
{
	run(qq{
		GRANT ALL ON SCHEMA "$capture" TO keeper;
		SET ROLE keeper;
		CREATE FUNCTION confined(int) RETURNS bool LANGUAGE plpgsql IMMUTABLE AS \$\$
		BEGIN
			ASSERT current_user = 'keeper' AND current_setting('search_path') = 'pg_catalog, pg_temp';
			PERFORM set_config('role', 'none', true);
			RETURN false;
		EXCEPTION WHEN insufficient_privilege THEN
			RETURN true;
		END\$\$;
		CREATE TABLE owned (id int PRIMARY KEY, a int);
		SELECT cod3_attach('owned', capture => '$capture', filter => 'confined(a)');
		SELECT cod3_sync('owned');
		INSERT INTO owned VALUES (1, 1), (2, 1), (3, 2);
		SELECT cod3_sync('owned');
		DELETE FROM owned WHERE id = 3});
	is_current($node, "$capture.owned", "$capture: a filter runs as the owner, restricted, with a pinned search_path");
	is(rebuilds_of($node, "$capture.owned"), 1, "$capture: and its function causes no rebuild");
}

sub check_expiry
{
	run(qq{
		CREATE TABLE ticks (id int PRIMARY KEY, at timestamptz);
		SELECT cod3_attach('ticks', capture => '$capture', window_by => 'at', window_size => '1 hour');
		SELECT cod3_sync('ticks');
		INSERT INTO ticks VALUES (1, now()), (2, now() - interval '59:59.5' minute to second), (3, '-infinity');
		SELECT cod3_sync('ticks')});
	eventually($node, status_of("$capture.ticks", 'rows = 1'), "$capture: a row expires without a write");
}

# The partitions differ in the order of their columns, and in their replica identities.
sub check_partitions
{
	run(qq{
		CREATE TABLE parts (id int PRIMARY KEY, a int, note text) PARTITION BY RANGE (id);
		CREATE TABLE early PARTITION OF parts FOR VALUES FROM (0) TO (10);
		CREATE TABLE late (note text, gone int, a int, id int NOT NULL) PARTITION BY HASH (id);
		ALTER TABLE late DROP gone;
		CREATE TABLE late_all PARTITION OF late FOR VALUES WITH (MODULUS 1, REMAINDER 0);
		ALTER TABLE late_all ALTER note SET STORAGE EXTERNAL, REPLICA IDENTITY FULL;
		ALTER TABLE parts ATTACH PARTITION late FOR VALUES FROM (10) TO (20);
		CREATE TABLE loose (LIKE parts INCLUDING INDEXES);
		INSERT INTO parts VALUES (1, 1, 'x'), (2, 2, 'x'), (11, 3, 'y');
		INSERT INTO loose VALUES (21, 3, 'x'), (22, 3, 'w');
		SELECT cod3_attach('parts', capture => '$capture'), cod3_attach('early', capture => '$capture');
		SELECT cod3_sync()});
	my $follows = sub {
		run($_[0]);
		is_current($node, "$capture.parts", "$capture: " . $_[0] =~ s/\s+/ /gr);
	};

	$follows->($_)
	  for (
		"INSERT INTO late_all (id, a, note) VALUES (12, 1, repeat('x', 9000)), (13, 4, repeat('x', 9000))",
		'UPDATE parts SET id = 15 - id WHERE id IN (1, 12)',
		"CREATE TABLE newest PARTITION OF parts FOR VALUES FROM (30) TO (40); INSERT INTO parts VALUES (31, 2, 'y')",
		'BEGIN; UPDATE loose SET a = 5; ALTER TABLE parts ATTACH PARTITION loose FOR VALUES FROM (20) TO (30);
		 DELETE FROM loose WHERE id = 22; COMMIT',
		'UPDATE loose SET a = 2');
	is(rebuilds_of($node, "$capture.parts"), 1, "$capture: moved rows and new partitions cause no rebuild");
	is_current($node, "$capture.early", "$capture: a partition's own monitor");

	$follows->($_)
	  for (
		'BEGIN; ALTER TABLE parts DETACH PARTITION loose; UPDATE loose SET a = 1;
		 ALTER TABLE parts ATTACH PARTITION loose FOR VALUES FROM (20) TO (30); COMMIT',
		'ALTER TABLE parts DETACH PARTITION loose CONCURRENTLY; DELETE FROM loose',
		'BEGIN; UPDATE early SET a = 0; TRUNCATE early; COMMIT',
		'BEGIN; UPDATE newest SET a = 0; DROP TABLE newest; COMMIT');

	run(q{
		CREATE TABLE base (id int PRIMARY KEY);
		CREATE TABLE heir () INHERITS (base);
		CREATE TABLE spread (id int) PARTITION BY LIST (id);
		CREATE FOREIGN TABLE remote PARTITION OF spread DEFAULT SERVER nowhere});
	like(error_of($node, "SELECT cod3_attach('$capture.base', capture => '$capture')"),
		qr/55000.*inherits/, "$capture: inheritance is refused");
	like(error_of($node, "SELECT cod3_attach('$capture.spread', capture => '$capture')"),
		qr/55000.*foreign table/, "$capture: and so is a foreign partition");
}

# Each day brings an empty partition, and takes one that the window has left.
sub check_retention
{
	my $add_day = sub {
		my ($day) = @_;
		my $start = "date '2020-01-01' + $day";

		run(qq{
			CREATE TABLE day_$day PARTITION OF events FOR VALUES FROM ($start) TO ($start + 1);
			SELECT cod3_sync();
			INSERT INTO events SELECT $start, n, (n + $day) % 3, n / ($day + 1) FROM generate_series(1, 4) n});
	};
	my $window_is_right = sub {
		my ($since, $description) = @_;

		is( run("SELECT cod3_sync() \\gset\nSELECT * FROM cod3_fds('events', wait => false);"
				  . status_of('events', 'rows')),
			run(qq{
				CREATE TEMP VIEW kept AS SELECT * FROM events WHERE day >= date '2020-01-01' + $since;
				SELECT lhs, rhs FROM cod3_discover('kept');
				SELECT count(*) FROM kept}),
			"$capture: $description");
	};

	run('CREATE TABLE events (day date, n int, a int, b int, PRIMARY KEY (day, n)) PARTITION BY RANGE (day)');
	$add_day->($_) for 0 .. 2;
	run("SELECT cod3_attach('events', capture => '$capture', window_by => 'day', window_size => '2 days',
		window_end => 'latest')");
	for my $day (3 .. 5)
	{
		my $old = 'day_' . ($day - 3);

		$add_day->($day);
		run('SELECT cod3_sync();'
			  . ($day == 4 ? "ALTER TABLE events DETACH PARTITION $old CONCURRENTLY" : "DROP TABLE $old"));
		$window_is_right->($day - 1, "retention on day $day");
	}
	is(rebuilds_of($node, "$capture.events"), 1, "$capture: daily retention causes no rebuild");
	run('DROP TABLE day_4');
	$window_is_right->(4, 'dropping a partition within the window');
	run('DROP TABLE day_5');
	$window_is_right->(2, 'dropping the one that ends it');
}

sql($node, q{
	CREATE ROLE keeper;
	CREATE FOREIGN DATA WRAPPER nowhere;
	CREATE SERVER nowhere FOREIGN DATA WRAPPER nowhere});
for (qw(trigger logical))
{
	$capture = $_;
	sql($node, qq{CREATE SCHEMA "$capture"});
	check_types();
	check_ddl();
	check_rewrite();
	check_owner();
	check_expiry();
	check_partitions();
	check_retention();
	sql($node, qq{DROP SCHEMA "$capture" CASCADE});
	eventually($node, q{
		SELECT NOT EXISTS (
			SELECT FROM cod3.monitor UNION ALL SELECT FROM cod3.answer UNION ALL SELECT FROM cod3.queue
			UNION ALL SELECT FROM pg_replication_slots
			UNION ALL SELECT FROM pg_stat_activity WHERE backend_type LIKE 'cod3%')},
		"$capture: dropping the tables leaves no row, slot or worker");
}

# One table, both kinds.
my $triggers = "SELECT count(*) FROM pg_trigger WHERE tgrelid = 't'::regclass";
my $answer_of = sub { return "SELECT * FROM cod3_fds('t', '$_[0]', wait => false)" };
create_monitored($node, 't');
sql($node, q{
	SELECT cod3_attach('t', 'decoded', capture => 'logical');
	SELECT cod3_sync();
	INSERT INTO t VALUES (1, 2, 'z')});
is_current($node, 't', 'a table can have monitors of both kinds');
is(sql($node, "SELECT cod3_sync() \\gset\n" . $answer_of->('decoded')), sql($node, $answer_of->('default')),
	'which agree');

sql($node, "BEGIN; DELETE FROM t WHERE b = 1; SELECT cod3_alter('t', capture => 'logical'); INSERT INTO t VALUES (5); COMMIT");
is_current($node, 't', 'a monitor switches to logical capture');
is(sql($node, $triggers), 0, 'which removes the trigger');
sql($node, "SELECT cod3_detach('t', 'decoded'); DELETE FROM t WHERE a = 5");
is_current($node, 't', 'and goes on without it');

sql($node, "BEGIN; INSERT INTO t VALUES (6); SELECT cod3_alter('t', reset => '{capture}'); INSERT INTO t VALUES (7); COMMIT");
is_current($node, 't', 'it switches back');
is(sql($node, "$triggers;" . status_of('t', 'capture')), "1\ntrigger", 'with a trigger');
eventually($node, 'SELECT NOT EXISTS (TABLE pg_replication_slots)', 'and no slot');
