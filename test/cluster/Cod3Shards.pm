# What the tests of shards share.
package Cod3Shards;

use strict;
use warnings;

use Cod3Test;
use Exporter 'import';
use File::Basename 'dirname';
use PostgreSQL::Test::Utils 'slurp_file';
use Test::More;

our @EXPORT = qw(load_rows answers_as_plain questions_of);

# Creates the table "plain", and what shards.sql has for comparing with it.
sub load_rows
{
	my ($node) = @_;

	sql($node, slurp_file(dirname(__FILE__) . '/shards.sql'));
}

# One test: a table answers some calls as "plain" does, in the same order where "in_order" is true.
sub answers_as_plain
{
	my ($node, $table, $calls, $in_order, $description) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	is( sql($node, qq{
		SET cod3.pushdown_min_rows = 0;
		SET client_min_messages = warning;
		SELECT count(*) > 0, string_agg(call, E'\\n') FILTER (WHERE differs(call, '$table', $in_order))
		FROM ($calls) calls (call)}),
		't|', $description);
}

# The queries that some statements put to shards, and any error.  They depend on a random sample.
sub questions_of
{
	my ($node, $statements) = @_;

	return join "\n", grep { /the shards|ERROR/ } split /\n/,
	  error_of($node, "SET seed = 0.5; SET cod3.pushdown_min_rows = 0; SET client_min_messages = debug1; $statements");
}

1;
