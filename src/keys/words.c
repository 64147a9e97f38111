/*
 * words.c
 *	  Splits names into words, and compares words by spelling and by meaning.
 *
 * Names are cut at punctuation, digits and changes of case.  A piece that is no word, such as
 * NATIONKEY, is then cut into the fewest words that WordNet knows.
 */
#include "compat.h"

#include "catalog/pg_collation.h"
#include "mb/pg_wchar.h"
#include "utils/formatting.h"
#include "utils/varlena.h"

#include "keys/value.h"
#include "keys/wordnet_files.h"
#include "keys/words.h"

/* In bytes.  The rest of a longer piece or name is ignored. */
#define MAX_PIECE 48
#define MAX_NAME 256

/* Nearly any two letters are in WordNet. */
#define MIN_PART 3

/* The most pairs of words to remember, but no more than one for each kilobyte of the budget. */
#define MAX_PAIRS 200000

#define MIN_EDIT_SIMILARITY 0.8
#define MIN_WU_PALMER 0.93
#define TRUNCATION_SIMILARITY 0.85f /* cust, customer */
#define CONTRACTION_SIMILARITY 0.7f /* dept, department */

typedef struct Entry
{
	char *text;
	Role role;
	bool is_known; /* to WordNet */
	Meaning *meaning;
} Entry;

struct Vocabulary
{
	Budget *budget;
	const WordNet *wordnet; /* or NULL */
	Dictionary *words;
	Entry *entries; /* by word */
	Size entries_capacity;

	/* The pairs of words that have been compared. */
	Dictionary *pairs;
	WordLikeness *likenesses;
	Size likenesses_capacity;
};

/* The paper's markers, their other usual spellings, and the words that end owned_by or part_of. */
static const struct
{
	const char *text;
	Role role;
} markers[] = {
	{"id", ROLE_KEY},		  {"key", ROLE_KEY},		  {"pk", ROLE_KEY},
	{"fk", ROLE_KEY},		  {"ref", ROLE_KEY},		  {"uid", ROLE_KEY},
	{"uuid", ROLE_KEY},		  {"guid", ROLE_KEY},		  {"oid", ROLE_KEY},
	{"identifier", ROLE_KEY}, {"code", ROLE_LABEL},		  {"cd", ROLE_LABEL},
	{"no", ROLE_LABEL},		  {"nr", ROLE_LABEL},		  {"num", ROLE_LABEL},
	{"number", ROLE_LABEL},	  {"index", ROLE_LABEL},	  {"idx", ROLE_LABEL},
	{"by", ROLE_PREPOSITION}, {"to", ROLE_PREPOSITION},	  {"via", ROLE_PREPOSITION},
	{"of", ROLE_PREPOSITION}, {"from", ROLE_PREPOSITION}, {"for", ROLE_PREPOSITION},
};

/* WordNet takes the same 21 MB whatever the data, and is not charged to the budget. */
Vocabulary *
vocabulary_create(Budget *budget, bool wants_synonyms)
{
	Vocabulary *vocabulary = palloc(sizeof(Vocabulary));

	*vocabulary = (Vocabulary){
		.budget = budget,
		.wordnet = wordnet_read(wants_synonyms),
		.words = dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL),
		.pairs = dictionary_create(budget, DICTIONARY_WORDS, NULL, NULL),
	};
	return vocabulary;
}

static Role
role_of(const char *text, size_t length)
{
	for (size_t i = 0; i < lengthof(markers); i++)
		if (strlen(markers[i].text) == length && pg_strncasecmp(markers[i].text, text, length) == 0)
			return markers[i].role;
	return ROLE_CONTENT;
}

static bool
is_noun(const Vocabulary *vocabulary, const char *text)
{
	return vocabulary->wordnet != NULL && wordnet_lists(vocabulary->wordnet, WORDNET_NOUNS, text);
}

