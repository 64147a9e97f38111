# Every way of writing a row reaches a logical monitor, whatever the table's replica identity.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 90;

my $node = start_logical_node('writes', 'max_prepared_transactions = 2', 'logical_decoding_work_mem = 64kB',
	'wal_writer_delay = 10s');

my %identities = (
	by_default => 'DEFAULT',
	by_index => 'USING INDEX by_index_code_id_key',
	by_full => 'FULL');

# "big" is TOASTed, and so is "code" in one row.  At first big determines b, and b determines big.
sql($node, q{
	CREATE FUNCTION long(ending int) RETURNS text LANGUAGE sql RETURN repeat('long', 1000) || ending;
	CREATE TABLE parent (id int PRIMARY KEY);
	INSERT INTO parent SELECT generate_series(0, 99)});

my @writes = (
	'COPY' => "COPY t (id, a, b) FROM stdin;\n10\t1\t5\n11\t3\t6\n\\.\n",
	'an update that leaves TOASTed values alone' => 'UPDATE t SET a = id % 2',
	'one that changes them' => 'UPDATE t SET big = long(7) WHERE id < 3',
	'two in a row, and a vacuum' => 'UPDATE t SET big = long(8) WHERE id = 3; UPDATE t SET b = 9 WHERE id = 3; VACUUM t',
	'a new key' => 'UPDATE t SET id = id + 100 WHERE id IN (1, 4)',
	'keys that change places' => q{
		BEGIN;
		UPDATE t SET id = -1 WHERE id = 2;
		UPDATE t SET id = 2 WHERE id = 3;
		UPDATE t SET id = 3, a = 7 WHERE id = -1;
		COMMIT},
	'a key that goes and comes back' =>
	  'BEGIN; DELETE FROM t WHERE id = 10; INSERT INTO t (id, a, big) VALUES (10, 2, long(1)); COMMIT',
	'a row that comes and goes' =>
	  'BEGIN; INSERT INTO t (id) VALUES (12); UPDATE t SET a = 1 WHERE id = 12; DELETE FROM t WHERE id = 12; COMMIT',
	'ON CONFLICT' => q{
		INSERT INTO t (id, a) VALUES (11, 4), (13, 4) ON CONFLICT (id) DO UPDATE SET a = excluded.a;
		INSERT INTO t (id, a) VALUES (11, 9) ON CONFLICT DO NOTHING},
	'MERGE' => q{
		MERGE INTO t USING (VALUES (11, NULL), (13, 1), (14, 2)) s (id, b) ON t.id = s.id
		WHEN MATCHED AND s.b IS NULL THEN DELETE
		WHEN MATCHED THEN UPDATE SET b = s.b
		WHEN NOT MATCHED THEN INSERT (id, a, b) VALUES (s.id, 5, s.b)},
	'cascades' => q{
		UPDATE parent SET id = -4 WHERE id = 4;
		DELETE FROM parent WHERE id IN (-4, 5);
		INSERT INTO parent VALUES (4), (5)},
	'savepoints' => q{
		BEGIN;
		INSERT INTO t (id, a) VALUES (20, 5);
		SAVEPOINT s;
		DELETE FROM t;
		ROLLBACK TO s;
		UPDATE t SET b = 3 WHERE id = 20;
		COMMIT},
	'exception blocks, more than a snapshot can list' => q{
		DO $$BEGIN
			FOR n IN 200..400 LOOP
				BEGIN
					INSERT INTO t (id, a) VALUES (n, 8);
					UPDATE t SET b = n WHERE id = 20;
					PERFORM 1 / (n % 2);
				EXCEPTION WHEN division_by_zero THEN
				END;
			END LOOP;
		END$$},
	'a rollback' => 'BEGIN; DELETE FROM t; ROLLBACK',
	'a prepared transaction' => "BEGIN; DELETE FROM t WHERE a = 8; PREPARE TRANSACTION 'kept'",
	'another, rolled back' =>
	  "BEGIN; DELETE FROM t WHERE id = 20; PREPARE TRANSACTION 'lost'; ROLLBACK PREPARED 'lost'",
	'COMMIT PREPARED' => "COMMIT PREPARED 'kept'",
	'a write as a replica' => 'SET session_replication_role = replica; INSERT INTO t (id, a) VALUES (40, 7)',
	'an asynchronous commit' => 'SET synchronous_commit = off; DELETE FROM t WHERE id = 20',
	'a transaction that spills to disk' => q{
		BEGIN;
		INSERT INTO t (id, a, b) SELECT n, n % 9, n % 3 FROM generate_series(1000, 12000) n;
		UPDATE t SET b = 4 WHERE id % 9 = 1;
		COMMIT});

