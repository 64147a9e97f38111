# cod3_progress shows a call while it runs, to those who may see it, and never after it has ended.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 9;

my $node = start_node('progress');
sql($node, q{
	CREATE TABLE t AS SELECT i AS id, i % 7 AS a FROM generate_series(1, 10000) AS i;
	ANALYZE t;
	CREATE FUNCTION pause_at(id int) RETURNS int LANGUAGE plpgsql AS
		'BEGIN IF id = 6000 THEN PERFORM pg_advisory_xact_lock_shared(1); END IF; RETURN id; END';
	CREATE VIEW slow AS SELECT pause_at(id) AS id, a FROM t;
	CREATE ROLE stranger;
	CREATE ROLE observer IN ROLE pg_read_all_stats});
my $holder = open_session($node, 'SELECT pg_advisory_lock(1)');

# Returns a session whose statement is waiting in the middle of the table.
sub paused
{
	my ($statement) = @_;
	my $session = $node->background_psql('postgres', on_error_stop => 0);

	$session->query_until(qr/started/, "\\echo started\n$statement;\n");
	$node->poll_query_until('postgres', q{SELECT count(*) = 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted})
	  or BAIL_OUT('the call did not start');
	return $session;
}

sub is_gone
{
	my ($description) = @_;

	return ok($node->poll_query_until('postgres', 'SELECT count(*) = 0 FROM cod3_progress'), $description);
}

my $shown = 'SELECT function, rel, phase, progress BETWEEN 0.5 AND 0.6 FROM cod3_progress';
is(sql($node, $shown), '', 'nothing is shown without a call');

my $caller = paused(q{BEGIN; SELECT count(*) FROM cod3_discover('slow')});
is(sql($node, $shown), 'cod3_discover|slow|reading rows|t', 'a call is shown with its phase and progress');
is(sql($node, "SET ROLE observer; $shown"), 'cod3_discover|slow|reading rows|t', 'also to pg_read_all_stats');
is(sql($node, "SET ROLE stranger; $shown"), '|||', 'another role sees only that there is one');
sql($node, 'CREATE DATABASE other');
is($node->safe_psql('other', "CREATE EXTENSION cod3; $shown"), '', 'and another database nothing');
sql($node, 'SELECT pg_cancel_backend(pid) FROM cod3_progress');
is_gone('a cancelled call goes, though its transaction is open');
$caller->quit;

$caller = paused(q{COPY (SELECT FROM cod3_schema('slow') LIMIT 1) TO STDOUT});
is(sql($node, 'SELECT function, command FROM cod3_progress JOIN pg_stat_progress_copy USING (pid)'),
	'cod3_schema|COPY TO', "the server's own report of progress stays");
sql($node, 'SELECT pg_terminate_backend(pid) FROM cod3_progress');
is_gone('so does the call of a session that is ended');
$caller->{run}->finish;

$caller = paused(q{BEGIN; SELECT holds FROM cod3_check('slow', 'id -> a')});
$holder->quit;
is_gone('and one that finishes');
$caller->quit;
