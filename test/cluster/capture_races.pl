# What happens to capture between a round's snapshot and its end, and at the limits of decoding.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 19;

my $node = start_logical_node('races', "shared_preload_libraries = 'cod3'");

sub create_logical
{
	my ($table, $database) = @_;

	sql($node, qq{
		CREATE TABLE $table (a int PRIMARY KEY, b int, c text);
		INSERT INTO $table VALUES (1, 1), (2, 1);
		SELECT cod3_attach('$table', capture => 'logical');
		SELECT cod3_sync('$table')}, $database);
}

my $gate = open_session($node, 'SELECT');
my $held_up = create_gate($node);

for my $capture (qw(trigger logical))
{
	sql($node, qq{
		CREATE TABLE p (a int PRIMARY KEY, b int) PARTITION BY RANGE (a);
		CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (10);
		CREATE TABLE p2 (LIKE p INCLUDING ALL);
		INSERT INTO p1 VALUES (1, 1), (2, 1);
		INSERT INTO p2 VALUES (11, 2), (12, 2)});
	$gate->query_safe('SELECT pg_advisory_lock(1)');
	sql($node, "SELECT cod3_attach('p', 'ahead', filter => 'gate(a)', capture => '$capture'),
		cod3_attach('p', capture => '$capture')");
	eventually($node, $held_up, "$capture: a round has its snapshot");
	sql($node, 'ALTER TABLE p ATTACH PARTITION p2 FOR VALUES FROM (10) TO (20)');
	$gate->query_safe('SELECT pg_advisory_unlock(1)');
	sql($node, "SELECT cod3_sync('p')");
	is_current($node, 'p', "$capture: a partition that is attached before the scan counts once");
	sql($node, 'DROP TABLE p');
}

create_logical('other');
sql($node, q{
	CREATE TABLE p (a int PRIMARY KEY, b int) PARTITION BY RANGE (a);
	CREATE TABLE p1 (LIKE p INCLUDING ALL);
	INSERT INTO p1 SELECT -n, 1 FROM generate_series(1, 50000) n;
	SELECT cod3_attach('p', filter => 'gate(a)', capture => 'logical');
	SELECT cod3_sync()});
$gate->query_safe('SELECT pg_advisory_lock(2)');
sql($node, 'ALTER TABLE p ATTACH PARTITION p1 FOR VALUES FROM (MINVALUE) TO (0)');
eventually($node, $held_up, 'a worker reads a new partition');
sql($node, 'INSERT INTO other VALUES (3, 3)');
eventually($node, status_of('other', "lag > '0'"), 'meanwhile, a commit that it has not decoded shows as lag');
is(error_of($node, 'DROP TABLE p'), '', 'and it gives way to DDL');
$gate->quit;
is_current($node, 'other', 'the other table catches up');

# The snapshot that finds the old rows has overflowed, and their vacuum is due when it is used.
create_logical('t');
my $rebuilds = rebuilds_of($node, 't');
my $writer = open_session($node, q{BEGIN; DO $$ BEGIN FOR n IN 3 .. 100 LOOP
	BEGIN INSERT INTO t VALUES (n, n); UPDATE t SET b = n WHERE a = 1; EXCEPTION WHEN OTHERS THEN END;
	END LOOP; END $$});
sql($node, "UPDATE t SET a = -a WHERE a = 2; SELECT cod3_sync('t')");
$writer->query_safe('COMMIT; VACUUM FREEZE t; CHECKPOINT');
is_current($node, 't', 'a transaction with many subtransactions counts');
is(rebuilds_of($node, 't'), $rebuilds, 'without a rebuild');

sql($node, q{
	CREATE TYPE mood AS ENUM ('sad', 'glad');
	CREATE FUNCTION is_wanted(a int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN a > 0; END';
	CREATE TABLE moods (a int PRIMARY KEY, mood mood, doc jsonb);
	SELECT cod3_attach('moods', filter => $$is_wanted(a) AND mood = 'glad'$$, window_by => 'doc.at',
		window_rows => 10, capture => 'logical')});
$rebuilds = rebuilds_of($node, 'moods');
sql($node, qq{INSERT INTO moods VALUES ($_, 'glad', '{"at": $_}'); SELECT cod3_sync('moods')}) for 1 .. 3;
is(rebuilds_of($node, 'moods'), $rebuilds, 'decoding is not taken for a change to the functions or enums of a filter');
sql($node, "CREATE OR REPLACE FUNCTION is_wanted(a int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN a > 1; END'");
is(rebuilds_of($node, 'moods'), $rebuilds + 1, 'which rebuilds once');
is(sql($node, status_of('moods', 'rows')), 2, 'and is followed');
sql($node, 'DROP TABLE moods');

configure($node, 'cod3.max_queue_size', '1MB');
sql($node, "INSERT INTO t SELECT n, 0, repeat('x', 1500) FROM generate_series($_ * 200, $_ * 200 + 199) n;
	SELECT cod3_sync('t')") for 1 .. 4;
$rebuilds = rebuilds_of($node, 't');
sql($node, 'UPDATE t SET b = b + 1');
is_current($node, 't', 'an update whose keys fit the backlog, but not its rows, counts');
is(rebuilds_of($node, 't'), $rebuilds + 1, 'by a rebuild');

my $megabyte = "SELECT FROM pg_logical_emit_message(false, 'filler', repeat('x', 1000000));";
sql($node, "CHECKPOINT; SELECT cod3_sync('t'); CHECKPOINT; SELECT cod3_sync('t')");
configure($node, 'cod3.max_retained_wal', '8MB');
$rebuilds = rebuilds_of($node, 't');
sql($node, "$megabyte SELECT cod3_sync('t');" x 30);
is(rebuilds_of($node, 't'), $rebuilds, 'a slot that keeps up stays within its limit');

$writer->query_safe('BEGIN; DELETE FROM t WHERE a = 1');
sql($node, $megabyte x 10);
eventually($node, status_of('t', "(state, phase) = ('waiting', 'waiting for open transactions') AND lag > '0'"),
	'a monitor that has lost its slot to an open transaction says that it is behind');
$writer->query_safe('COMMIT');
$writer->quit;
is_current($node, 't', 'and recovers');

sql($node, 'CREATE DATABASE doomed');
sql($node, 'CREATE EXTENSION cod3', 'doomed');
create_logical('t', 'doomed');
is(error_of($node, 'DROP DATABASE doomed'), '', 'DROP DATABASE outwaits the slot of a worker that yields');