for my $table (sort keys %identities)
{
	my $on_table = sub { return $_[0] =~ s/\bt\b/$table/gr };

	sql($node, qq{
		CREATE TABLE $table (
			id int PRIMARY KEY, code text NOT NULL DEFAULT '', UNIQUE (code, id),
			a int REFERENCES parent ON UPDATE CASCADE ON DELETE CASCADE, b int, big text);
		ALTER TABLE $table ALTER big SET STORAGE EXTERNAL, ALTER code SET STORAGE EXTERNAL,
			REPLICA IDENTITY $identities{$table};
		INSERT INTO $table SELECT n, repeat('c', 2200 * (n / 4)), n, n % 2, long(n % 2) FROM generate_series(1, 4) n;
		SELECT cod3_attach('$table', capture => 'logical')});
	is_current($node, $table, "$table: the build");

	for (my $i = 0; $i < @writes; $i += 2)
	{
		sql($node, $on_table->($writes[ $i + 1 ]));
		is_current($node, $table, "$table: $writes[$i]");
	}

	my $writer = open_session($node, "BEGIN; UPDATE $table SET a = 50 WHERE id = 40");
	sql($node, "DELETE FROM $table WHERE id > 1000");
	is_current($node, $table, "$table: a later write that commits first");
	$writer->query_safe('COMMIT');
	$writer->quit;
	is_current($node, $table, "$table: and then the earlier");

	# A monitor that is told to delete a row that it does not have rebuilds, so it had just these.
	sql($node, "DELETE FROM $table");
	is_current($node, $table, "$table: deleting all rows");
	is(rebuilds_of($node, $table), 1, "$table: none of that made it read the table again");

	sql($node, $on_table->(q{
		BEGIN;
		INSERT INTO t (id, a) VALUES (1, 1);
		TRUNCATE t;
		INSERT INTO t (id, a) VALUES (1, 2), (2, 2);
		COMMIT}));
	is_current($node, $table, "$table: TRUNCATE among writes");
}
is(sql($node, "SELECT count(*) FROM pg_trigger WHERE tgfoid = 'cod3_capture'::regproc"), 0, 'no table has a trigger');

# A writer that is open when a monitor is attached belongs in the build, and not also in the stream.
sql($node, 'CREATE TABLE late (id int PRIMARY KEY, a int); INSERT INTO late VALUES (1, 1), (2, 1)');
my $writer = open_session($node, 'BEGIN; INSERT INTO late VALUES (3, 2)');
is(error_of($node, "SELECT cod3_attach('late', capture => 'logical')"), '', 'attaching does not wait for a writer');
sql($node, 'INSERT INTO late VALUES (4, 1)');
$writer->query_safe('COMMIT');
is_current($node, 'late', 'whose rows count once');

$writer->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
sql($node, "SELECT cod3_alter('late'); SELECT cod3_sync('late')");
$writer->query_safe('DELETE FROM late WHERE id = 3; COMMIT');
$writer->quit;
is_current($node, 'late', 'a writer whose snapshot is older than the build');

# Between two looks at WAL, only the slot keeps the old rows from a vacuum.
my $rebuilds = rebuilds_of($node, 'late');
sql($node, 'UPDATE late SET a = a + id; VACUUM late;' x 20);
is_current($node, 'late', 'updates that are vacuumed at once');
is(rebuilds_of($node, 'late'), $rebuilds, 'need no rebuild');

# A window holds only some of the rows that an update or a delete may name.
sql($node, q{
	CREATE TABLE recent (id int PRIMARY KEY, at int, a int, b int);
	INSERT INTO recent SELECT n, n, n % 3, n % 2 FROM generate_series(1, 50) n;
	SELECT cod3_attach('recent', capture => 'logical', window_by => 'at', window_rows => 4);
	SELECT cod3_sync('recent')});
for my $write ('UPDATE recent SET at = 60 WHERE id = 1', 'UPDATE recent SET at = 0 WHERE id > 48',
	'DELETE FROM recent WHERE id BETWEEN 2 AND 47')
{
	is( sql($node, "$write; SELECT cod3_sync('recent') \\gset\nSELECT * FROM cod3_fds('recent', wait => false)"),
		sql($node, q{
			CREATE TEMP VIEW last AS SELECT * FROM recent ORDER BY at DESC FETCH FIRST 4 ROWS WITH TIES;
			SELECT lhs, rhs FROM cod3_discover('last')}),
		"a window under the default identity: $write");
}
is(rebuilds_of($node, 'recent'), 1, 'with no rebuild');

$rebuilds = rebuilds_of($node, 'late');
configure($node, 'cod3.max_queue_size', '256kB');
sql($node, 'SELECT cod3_sync(); INSERT INTO late SELECT n, n % 5 FROM generate_series(10, 20000) n');
is_current($node, 'late', 'a transaction past cod3.max_queue_size counts');
is(rebuilds_of($node, 'late'), $rebuilds + 1, 'by one rebuild');
