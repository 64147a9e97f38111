/*
 * words.c
 *	  Splits names into words, and compares words by spelling and by meaning.
 *
 * Names are cut at punctuation, digits and changes of case.  A piece that is no word, such as
 * NATIONKEY, is then cut into the fewest words that WordNet knows.  Words are kept in UTF-8
 * whatever the server's encoding, in lower case and without accents.
 */
#include "compat.h"

#include "words/letters.h"
#include "words/word_likeness.h"
#include "words/word_weights.h"
#include "words/wordnet_files.h"
#include "words/words.h"

/* The most pairs of words to remember, but no more than one for each kilobyte of the budget. */
#define MAX_PAIRS 200000

typedef struct WordEntry
{
	char *text;
	WordRole role;
	SpelledWord spelled;
	bool is_noun;
	Meaning *meaning; /* of a noun, once it has been compared */
} WordEntry;

struct Vocabulary
{
	Budget *budget;
	const WordNet *wordnet; /* or NULL */
	Dictionary *words;
	WordEntry *entries; /* by word */
	Size entries_capacity;

	/* The pieces of names that have been cut into words. */
	Dictionary *pieces;
	Words *cuts;
	Size cuts_capacity;

	/* The pairs of words that have been compared. */
	Dictionary *pairs;
	WordSimilarity *similarities;
	Size similarities_capacity;
};

/* The markers of IRIS-DS, and their other usual spellings in English and other languages. */
static const char *const key_markers[] = {"id",	 "key",	 "pk",	 "fk",	"sk",		  "ref",
										  "uid", "uuid", "guid", "oid", "identifier", NULL};
static const char *const label_markers[] = {
	"code", "cd",	"no",  "nr",  "num",	"number", "index", "idx",  "cod",  "codigo", "codice",
	"kod",	"kode", "код", "nro", "numero", "nummer", "номер", "编号", "番号", "번호",	 NULL};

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
		.pieces = dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL),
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

/* Writes the singular, of at most MAX_WORD_LENGTH bytes. */
static void
make_singular(const Vocabulary *vocabulary, const char *text, char *singular)
{
	/* The first that fits, unless a later one gives a noun. */
	static const char *const endings[][2] = {{"ss", "ss"}, {"us", "us"},   {"is", "is"},
											 {"ies", "y"}, {"sses", "ss"}, {"tuses", "tus"},
											 {"xes", "x"}, {"ches", "ch"}, {"shes", "sh"},
											 {"s", ""},	   {"es", ""}};
	bool fitted = false;

	strlcpy(singular, strcmp(text, "people") == 0 ? "person" : text, MAX_WORD_LENGTH + 1);
	if (vocabulary->wordnet != NULL && !is_noun(vocabulary, text))
	{
		TextSpan irregular = wordnet_irregular_singular(vocabulary->wordnet, text);

		if (irregular.at < irregular.end && text[strlen(text) - 1] != 's')
			snprintf(singular, MAX_WORD_LENGTH + 1, "%.*s",
					 (int) Min(irregular.end - irregular.at, MAX_WORD_LENGTH), irregular.at);
	}
	for (size_t i = 0; i < lengthof(endings) && strlen(text) > 2; i++)
	{
		char candidate[MAX_WORD_LENGTH + 1];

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
	char singular[MAX_WORD_LENGTH + 1];

	if (vocabulary->wordnet == NULL)
		return false;
	make_singular(vocabulary, text, singular);
	return is_noun(vocabulary, singular) ||
		   wordnet_lists(vocabulary->wordnet, WORDNET_VERBS, text) ||
		   wordnet_lists(vocabulary->wordnet, WORDNET_ADJECTIVES, text);
}

static SpelledWord
spell(const Vocabulary *vocabulary, const char *text)
{
	int size = (int) strlen(text);
	pg_wchar *letters = budget_resize(vocabulary->budget, NULL, (size + 1) * sizeof(pg_wchar));

	return (SpelledWord){letters, pg_encoding_mb2wchar_with_len(PG_UTF8, text, letters, size),
						 is_known(vocabulary, text)};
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
						 role_of(text, strlen(text)), spell(vocabulary, text),
						 is_noun(vocabulary, text)};
	return word;
}

/* A name with too many words keeps its first ones and its last. */
static void
append_word(Words *words, Word word)
{
	words->count = Min(words->count + 1, MAX_WORDS);
	words->words[words->count - 1] = word;
}

