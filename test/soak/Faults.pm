# What the soak does to a server while its writers run.  Each fault gets the Soak.
package Faults;

use strict;
use warnings;

use Cod3Test qw(fill_disk_under_queue free_disk_under_queue);
use Exporter 'import';
use Time::HiRes 'sleep';

our @EXPORT_OK = qw(%faults);

sub any_of
{
	my @choices = @_;

	return $choices[ rand @choices ];
}

sub any_table { return any_of(qw(keyed whole tagged parted)) }
sub any_leaf { return any_of(qw(keyed whole tagged day_1 day_3 day_4_odd)) }

# A fault that runs statements, with a table for $t, a leaf for $l and a monitor's row for $m.
sub statements
{
	my ($text) = @_;

	return sub {
		my %values = (
			t => any_table(),
			l => any_leaf(),
			m => '(SELECT * FROM monitors ORDER BY rel, name LIMIT 1 OFFSET ' . int(rand 16) . ')');

		$_[0]->sql($text =~ s/\$([tlm])\b/$values{$1}/gr);
	};
}

sub signal_workers
{
	my ($soak, $function, $times) = @_;

	for (1 .. $times)
	{
		$soak->sql("SELECT $function(pid) FROM pg_stat_activity WHERE backend_type LIKE 'cod3%' AND random() < 0.7");
		sleep rand 0.03;
	}
}

sub terminate_workers { signal_workers(shift, 'pg_terminate_backend', 1) }
sub cancel_workers { signal_workers(shift, 'pg_cancel_backend', 10) }

sub kill_process
{
	my ($soak) = @_;

	$soak->crash(any_of("backend_type = 'cod3 worker'", "backend_type = 'cod3 worker'",
		"application_name = 'pgbench'", "backend_type = 'checkpointer'"));
}

sub vacuum { shift->sql('VACUUM (FREEZE, SKIP_LOCKED) keyed, whole, tagged, parted; CHECKPOINT') }

# The soak's own transactions are those of writer 4.
sub long_write { return "BEGIN; CALL write('${\ any_table()}', 4, ${\ any_of(5, 90)})" }

sub open_transaction
{
	my ($soak) = @_;
	my $session = $soak->{node}->background_psql('postgres');

	$session->query_safe(long_write());
	any_of(\&terminate_workers, \&cancel_workers, \&vacuum)->($soak);
	$soak->let_writers_work;
	$session->query_safe(any_of('COMMIT', 'COMMIT', 'ROLLBACK'));
	$session->quit;
}

sub prepared_transaction
{
	my ($soak) = @_;

	$soak->sql(long_write() . "; PREPARE TRANSACTION 'soak'");
	any_of(\&terminate_workers, \&kill_process, \&vacuum)->($soak);
	$soak->let_writers_work;
	$soak->sql(any_of('COMMIT', 'COMMIT', 'ROLLBACK') . " PREPARED 'soak'");
}

# The commit is in WAL, but nobody sees it until its wait for a standby that never comes is ended.
sub unconfirmed_commit
{
	my ($soak) = @_;
	my $session = $soak->{node}->background_psql('postgres', on_error_stop => 0);
	my $waiter = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'";

	$session->query_until(qr/sent/, long_write() . "; SET LOCAL synchronous_commit = on;\n\\echo sent\nCOMMIT;\n");
	$soak->await("SELECT count(*) = 1 $waiter");
	any_of(\&terminate_workers, \&vacuum, \&vacuum)->($soak);
	$soak->let_writers_work;
	$soak->sql("SELECT pg_cancel_backend(pid) $waiter");
	$session->quit;
}

# Writes past a limit, while it is low.
sub exceed
{
	my ($setting, $value, $statements) = @_;

	return sub {
		my ($soak) = @_;

		$soak->sql("LOAD 'cod3'; ALTER SYSTEM SET $setting = '$value'; SELECT pg_reload_conf()");
		$soak->let_writers_work;
		statements($statements)->($soak);
		$soak->let_writers_work;
		$soak->sql("LOAD 'cod3'; ALTER SYSTEM RESET $setting; SELECT pg_reload_conf()");
	};
}

