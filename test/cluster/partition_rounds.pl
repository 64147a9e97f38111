# A round locks only the partitions that have changes, and still misses no DDL on the others.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 57;

my $node = start_logical_node('partitions', "shared_preload_libraries = 'cod3'");

my $other = open_session($node, "SET statement_timeout = '15s'");
my $held_up = create_gate($node);
my $sync = "SELECT cod3_sync('p', 'default') \\gset\n";
my $round = "UPDATE busy SET b = b + 1; $sync";

# Only "busy" gets writes.  The DDL is on "still" and "upper", and needs no lock on "p" itself.
sub create_partitioned
{
	my ($arguments) = @_;

	sql($node, qq{
		SET client_min_messages = warning;
		DROP TABLE IF EXISTS p, still, loose;
		CREATE TABLE p (a int, b int) PARTITION BY RANGE (a);
		CREATE TABLE busy PARTITION OF p (PRIMARY KEY (a)) FOR VALUES FROM (100) TO (200);
		CREATE TABLE upper PARTITION OF p FOR VALUES FROM (0) TO (100) PARTITION BY RANGE (a);
		CREATE TABLE still PARTITION OF upper (PRIMARY KEY (a)) FOR VALUES FROM (0) TO (10);
		CREATE TABLE loose (LIKE still INCLUDING ALL);
		INSERT INTO p VALUES (1, 1), (2, 1), (101, 1), (102, 2), (103, 3);
		INSERT INTO loose VALUES (11, 1);
		SELECT cod3_attach('p', $arguments); $sync $round});
}

# Rounds look at the catalogs after a command has written to them, and before it commits.
sub commit_late
{
	my ($command) = @_;

	$other->query_safe("BEGIN; $command");
	my $error = error_of($node, $round x 2);
	$other->query_safe('COMMIT');
	die "a round had to wait for $command: $error" if $error ne '';
}

my $attach = 'ALTER TABLE upper ATTACH PARTITION loose FOR VALUES FROM (10) TO (20)';
my $detach = 'ALTER TABLE upper DETACH PARTITION still';
my %unseen_write = (
	trigger => 'ALTER TABLE still DISABLE TRIGGER ALL; DELETE FROM still WHERE a = 1; ALTER TABLE still ENABLE TRIGGER ALL',
	logical => 'ALTER TABLE still SET UNLOGGED; DELETE FROM still WHERE a = 1; ALTER TABLE still SET LOGGED');
my %breaking = (
	trigger => { 'ALTER TABLE still DISABLE TRIGGER ALL' => 'is disabled',
		'ALTER TABLE still ENABLE REPLICA TRIGGER TRIGGER_NAME' => 'is disabled' },
	logical => { 'ALTER TABLE still DROP CONSTRAINT still_pkey' => 'no replica identity',
		'ALTER TABLE still REPLICA IDENTITY NOTHING' => 'no replica identity' });

