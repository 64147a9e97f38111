/*
 * name_meaning.c
 *	  What the names of fields and tables say, and how alike they are.
 */
#include "compat.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "words/name_meaning.h"
#include "words/word_likeness.h"
#include "words/word_weights.h"

/* The most bytes that may follow a word inside a compound. */
#define MAX_JOINT 2

static Words
content_words(const Vocabulary *vocabulary, const Words *words, int first)
{
	Words content = {0};

	for (int i = first; i < words->count; i++)
		if (word_role(vocabulary, words->words[i]) == ROLE_CONTENT)
			content.words[content.count++] = words->words[i];
	return content;
}

Words
name_table(Vocabulary *vocabulary, const char *name)
{
	Words words = vocabulary_split(vocabulary, name);

	return content_words(vocabulary, &words, 0);
}

/* Is it a table of people in general, to which an author or an owner may refer? */
bool
names_people(const Vocabulary *vocabulary, const Words *table)
{
	static const char *const people[] = {"user", "person", "employee", "staff", NULL};

	return table->count > 0 && word_is_among(vocabulary, table->words[table->count - 1], people);
}

/* Is it a table of any sort of persons, such as members or doctors? */
bool
names_persons(const Vocabulary *vocabulary, const Words *table)
{
	return table->count > 0 && word_is_person(vocabulary, table->words[table->count - 1]);
}

bool
words_have(const Words *words, Word word)
{
	for (int i = 0; i < words->count; i++)
		if (words->words[i] == word)
			return true;
	return false;
}

bool
words_include(const Words *whole, const Words *part)
{
	for (int i = 0; i < part->count; i++)
		if (!words_have(whole, part->words[i]))
			return false;
	return part->count > 0;
}

/* The words of "a" that "b" lacks, and then those of "b", as far as there is room. */
Words
words_join(const Words *a, const Words *b)
{
	Words joined = {0};

	for (int i = 0; i < a->count && joined.count + b->count < MAX_WORDS; i++)
		if (!words_have(b, a->words[i]))
			joined.words[joined.count++] = a->words[i];
	memcpy(&joined.words[joined.count], b->words, b->count * sizeof(Word));
	joined.count += b->count;
	return joined;
}

static bool
is_count(const Vocabulary *vocabulary, const Words *words)
{
	return words->plural ||
		   (words->count > 2 && word_role(vocabulary, words->words[0]) == ROLE_LABEL &&
			word_role(vocabulary, words->words[1]) == ROLE_PREPOSITION);
}

/* Many languages put the label first, as in cod_cliente.  In English that mostly makes a count. */
static bool
begins_with_label(const Vocabulary *vocabulary, const Words *words)
{
	const char *first = word_text(vocabulary, words->words[0]);

	return !is_count(vocabulary, words) && strcmp(first, "no") != 0 && strcmp(first, "num") != 0 &&
		   strcmp(first, "number") != 0;
}

static void
find_marker(const Vocabulary *vocabulary, const Words *words, Naming *naming)
{
	for (int i = 0; i < words->count; i++)
	{
		WordRole role = word_role(vocabulary, words->words[i]);
		bool last = i == words->count - 1;

		if (role == ROLE_CONTENT || (role == ROLE_PREPOSITION && (!last || i == 0)))
			continue;
		naming->affixed |= role != ROLE_PREPOSITION && (i == 0 || last);

		if ((role != ROLE_LABEL || i > 0 || last || begins_with_label(vocabulary, words)) &&
			naming->role != ROLE_KEY)
		{
			naming->marker = words->words[i];
			naming->role = role;
		}
	}
}

/* In a database, parents and children are mostly the nodes of a tree. */
static bool
is_personal(const Vocabulary *vocabulary, const Words *words)
{
	int last = words->count - 1;
	const char *text;

	if (last < 0)
		return false;
	while (last > 0 && word_role(vocabulary, words->words[last]) == ROLE_KEY)
		last--;
	text = word_text(vocabulary, words->words[last]);
	if (strcmp(text, "parent") == 0 || strcmp(text, "child") == 0)
		return false;
	return strcmp(text, "by") == 0 || word_is_person(vocabulary, words->words[last]);
}

