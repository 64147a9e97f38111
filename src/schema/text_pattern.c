/*
 * text_pattern.c
 *	  Finds a regular expression that nearly all of a field's strings match.
 *
 * A string is words of letters and digits with punctuation between them.  Its outline is that
 * punctuation, so "DE-10115" has the outline "w-w".  A word's form is its runs of capitals, small
 * letters, digits and characters beyond ASCII, or if it has many runs only which of those it has.
 * The tally counts the strings of each outline, and the forms at each place in it.  These are sums,
 * so they do not depend on the order of the strings, and a string can be taken away.
 *
 * The pattern follows the commonest outline.  It may miss a few strings, and each choice that
 * narrows it is paid for from that allowance, as if no string were missed twice.  So the share that
 * it matches is certain, although no string is looked at again.
 */
#include "compat.h"

#include <math.h>

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "port/pg_bitutils.h"

#include "fields/dictionary.h"
#include "schema/text_pattern.h"

/* Nine in ten of the numbers up to a power of ten have one length, and this must be well above. */
#define NEARLY_ALL 0.95

/* Fewer values are better listed.  Plain words need more, since a few may be as long by chance. */
#define MIN_DISTINCT 3
#define MIN_DISTINCT_WORDS 10

/* What is longer, or has more words, or more that are only letters before a space, is prose. */
#define MAX_PATTERN_TEXT 80
#define MAX_WORDS 12
#define MAX_PLAIN_WORDS 2

/* These suffice for AB123CD, and for the 31T10 in a time. */
#define MAX_RUNS 3

/* In an outline.  Addresses have too many outlines, so each sort counts as one, with no words. */
#define WORD "w"
#define EMAIL_ADDRESS "e"
#define WEB_ADDRESS "u"

/* Bits of a set. */
typedef enum CharacterClass
{
	CLASS_DIGIT = 1 << 0,
	CLASS_CAPITAL = 1 << 1,
	CLASS_SMALL = 1 << 2,
	CLASS_BEYOND_ASCII = 1 << 3,
	CLASS_BEYOND_HEX = 1 << 4 /* besides one of the last three */
} CharacterClass;

#define ALL_CLASSES ((1 << 5) - 1)
#define RUN_CLASSES (ALL_CLASSES & ~CLASS_BEYOND_HEX)

/* A run is its length in characters, with its class in the bits above. */
#define RUN_LENGTH_BITS 8
#define RUN_BITS 16

typedef struct WordForm
{
	uint64 runs; /* the last in the lowest bits; 0 if there are more than MAX_RUNS */
	Code outline;
	uint16 place;
	uint8 classes;
	uint8 length; /* in characters */
} WordForm;

StaticAssertDecl(sizeof(WordForm) == 16, "a form's bytes are its key, so it has no padding");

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

	/* The last form at each place, and its code.  The next is likely to be the same. */
	WordForm last_forms[MAX_WORDS];
	Code last_codes[MAX_WORDS];
};

/* The classes of a character that begins with a byte, which are none for punctuation. */
static uint8 byte_classes[256];

static void
classify_bytes(void)
{
	memset(byte_classes + '0', CLASS_DIGIT, 10);
	memset(byte_classes + 'A', CLASS_CAPITAL | CLASS_BEYOND_HEX, 26);
	memset(byte_classes + 'A', CLASS_CAPITAL, 6);
	memset(byte_classes + 'a', CLASS_SMALL | CLASS_BEYOND_HEX, 26);
	memset(byte_classes + 'a', CLASS_SMALL, 6);
	memset(byte_classes + 0x80, CLASS_BEYOND_ASCII | CLASS_BEYOND_HEX, 0x80);
}

PatternTally *
pattern_tally_create(Budget *budget)
{
	PatternTally *tally = budget_resize(budget, NULL, sizeof(PatternTally));

	classify_bytes();
	*tally = (PatternTally){budget,
							{dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL)},
							{dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL)}};
	return tally;
}

