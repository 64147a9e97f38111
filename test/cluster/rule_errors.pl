# The error for a malformed rule points at the place, which only a client gets to see.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 31;

# Each rule has a "|" where psql is to put its caret.
my @rules = (
	'|a b', 'a ->|', 'a -> b |-> c', 'a -> b|, c', 'a,|, b -> c', 'a, b -> |a', 'a, |z -> b',
	'unique(|)', 'unique(a, b|', 'unique(a) |b',
	'not_null(a|, b)', 'not_null(|z)', 'check( |)', 'check(a > 0|',
	'row_count(1|)', 'row_count(|-1, 2)', 'row_count(1, |2.5)', 'row_count(5, |4)', 'row_count(null, |null)',
	'row_count(|99999999999999999999, null)', 'row_count(1, 2|, 3)', 'fresh(c|)', 'fresh(c, |1 hour)',
	"fresh(c, '1 hour|)", "fresh(c, |'1 huor')", "fresh(c, |'-1 hour')", "fresh(c, '1 hour', |'sideways')",
	"fresh(|ok, '1 hour')", 'schema(|lax)');

my $node = start_node('rule_errors');
sql($node, 'CREATE TABLE t (a int, b int, c text, ok bool, doc jsonb)');

# The line that psql shows for a rule's error, with a "|" at the caret.
sub marked_line
{
	my ($rule) = @_;
	my (undef, undef, $error) = $node->psql('postgres', "SELECT cod3_check('t', \$rule\$$rule\$rule\$)");
	my ($shown, $indent) = $error =~ /^LINE 1: (.*)\n {8}( *)\^/m;

	substr($shown, length $indent, 0, '|') if defined $shown;
	return $shown;
}

is(marked_line(s/\|//r), $_, $_) for @rules;
is(marked_line('check(a > 0 AND z > 0)'), 'a > 0 AND |z > 0', 'an unknown column in a predicate');
is(marked_line('check(a > > 0)'), 'a > |> 0', 'the syntax of a predicate');
