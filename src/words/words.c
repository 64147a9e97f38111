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

#include "words/word_weights.h"
#include "words/wordnet_files.h"
#include "words/words.h"

/* In bytes.  The rest of a longer piece or name is ignored. */
#define MAX_PIECE 48
#define MAX_NAME 256

/* Nearly any two letters are in WordNet. */
#define MIN_PART 3

/* In letters.  A longer word that another extends by more is only a part of that compound. */
#define MAX_ABBREVIATION 6
#define MAX_ENDING 4

/* The most pairs of words to remember, but no more than one for each kilobyte of the budget. */
#define MAX_PAIRS 200000

typedef struct WordEntry
{
	char *text;
	WordRole role;
	bool is_known; /* to WordNet */
	bool is_person;
	Meaning *meaning;
} WordEntry;

struct Vocabulary
{
	Budget *budget;
	const WordNet *wordnet; /* or NULL */
	Dictionary *words;
	WordEntry *entries; /* by word */
	Size entries_capacity;

	/* The pairs of words that have been compared. */
	Dictionary *pairs;
	WordSimilarity *similarities;
	Size similarities_capacity;
};

/* The markers of IRIS-DS, and their other usual spellings in English and other languages. */
static const char *const key_markers[] = {"id",	 "key",	 "pk",	 "fk",	"sk",		  "ref",
										  "uid", "uuid", "guid", "oid", "identifier", NULL};
static const char *const label_markers[] = {
	"code",	  "cd",		"no",	  "nr",	  "num",  "number", "index", "idx",	   "cod",
	"codigo", "código", "codice", "kod",  "kode", "код",	"nro",	 "numero", "número",
	"numéro", "nummer", "номер",  "编号", "番号", "번호",	NULL};

/* The words that end owned_by or part_of. */
static const char *const prepositions[] = {"by", "to", "via", "of", "from", "for", NULL};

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

static bool
is_listed(const char *const *list, const char *text, size_t length)
{
	for (; *list != NULL; list++)
		if (strlen(*list) == length && pg_strncasecmp(*list, text, length) == 0)
			return true;
	return false;
}