static bool
ends_with(const char *text, const char *ending)
{
	size_t length = strlen(text);

	return length > strlen(ending) && strcmp(text + length - strlen(ending), ending) == 0;
}

/* Writes the singular, of at most MAX_PIECE bytes. */
static void
make_singular(const Vocabulary *vocabulary, const char *text, char *singular)
{
	/* The first that fits, unless a later one gives a noun. */
	static const char *const endings[][2] = {{"ss", "ss"}, {"us", "us"},   {"is", "is"},
											 {"ies", "y"}, {"sses", "ss"}, {"tuses", "tus"},
											 {"xes", "x"}, {"ches", "ch"}, {"shes", "sh"},
											 {"s", ""},	   {"es", ""}};
	bool fitted = false;

	strlcpy(singular, strcmp(text, "people") == 0 ? "person" : text, MAX_PIECE + 1);
	if (vocabulary->wordnet != NULL && !is_noun(vocabulary, text))
	{
		Span irregular = wordnet_irregular_singular(vocabulary->wordnet, text);

		if (irregular.at < irregular.end && text[strlen(text) - 1] != 's')
			snprintf(singular, MAX_PIECE + 1, "%.*s",
					 (int) Min(irregular.end - irregular.at, MAX_PIECE), irregular.at);
	}
	for (size_t i = 0; i < lengthof(endings) && strlen(text) > 2; i++)
	{
		char candidate[MAX_PIECE + 1];

		if (!ends_with(text, endings[i][0]))
			continue;
		snprintf(candidate, sizeof(candidate), "%.*s%s",
				 (int) (strlen(text) - strlen(endings[i][0])), text, endings[i][1]);
		if (!fitted || is_noun(vocabulary, candidate))
			strcpy(singular, candidate);
		if (is_noun(vocabulary, candidate))
			return;
		fitted = true;
	}
}

static bool
is_known(const Vocabulary *vocabulary, const char *text)
{
	char singular[MAX_PIECE + 1];

	if (vocabulary->wordnet == NULL)
		return false;
	make_singular(vocabulary, text, singular);
	return is_noun(vocabulary, singular) ||
		   wordnet_lists(vocabulary->wordnet, WORDNET_VERBS, text) ||
		   wordnet_lists(vocabulary->wordnet, WORDNET_ADJECTIVES, text);
}

static Word
intern(Vocabulary *vocabulary, const char *text)
{
	Word fresh = dictionary_size(vocabulary->words) + 1;
	Word word = dictionary_code_bytes(vocabulary->words, cstring_image(text));
	Entry *entry;

	if (word != fresh)
		return word;
	vocabulary->entries = budget_reserve(vocabulary->budget, vocabulary->entries,
										 &vocabulary->entries_capacity, word + 1, sizeof(Entry));
	entry = &vocabulary->entries[word];
	*entry = (Entry){MemoryContextStrdup(vocabulary->budget->context, text),
					 role_of(text, strlen(text)), is_known(vocabulary, text)};
	if (is_noun(vocabulary, text))
	{
		entry->meaning = MemoryContextAlloc(vocabulary->budget->context, sizeof(Meaning));
		wordnet_meaning(vocabulary->wordnet, text, entry->meaning);
	}
	return word;
}

/* A name with too many words keeps its first ones and its last. */
static void
add_word(Vocabulary *vocabulary, Words *words, const char *text, size_t length)
{
	char plural[MAX_PIECE + 1];
	char singular[MAX_PIECE + 1];

	strlcpy(plural, text, length + 1);
	make_singular(vocabulary, plural, singular);
	words->count = Min(words->count + 1, MAX_WORDS);
	words->words[words->count - 1] = intern(vocabulary, singular);
}

static bool
is_part(const Vocabulary *vocabulary, const char *text, int length, bool at_edge)
{
	char part[MAX_PIECE + 1];

	if (at_edge && role_of(text, length) != ROLE_CONTENT)
		return true;
	strlcpy(part, text, length + 1);
	return length >= MIN_PART && is_known(vocabulary, part);
}

