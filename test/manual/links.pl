# Each link in the manual, and each mention of a page in the sources, leads to a file and a heading.
use strict;
use warnings;

use Cwd 'abs_path';
use File::Basename;
use File::Find;
use Manual;
use Test::More;

# The anchors of a page's headings, as GitHub makes them.
sub anchors_of
{
	my ($page) = @_;
	my %seen;

	return map { $seen{$_}++ ? "$_-" . ($seen{$_} - 1) : $_ }
	  map { lc =~ s/[^\w -]//gr =~ tr/ /-/r } prose_of($page) =~ /^#+ (.+)$/gm;
}

sub resolves
{
	my ($path, $anchor) = split /#/, shift;

	return -e $path && (!defined $anchor || grep { $_ eq $anchor } anchors_of($path));
}

# The targets of a page's links to the checkout, as paths from its root.
sub links_of
{
	my ($page) = @_;

	return map { /^#/ ? "$page$_" : dirname($page) . "/$_" }
	  grep { !/^\w+:/ } (prose_of($page) =~ s/`[^`]*`//gr) =~ /\]\(([^)]+)\)/g;
}

sub mentions_in_sources
{
	my @mentions;

	find({
			no_chdir => 1,
			wanted => sub {
				$File::Find::prune = /node_modules\z/;
				push @mentions, text_of($_) =~ m{\b(docs/[\w/-]+\.md(?:#[\w-]+)?)}g if -f && -T;
			}
		},
		qw(.ci META.json Makefile expected prometheus scripts sql src test));
	return @mentions;
}

for my $page (pages())
{
	is(join(' ', grep { !resolves($_) } links_of($page)), '', "$page has no broken link");
}

my %listed = map { (abs_path(s/#.*//r) // $_) => 1 } links_of('README.md');
is(join(' ', grep { $_ ne 'README.md' && !$listed{ abs_path($_) } } pages()), '', 'README.md links to every page');

my @mentions = mentions_in_sources();
cmp_ok(scalar @mentions, '>', 0, 'the sources mention pages');
is(join(' ', grep { !resolves($_) } @mentions), '', 'the pages that they mention exist');
done_testing();
