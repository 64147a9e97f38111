# A watched foreign key under concurrent writers, locks, a restart and a restore, with each capture.
use strict;
use warnings;

use Cod3Test;
use PostgreSQL::Test::Utils;
use Test::More tests => 21;

my $node = start_logical_node('foreign_key', 'cod3.max_workers = 8', 'max_worker_processes = 12');
my $folder = PostgreSQL::Test::Utils::tempdir;

sub verdict
{
	my ($child, $columns, $database) = @_;

	return sql($node, qq{
		SET statement_timeout = '60s';
		SELECT cod3_sync('$child') \\gset
		SELECT $columns FROM cod3_watches WHERE rel = '$child'::regclass}, $database);
}

# The child's capture is changed after the watch is made in the last, so that its two ends differ.
for my $captures ([qw(trigger trigger)], [qw(logical logical)], [qw(logical trigger)])
{
	my ($of_parent, $of_child) = @$captures;
	my ($parent, $child) = map { "${_}_${of_parent}_$of_child" } qw(parent child);

	sql($node, qq{
		CREATE TABLE $parent (id int PRIMARY KEY);
		CREATE TABLE $child (id int PRIMARY KEY, p int);
		INSERT INTO $parent VALUES (0);
		INSERT INTO $child VALUES (0, 0);
		SELECT cod3_attach('$child', fds => false, capture => '$of_parent');
		SELECT cod3_watch('$child', 'w', 'foreign key (p) references $parent (id)');
		SELECT cod3_alter('$child', capture => '$of_child')});
	my $before = verdict($child, 'holds, since');

	# Every commit leaves each row with its parent, whichever of the two it writes first.
	append_to_file("$folder/$child", qq{
		\\set id :client_id * 100 + random(1, 20)
		BEGIN;
		DELETE FROM $parent WHERE id = :id;
		DELETE FROM $child WHERE id = :id;
		\\if random(0, 1)
		INSERT INTO $child VALUES (:id, :id);
		\\sleep 1 ms
		INSERT INTO $parent VALUES (:id);
		\\endif
		COMMIT;
	});
	command_ok([ qw(pgbench -n -c4 -t300 --random-seed=17 -f), "$folder/$child", $node->connstr('postgres') ],
		"$child: the writers end");
	is(verdict($child, 'holds AND since = ' . "'" . (split /[|]/, $before)[1] . "'"), 't', 'and no orphan was ever seen');
	sql($node, "DELETE FROM $parent WHERE id = 0");
	eventually($node, "SELECT NOT holds FROM cod3_watches WHERE rel = '$child'::regclass", 'a true one is, unasked');
	is(sql($node, "SELECT cod3_verify('$child')"), '', 'cod3_verify agrees');
	sql($node, "INSERT INTO $parent VALUES (0)");
}

my ($parent, $child) = qw(parent_trigger_trigger child_trigger_trigger);
like(error_of($node, "BEGIN; LOCK $parent; SELECT cod3_sync('$child')"),
	qr/held up by this transaction/, 'a sync does not wait for its own lock on the parent');

my $session = open_session($node, "BEGIN; LOCK $parent");
eventually($node, "SELECT holds IS NULL FROM cod3.verdict JOIN cod3.watch ON id = watch WHERE rule LIKE '%$parent%'",
	'a parent that stays locked withdraws the verdict');
$session->quit;
is(verdict($child, 'holds'), 't', 'until it is free');

$node->restart;
sql($node, "ALTER TABLE $parent RENAME TO renamed; DELETE FROM renamed WHERE id = 0");
is(verdict($child, 'holds'), 'f', 'the watch outlasts a restart');

sql($node, 'CREATE DATABASE restored');
system_or_bail('pg_dump', '-Fc', '-f', "$folder/dump", $node->connstr('postgres'));
system_or_bail('pg_restore', '--exit-on-error', '-d', $node->connstr('restored'), "$folder/dump");
sql($node, 'INSERT INTO renamed VALUES (0)', 'restored');
is(verdict($child, 'rule, holds', 'restored'), 'foreign key (p) references public.renamed (id)|t', 'and a restore');

configure($node, 'cod3.monitor_max_memory', '2MB');
sql($node, "ALTER TABLE renamed DROP CONSTRAINT ${parent}_pkey");
sql($node, 'INSERT INTO renamed SELECT generate_series(1000, 100000)');
is(verdict($child, 'reason'), "the parent's monitor has failed", 'a key that does not fit fails only its own monitor');
sql($node, 'TRUNCATE renamed');
is(verdict($child, 'holds'), 'f', 'until it is smaller');

# While the child is locked, the parent's monitor has no counts to add to, and is rebuilt with ease.
my $rebuilds = "SELECT sum(rebuilds) FROM cod3_monitors WHERE rel = 'renamed'::regclass";
my $before = sql($node, $rebuilds);
$session = open_session($node, "BEGIN; LOCK $child");
sql($node, 'INSERT INTO renamed SELECT generate_series(1000, 100000)');
eventually($node, "SELECT ($rebuilds) > $before", 'the parent can be rebuilt before the child');
$session->quit;
is(verdict($child, 'reason'), "the parent's monitor has failed", 'and then fails all the same');
