/*
 * text_pattern.c
 *	  Finds a regular expression that nearly all of a field's strings match.
 *
 * The pattern follows the commonest outline.  It may miss a few strings, and each choice that
 * narrows it is paid for from that allowance, as if no string were missed twice.  So the share that
 * it matches is certain, although no string is looked at again.
 */
#include "compat.h"

#include <math.h>

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "port/pg_bitutils.h"

#include "schema/text_pattern.h"

/* Fewer values are better listed.  Plain words need more, since a few may be as long by chance. */
#define MIN_DISTINCT 3
#define MIN_DISTINCT_WORDS 10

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
write_word(PatternWriter *writer, const List *forms)
{
	return write_runs(writer, forms) || write_mixture(writer, forms);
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
	CommonOutline commonest = pattern_tally_commonest(tally);
	Image outline = commonest.outline;
	int place = 0;

	writer.strings = commonest.strings;
	writer.allowance = writer.strings - request->placeholders - required;
	if (commonest.strings == 0 || writer.allowance < 0 || request->distinct < MIN_DISTINCT)
		return NULL;

	if (compare_images(outline, cstring_image(WEB_ADDRESS)) == 0)
		return "^https?://";
	initStringInfo(&writer.pattern);
	if (compare_images(outline, cstring_image(EMAIL_ADDRESS)) == 0)
	{
		appendStringInfoString(&writer.pattern, "[^@ ]+@[^@ ]+\\.[^@ ]+");
		writer.has_sign = true;
	}
	else
		for (Size i = 0; i < outline.length; i++)
			if (outline.bytes[i] != OUTLINE_WORD)
				write_punctuation(&writer, outline.bytes[i]);
			else if (!write_word(&writer, pattern_tally_forms(tally, &commonest, place++)))
				return NULL;

	if (!writer.has_sign && (writer.has_free_length || request->distinct < MIN_DISTINCT_WORDS))
		return NULL;
	return psprintf("^%s%s$", writer.pattern.data, request->is_padded ? " *" : "");
}
