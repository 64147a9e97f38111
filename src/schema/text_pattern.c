/*
 * text_pattern.c
 *	  Finds a regular expression that nearly all of a field's strings match.
 *
 * The tally counts the strings of each outline, and the forms of their words at each place in it.
 * These are sums, so they do not depend on the order of the strings, and one can be taken away.
 *
 * The pattern follows the commonest outline.  It may miss a few strings, and each choice that
 * narrows it is paid for from that allowance, as if no string were missed twice.  So the share that
 * it matches is certain, although no string is looked at again.
 *
 * A limited tally counts only the first few outlines.  The others hold the majority vote of Boyer
 * and Moore, and if its winner may be the commonest of all, the strings are tallied again for it.
 */
#include "compat.h"

#include <math.h>

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "port/pg_bitutils.h"

#include "fields/dictionary.h"
#include "schema/text_form.h"
#include "schema/text_pattern.h"

/* Nine in ten of the numbers up to a power of ten have one length, and this must be well above. */
#define NEARLY_ALL 0.95

/* Fewer values are better listed.  Plain words need more, since a few may be as long by chance. */
#define MIN_DISTINCT 3
#define MIN_DISTINCT_WORDS 10

#define MAX_LIMITED_OUTLINES 64

/* Addresses have too many outlines, so each sort counts as one, with no words. */
#define EMAIL_ADDRESS "e"
#define WEB_ADDRESS "u"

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
	Code word_codes[MAX_WORDS];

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

static int64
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

/* After pattern_tally_expect, bounds its memory.  The caller must then try pattern_tally_restart.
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

/* A form at the place that is being described, and how many strings have it. */
typedef struct FormCount
{
	WordForm form;
	int64 count;
} FormCount;

typedef struct PatternWriter
{
	StringInfoData pattern;
	int64 strings;	 /* that have the outline */
	int64 allowance; /* how many more may be missed */
	Image prefix;	 /* what is left of it, for as long as the pattern tells where it has come to */
	bool has_sign;	 /* has it digits or punctuation, which plain words lack? */
	bool has_free_length;
	bool has_free_digits;
} PatternWriter;

/* Takes a choice that matches so many of the strings, if the allowance covers the rest. */
static bool
afford(PatternWriter *writer, int64 matched)
{
	if (writer->strings - matched > writer->allowance)
		return false;
	writer->allowance -= writer->strings - matched;
	return true;
}

static void
pass_prefix(PatternWriter *writer, Size length)
{
	length = Min(length, writer->prefix.length);
	writer->prefix = (Image){writer->prefix.bytes + length, writer->prefix.length - length};
}

/* Digits are never written out, since numbers that all begin alike today need not tomorrow. */
static void
write_run(PatternWriter *writer, int classes, int length)
{
	StringInfo pattern = &writer->pattern;
	bool is_hex = !(classes & CLASS_BEYOND_HEX);
	const char *end = writer->prefix.bytes + writer->prefix.length;
	const char *at = writer->prefix.bytes;
	int known = 0;

	if (writer->has_free_digits && (classes & RUN_CLASSES) == CLASS_DIGIT)
		length = 0;
	for (; known < length && at < end && at + pg_mblen(at) <= end; known++)
		at += pg_mblen(at);
	writer->has_sign |=
		length > 0 ? (classes & CLASS_DIGIT) != 0 : (classes & RUN_CLASSES) == CLASS_DIGIT;
	writer->has_free_length |= length == 0;

	if (length > 0 && known == length && !(classes & CLASS_DIGIT))
		appendBinaryStringInfo(pattern, writer->prefix.bytes, (int) (at - writer->prefix.bytes));
	else
	{
		if ((classes & RUN_CLASSES) == CLASS_BEYOND_ASCII)
			appendStringInfoString(pattern, "[^[:ascii:]]");
		else
			appendStringInfo(pattern, "[%s%s%s]", classes & CLASS_DIGIT ? "0-9" : "",
							 classes & CLASS_CAPITAL ? (is_hex ? "A-F" : "A-Z") : "",
							 classes & CLASS_SMALL ? (is_hex ? "a-f" : "a-z") : "");
		if (length != 1)
			appendStringInfoString(pattern, length == 0 ? "+" : psprintf("{%d}", length));
	}
	pass_prefix(writer, length > 0 && known == length ? at - writer->prefix.bytes : SIZE_MAX);
}

/* The length of a run, or with -1 of the word, that nearly all of the forms have; or else 0. */
static int
choose_length(PatternWriter *writer, const List *forms, int run)
{
	int64 counts[MAX_FORM_TEXT + 1] = {0};
	int64 others = 0;
	int commonest = 0;
	ListCell *cell;

	foreach(cell, forms)
	{
		const FormCount *each = lfirst(cell);

		counts[run < 0 ? word_length(each->form) : length_of_run(each->form, run)] += each->count;
		others += each->count;
	}
	for (int length = 1; length <= MAX_FORM_TEXT; length++)
		if (counts[length] > counts[commonest])
			commonest = length;
	others -= counts[commonest];
	return afford(writer, writer->strings - others) ? commonest : 0;
}