static WordRole
role_of(const char *text, size_t length)
{
	return is_listed(key_markers, text, length)		? ROLE_KEY
		   : is_listed(label_markers, text, length) ? ROLE_LABEL
		   : is_listed(prepositions, text, length)	? ROLE_PREPOSITION
													: ROLE_CONTENT;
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
		TextSpan irregular = wordnet_irregular_singular(vocabulary->wordnet, text);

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
	WordEntry *entry;

	if (word != fresh)
		return word;
	vocabulary->entries =
		budget_reserve(vocabulary->budget, vocabulary->entries, &vocabulary->entries_capacity,
					   word + 1, sizeof(WordEntry));
	entry = &vocabulary->entries[word];
	*entry = (WordEntry){MemoryContextStrdup(vocabulary->budget->context, text),
						 role_of(text, strlen(text)), is_known(vocabulary, text)};
	if (is_noun(vocabulary, text))
	{
		entry->meaning = MemoryContextAlloc(vocabulary->budget->context, sizeof(Meaning));
		wordnet_meaning(vocabulary->wordnet, text, entry->meaning);
		entry->is_person = wordnet_is_person(vocabulary->wordnet, text);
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

	/* Not every word that ends in "s" is a plural: "series" is not, nor is "adres". */
	if (!isdigit((unsigned char) *text))
		words->plural = strcmp(plural, singular) != 0 && !is_noun(vocabulary, plural) &&
						(vocabulary->wordnet == NULL || is_noun(vocabulary, singular));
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

/* Any other word counts as the longest. */
static int
marker_length(const char *text, int length)
{
	return role_of(text, length) != ROLE_CONTENT ? length : MAX_PIECE;
}

/*
 * Adds the fewest known words that make up the piece, if there are such.  Of equally few, those
 * that end in the shortest marker win: MODELID is no "mode lid", and LOGOID no "log oid".
 */
static bool
add_known_parts(Vocabulary *vocabulary, Words *words, const char *piece, int length)
{
	int nparts[MAX_PIECE + 1]; /* from each place to the end; -1 if there is no way */
	int next[MAX_PIECE + 1] = {0};
	int tail[MAX_PIECE + 1] = {0}; /* the marker_length of the last of those */

	nparts[length] = 0;
	for (int start = length - 1; start >= 0; start--)
	{
		nparts[start] = -1;
		for (int end = start + 1; end <= length; end++)
		{
			int last = end < length ? tail[end] : marker_length(piece + start, end - start);
			bool better = nparts[start] < 0 || nparts[end] + 1 < nparts[start] ||
						  (nparts[end] + 1 == nparts[start] && last < tail[start]);

			if (nparts[end] >= 0 && better &&
				is_part(vocabulary, piece + start, end - start, start == 0 || end == length))
			{
				nparts[start] = nparts[end] + 1;
				next[start] = end;
				tail[start] = last;
			}
		}
	}

	/* Almost any piece can be cut into words of three letters, so many short parts mean nothing. */
	if (nparts[0] < 0 || (nparts[0] > 2 && length < nparts[0] * (MIN_PART + 1)))
		return false;
	for (int start = 0; start < length; start = next[start])
		add_word(vocabulary, words, piece + start, next[start] - start);
	return true;
}

/* The length of the marker that ends an unknown piece such as CUSTKEY, or 0. */
static int
trailing_marker(const Vocabulary *vocabulary, const char *piece, int length)
{
	for (int start = MIN_PART; start < length - 1; start++)
	{
		WordRole role = role_of(piece + start, length - start);

		/* Short words such as "valid" end in a marker by chance, which only WordNet can tell. */
		if ((role == ROLE_KEY || role == ROLE_LABEL) &&
			(length > MIN_PART + 2 || (role == ROLE_KEY && vocabulary->wordnet != NULL)))
			return length - start;
	}
	return 0;
}

/* The same for the front of IDCLIENTE or CODPOSTAL.  Too many words begin with "no" or "ref". */
static int
leading_marker(const char *piece, int length)
{
	for (int end = length - MIN_PART - 1; end >= MIN_PART; end--)
		if (role_of(piece, end) == ROLE_LABEL)
			return end;
	return length > MIN_PART + 2 && strncmp(piece, "id", 2) == 0 ? 2 : 0;
}

static void
add_unknown(Vocabulary *vocabulary, Words *words, const char *piece, int length)
{
	int marker = trailing_marker(vocabulary, piece, length);
	int cut = marker > 0 ? length - marker : leading_marker(piece, length);

	if (cut > 0)
		add_word(vocabulary, words, piece, cut);
	add_word(vocabulary, words, piece + cut, length - cut);
}

static void
add_piece(Vocabulary *vocabulary, Words *words, const char *text, int length)
{
	char *piece = str_tolower(text, length, DEFAULT_COLLATION_OID);

	length = pg_mbcliplen(piece, (int) strlen(piece), MAX_PIECE);
	piece[length] = '\0';
	if (role_of(piece, length) != ROLE_CONTENT || is_known(vocabulary, piece))
		add_word(vocabulary, words, piece, length);
	else if (!add_known_parts(vocabulary, words, piece, length))
		add_unknown(vocabulary, words, piece, length);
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

WordRole
word_role(const Vocabulary *vocabulary, Word word)
{
	return vocabulary->entries[word].role;
}

bool
word_is_person(const Vocabulary *vocabulary, Word word)
{
	return vocabulary->entries[word].is_person;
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

static bool
is_truncation(const char *brief, const char *rest)
{
	return pg_mbstrlen(brief) <= MAX_ABBREVIATION || pg_mbstrlen(rest) <= MAX_ENDING;
}

static float
spelling_similarity(const WordEntry *brief, const WordEntry *full)
{
	int brief_length = (int) strlen(brief->text);
	int full_length = (int) strlen(full->text);
	double similarity = 0;

	/* A referring word may be an abbreviation.  If it is longer and a real word, it is another
	 * word. */
	if (brief_length > full_length)
		return brief->is_known && full->is_known ? 0 : spelling_similarity(full, brief);
	if (brief_length < MIN_PART || classify(brief->text[0]) == LETTER_DIGIT)
		return 0;
	if (strncmp(brief->text, full->text, brief_length) == 0)
		return is_truncation(brief->text, full->text + brief_length) ? TRUNCATION_SIMILARITY : 0;

	/* Two real words that differ by a letter are not a misspelling. */
	if (brief_length >= MIN_EDIT_SIMILARITY * full_length && !(brief->is_known && full->is_known))
		similarity = 1 - (double) varstr_levenshtein(brief->text, brief_length, full->text,
													 full_length, 1, 1, 1, true) /
							 pg_mbstrlen(full->text);
	if (similarity >= MIN_EDIT_SIMILARITY)
		return (float) Min(similarity, TRUNCATION_SIMILARITY);
	return !brief->is_known && is_contraction(brief->text, full->text) ? CONTRACTION_SIMILARITY : 0;
}

static WordSimilarity
compare_words(const WordEntry *a, const WordEntry *b)
{
	double meaning =
		a->meaning != NULL && b->meaning != NULL ? wu_palmer_similarity(a->meaning, b->meaning) : 0;

	/* WordNet has a sense for every letter and number, and for most pairs of letters. */
	if (meaning < MIN_WU_PALMER || strlen(a->text) < MIN_PART || strlen(b->text) < MIN_PART ||
		classify(a->text[0]) == LETTER_DIGIT)
		meaning = 0;
	return (WordSimilarity){spelling_similarity(a, b), (float) meaning};
}

/* The first word is the referring one. */
WordSimilarity
word_similarity(Vocabulary *vocabulary, Word a, Word b)
{
	Code fresh;
	Code pair;

	if (a == b)
		return (WordSimilarity){1, 0};
	if (dictionary_size(vocabulary->pairs) >= Min(MAX_PAIRS, *vocabulary->budget->max_memory))
		dictionary_recode(vocabulary->pairs, NULL, 0);

	fresh = dictionary_size(vocabulary->pairs) + 1;
	pair = dictionary_code_word(vocabulary->pairs, (uint64) a << 32 | b);
	if (pair == fresh)
	{
		vocabulary->similarities =
			budget_reserve(vocabulary->budget, vocabulary->similarities,
						   &vocabulary->similarities_capacity, pair + 1, sizeof(WordSimilarity));
		vocabulary->similarities[pair] =
			compare_words(&vocabulary->entries[a], &vocabulary->entries[b]);
	}
	return vocabulary->similarities[pair];
}