static void
add_word(Vocabulary *vocabulary, Words *words, const char *text, size_t length)
{
	char plural[MAX_WORD_LENGTH + 1];
	char singular[MAX_WORD_LENGTH + 1];

	strlcpy(plural, text, length + 1);
	make_singular(vocabulary, plural, singular);
	append_word(words, intern(vocabulary, singular));

	/* Not every word that ends in "s" is a plural: "series" is not, nor is "adres". */
	if (!isdigit((unsigned char) *text))
		words->plural = strcmp(plural, singular) != 0 && !is_noun(vocabulary, plural) &&
						(vocabulary->wordnet == NULL || is_noun(vocabulary, singular));
}

static bool
is_part(const Vocabulary *vocabulary, const char *text, int length, bool at_edge)
{
	char part[MAX_WORD_LENGTH + 1];

	if (at_edge && role_of(text, length) != ROLE_CONTENT)
		return true;
	strlcpy(part, text, length + 1);
	return length >= MIN_WORD_LENGTH && is_known(vocabulary, part);
}

/* Any other word counts as the longest. */
static int
marker_length(const char *text, int length)
{
	return role_of(text, length) != ROLE_CONTENT ? length : MAX_WORD_LENGTH;
}

/*
 * Adds the fewest known words that make up the piece, if there are such.  Of equally few, those
 * that end in the shortest marker win: MODELID is no "mode lid", and LOGOID no "log oid".
 */
static bool
add_known_parts(Vocabulary *vocabulary, Words *words, const char *piece, int length)
{
	int nparts[MAX_WORD_LENGTH + 1]; /* from each place to the end; -1 if there is no way */
	int next[MAX_WORD_LENGTH + 1] = {0};
	int tail[MAX_WORD_LENGTH + 1] = {0}; /* the marker_length of the last of those */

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
	if (nparts[0] < 0 || (nparts[0] > 2 && length < nparts[0] * (MIN_WORD_LENGTH + 1)))
		return false;
	for (int start = 0; start < length; start = next[start])
		add_word(vocabulary, words, piece + start, next[start] - start);
	return true;
}

/* The length of the marker that ends an unknown piece such as CUSTKEY, or 0. */
static int
trailing_marker(const Vocabulary *vocabulary, const char *piece, int length)
{
	/* Only WordNet can tell a stem of two letters, as in CGID, from a word such as "grid". */
	if (length == MIN_WORD_LENGTH + 1 && vocabulary->wordnet != NULL && ends_with(piece, "id"))
		return 2;

	/* WordNet has few participles, by which CREATEDBY could be cut. */
	if (ends_with(piece, "edby"))
		return 2;
	for (int start = MIN_WORD_LENGTH; start < length - 1; start++)
	{
		WordRole role = role_of(piece + start, length - start);

		/* Short words such as "valid" end in a marker by chance, which only WordNet can tell. */
		if ((role == ROLE_KEY || role == ROLE_LABEL) &&
			(length > MIN_WORD_LENGTH + 2 || (role == ROLE_KEY && vocabulary->wordnet != NULL)))
			return length - start;
	}
	return 0;
}