static bool
has_runs_of(WordForm form, WordForm model)
{
	for (int run = 0; run < MAX_RUNS; run++)
		if (class_of_run(form, run) != class_of_run(model, run))
			return false;
	return class_of_run(form, 0) != 0;
}

/* Describes a word run by run, if nearly all have the same runs.  Those would win this vote. */
static bool
write_runs(PatternWriter *writer, const List *forms)
{
	WordForm model = ((const FormCount *) linitial(forms))->form;
	List *alike = NIL;
	int64 lead = 0;
	int64 matched = 0;
	ListCell *cell;

	foreach(cell, forms)
	{
		const FormCount *each = lfirst(cell);

		lead += has_runs_of(each->form, model) ? each->count : -each->count;
		if (lead < 0)
		{
			model = each->form;
			lead = -lead;
		}
	}
	foreach(cell, forms)
		if (has_runs_of(((const FormCount *) lfirst(cell))->form, model))
		{
			alike = lappend(alike, lfirst(cell));
			matched += ((const FormCount *) lfirst(cell))->count;
		}
	if (!afford(writer, matched))
		return false;
	for (int run = MAX_RUNS - 1; run >= 0; run--)
		if (class_of_run(model, run) != 0)
			write_run(writer, class_of_run(model, run) | CLASS_BEYOND_HEX,
					  choose_length(writer, alike, run));
	return true;
}

/* Describes a word as one run of the fewest classes that will do, all of them in ASCII. */
static bool
write_mixture(PatternWriter *writer, const List *forms)
{
	for (int size = 1; size <= pg_popcount32(ALL_CLASSES); size++)
		for (int classes = 1; classes <= ALL_CLASSES; classes++)
		{
			List *within = NIL;
			int64 matched = 0;
			ListCell *cell;

			if (pg_popcount32(classes) != size || (classes & CLASS_BEYOND_ASCII))
				continue;
			foreach(cell, forms)
				if ((word_classes(((const FormCount *) lfirst(cell))->form) & ~classes) == 0)
				{
					within = lappend(within, lfirst(cell));
					matched += ((const FormCount *) lfirst(cell))->count;
				}
			if (!afford(writer, matched))
				continue;
			write_run(writer, classes, choose_length(writer, within, -1));
			return true;
		}
	return false;
}

static bool
write_word(PatternWriter *writer, const KeyCounter *forms, Code outline, int place)
{
	List *found = NIL;

	for (Code code = 1; code <= forms->last; code++)
	{
		const PlacedWord *key = (const PlacedWord *) dictionary_image(forms->keys, code).bytes;
		FormCount each = {key->word, forms->counts[code]};

		CHECK_FOR_INTERRUPTS();
		if (key->outline == outline && key->place == place && each.count > 0)
			found = lappend(found, memcpy(palloc(sizeof(each)), &each, sizeof(each)));
	}
	return write_runs(writer, found) || write_mixture(writer, found);
}

static void
write_punctuation(PatternWriter *writer, char c)
{
	if (strchr("\\.^$*+?()[]{}|", c) != NULL)
		appendStringInfoChar(&writer->pattern, '\\');
	appendStringInfoChar(&writer->pattern, c);
	writer->has_sign |= c != ' ';
	pass_prefix(writer, 1);
}

/* Returns NULL if there is none, or none that says more than that the strings are words. */
char *
pattern_tally_choose(const PatternTally *tally, const PatternRequest *request)
{
	PatternWriter writer = {.prefix = request->prefix, .has_free_digits = request->has_free_digits};
	int64 required = Max(nearly_all_of(request->values),
						 (int64) ceil(request->min_share * (double) request->values));
	Code commonest = NULL_CODE;
	Image outline;
	int place = 0;

	for (Code code = 1; code <= tally->outlines.last; code++)
		if (tally->outlines.counts[code] > writer.strings)
			writer.strings = tally->outlines.counts[commonest = code];
	writer.allowance = writer.strings - request->placeholders - required;
	if (commonest == NULL_CODE || writer.allowance < 0 || request->distinct < MIN_DISTINCT)
		return NULL;

	outline = dictionary_image(tally->outlines.keys, commonest);
	if (begins_with(outline, WEB_ADDRESS))
		return "^https?://";
	initStringInfo(&writer.pattern);
	if (begins_with(outline, EMAIL_ADDRESS))
	{
		appendStringInfoString(&writer.pattern, "[^@ ]+@[^@ ]+\\.[^@ ]+");
		writer.has_sign = true;
	}
	else
		for (Size i = 0; i < outline.length; i++)
			if (outline.bytes[i] != OUTLINE_WORD)
				write_punctuation(&writer, outline.bytes[i]);
			else if (!write_word(&writer, &tally->forms, commonest, place++))
				return NULL;

	if (!writer.has_sign && (writer.has_free_length || request->distinct < MIN_DISTINCT_WORDS))
		return NULL;
	return psprintf("^%s%s$", writer.pattern.data, request->is_padded ? " *" : "");
}
