/*
 * pattern_tally.c
 *	  Counts a field's strings by what they look like.
 *
 * The tally counts the strings of each outline, and the forms of their words at each place in it.
 * These are sums, so they do not depend on the order of the strings, and one can be taken away.
 *
 * A limited tally counts only the first few outlines.  The others hold the majority vote of Boyer
 * and Moore, and if its winner may be the commonest of all, the strings are tallied again for it.
 */
#include "compat.h"

#include <math.h>

#include "miscadmin.h"

#include "schema/pattern_tally.h"
#include "support/flat_copy.h"

/* Nine in ten of the numbers up to a power of ten have one length, and this must be well above. */
#define NEARLY_ALL 0.95

#define MAX_LIMITED_OUTLINES 64

typedef struct PlacedWord
{
	WordForm word;
	Code outline;
	uint32 place;
} PlacedWord;

StaticAssertDecl(sizeof(PlacedWord) == 16, "its bytes are its key, so it has no padding");

typedef struct KeyCounter
{
	Dictionary *keys;
	int64 *counts; /* by code */
	Size capacity;
	Code last;
} KeyCounter;

struct PatternTally
{
	Budget *budget;
	KeyCounter outlines;
	KeyCounter forms;

	/* The form of the last string, and its codes.  Much of the next is likely to be the same. */
	TextForm last;
	Code outline_code;
	Code word_codes[MAX_FORM_WORDS];

	/* For pattern_tally_expect. */
	int64 strings;
	int64 most; /* of one outline */
	int64 allowance;

	/* For pattern_tally_limit. */
	Code max_outlines;
	TextForm winner;
	int64 lead;
	int64 votes;
};

PatternTally *
pattern_tally_create(Budget *budget)
{
	PatternTally *tally = budget_resize(budget, NULL, sizeof(PatternTally));

	*tally = (PatternTally){budget,
							{dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL)},
							{dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL)},
							.allowance = PG_INT64_MAX,
							.max_outlines = PG_UINT32_MAX};
	return tally;
}

int64
nearly_all_of(int64 values)
{
	return (int64) ceil(NEARLY_ALL * (double) values);
}

/*
 * Promises that the field has so many values, and that no string will be taken away.  The tally can
 * then ignore the remaining strings once too many have differed for there to be a pattern.
 */
void
pattern_tally_expect(PatternTally *tally, int64 values)
{
	tally->allowance = values - nearly_all_of(values);
}

/*
 * After pattern_tally_expect, bounds its memory.  The caller must then try pattern_tally_restart.
 */
void
pattern_tally_limit(PatternTally *tally)
{
	tally->max_outlines = MAX_LIMITED_OUTLINES;
}

static void
free_keys(PatternTally *tally)
{
	dictionary_free(tally->outlines.keys);
	dictionary_free(tally->forms.keys);
	budget_resize(tally->budget, tally->outlines.counts, 0);
	budget_resize(tally->budget, tally->forms.counts, 0);
}

void
pattern_tally_free(PatternTally *tally)
{
	free_keys(tally);
	pfree(tally);
}

static inline Code
count_key(Budget *budget, KeyCounter *counter, Image key, int64 copies)
{
	Code code = dictionary_code_bytes(counter->keys, key);

	Assert(code != NULL_CODE);
	if (code > counter->last)
	{
		counter->counts = budget_reserve(budget, counter->counts, &counter->capacity,
										 (Size) code + 1, sizeof(int64));
		counter->counts[counter->last = code] = 0;
	}
	counter->counts[code] += copies;
	return code;
}

static bool
begins_with(Image text, const char *start)
{
	return text.length >= strlen(start) && memcmp(text.bytes, start, strlen(start)) == 0;
}

static bool
is_email_address(Image text)
{
	const char *end = text.bytes + text.length;
	const char *sign = memchr(text.bytes, '@', text.length);

	return sign != NULL && sign > text.bytes && end - sign > 3 &&
		   memchr(sign + 1, '@', end - sign - 1) == NULL &&
		   memchr(sign + 2, '.', end - sign - 3) != NULL &&
		   memchr(text.bytes, ' ', text.length) == NULL;
}

static inline Image
outline_of(const TextForm *form)
{
	return (Image){form->outline, form->outline_length};
}

/* With its rivals' votes cancelled against its own, no outline has more than half of the rest. */
static void
vote(PatternTally *tally, const TextForm *form, int64 copies)
{
	tally->votes += copies;
	tally->lead +=
		compare_images(outline_of(form), outline_of(&tally->winner)) == 0 ? copies : -copies;
	if (tally->lead < 0)
	{
		tally->winner = *form;
		tally->lead = -tally->lead;
	}
	tally->most = Max(tally->most, (tally->votes + tally->lead) / 2);
}