/* Is the one word the initials of a name, as CA is of customer_accounts? */
static bool
is_initials(const Vocabulary *vocabulary, const Words *word, const Words *name)
{
	const char *letters = word->count == 1 ? word_text(vocabulary, word->words[0]) : NULL;

	if (letters == NULL || strlen(letters) != (size_t) name->count)
		return false;
	for (int i = 0; i < name->count; i++)
		if (letters[i] != word_text(vocabulary, name->words[i])[0])
			return false;
	return true;
}

/* From 0 to 1: how far a name says that it identifies the rows of this table. */
double
name_ownership(Vocabulary *vocabulary, const Naming *naming, const Words *table)
{
	const Words *whole = &naming->variants[VARIANT_WHOLE];
	double best = 0;

	if (naming->variants[VARIANT_NESTED].count > 0)
		return 0;
	if (whole->count == 0 || is_initials(vocabulary, whole, table))
		return 1;
	for (NameVariant variant = VARIANT_WHOLE; variant <= VARIANT_UNPREFIXED; variant++)
	{
		NameSimilarity similarity = words_compare(vocabulary, &naming->variants[variant], table);

		if (!similarity.qualified)
			best = Max(best, similarity.strength);
	}
	return best;
}

Naming
name_interpret(Vocabulary *vocabulary, const NameInContext *field, const Words *table)
{
	Words words = vocabulary_split(vocabulary, field->name);
	Naming naming = {.variants[VARIANT_WHOLE] = content_words(vocabulary, &words, 0)};

	find_marker(vocabulary, &words, &naming);
	if (field->is_object_id)
		naming.role = ROLE_KEY;

	/* PID is not split like other names, since the same letters make words such as "bid". */
	if (naming.role == ROLE_CONTENT && strlen(field->name) == 3 &&
		pg_strcasecmp(field->name + 1, "id") == 0)
	{
		naming.role = ROLE_KEY;
		naming.affixed = true;
	}
	naming.counts =
		naming.role == ROLE_CONTENT && !field->is_member && is_count(vocabulary, &words);
	naming.affixed &= !naming.counts;
	naming.personal =
		(naming.role != ROLE_CONTENT || field->is_member) && is_personal(vocabulary, &words);
	naming.prefixed = field->has_shared_prefix;
	naming.variants[VARIANT_UNPREFIXED] = content_words(vocabulary, &words, naming.prefixed);

	if (field->outer_name != NULL)
	{
		Words context = name_table(vocabulary, field->outer_name);

		naming.variants[VARIANT_NESTED] =
			words_join(&context, &naming.variants[VARIANT_UNPREFIXED]);
	}
	naming.ownership = name_ownership(vocabulary, &naming, table);
	return naming;
}

/* The weights of the edges between two names' words, and the best way to pair those off. */
typedef struct Bigraph
{
	int nfrom;
	int nto;
	float weights[MAX_WORDS][MAX_WORDS];
} Bigraph;

typedef struct Matching
{
	double weight;
	uint32 from; /* the words that have a partner, as bits */
	uint32 to;
} Matching;

/* The heaviest way to go on from a matching of the words before "from".  Edges are mostly few. */
static Matching
best_matching(const Bigraph *graph, int from, Matching so_far)
{
	Matching best;

	if (from >= graph->nfrom)
		return so_far;
	CHECK_FOR_INTERRUPTS();
	best = best_matching(graph, from + 1, so_far);
	for (int to = 0; to < graph->nto; to++)
		if (graph->weights[from][to] > 0 && !(so_far.to & 1 << to))
		{
			Matching other =
				best_matching(graph, from + 1,
							  (Matching){so_far.weight + graph->weights[from][to],
										 so_far.from | 1 << from, so_far.to | 1 << to});

			if (other.weight > best.weight)
				best = other;
		}
	return best;
}

static double
fuzzy_jaccard(const Bigraph *graph, Matching matching)
{
	return matching.weight / (graph->nfrom + graph->nto - matching.weight);
}