# The partition of day 0 is outside the windows, and that of day 2 partly inside.
sub add_or_remove_partition
{
	my ($soak) = @_;
	my $day = any_of(0, 2);
	my $bounds = "FOR VALUES FROM (day($day)) TO (day($day + 1))";

	if ($soak->sql("SELECT to_regclass('day_$day') IS NULL") eq 't')
	{
		$soak->sql(any_of(
			"CREATE TABLE day_$day PARTITION OF parted $bounds",
			"CREATE TABLE day_$day (LIKE parted INCLUDING ALL);
			CALL fill('day_$day', 7, 40, 'at >= day($day) AND at < day($day + 1)');
			ALTER TABLE parted ATTACH PARTITION day_$day $bounds"));
		return;
	}
	$soak->sql("ALTER TABLE parted DETACH PARTITION day_$day " . any_of('', 'CONCURRENTLY')) if rand(3) > 1;
	$soak->sql("DROP TABLE day_$day");
}

my $bulk = q{BEGIN; CALL fill('$t', 5, 1500, 'at >= day(3)'); COMMIT; DELETE FROM $t WHERE id % 8 = 5};
my $overflow = exceed('cod3.max_queue_size', '64kB', $bulk);

# As a dump does, this outlasts the comparison.
sub old_snapshot
{
	my ($soak) = @_;
	my $session = $soak->{node}->background_psql('postgres');

	$session->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
	any_of(\&terminate_workers, \&vacuum, statements($bulk), $overflow)->($soak) for 1 .. 2;
	$soak->compare;
	$session->quit;
	$soak->start_writers;
}

sub full_disk
{
	my ($soak) = @_;

	fill_disk_under_queue($soak->{node});
	$soak->let_writers_work;
	any_of(\&terminate_workers, statements($bulk), sub { })->($soak);
	free_disk_under_queue($soak->{node});
}

# Writer 6 has the rows with values of a megabyte.  VACUUM races the worker for those that go.
my $large_values = q{
	DELETE FROM $t WHERE id % 8 = 6;
	CALL fill('$t', 6, 6, 'at >= day(3)');
	UPDATE $t SET big = repeat(md5(any_of(2)::text), 32768), doc = doc || jsonb_build_object('pad', repeat('p', 1000000))
	WHERE id % 8 = 6;
	UPDATE $t SET b = mostly(a / 2) WHERE id % 8 = 6;
	UPDATE $t SET big = big || any_of(2) WHERE id % 8 = 6 AND a < 4;
	DELETE FROM $t WHERE id % 8 = 6 AND a % 4 > 0;
	VACUUM (SKIP_LOCKED) $t};

# No monitor has "tag" among its fields, so capture must come to cover it.  Some of the watches stay
# through the faults that follow.
sub add_and_remove_watches
{
	my ($soak) = @_;
	my $change = sub {
		my $table = any_table();
		my $filter = any_of('NULL', "'a < 5'", map { "\$\$right(tag, 1) = '$_'\$\$" } 0, 1);

		$soak->sql(qq{
			SELECT cod3_unwatch(rel, name) FROM cod3_watches
			WHERE rel = '$table'::regclass AND name <> monitor AND random() < 0.6;
			SELECT cod3_watch(rel, name || '_' || nextval('ids'), 'a -> b', name, $filter)
			FROM monitors WHERE rel = '$table'::regclass AND random() < 0.6});
	};
	my $session = $soak->{node}->background_psql('postgres');

	$session->query_safe(long_write());
	$change->() for 1 .. 3;
	any_of(\&cancel_workers, \&vacuum, sub { })->($soak);
	$session->query_safe('COMMIT');
	$session->quit;
	$change->() for 1 .. 3;
	$soak->let_writers_work;
	$soak->verify($_) for 1 .. 4;
}

sub install_release
{
	my ($release) = @_;
	my $link = "$ENV{COD3_SOAK_RELEASES}/installed";

	symlink $release, "$link.new" and rename "$link.new", $link or die "could not install the $release release: $!";
}

# Goes back to the last release, and updates from it.  The writers keep its library throughout.
sub update_extension
{
	my ($soak) = @_;

	$soak->stop_writers;
	$soak->sql('DROP EXTENSION cod3 CASCADE');
	$soak->{node}->stop;
	install_release('earlier');
	$soak->start_server(preload => 0);
	$soak->sql('CREATE EXTENSION cod3; CALL attach_all(); SELECT cod3_sync()');
	$soak->start_writers;
	install_release('present');
	any_of(\&terminate_workers, sub { }, sub { })->($soak);
	$soak->let_writers_work;
	$soak->sql('ALTER EXTENSION cod3 UPDATE');
	any_of(\&terminate_workers, \&vacuum, sub { })->($soak);
	$soak->let_writers_work;
}

our %faults = (
	'terminate workers' => \&terminate_workers,
	'cancel workers' => \&cancel_workers,
	'kill -9' => \&kill_process,
	'immediate restart' => sub { $_[0]->restart('immediate') },
	'fast restart' => sub { $_[0]->restart('fast') },
	'open transaction' => \&open_transaction,
	'prepared transaction' => \&prepared_transaction,
	'unconfirmed commit' => \&unconfirmed_commit,
	'vacuum' => \&vacuum,
	'bulk load' => statements($bulk),
	'full queue' => $overflow,
	'old snapshot' => \&old_snapshot,
	'large values' => statements($large_values),
	(-c '/dev/full' ? ('full disk' => \&full_disk) : ()),
	($ENV{COD3_SOAK_RELEASES} ? ('update' => \&update_extension) : ()),
	'too much WAL' => exceed('cod3.max_retained_wal', '1MB', $bulk),
	'partition' => \&add_or_remove_partition,
	'another partition' => \&add_or_remove_partition,
	'truncate' => statements(q{BEGIN; TRUNCATE $t; CALL refill('$t'); COMMIT}),
	'truncate a partition' => statements('TRUNCATE day_1'),
	'vacuum full' => statements('VACUUM FULL $l'),
	'vacuum full of catalogs' => statements('VACUUM FULL pg_class, pg_index, pg_inherits, pg_type'),
	'reindex' => statements('BEGIN; LOCK $l; REINDEX TABLE $l; COMMIT'),    # or writers could deadlock with it
	'reindex concurrently' => statements('REINDEX TABLE CONCURRENTLY $l'),
	'add a column' => statements(q{ALTER TABLE $t DROP IF EXISTS extra, ADD extra text DEFAULT 'x'}),
	'retype a column' => statements('ALTER TABLE $t ALTER b TYPE bigint USING b + 1; ALTER TABLE $t ALTER b TYPE int'),
	'rename' => statements(
		'BEGIN; ALTER TABLE $t RENAME TO other; ALTER TABLE other RENAME b TO c;
		ALTER TABLE other RENAME c TO b; ALTER TABLE other RENAME TO $t; COMMIT'),
	'rolled back DDL' => statements('BEGIN; TRUNCATE $t; ALTER TABLE $t DROP big; ROLLBACK'),
	'replica identity' => sub {
		for my $identity (any_of('FULL', 'NOTHING'), any_of('FULL', 'DEFAULT'))
		{
			$_[0]->sql("ALTER TABLE keyed REPLICA IDENTITY $identity");
			sleep rand 0.2;
		}
	},
	'disable triggers' => statements(
		'ALTER TABLE $t DISABLE TRIGGER ALL; SELECT pg_sleep(random() / 10); ALTER TABLE $t ENABLE TRIGGER ALL'),
	'switch capture' => statements(
		q{SELECT cod3_alter(rel, name, capture => CASE capture WHEN 'trigger' THEN 'logical' ELSE 'trigger' END)
		FROM $m m;
		SELECT pg_sleep(random() / 10);
		SELECT cod3_alter(rel, name, capture => capture) FROM $m m}),
	'watches' => \&add_and_remove_watches,
	'switch a stage' => statements(
		q{SELECT cod3_alter(rel, name, fds => false) FROM $m m;
		SELECT cod3_sync(rel, name) FROM $m m;
		SELECT cod3_alter(rel, name, fds => true) FROM $m m}),
	'detach and attach' => statements(
		q{SELECT cod3_detach(rel, name) FROM $m m;
		SELECT m::text AS m FROM $m m \gset
		CALL attach(:'m')}),
);

1;
