/*
 * prefixes.c
 *	  Finds the constant prefixes behind which a field may hold the values of a key.
 *
 * A prefix is a path, as in Patient/17, urn:uuid:... or https://example.org/people/17/, or a tag of
 * letters, as in CUST-17.  A field may have several paths, each of which leads to another table. It
 * has only one tag, since otherwise any two words with a hyphen between them would make one.
 */
#include "compat.h"

#include "references/comparison.h"
#include "references/prefixes.h"
#include "references/reference_weights.h"
#include "references/value_hash.h"
#include "support/flat_copy.h"
#include "words/name_meaning.h"

#define PATH_SEPARATORS "/:#=|"
#define TAG_SEPARATORS "-_."

/* With more, what comes first in a value is data too. */
#define MAX_PREFIXES 32

/* The length of a text up to and with its last separator, not counting one that ends it. */
static int
length_of_path(const char *text, int length)
{
	while (length > 0 && strchr(PATH_SEPARATORS, text[length - 1]) != NULL)
		length--;
	while (length > 0 && strchr(PATH_SEPARATORS, text[length - 1]) == NULL)
		length--;
	return length;
}

static int
length_of_tag(const char *text)
{
	int length = 0;

	while (isalpha((unsigned char) text[length]) || IS_HIGHBIT_SET(text[length]))
		length++;
	if (length == 0 || text[length] == '\0')
		return 0;
	if (strchr(TAG_SEPARATORS, text[length]) != NULL)
		return text[length + 1] != '\0' ? length + 1 : 0;
	return isdigit((unsigned char) text[length]) ? length : 0;
}

static bool
is_path(const Prefix *prefix)
{
	return strchr(PATH_SEPARATORS, prefix->text[strlen(prefix->text) - 1]) != NULL;
}

static bool
is_prefix(const Prefix *prefix, const char *text, int length)
{
	return length > 0 && strncmp(prefix->text, text, length) == 0 && prefix->text[length] == '\0';
}

static Prefix *
find_prefix(const List *prefixes, const char *text, int length)
{
	ListCell *cell;

	foreach(cell, prefixes)
		if (is_prefix(lfirst(cell), text, length))
			return lfirst(cell);
	return NULL;
}

static int
prefix_length(const SampledValue *value)
{
	int length;

	if (value->text == NULL || strchr(value->text, ' ') != NULL)
		return 0;
	length = length_of_path(value->text, (int) strlen(value->text));
	return length > 0 ? length : length_of_tag(value->text);
}

/* Returns the Prefixes with nothing but their texts and shares, or NIL if there are too many. */
static List *
count_prefixes(const SketchSummary *summary)
{
	List *prefixes = NIL;

	for (int i = 0; i < summary->nvalues; i++)
	{
		const char *text = summary->values[i].text;
		int length = prefix_length(&summary->values[i]);
		Prefix *prefix;

		if (length == 0)
			continue;
		prefix = find_prefix(prefixes, text, length);
		if (prefix == NULL)
		{
			if (list_length(prefixes) == MAX_PREFIXES)
				return NIL;
			prefix = flat_copy(&(Prefix){pnstrdup(text, length)});
			prefixes = lappend(prefixes, prefix);
		}
		prefix->share += 1.0 / summary->nvalues;
	}
	return prefixes;
}

static void
take_rests(Budget *budget, Prefix *prefix, const SketchSummary *summary)
{
	ValueSpread *spread = &prefix->spread;
	int nintegers = 0;

	*spread = (ValueSpread){prefix->share * summary->distinct, 0, PG_INT64_MAX, PG_INT64_MIN};
	prefix->rests = budget_resize(
		budget, NULL, (Size) (prefix->share * summary->nvalues + 1) * sizeof(SampledValue));
	for (int i = 0; i < summary->nvalues; i++)
	{
		const SampledValue *value = &summary->values[i];
		Image rest;
		HashedValue hashed;

		if (!is_prefix(prefix, value->text, prefix_length(value)))
			continue;
		rest = text_less_prefix(cstring_image(value->text), prefix->text);
		hashed = hash_of_text(rest);
		prefix->rests[prefix->nrests++] =
			(SampledValue){hashed.hash, value->count, hashed.integer, NULL, hashed.is_integer};
		spread->length += (double) rest.length;
		if (hashed.is_integer)
		{
			nintegers++;
			spread->min = Min(spread->min, hashed.integer);
			spread->max = Max(spread->max, hashed.integer);
		}
	}
	spread->length /= prefix->nrests;
	spread->are_integers = nintegers * 2 > prefix->nrests;
}

/* Returns Prefixes, which last as long as the budget. */
List *
list_prefixes(Budget *budget, Vocabulary *vocabulary, const Attribute *attribute)
{
	List *prefixes = NIL;
	ListCell *cell;

	if (attribute->family != FAMILY_TEXT)
		return NIL;
	foreach(cell, count_prefixes(&attribute->summary))
	{
		Prefix *prefix = lfirst(cell);

		if (!is_path(prefix) && prefix->share < MIN_CONSTANT_SHARE)
			continue;
		take_rests(budget, prefix, &attribute->summary);
		prefix->name = name_table(
			vocabulary, prefix->text + length_of_path(prefix->text, (int) strlen(prefix->text)));
		prefixes = lappend(prefixes, prefix);
	}
	return prefixes;
}