/* The bit of the last word that is not a number. */
static uint32
head_bit(const Vocabulary *vocabulary, const Words *words)
{
	uint32 head = 1;

	for (int i = 1; i < Min(words->count, MAX_WORDS); i++)
		if (!isdigit((unsigned char) word_text(vocabulary, words->words[i])[0]))
			head = 1U << i;
	return head;
}

/* Are the names the same but for where their words are cut? */
static bool
run_together_equal(const Vocabulary *vocabulary, const Words *a, const Words *b)
{
	const char *left = "";
	const char *right = "";

	for (int i = 0, j = 0;; left++, right++)
	{
		if (*left == '\0' && i < a->count)
			left = word_text(vocabulary, a->words[i++]);
		if (*right == '\0' && j < b->count)
			right = word_text(vocabulary, b->words[j++]);
		if (*left != *right || *left == '\0')
			return *left == *right;
	}
}

/*
 * Is a word made of several others, as Kundenauftrag is of Kunde and Auftrag?  A few letters may
 * join them or make a plural.
 */
static bool
is_compound_of(const Vocabulary *vocabulary, const Words *compound, const Words *parts)
{
	const char *rest;

	if (compound->count > 1 || parts->count < 2)
		return false;
	rest = word_text(vocabulary, compound->words[0]);
	for (int i = 0; i < parts->count; i++)
	{
		const char *part = word_text(vocabulary, parts->words[i]);
		const char *found = i > 0 || *rest == *part ? strstr(rest, part) : NULL;

		if (found == NULL || found - rest > (i > 0 ? MAX_JOINT : 0) ||
			strlen(part) < MIN_WORD_LENGTH)
			return false;
		rest = found + strlen(part);
	}
	return strlen(rest) <= MAX_JOINT;
}

NameSimilarity
words_compare(Vocabulary *vocabulary, const Words *from, const Words *to)
{
	NameSimilarity similarity = {0};
	Bigraph spelling;
	Bigraph both;
	Matching matching;
	int npairs;

	if (from->count <= 0 || to->count <= 0)
		return similarity;
	if (run_together_equal(vocabulary, from, to))
		return (NameSimilarity){.syntactic = 1, .strength = 1};
	if (is_compound_of(vocabulary, from, to) || is_compound_of(vocabulary, to, from))
		return (NameSimilarity){
			.syntactic = TRUNCATION_SIMILARITY, .strength = TRUNCATION_SIMILARITY, .inexact = true};

	spelling.nfrom = both.nfrom = from->count;
	spelling.nto = both.nto = to->count;
	for (int i = 0; i < from->count; i++)
		for (int j = 0; j < to->count; j++)
		{
			WordSimilarity pair = word_similarity(vocabulary, from->words[i], to->words[j]);

			spelling.weights[i][j] = pair.spelling;
			both.weights[i][j] = Max(pair.spelling, (float) SYNONYM_WEIGHT * pair.meaning);
			similarity.semantic = Max(similarity.semantic, pair.meaning);
		}
	matching = best_matching(&both, 0, (Matching){0});
	if (matching.from == 0)
		return similarity;

	npairs = pg_popcount32(matching.from);
	similarity.syntactic = fuzzy_jaccard(&spelling, best_matching(&spelling, 0, (Matching){0}));
	similarity.qualified = npairs < from->count;
	similarity.partial = npairs < to->count;
	similarity.other_head = !(matching.from & head_bit(vocabulary, from));
	similarity.inexact = matching.weight < npairs;
	similarity.strength = matching.weight / npairs;
	if (similarity.qualified && similarity.partial)
		similarity.strength = PARTLY_SHARED * fuzzy_jaccard(&both, matching);
	else if (similarity.qualified)
		similarity.strength *= similarity.other_head ? HEAD_ADDED : ROLE_ADDED;
	else if (similarity.partial)
		similarity.strength *=
			matching.to & head_bit(vocabulary, to) ? QUALIFIER_LEFT_OUT : HEAD_LEFT_OUT;
	return similarity;
}
