# Reads the pages of the manual, from the root of the checkout.
package Manual;

use strict;
use warnings;

use Exporter 'import';

our @EXPORT = qw(pages text_of examples_of prose_of);

my $fence = qr/^```[ \t]*\n/m;

sub pages
{
	return ('README.md', glob 'docs/*.md docs/*/*.md');
}

sub text_of
{
	my ($path) = @_;
	local $/ = undef;

	open my $file, '<', $path or die "could not read $path: $!";
	my $text = <$file>;
	close $file;
	return $text;
}

# An example is a block that is marked "sql" and nothing more.  If an unmarked block follows it
# directly, that is the result of its last statement.
sub examples_of
{
	my ($page) = @_;
	my $text = text_of($page);
	my @examples;

	while ($text =~ /^```sql[ \t]*\n(.*?)$fence(?:\n*$fence(.*?)$fence)?/gms)
	{
		push @examples, { sql => $1, result => $2, line => 1 + (substr($text, 0, $-[0]) =~ tr/\n//) };
	}
	return @examples;
}

# A page without its blocks of code.
sub prose_of
{
	my ($page) = @_;

	return text_of($page) =~ s/^```.*?$fence//gmsr;
}

1;