for my $capture (qw(trigger logical))
{
	my $arguments = "capture => '$capture', filter => 'gate(a)'";

	for my $command ('TRUNCATE still', 'DROP TABLE still', $attach, $detach, $unseen_write{$capture},
		"$detach; DELETE FROM still WHERE a = 1; ALTER TABLE upper ATTACH PARTITION still DEFAULT",
		'CREATE TABLE fresh PARTITION OF upper (PRIMARY KEY (a)) DEFAULT; INSERT INTO fresh VALUES (50, 1)')
	{
		create_partitioned($arguments);
		commit_late($command);
		is_current($node, 'p', "$capture: $command");
	}
	for my $command (sort keys %{ $breaking{$capture} })
	{
		create_partitioned($arguments);
		commit_late($command =~ s/TRIGGER_NAME/'cod3_capture_' . sql($node, "SELECT 'p'::regclass::oid")/er);
		like(error_of($node, $sync), qr/$breaking{$capture}{$command}/, "$capture: $command");
	}

	create_partitioned($arguments);
	my $rebuilds = rebuilds_of($node, 'p');
	$other->query_safe('BEGIN; TRUNCATE still');
	is(error_of($node, "$round SET cod3.max_fallback_rows = 0; SELECT cod3_fds('p')"), '',
		"$capture: a locked partition holds up neither a round nor its reader");
	$other->query_safe('ROLLBACK; ANALYZE p; VACUUM FREEZE pg_class, pg_trigger, pg_index, pg_inherits');
	is(rebuilds_of($node, 'p'), $rebuilds, "$capture: a rollback and maintenance cause no rebuild");
	sql($node, 'VACUUM FULL still');
	is(rebuilds_of($node, 'p'), $rebuilds + 1, "$capture: a rewrite does");
	sql($node, "VACUUM FULL pg_class, pg_inherits; $round TRUNCATE still");
	is_current($node, 'p', "$capture: DDL shows after the catalogs were rewritten");

	my $pages = sql($node, "SELECT pg_relation_size('pg_inherits')");
	sql($node, qq{CREATE TABLE base (); BEGIN;
		SELECT format('CREATE TABLE heir%s () INHERITS (base)', n) FROM generate_series(1, 200) n \\gexec
		$attach; COMMIT});
	cmp_ok(sql($node, "SELECT (ctid::text::point)[0] * current_setting('block_size')::int
		FROM pg_inherits WHERE inhrelid = 'loose'::regclass"), '>=', $pages, "$capture: a link is on a new page");
	is_current($node, 'p', "$capture: and is found there");
	sql($node, 'SET client_min_messages = warning; DROP TABLE base CASCADE');

	create_partitioned($arguments);
	$rebuilds = rebuilds_of($node, 'p');
	$other->query_safe('SELECT pg_advisory_lock(1)');
	sql($node, 'INSERT INTO p VALUES (104, 1)');
	eventually($node, $held_up, "$capture: a round has its snapshot");
	is(sql($node, "SELECT string_agg(relname, ' ' ORDER BY relname) FROM pg_locks JOIN pg_class ON oid = relation
		WHERE relname IN ('p', 'busy', 'upper', 'still')"), 'busy p', "$capture: and has locked only what it reads");
	$other->query_safe("$attach; INSERT INTO still VALUES (3, 3); SELECT pg_advisory_unlock(1)");
	is_current($node, 'p', "$capture: DDL during a round is for the next");
	is(rebuilds_of($node, 'p'), $rebuilds, "$capture: and costs no rebuild");

	# The lock must come between the commit and the round.
	$other->query_safe('SELECT pg_advisory_lock(1)');
	sql($node, 'INSERT INTO p VALUES (105, 1)');
	eventually($node, $held_up, "$capture: another round has its snapshot");
	$other->query_safe('INSERT INTO still VALUES (4, 4)');
	$other->query_safe('BEGIN; LOCK still; SELECT pg_advisory_unlock(1)');
	eventually($node, status_of('p', "phase = 'waiting for a lock'"), "$capture: a partition with changes is waited for");
	$other->query_safe('COMMIT');
	is_current($node, 'p', "$capture: which are then read");
	is(rebuilds_of($node, 'p'), $rebuilds, "$capture: without a rebuild");

	create_partitioned("capture => '$capture', window_by => 'a', window_rows => 3");
	$rebuilds = rebuilds_of($node, 'p');
	$other->query_safe('BEGIN; TRUNCATE still');
	is(error_of($node, "INSERT INTO busy VALUES (104, 1); $sync"), '', "$capture: a window moves on past a locked partition");
	sql($node, 'DELETE FROM busy WHERE a > 101');
	eventually($node, status_of('p', "phase = 'waiting for a lock'"), "$capture: but waits for it to move back");
	$other->query_safe('ROLLBACK');
	is(rebuilds_of($node, 'p'), $rebuilds, "$capture: without a rebuild");
	is(sql($node, status_of('p', 'rows')), 3, "$capture: and is full again");
}

sql($node, 'ALTER TABLE upper DETACH PARTITION still CONCURRENTLY');
is(sql($node, $sync . status_of('p', 'rows')), 1, 'a partition is detached concurrently');

# With cod3.watch locked, a round waits between its snapshot and its lock on the partition.
sub truncate_once_round_waits
{
	my ($table, $partition) = @_;

	$other->query_safe(qq{DO \$\$ DECLARE written timestamptz := clock_timestamp(); BEGIN
		WHILE NOT EXISTS (SELECT FROM pg_locks waiting JOIN pg_locks held USING (pid)
			WHERE waiting.waitstart > written AND held.relation = '$table'::regclass) LOOP
			PERFORM pg_sleep(0.002);
		END LOOP; END \$\$; TRUNCATE $partition; COMMIT});
}

# The TOASTed value that the round was to read goes meanwhile.
sql($node, q{
	CREATE TABLE q (a int, c text) PARTITION BY RANGE (a);
	ALTER TABLE q ALTER c SET STORAGE EXTERNAL;
	CREATE TABLE past PARTITION OF q FOR VALUES FROM (0) TO (10);
	CREATE TABLE present PARTITION OF q DEFAULT;
	INSERT INTO q VALUES (11, 'x'), (12, 'x');
	SELECT cod3_detach('p'), cod3_attach('q', filter => 'length(md5(c)) > 0', window_by => 'a', window_rows => 1)});
my $rebuilds = rebuilds_of($node, 'q');
$other->query_safe('BEGIN; LOCK cod3.watch');
sql($node, "INSERT INTO q VALUES (1, repeat('x', 9000))");
truncate_once_round_waits('q', 'past');
is(rebuilds_of($node, 'q'), $rebuilds, 'a partition that was emptied after the snapshot is not read');

# Logical capture then finds neither version of an updated row, which must not pass for no change.
sql($node, q{
	CREATE TABLE r (a int PRIMARY KEY, b int) PARTITION BY RANGE (a);
	CREATE TABLE sole PARTITION OF r DEFAULT;
	INSERT INTO r VALUES (1, 1), (2, 2);
	SELECT cod3_detach('q'), cod3_attach('r', capture => 'logical')});
my $writer = open_session($node, "SELECT cod3_sync('r'); SELECT cod3_fds('r')");
$other->query_safe('BEGIN; LOCK cod3.watch');
$writer->query_until(qr/updated/, "UPDATE r SET b = 0;\n\\echo updated\n"
	  . "SELECT cardinality(lhs) AS size FROM cod3_fds('r') WHERE rhs = 'b' \\gset\n");
truncate_once_round_waits('r', 'sole');
is($writer->query_safe('SELECT :size'), 0, 'a writer gets no answer from before its update');
$_->quit for $writer, $other;