/* Adds the fewest known words that make up the piece, if there are such. */
static bool
add_known_parts(Vocabulary *vocabulary, Words *words, const char *piece, int length)
{
	int nparts[MAX_PIECE + 1]; /* from each place to the end; -1 if there is no way */
	int next[MAX_PIECE + 1] = {0};

	nparts[length] = 0;
	for (int start = length - 1; start >= 0; start--)
	{
		nparts[start] = -1;
		for (int end = start + 1; end <= length; end++)
			if (nparts[end] >= 0 && (nparts[start] < 0 || nparts[end] + 1 < nparts[start]) &&
				is_part(vocabulary, piece + start, end - start, start == 0 || end == length))
			{
				nparts[start] = nparts[end] + 1;
				next[start] = end;
			}
	}

	/* Enough scraps of three letters spell anything. */
	if (nparts[0] < 0 || (nparts[0] > 2 && length < nparts[0] * (MIN_PART + 1)))
		return false;
	for (int start = 0; start < length; start = next[start])
		add_word(vocabulary, words, piece + start, next[start] - start);
	return true;
}

/* The length of the marker that ends an unknown piece such as CUSTKEY, or 0. */
static int
trailing_marker(const char *piece, int length)
{
	for (int start = MIN_PART; start < length - 1; start++)
	{
		Role role = role_of(piece + start, length - start);

		/* Short words such as "valid" end in a marker by chance. */
		if ((role == ROLE_KEY || role == ROLE_LABEL) && length > MIN_PART + 2)
			return length - start;
	}
	return 0;
}

static void
add_piece(Vocabulary *vocabulary, Words *words, const char *text, int length)
{
	char *piece = str_tolower(text, length, DEFAULT_COLLATION_OID);
	int marker;

	length = pg_mbcliplen(piece, (int) strlen(piece), MAX_PIECE);
	piece[length] = '\0';
	marker = trailing_marker(piece, length);
	if (role_of(piece, length) != ROLE_CONTENT || is_known(vocabulary, piece))
		add_word(vocabulary, words, piece, length);
	else if (!add_known_parts(vocabulary, words, piece, length))
	{
		add_word(vocabulary, words, piece, length - marker);
		if (marker > 0)
			add_word(vocabulary, words, piece + length - marker, marker);
	}
	pfree(piece);
}

typedef enum Letter
{
	LETTER_NONE,
	LETTER_DIGIT,
	LETTER_UPPER,
	LETTER_LOWER,
	LETTER_FOREIGN /* a byte outside ASCII */
} Letter;

static Letter
classify(char c)
{
	return IS_HIGHBIT_SET(c)	  ? LETTER_FOREIGN
		   : c >= 'a' && c <= 'z' ? LETTER_LOWER
		   : c >= 'A' && c <= 'Z' ? LETTER_UPPER
		   : c >= '0' && c <= '9' ? LETTER_DIGIT
								  : LETTER_NONE;
}

static int
span_of(const char *text, Letter letter)
{
	int length = 0;

	while (classify(text[length]) == letter ||
		   (letter != LETTER_DIGIT && classify(text[length]) == LETTER_FOREIGN))
		length++;
	return length;
}

/* The length of the piece at the front of 12th, teamName, HTTPServer, IDs or IDwinner. */
static int
piece_length(const char *text)
{
	int capitals = span_of(text, LETTER_UPPER);
	int rest = span_of(text + capitals, LETTER_LOWER);

	if (classify(*text) == LETTER_DIGIT)
		return span_of(text, LETTER_DIGIT);
	if (capitals <= 1 || rest == 0 || (rest == 1 && text[capitals] == 's') ||
		IS_HIGHBIT_SET(text[capitals - 1]))
		return capitals + rest;
	return role_of(text, capitals) != ROLE_CONTENT ? capitals : capitals - 1;
}