/* The same for the front of IDCLIENTE or CODPOSTAL.  Too many words begin with "no" or "ref". */
static int
leading_marker(const char *piece, int length)
{
	for (int end = length - MIN_WORD_LENGTH - 1; end >= MIN_WORD_LENGTH; end--)
		if (role_of(piece, end) == ROLE_LABEL)
			return end;
	return length > MIN_WORD_LENGTH + 2 && strncmp(piece, "id", 2) == 0 ? 2 : 0;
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

/* Writes as many letters as a word may have, in UTF-8, and returns their bytes. */
static int
write_piece(const Letter *letters, int nletters, char *piece)
{
	int length = 0;

	for (int i = 0; i < nletters; i++)
	{
		int size =
			pg_utf_mblen(unicode_to_utf8(letters[i].plain, (unsigned char *) piece + length));

		if (length + size > MAX_WORD_LENGTH)
			break;
		length += size;
	}
	piece[length] = '\0';
	return length;
}

static Words
cut_piece(Vocabulary *vocabulary, const char *piece, int length)
{
	Words words = {0};

	if (role_of(piece, length) != ROLE_CONTENT || is_known(vocabulary, piece))
		add_word(vocabulary, &words, piece, length);
	else if (!add_known_parts(vocabulary, &words, piece, length))
		add_unknown(vocabulary, &words, piece, length);
	return words;
}

/* Names share most of their pieces, and cutting one takes many searches of WordNet. */
static void
add_piece(Vocabulary *vocabulary, Words *words, const Letter *letters, int nletters)
{
	char piece[MAX_WORD_LENGTH + MAX_MULTIBYTE_CHAR_LEN + 1];
	int length = write_piece(letters, nletters, piece);
	Code fresh = dictionary_size(vocabulary->pieces) + 1;
	Code code = dictionary_code_bytes(vocabulary->pieces, (Image){piece, length});
	const Words *cut;

	if (code == fresh)
	{
		vocabulary->cuts = budget_reserve(vocabulary->budget, vocabulary->cuts,
										  &vocabulary->cuts_capacity, code + 1, sizeof(Words));
		vocabulary->cuts[code] = cut_piece(vocabulary, piece, length);
	}
	cut = &vocabulary->cuts[code];
	for (int i = 0; i < cut->count; i++)
		append_word(words, cut->words[i]);
	if (!isdigit((unsigned char) *piece))
		words->plural = cut->plural;
}

static int
span_of(const Letter *letters, LetterSort sort)
{
	int length = 0;

	while (letters[length].sort == sort)
		length++;
	return length;
}

/* The length of the piece at the front of 12th, teamName, HTTPServer, IDs or IDwinner. */
static int
piece_length(const Letter *letters)
{
	int capitals = span_of(letters, LETTER_UPPER);
	int rest = span_of(letters + capitals, LETTER_LOWER);
	char front[MAX_WORD_LENGTH + MAX_MULTIBYTE_CHAR_LEN + 1];

	if (capitals + rest == 0)
		return span_of(letters, letters->sort);
	if (capitals <= 1 || rest == 0 || (rest == 1 && letters[capitals].plain == 's'))
		return capitals + rest;
	return role_of(front, write_piece(letters, capitals, front)) != ROLE_CONTENT ? capitals
																				 : capitals - 1;
}

Words
vocabulary_split(Vocabulary *vocabulary, const char *name)
{
	Letters text;
	Words words = {0};

	budget_poll(vocabulary->budget);
	read_letters(name, &text);
	for (const Letter *at = text.letters; at->plain != 0;)
	{
		int length = at->sort != LETTER_NONE ? piece_length(at) : 0;

		if (length > 0)
			add_piece(vocabulary, &words, at, length);
		at += Max(length, 1);
	}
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

/* The list ends with NULL. */
bool
word_is_among(const Vocabulary *vocabulary, Word word, const char *const *list)
{
	const char *text = word_text(vocabulary, word);

	return is_listed(list, text, strlen(text));
}

bool
word_is_person(const Vocabulary *vocabulary, Word word)
{
	const WordEntry *entry = &vocabulary->entries[word];

	return entry->is_noun && wordnet_is_person(vocabulary->wordnet, entry->text);
}

static const Meaning *
meaning_of(const Vocabulary *vocabulary, WordEntry *noun)
{
	if (noun->meaning == NULL)
	{
		noun->meaning = MemoryContextAlloc(vocabulary->budget->context, sizeof(Meaning));
		wordnet_meaning(vocabulary->wordnet, noun->text, noun->meaning);
	}
	return noun->meaning;
}

static WordSimilarity
compare_words(const Vocabulary *vocabulary, WordEntry *a, WordEntry *b)
{
	double meaning = a->is_noun && b->is_noun ? wu_palmer_similarity(meaning_of(vocabulary, a),
																	 meaning_of(vocabulary, b))
											  : 0;

	/* WordNet has a sense for every letter and number, and for most pairs of letters. */
	if (meaning < MIN_WU_PALMER || strlen(a->text) < MIN_WORD_LENGTH ||
		strlen(b->text) < MIN_WORD_LENGTH || isdigit((unsigned char) a->text[0]))
		meaning = 0;
	return (WordSimilarity){spelling_similarity(&a->spelled, &b->spelled), (float) meaning};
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
			compare_words(vocabulary, &vocabulary->entries[a], &vocabulary->entries[b]);
	}
	return vocabulary->similarities[pair];
}
