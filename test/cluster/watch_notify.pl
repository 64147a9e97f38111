# Listeners hear of each turn of a watch, once, and of nothing in the data.
use strict;
use warnings;

use Cod3Test;
use JSON::PP;
use Test::More tests => 21;
use Time::HiRes 'sleep';

my $node = start_node('primary');
my $listener = open_session($node, 'LISTEN cod3');
my @payloads;

sub collect
{
	my @new = $listener->query_safe('SELECT 1') =~ /with payload "(.*)" received/g;

	push @payloads, @new;
	return @new;
}

# One test: with no call that would hurry the worker, these verdicts arrive and no others.
sub announces
{
	my ($statements, $expected, $description) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my @heard;

	sql($node, $statements);
	for (my $wait = 0; @heard < @{$expected} && $wait < 3000; $wait++)
	{
		push @heard, collect();
		sleep 0.01;
	}
	error_of($node, 'SELECT cod3_sync()');
	push @heard, collect();
	is_deeply([ map { "$_->{name} " . ($_->{holds} // 'null') } map { decode_json($_) } @heard ],
		$expected, $description);
	return;
}

announces(q{
	CREATE TABLE "the t" (at timestamptz DEFAULT now(), zip int, city text, doc jsonb);
	INSERT INTO "the t" (zip, city) VALUES (1, 'Rome');
	SELECT cod3_attach('"the t"', window_by => 'at', window_size => '1 hour'),
		cod3_watch('"the t"', 'postal', 'zip -> city')}, ['postal 1'], 'the first verdict');
is_deeply(decode_json($payloads[0]),
	{ rel => 'public."the t"', monitor => 'default', name => 'postal', holds => JSON::PP::true, severity => 'error' },
	'a payload has five members');

my $insert = 'INSERT INTO "the t" (zip, city)';
announces("$insert VALUES (2, 'Bari')", [], 'nothing while it holds');
announces("BEGIN; $insert VALUES (1, 'Roma'); ROLLBACK", [], 'nothing for a rollback');
announces("$insert VALUES (1, 'Roma')", ['postal 0'], 'a break');
announces("$insert VALUES (2, 'Bary')", ['postal 0'], 'twice the violations');
announces("$insert VALUES (3, 'Pisa'), (3, 'Roma')", [], 'nothing for fewer than twice those');
announces(status_of('"the t"', 'pg_terminate_backend(worker_pid, 60000)'), [], 'nothing for a new worker');
announces("$insert VALUES (4, 'Como'), (4, 'Roma')", ['postal 0'], 'the next doubling');
announces(q{SELECT cod3_acknowledge('"the t"', 'postal')}, [], 'nothing for an acknowledgement');
announces("$insert SELECT i, unnest('{Lodi,Roma}'::text[]) FROM generate_series(5, 20) i", [], 'nor after it');
announces(q{UPDATE "the t" SET at = now() - interval '59 min 59 s' WHERE city IN ('Roma', 'Bary')},
	['postal 1'], 'bad rows that expire from an idle table');

announces(q{SELECT cod3_watch('"the t"', 'shape', 'schema')}, ['shape 1'], 'a second watch');
announces(q{UPDATE "the t" SET doc = '{"hidden": 1}'}, ['shape 0'], 'a new path');
announces(q{UPDATE "the t" SET doc = '{"hidden": "1"}'}, ['shape 0'], 'a new type, though it is broken already');
announces(q{UPDATE "the t" SET doc = '{"hidden": 2}'}, [], 'nothing for a type that it has seen');
announces(q{SELECT cod3_unwatch('"the t"', 'shape')}, [], 'nothing for a watch that is removed');

announces('ALTER TABLE "the t" DISABLE TRIGGER ALL', ['postal null'], 'a monitor that fails');
announces('ALTER TABLE "the t" ENABLE TRIGGER ALL', ['postal 1'], 'and recovers');
announces('TRUNCATE "the t"', ['postal null'], 'an empty window');
unlike("@payloads", qr/Rom|zip|city|hidden/, 'no payload has a value or a field');

$listener->quit;
