/*
 * wordnet.c
 *	  Looks words up in the files of WordNet 3, and measures how close two nouns are.
 *
 * Index files are sorted by their lines' first words, and a synset's number is the offset of its
 * line in the data file, so nothing is parsed until it is needed.
 */
#include <string.h>

#include "wordnet.h"

/* Senses come in order of frequency, and the rare ones make nearly everything a synonym. */
#define MAX_SENSES 3

/* WordNet's nouns are at most 20 deep.  These limits end the cycles of a damaged file. */
#define MAX_DISTANCE 32
#define MAX_VISITS 512

/* The number of the lexicographers' file noun.person. */
#define PERSON_FILE 18

typedef struct Climb
{
	TextSpan synsets;
	Meaning *meaning;
	int visits;
} Climb;

/* Takes the next word of a line.  It is empty at the line's end. */
static TextSpan
take_word(TextSpan *line)
{
	TextSpan word;

	while (line->at < line->end && *line->at == ' ')
		line->at++;
	word.at = line->at;
	while (line->at < line->end && *line->at != ' ' && *line->at != '\n' && *line->at != '\r')
		line->at++;
	word.end = line->at;
	return word;
}

static void
skip_words(TextSpan *line, uint64_t count)
{
	for (; count > 0; count--)
	{
		TextSpan word = take_word(line);

		if (word.at == word.end)
			return;
	}
}

/* Returns 0 for anything but a number. */
static uint32_t
take_number(TextSpan *line, uint32_t base)
{
	static const char digits[] = "0123456789abcdef";
	TextSpan word = take_word(line);
	uint32_t number = 0;

	for (; word.at < word.end; word.at++)
	{
		const char *digit = memchr(digits, *word.at, base);

		if (digit == NULL)
			return 0;
		number = number * base + (uint32_t) (digit - digits);
	}
	return number;
}

static int
compare_word(TextSpan span, const char *word)
{
	size_t length = strlen(word);
	size_t span_length = span.end - span.at;
	int order = memcmp(span.at, word, span_length < length ? span_length : length);

	return order != 0 ? order : (span_length > length) - (span_length < length);
}

/* Finds the line that starts with a word, and leaves in *rest what follows that word. */
static bool
find_line(TextSpan file, const char *word, TextSpan *rest)
{
	TextSpan range = file;

	while (range.at < range.end && word[0] != '\0')
	{
		const char *start = range.at + (range.end - range.at) / 2;
		const char *newline;
		int order;

		while (start > range.at && start[-1] != '\n')
			start--;
		*rest = (TextSpan){start, file.end};

		/* The lines of the licence, which come first, are indented. */
		order = *start == ' ' ? -1 : compare_word(take_word(rest), word);
		if (order == 0)
			return true;
		if (order > 0)
			range.end = start;
		else if ((newline = memchr(start, '\n', range.end - start)) != NULL)
			range.at = newline + 1;
		else
			break;
	}
	return false;
}

bool
wordnet_lists(const WordNet *wordnet, WordNetFile file, const char *word)
{
	TextSpan rest;

	return find_line(wordnet->files[file], word, &rest);
}

/* Gives "child" for "children".  The result is empty if the word is not such a plural. */
TextSpan
wordnet_irregular_singular(const WordNet *wordnet, const char *word)
{
	TextSpan rest;

	return find_line(wordnet->files[WORDNET_PLURALS], word, &rest) ? take_word(&rest)
																   : (TextSpan){word, word};
}

static void
add_concept(Meaning *meaning, Concept concept)
{
	Concept *concepts = meaning->concepts;
	int place = 0;

	while (place < meaning->count && concepts[place].synset < concept.synset)
		place++;
	if (place < meaning->count && concepts[place].synset == concept.synset)
	{
		if (concept.distance < concepts[place].distance)
		concepts[place].distance = concept.distance;
	}
	else if (meaning->count < MAX_CONCEPTS)
	{
		memmove(&concepts[place + 1], &concepts[place],
				(meaning->count++ - place) * sizeof(Concept));
		concepts[place] = concept;
	}
}

/* Finds the rest of a synset's line. */
static bool
find_synset(TextSpan file, uint32_t synset, TextSpan *rest)
{
	if (synset == 0 || synset >= (size_t) (file.end - file.at))
		return false;
	*rest = (TextSpan){file.at + synset, file.end};
	return take_number(rest, 10) == synset;
}

/* Adds a synset and all above it.  Returns its depth, or 0 if there is no such synset. */
static int
climb_from(Climb *climb, uint32_t synset, int distance)
{
	TextSpan line;
	int depth = 0;

	if (distance > MAX_DISTANCE || ++climb->visits > MAX_VISITS ||
		!find_synset(climb->synsets, synset, &line))
		return 0;

	/* Its file, its part of speech and its words come before its pointers. */
	skip_words(&line, 2);
	skip_words(&line, 2 * (uint64_t) take_number(&line, 16));
	for (uint32_t npointers = take_number(&line, 10); npointers > 0; npointers--)
	{
		TextSpan symbol = take_word(&line);
		uint32_t target = take_number(&line, 10);

		if (symbol.at == symbol.end)
			break;
		skip_words(&line, 2);
		if (*symbol.at == '@')
		{
			int above = climb_from(climb, target, distance + 1);

			depth = above > depth ? above : depth;
		}
	}
	add_concept(climb->meaning, (Concept){synset, (uint8_t) distance, (uint8_t) (depth + 1)});
	return depth + 1;
}

/* Returns how many senses a noun has, and their synsets as the rest of a line. */
static uint32_t
find_senses(const WordNet *wordnet, const char *noun, TextSpan *line)
{
	uint32_t nsenses;

	if (!find_line(wordnet->files[WORDNET_NOUNS], noun, line))
		return 0;
	skip_words(line, 1);
	nsenses = take_number(line, 10);
	skip_words(line, (uint64_t) take_number(line, 10) + 2);
	return nsenses;
}

/* The meaning has no concepts if the word is not a noun. */
void
wordnet_meaning(const WordNet *wordnet, const char *noun, Meaning *meaning)
{
	Climb climb = {wordnet->files[WORDNET_SYNSETS], meaning, 0};
	TextSpan line;
	uint32_t nsenses = find_senses(wordnet, noun, &line);

	meaning->count = 0;
	for (uint32_t sense = 0; sense < nsenses && sense < MAX_SENSES; sense++)
		climb_from(&climb, take_number(&line, 10), 0);
}

/* Is the noun's most frequent sense a kind of person? */
bool
wordnet_is_person(const WordNet *wordnet, const char *noun)
{
	TextSpan line;

	return find_senses(wordnet, noun, &line) > 0 &&
		   find_synset(wordnet->files[WORDNET_SYNSETS], take_number(&line, 10), &line) &&
		   take_number(&line, 10) == PERSON_FILE;
}

/* From 0 to 1, which means that the nouns share a sense. */
double
wu_palmer_similarity(const Meaning *a, const Meaning *b)
{
	double best = 0;

	for (int i = 0, j = 0; i < a->count && j < b->count;)
	{
		const Concept *left = &a->concepts[i];
		const Concept *right = &b->concepts[j];

		if (left->synset == right->synset)
		{
			double shared = left->depth + right->depth;
			double similarity = shared / (shared + left->distance + right->distance);

			best = similarity > best ? similarity : best;
		}
		i += left->synset <= right->synset;
		j += left->synset >= right->synset;
	}
	return best;
}