/* Returns the code of the outline, or NULL_CODE if there is no room for it. */
static Code
count_words(PatternTally *tally, const TextForm *form, int64 copies)
{
	TextForm *last = &tally->last;
	bool is_alike = tally->outline_code != NULL_CODE &&
					form->outline_length == last->outline_length &&
					memcmp(form->outline, last->outline, form->outline_length) == 0;

	if (is_alike)
		tally->outlines.counts[tally->outline_code] += copies;
	else if (tally->outlines.last >= tally->max_outlines &&
			 dictionary_find_bytes(tally->outlines.keys, outline_of(form)) == NULL_CODE)
	{
		vote(tally, form, copies);
		return NULL_CODE;
	}
	else
	{
		tally->outline_code = count_key(tally->budget, &tally->outlines, outline_of(form), copies);
		memcpy(last->outline, form->outline, sizeof(form->outline));
		last->outline_length = form->outline_length;
	}
	for (int place = 0; place < form->nwords; place++)
		if (is_alike && form->words[place] == last->words[place])
			tally->forms.counts[tally->word_codes[place]] += copies;
		else
		{
			PlacedWord key = {form->words[place], tally->outline_code, place};

			tally->word_codes[place] = count_key(tally->budget, &tally->forms,
												 (Image){(char *) &key, sizeof(key)}, copies);
			last->words[place] = key.word;
		}
	return tally->outline_code;
}

/* Returns the code of the string's outline, or NULL_CODE for prose. */
static Code
count_string(PatternTally *tally, Image text, bool is_cut, int64 copies)
{
	TextForm form;

	if (begins_with(text, "http://") || begins_with(text, "https://"))
		return count_key(tally->budget, &tally->outlines, cstring_image(WEB_ADDRESS), copies);
	if (is_cut || text.length > MAX_FORM_TEXT)
		return NULL_CODE;
	if (is_email_address(text))
		return count_key(tally->budget, &tally->outlines, cstring_image(EMAIL_ADDRESS), copies);
	return read_text_form(text, &form) ? count_words(tally, &form, copies) : NULL_CODE;
}

/* Takes any string but a marker.  One that is cut is the beginning of a long one. */
void
pattern_tally_add(PatternTally *tally, Image text, bool is_cut, int64 copies)
{
	Code outline;

	if (tally->strings - tally->most > tally->allowance)
		return;
	outline = count_string(tally, text, is_cut, copies);
	tally->strings += copies;
	if (outline != NULL_CODE)
		tally->most = Max(tally->most, tally->outlines.counts[outline]);
}

/* Returns true, at most once, if a limited tally has been emptied and needs all strings again. */
bool
pattern_tally_restart(PatternTally *tally)
{
	PatternTally *empty;

	if (tally->max_outlines != MAX_LIMITED_OUTLINES || tally->lead <= tally->strings / 2 ||
		tally->strings - tally->most > tally->allowance)
		return false;
	empty = pattern_tally_create(tally->budget);
	empty->allowance = tally->allowance;
	empty->max_outlines = count_key(tally->budget, &empty->outlines, outline_of(&tally->winner), 0);
	free_keys(tally);
	*tally = *empty;
	pfree(empty);
	return true;
}

/* It has no strings if there is none. */
CommonOutline
pattern_tally_commonest(const PatternTally *tally)
{
	CommonOutline commonest = {0};

	for (Code code = 1; code <= tally->outlines.last; code++)
		if (tally->outlines.counts[code] > commonest.strings)
			commonest = (CommonOutline){dictionary_image(tally->outlines.keys, code),
										tally->outlines.counts[code], code};
	return commonest;
}

/* Returns the FormCounts of the words at one place of an outline. */
List *
pattern_tally_forms(const PatternTally *tally, const CommonOutline *outline, int place)
{
	const KeyCounter *forms = &tally->forms;
	List *found = NIL;

	for (Code code = 1; code <= forms->last; code++)
	{
		const PlacedWord *key = (const PlacedWord *) dictionary_image(forms->keys, code).bytes;
		FormCount each = {key->word, forms->counts[code]};

		CHECK_FOR_INTERRUPTS();
		if (key->outline == outline->code && key->place == place && each.count > 0)
			found = lappend(found, flat_copy(&each));
	}
	return found;
}