Words
vocabulary_split(Vocabulary *vocabulary, const char *name)
{
	char *text = pnstrdup(name, pg_mbcliplen(name, (int) strlen(name), MAX_NAME));
	Words words = {0};

	budget_poll(vocabulary->budget);
	for (const char *at = text; *at != '\0';)
	{
		int length = classify(*at) != LETTER_NONE ? piece_length(at) : 0;

		if (length > 0)
			add_piece(vocabulary, &words, at, length);
		at += Max(length, 1);
	}
	pfree(text);
	return words;
}

const char *
word_text(const Vocabulary *vocabulary, Word word)
{
	return vocabulary->entries[word].text;
}

Role
word_role(const Vocabulary *vocabulary, Word word)
{
	return vocabulary->entries[word].role;
}

/* Is the short word the long one's first letter and some of its later consonants? */
static bool
is_contraction(const char *brief, const char *full)
{
	if (*brief != *full || IS_HIGHBIT_SET(*brief) || strpbrk(brief + 2, "aeiou") != NULL)
		return false;
	for (; *brief != '\0' && *full != '\0'; full++)
		brief += *brief == *full;
	return *brief == '\0';
}

static float
spelling_similarity(const Entry *brief, const Entry *full)
{
	int brief_length = (int) strlen(brief->text);
	int full_length = (int) strlen(full->text);
	double similarity = 0;

	/* References abbreviate.  A longer word of their own, as "postal" is to "post", is another. */
	if (brief_length > full_length)
		return brief->is_known && full->is_known ? 0 : spelling_similarity(full, brief);
	if (brief_length < MIN_PART || classify(brief->text[0]) == LETTER_DIGIT)
		return 0;
	if (strncmp(brief->text, full->text, brief_length) == 0)
		return TRUNCATION_SIMILARITY;

	/* Two real words that differ by a letter are not a slip of the pen. */
	if (brief_length >= MIN_EDIT_SIMILARITY * full_length && !(brief->is_known && full->is_known))
		similarity = 1 - (double) varstr_levenshtein(brief->text, brief_length, full->text,
													 full_length, 1, 1, 1, true) /
							 pg_mbstrlen(full->text);
	if (similarity >= MIN_EDIT_SIMILARITY)
		return (float) Min(similarity, TRUNCATION_SIMILARITY);
	return !brief->is_known && is_contraction(brief->text, full->text) ? CONTRACTION_SIMILARITY : 0;
}

static WordLikeness
compare_words(const Entry *a, const Entry *b)
{
	double meaning =
		a->meaning != NULL && b->meaning != NULL ? wu_palmer_similarity(a->meaning, b->meaning) : 0;

	/* WordNet has a sense for every letter and number, and for most pairs of letters. */
	if (meaning < MIN_WU_PALMER || strlen(a->text) < MIN_PART || strlen(b->text) < MIN_PART ||
		classify(a->text[0]) == LETTER_DIGIT)
		meaning = 0;
	return (WordLikeness){spelling_similarity(a, b), (float) meaning};
}

/* The first word is the referring one. */
WordLikeness
word_likeness(Vocabulary *vocabulary, Word a, Word b)
{
	Code fresh;
	Code pair;

	if (a == b)
		return (WordLikeness){1, 0};
	if (dictionary_size(vocabulary->pairs) >= Min(MAX_PAIRS, *vocabulary->budget->max_memory))
		dictionary_recode(vocabulary->pairs, NULL, 0);

	fresh = dictionary_size(vocabulary->pairs) + 1;
	pair = dictionary_code_word(vocabulary->pairs, (uint64) a << 32 | b);
	if (pair == fresh)
	{
		vocabulary->likenesses =
			budget_reserve(vocabulary->budget, vocabulary->likenesses,
						   &vocabulary->likenesses_capacity, pair + 1, sizeof(WordLikeness));
		vocabulary->likenesses[pair] =
			compare_words(&vocabulary->entries[a], &vocabulary->entries[b]);
	}
	return vocabulary->likenesses[pair];
}
