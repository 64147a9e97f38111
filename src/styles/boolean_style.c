/*
 * boolean_style.c
 *	  Spells true and false as the rest of a field does.
 */
#include "compat.h"

#include "fields/amount_text.h"
#include "fields/cursor.h"
#include "styles/field_style.h"

/* A variant begins with one of these, since JSON's true and the string "true" are two. */
#define AS_STRING 's'
#define AS_JSON 'j'

typedef struct BooleanStyle
{
	Variant spellings[2]; /* of false and of true */
} BooleanStyle;

static bool
read_truth(WrittenValue value, bool *truth)
{
	Spelling spelling = spelling_of_text(value.text);

	if (spelling.sort == SORT_BOOLEAN)
		*truth = (spelling.traits & SPELLED_TRUE) != 0;
	else if (spelling.sort == SORT_NUMBER && (spelling.traits & (AMOUNT_ZERO | AMOUNT_ONE)))
		*truth = (spelling.traits & AMOUNT_ONE) != 0;
	else
		return false;
	return true;
}

static char *
variant_of(WrittenValue value)
{
	return psprintf("%c%s", value.is_string ? AS_STRING : AS_JSON, image_cstring(value.text));
}

/* An F is no "false" where the other value is M. */
static void *
learn_booleans(Budget *budget, const StyleEvidence *evidence)
{
	VariantCounts counts[2] = {0};
	BooleanStyle *style;
	int nothers;
	bool truth;

	for (int i = 0; i < evidence->nsampled; i++)
		if (read_truth(evidence->sample[i], &truth))
			count_variant(&counts[truth], variant_of(evidence->sample[i]));
	nothers = evidence->nsampled - counts[false].total - counts[true].total;
	if (nothers > Min(counts[false].total, counts[true].total))
		return NULL;
	style = budget_resize(budget, NULL, sizeof(BooleanStyle));
	*style = (BooleanStyle){{commonest_variant(&counts[false]), commonest_variant(&counts[true])}};
	return style;
}

/* An N among T and F is as likely a third code as it is "no". */
static bool
are_different_letters(Image a, const char *b)
{
	return a.length == 1 && strlen(b) == 1 && is_letter(*a.bytes) && is_letter(*b) &&
		   pg_ascii_tolower(*a.bytes) != pg_ascii_tolower(*b);
}

static Rewriting
rewrite_boolean(const void *arg, WrittenValue value)
{
	const BooleanStyle *style = arg;
	const Variant *usual;
	bool truth;

	if (!read_truth(value, &truth))
		return (Rewriting){0};
	usual = &style->spellings[truth];
	if (usual->confidence == 0 || strcmp(usual->text, variant_of(value)) == 0 ||
		are_different_letters(value.text, usual->text + 1))
		return (Rewriting){0};
	return (Rewriting){usual->text + 1, usual->text[0] == AS_STRING, usual->confidence};
}

const StyleKind boolean_style_kind = {learn_booleans, rewrite_boolean};
