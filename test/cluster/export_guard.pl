# What cod3_guard watches can be exported, and the exported tests notice what the watches do.
use strict;
use warnings;

use Cod3Export;
use Cod3Test;
use Test::More tests => 9;

my $node = start_node('main');
sql($node, q{
	SELECT setseed(0.5);
	CREATE TABLE customers AS SELECT i AS id, (ARRAY['DE', 'FR', 'NL'])[1 + i % 3] AS country FROM generate_series(1, 200) i;
	CREATE TABLE orders AS
	SELECT 1000 + i AS order_no, 1 + floor(random() * 200)::int AS customer_id,
	       (ARRAY['new', 'paid', 'sent'])[1 + floor(random() * 3)] AS status, round((5 + random() * 200)::numeric, 2) AS total,
	       'AB-' || lpad(floor(random() * 100000)::text, 5, '0') AS code, now() - (3000 - i) * interval '1 hour' AS ordered_at,
	       jsonb_build_object('channel', (ARRAY['web', 'app'])[1 + floor(random() * 2)]) AS doc
	FROM generate_series(1, 3000) i;
	SELECT count(*) FROM cod3_guard();
	SELECT cod3_sync()});

# The watches that meet a condition, each named after its table too.
sub watches
{
	my ($condition) = @_;

	return [ sort split /\n/, sql($node, "SELECT rel || '_' || name FROM cod3_watches WHERE $condition") ];
}

sub as_words { my ($names) = @_; return [ sort map { s/\W+/_/gr =~ s/_\z//r } @$names ] }

my $export = export_of($node, 'dbt');
my $dbt = read_yaml($export);
my $odcs = read_yaml(export_of($node, 'odcs'));
my @tests = map { dbt_tests($_) } map { ($_, @{ $_->{columns} }) } @{ $dbt->{sources}[0]{tables} };
my %kinds = map { $_->{kind} => 1 } @tests;
my %queries;

matches_schema('dbt', $dbt);
matches_schema('odcs', $odcs);
is_deeply([ sort map { $_->{name} } @tests ], as_words(watches('true')), 'dbt has one test for each watch');
is_deeply([ sort keys %kinds ], [qw(accepted_values cod3_check cod3_watch not_null relationships unique)], 'and tests of every kind');

for my $table (@{ $odcs->{schema} })
{
	$queries{"$table->{name}_$_->{name}"} = $_->{query} for map { @{ $_->{quality} // [] } } $table, @{ $table->{properties} };
}
is_deeply([ sort keys %queries ], watches('true'), 'the contract has each watch too');

sub failing_queries { return [ grep { $queries{$_} && sql($node, $queries{$_}) } sort keys %queries ] }
is_deeply(failing_queries(), [], 'and its queries pass');

sql($node, q{
	UPDATE orders SET customer_id = 0, status = 'PAID', total = -total, code = 'x', doc = '{"channel": 1}' WHERE order_no % 10 = 0;
	ALTER TABLE customers ADD note text;
	SELECT cod3_sync()});
my $broken = watches('holds IS NOT TRUE');
my @expected = grep { $queries{$_} } @$broken;
cmp_ok(scalar @expected, '>=', 3, 'some faults break watches that have a query');
is_deeply(failing_queries(), \@expected, 'and just those queries fail');
SKIP:
{
	skip 'COD3_DBT does not name a dbt program', 1 unless $ENV{COD3_DBT};
	my ($statuses) = run_dbt($node, $export);

	is_deeply([ sort grep { $statuses->{$_} ne 'pass' } keys %$statuses ], as_words($broken), 'dbt fails the tests of the broken watches');
}
