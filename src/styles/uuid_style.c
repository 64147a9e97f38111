/*
 * uuid_style.c
 *	  Gives a UUID the case, the hyphens and the braces that the rest of its field has.
 */
#include "compat.h"

#include <ctype.h>

#include "fields/cursor.h"
#include "fields/uuid_text.h"
#include "styles/field_style.h"

/* It stands for a digit in a layout. */
#define DIGIT_PLACE '#'

typedef struct UuidStyle
{
	Variant layout;
	Variant letter_case;
} UuidStyle;

typedef struct WrittenUuid
{
	char digits[UUID_DIGITS];
	char *layout;
	const char *letter_case; /* NULL if it has no letter */
} WrittenUuid;

/* The digits are taken from the end, since "urn:uuid:" has a letter that could be one. */
static bool
take_apart(WrittenValue value, WrittenUuid *uuid)
{
	int remaining = UUID_DIGITS;
	bool has_upper = false;
	bool has_lower = false;

	if (spelling_of_text(value.text).sort != SORT_UUID)
		return false;
	uuid->layout = image_cstring(value.text);
	for (char *at = uuid->layout + value.text.length; remaining > 0 && at-- > uuid->layout;)
	{
		if (IS_HIGHBIT_SET(*at) || !isxdigit((unsigned char) *at))
			continue;
		has_upper |= is_capital(*at);
		has_lower |= *at >= 'a';
		uuid->digits[--remaining] = *at;
		*at = DIGIT_PLACE;
	}
	if (has_upper)
		uuid->letter_case = has_lower ? "mixed" : "upper";
	else
		uuid->letter_case = has_lower ? "lower" : NULL;
	return remaining == 0;
}

static void *
learn_uuids(Budget *budget, const StyleEvidence *evidence)
{
	UuidStyle *style = budget_resize(budget, NULL, sizeof(UuidStyle));
	VariantCounts layouts = {0};
	VariantCounts cases = {0};
	WrittenUuid uuid;

	for (int i = 0; i < evidence->nsampled; i++)
	{
		if (!take_apart(evidence->sample[i], &uuid))
			continue;
		count_variant(&layouts, uuid.layout);
		if (uuid.letter_case != NULL)
			count_variant(&cases, uuid.letter_case);
	}
	*style = (UuidStyle){commonest_variant(&layouts), commonest_variant(&cases)};
	if (strcmp(style->letter_case.text, "mixed") == 0)
		style->letter_case.confidence = 0;
	return style;
}

static Rewriting
rewrite_uuid(const void *arg, WrittenValue value)
{
	const UuidStyle *style = arg;
	bool wants_upper = strcmp(style->letter_case.text, "upper") == 0;
	double confidence = 1;
	WrittenUuid uuid;
	const char *digit = uuid.digits;
	char *text;

	if (!take_apart(value, &uuid))
		return (Rewriting){0};
	if (strcmp(uuid.layout, style->layout.text) != 0)
		confidence = style->layout.confidence;
	if (uuid.letter_case != NULL && strcmp(uuid.letter_case, style->letter_case.text) != 0)
		confidence = Min(confidence, style->letter_case.confidence);
	if (confidence == 1 || confidence == 0)
		return (Rewriting){0};

	text = pstrdup(style->layout.text);
	for (char *at = text; (at = strchr(at, DIGIT_PLACE)) != NULL; digit++)
		*at = (char) (wants_upper ? pg_ascii_toupper(*digit) : pg_ascii_tolower(*digit));
	return (Rewriting){text, true, confidence};
}

const StyleKind uuid_style_kind = {learn_uuids, rewrite_uuid};