void
pattern_tally_free(PatternTally *tally)
{
	dictionary_free(tally->outlines.keys);
	dictionary_free(tally->forms.keys);
	budget_resize(tally->budget, tally->outlines.counts, 0);
	budget_resize(tally->budget, tally->forms.counts, 0);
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

/* Returns the end of the word. */
static inline const char *
read_word(const char *at, const char *end, WordForm *form)
{
	uint64 runs = 0;
	int nruns = 0;
	int last_run = 0;
	int all_classes = 0;
	int length = 0;

	/* The runs of a hash end at random, so no branch depends on them. */
	for (int classes; at < end && (classes = byte_classes[(uint8) *at]) != 0; length++)
	{
		int run = classes & RUN_CLASSES;
		int is_new = run != last_run;

		runs = (runs << (is_new * RUN_BITS) | run << RUN_LENGTH_BITS) + 1;
		nruns += is_new;
		last_run = run;
		all_classes |= classes;
		at += unlikely(IS_HIGHBIT_SET(*at)) ? pg_mblen(at) : 1;
	}
	*form = (WordForm){nruns <= MAX_RUNS ? runs : 0, .classes = all_classes, .length = length};
	return at;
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

static inline void
count_form(PatternTally *tally, WordForm form, int64 copies)
{
	WordForm *last = &tally->last_forms[form.place];
	Code *code = &tally->last_codes[form.place];

	if (form.runs == last->runs && form.outline == last->outline && form.classes == last->classes &&
		form.length == last->length)
		tally->forms.counts[*code] += copies;
	else
	{
		*code =
			count_key(tally->budget, &tally->forms, (Image){(char *) &form, sizeof(form)}, copies);
		*last = form;
	}
}

static void
count_words(PatternTally *tally, Image text, int64 copies)
{
	const char *end = text.bytes + text.length;
	char outline[MAX_PATTERN_TEXT];
	WordForm forms[MAX_WORDS];
	int length = 0;
	int nwords = 0;
	int nplain = 0;
	Code code;

	for (const char *at = text.bytes; at < end;)
		if (byte_classes[(uint8) *at] == 0)
		{
			if (*at < ' ')
				return;
			outline[length++] = *at++;
		}
		else
		{
			if (nwords == MAX_WORDS)
				return;
			outline[length++] = WORD[0];
			at = read_word(at, end, &forms[nwords]);
			nplain += !(forms[nwords++].classes & CLASS_DIGIT) && at < end && *at == ' ';
			if (nplain > MAX_PLAIN_WORDS)
				return;
		}

	code = count_key(tally->budget, &tally->outlines, (Image){outline, length}, copies);
	for (int place = 0; place < nwords; place++)
	{
		const WordForm *form = &forms[place];

		count_form(tally, (WordForm){form->runs, code, place, form->classes, form->length}, copies);
	}
}

/* Takes any string but a marker.  One that is cut is the beginning of a long one. */
void
pattern_tally_add(PatternTally *tally, Image text, bool is_cut, int64 copies)
{
	if (begins_with(text, "http://") || begins_with(text, "https://"))
		count_key(tally->budget, &tally->outlines, cstring_image(WEB_ADDRESS), copies);
	else if (is_cut || text.length > MAX_PATTERN_TEXT)
		return;
	else if (is_email_address(text))
		count_key(tally->budget, &tally->outlines, cstring_image(EMAIL_ADDRESS), copies);
	else
		count_words(tally, text, copies);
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

/* Runs are numbered from the last.  One that the form lacks has no class. */
static int
class_of_run(const WordForm *form, int run)
{
	return (uint8) (form->runs >> (run * RUN_BITS + RUN_LENGTH_BITS));
}

/* The length of a run, or with -1 of the word, that nearly all of the forms have; or else 0. */
static int
choose_length(PatternWriter *writer, const List *forms, int run)
{
	int64 counts[MAX_PATTERN_TEXT + 1] = {0};
	int64 others = 0;
	int commonest = 0;
	ListCell *cell;

	foreach(cell, forms)
	{
		const FormCount *each = lfirst(cell);

		counts[run < 0 ? each->form.length : (uint8) (each->form.runs >> (run * RUN_BITS))] +=
			each->count;
		others += each->count;
	}
	for (int length = 1; length <= MAX_PATTERN_TEXT; length++)
		if (counts[length] > counts[commonest])
			commonest = length;
	others -= counts[commonest];
	return afford(writer, writer->strings - others) ? commonest : 0;
}

static bool
has_runs_of(const WordForm *form, const WordForm *model)
{
	for (int run = 0; run < MAX_RUNS; run++)
		if (class_of_run(form, run) != class_of_run(model, run))
			return false;
	return form->runs != 0;
}

/* Describes a word run by run, if nearly all have the same runs.  Those would win this vote. */
static bool
write_runs(PatternWriter *writer, const List *forms)
{
	const WordForm *model = &((const FormCount *) linitial(forms))->form;
	List *alike = NIL;
	int64 lead = 0;
	int64 matched = 0;
	ListCell *cell;

	foreach(cell, forms)
	{
		const FormCount *each = lfirst(cell);

		lead += has_runs_of(&each->form, model) ? each->count : -each->count;
		if (lead < 0)
		{
			model = &each->form;
			lead = -lead;
		}
	}
	foreach(cell, forms)
		if (has_runs_of(&((const FormCount *) lfirst(cell))->form, model))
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
				if ((((const FormCount *) lfirst(cell))->form.classes & ~classes) == 0)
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
		FormCount each = {.count = forms->counts[code]};

		CHECK_FOR_INTERRUPTS();
		memcpy(&each.form, dictionary_image(forms->keys, code).bytes, sizeof(WordForm));
		if (each.form.outline == outline && each.form.place == place && each.count > 0)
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
	PatternWriter writer = {.prefix = request->prefix};
	Code commonest = NULL_CODE;
	Image outline;
	int place = 0;

	for (Code code = 1; code <= tally->outlines.last; code++)
		if (tally->outlines.counts[code] > writer.strings)
			writer.strings = tally->outlines.counts[commonest = code];
	writer.allowance =
		Min(writer.strings, request->values) - (int64) ceil(NEARLY_ALL * (double) request->values);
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
			if (outline.bytes[i] != WORD[0])
				write_punctuation(&writer, outline.bytes[i]);
			else if (!write_word(&writer, &tally->forms, commonest, place++))
				return NULL;

	if (!writer.has_sign && (writer.has_free_length || request->distinct < MIN_DISTINCT_WORDS))
		return NULL;
	return psprintf("^%s%s$", writer.pattern.data, request->is_padded ? " *" : "");
}
