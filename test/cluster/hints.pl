# A hint names only arguments that its function has, unless it says whose they are.
use strict;
use warnings;

use Cod3Test;
use FindBin;
use PostgreSQL::Test::Utils;
use Test::More tests => 17;

my $node = start_node('hints', "cod3.wordnet_directory = ''");
sql($node, slurp_file("$FindBin::RealBin/calls.sql"));
sql($node, q{
	CREATE TABLE small AS SELECT i AS id, i AS a, i AS b, '{}'::jsonb AS doc FROM generate_series(1, 3) AS i;
	CREATE TABLE long AS SELECT i AS id, i / 2 AS a, md5(i::text) AS b FROM generate_series(1, 20000) AS i;
	CREATE TABLE deep AS SELECT id, a, b, (repeat('{"k": ', 200) || 1 || repeat('}', 200))::jsonb AS doc FROM small;
	CREATE TABLE wide AS
	SELECT id, a, b, (SELECT jsonb_object_agg(translate(md5(k::text), '0123456789', 'ghijklmnop'), k)
					  FROM generate_series(1, 11000) AS k) AS body FROM small WHERE id = 1;
	CREATE TABLE monitored AS TABLE small;
	SELECT cod3_attach('monitored', exclude => '{b}')});

my %arguments = map { split /\|/ } split /\n/, sql($node, q{
	SELECT proname, array_to_string(proargnames[:pronargs], ' ') FROM pg_proc WHERE proname ^@ 'cod3_' AND pronargs > 0});

# These words are arguments somewhere, but hints use them as plain English.
my %is_argument = map { $_ => 1 } map { split / / } values %arguments;
delete @is_argument{qw(each monitor name value)};

# The arguments that a hint names, though neither its function nor another that it speaks of has them.
sub foreign_arguments
{
	my ($function, $hint) = @_;
	my @owners = ($function, $hint =~ /(cod3_\w+)\(\)/g, $hint =~ /monitor's|monitor with a/ ? 'cod3_alter' : ());
	my %known = map { $_ => 1 } map { split / /, $arguments{$_} } @owners;

	$hint =~ s/narrow the monitor with cod3_alter\(\)// and return foreign_arguments($function, $hint);
	$hint =~ s/\b(the|its) \w+//g;
	return grep { $is_argument{$_} && !$known{$_} } $hint =~ /[\w.]*\w/g;
}

# One test: every function is called on a table after some statements, and one hint matches "expected".
sub hints_are_right
{
	my ($table, $before, $expected, $description) = @_;
	my $script = sql($node, qq{SELECT format(E'\\\\warn %s\\nSELECT count(*) FROM %s;', function, call) FROM calls_on('$table')});
	my (undef, undef, $messages) = $node->psql('postgres', "$before;\n$script", on_error_stop => 0);
	my ($function, @wrong, @hints);
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	for my $line (split /\n/, $messages)
	{
		$function = $line if exists $arguments{$line};
		next unless $line =~ /^HINT: +(.*)/;
		push @hints, "$function: $1";
		push @wrong, $hints[-1] if foreign_arguments($function, $1);
	}
	is(join("\n", @wrong), '', $description);
	like(join("\n", @hints), $expected, 'and the hints say what helps');
}

is_deeply([ foreign_arguments('cod3_check', 'Narrow the search with max_lhs, fields or filter.') ],
	[qw(max_lhs fields)], 'a wrong hint would be noticed');

hints_are_right('long', "SET cod3.max_memory = '512kB'", qr/^cod3_replay: Narrow the search with max_lhs,/m, 'past max_memory');
hints_are_right('small', "SET cod3.max_memory = '512kB'", qr/^cod3_advice: cod3_references\(\) can/m, 'beside a table that is past it');
hints_are_right('small', 'SET cod3.max_results = 1', qr/^cod3_discover_keys: .* max_size/m, 'past max_results');
hints_are_right('small', 'SET cod3.max_results = 1', qr/^cod3_fds: .* max_lhs.* in cod3_discover\(\)/m,
	'in a function that cannot be narrowed');
hints_are_right('deep', '', qr/^cod3_schema: Leave out the deep rows with filter/m, 'past the depth of documents');
hints_are_right('wide', '', qr/^cod3_discover: Leave out body with exclude, rare paths with min_support/m, 'past the number of fields');
hints_are_right('monitored', '', qr/^cod3_violations: Check the monitor's/m, 'with a field that the monitor leaves out');
hints_are_right('monitored', "SET cod3.max_fallback_rows = 1; SET default_transaction_isolation = 'repeatable read'",
	qr/^cod3_fds: .* wait => false/m, 'past max_fallback_rows');
