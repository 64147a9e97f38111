# A logical monitor keeps the old rows that it needs from VACUUM, and no others.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 9;

my $node = start_logical_node('vacuum', 'max_prepared_transactions = 1');

sql($node, q{
	CREATE DATABASE writing;
	CREATE DATABASE vacuuming;
	CREATE TABLE t (id int PRIMARY KEY, a int, b int);
	INSERT INTO t SELECT n, n % 4, n % 2 FROM generate_series(1, 100) n;
	SELECT cod3_attach('t', capture => 'logical');
	SELECT cod3_sync()});

# One test: rows that die now can be vacuumed away.
sub can_vacuum
{
	my ($database, $description) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	sql($node, 'CREATE TABLE dead AS SELECT generate_series(1, 1000); DELETE FROM dead', $database);
	eventually($node, "\\set QUIET on\nVACUUM dead; SELECT pg_relation_size('dead') = 0", $description, $database);
	sql($node, 'DROP TABLE dead', $database);
}

my $elsewhere = $node->background_psql('writing');
$elsewhere->query_safe('BEGIN; SELECT pg_current_xact_id()');
sql($node, "BEGIN; CREATE TABLE w (); PREPARE TRANSACTION 'forgotten'", 'writing');
can_vacuum('vacuuming', 'open and prepared transactions in one database do not stop VACUUM in another');
can_vacuum('postgres', 'nor in that of the monitor');
sql($node, 'UPDATE t SET b = a + id % 3; VACUUM FREEZE t; UPDATE t SET b = a; VACUUM FREEZE t;' x 10);
is_current($node, 't', 'whose old rows are still kept');
$elsewhere->quit;
sql($node, "ROLLBACK PREPARED 'forgotten'", 'writing');

# With so many subtransactions, a snapshot has to trace them through pg_subtrans.
my $writer = open_session($node, 'BEGIN;' . join '', map { "SAVEPOINT s; UPDATE t SET b = id WHERE id = $_;" } 1 .. 80);
sql($node, 'UPDATE t SET a = 9 WHERE id = 100; SELECT cod3_sync()');
can_vacuum('vacuuming', 'nor does an open transaction beside the monitor');
$writer->query_safe('COMMIT; VACUUM FREEZE t');
$writer->quit;
is_current($node, 't', 'whose changes count when it commits');

# While the worker scans one table, the old rows of another must outlast a vacuum.
sql($node, q{
	CREATE FUNCTION gate(n int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
	AS $$BEGIN WHILE EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory') LOOP PERFORM pg_sleep(0.05); END LOOP;
	RETURN true; END$$;
	CREATE TABLE slow (id int PRIMARY KEY);
	INSERT INTO slow VALUES (1)});
my $gate = open_session($node, 'SELECT pg_advisory_lock(1)');
sql($node, "SELECT cod3_attach('slow', filter => 'gate(id)', capture => 'logical')");
eventually($node, status_of('slow', "phase = 'scanning'"), 'the worker is busy');
sql($node, 'UPDATE t SET b = 0; DELETE FROM t WHERE id > 50; VACUUM (FREEZE, TRUNCATE off) t');
can_vacuum('vacuuming', 'which does not stop VACUUM in another database either');
$gate->quit;
is_current($node, 't', 'afterwards it finds the old rows');
is(rebuilds_of($node, 't'), 1, 'and none of this needed a rebuild');
