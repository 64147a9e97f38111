/*
 * main.c
 *	  Tests the parts of src/keys that need no server: the cliff, node2vec and the WordNet reader.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "references/embedding.h"
#include "schema/cliff.h"
#include "words/wordnet.h"

#define LINE_LENGTH 100
#define MUTATIONS 50000

static int ntests;

static void
check(bool holds, const char *description)
{
	printf("%s %d - %s\n", holds ? "ok" : "not ok", ++ntests, description);
}

static void
test_cliff(void)
{
	check(scores_above_cliff((double[]){1.0, 0.6, 0.58, 0.39, 0.23, 0.1}, 6) == 1,
		  "the paper's Example 2");
	check(scores_above_cliff((double[]){0.9, 0.7, 0.6, 0.4}, 4) == 3, "of equal drops, the last");
	check(scores_above_cliff((double[]){0.5, 0.5}, 2) == 2, "equal scores have no cliff");
	check(scores_above_cliff(NULL, 0) == 0, "nor have none");
}

/* Two cliques of five, with one edge between them, and a node on its own. */
static void
test_embedding(void)
{
	Graph graph = {.nnodes = 11};
	Embedding first;
	Embedding second;
	bool apart = true;
	bool same = true;

	for (int a = 0; a < 10; a++)
		for (int b = a + 1; b < a / 5 * 5 + 5; b++)
			graph_connect(&graph, a, b);
	graph_connect(&graph, 4, 5);
	embed_graph(&graph, &first);
	embed_graph(&graph, &second);
	for (int near = 1; near < 4; near++)
		for (int far = 6; far < 11; far++)
			apart &= embedding_similarity(&first, 0, near) > embedding_similarity(&first, 0, far);
	for (int node = 0; node < graph.nnodes; node++)
		same &= embedding_similarity(&first, 0, node) == embedding_similarity(&second, 0, node);
	check(apart, "nodes are closest to their own clique");
	check(same, "the same graph gives the same vectors");
}

/* An exact copy on the heap, so that the sanitizer sees any read beyond it. */
static TextSpan
copy_of(const char *bytes, size_t length)
{
	char *copy = memcpy(malloc(length > 0 ? length : 1), bytes, length);

	return (TextSpan){copy, copy + length};
}

/* Synset number n * LINE_LENGTH is line n of the data file. */
static WordNet
make_wordnet(const char *index, const char *const *synsets)
{
	static const char plurals[] = "geese goose\nmice mouse\n";
	char data[16 * LINE_LENGTH + 1];
	size_t length = sprintf(data, "%-*s\n", LINE_LENGTH - 1, "  1 licence");

	for (; *synsets != NULL; synsets++)
		length += sprintf(data + length, "%08zu 03 n %-*s\n", length, LINE_LENGTH - 15, *synsets);
	return (WordNet){{copy_of(index, strlen(index)), copy_of(data, length),
					  copy_of(plurals, strlen(plurals)), copy_of("", 0), copy_of("", 0)}};
}

static WordNet
small_wordnet(void)
{
	return make_wordnet("  1 licence\n"
						"animal n 1 1 @ 1 0 00000200\n"
						"cat n 1 1 @ 1 0 00000400\n"
						"dog n 2 2 @ ~ 2 1 00000500 00000300\n"
						"hound n 1 1 @ 1 0 00000300\n"
						"stone n 1 1 @ 1 0 00000500",
						(const char *const[]){"01 thing 0 001 ~ 00000200 n 0000 | root",
											  "01 animal 0 001 @ 00000100 n 0000 | x",
											  "02 dog 0 hound 0 001 @ 00000200 n 0000 | x",
											  "01 cat 0 001 @i 00000200 n 0000 | x",
											  "02 stone 0 dog 1 001 @ 00000100 n 0000 | x", NULL});
}

static void
free_wordnet(WordNet *wordnet)
{
	for (int i = 0; i < NUM_WORDNET_FILES; i++)
		free((char *) wordnet->files[i].at);
}

static double
similarity(const WordNet *wordnet, const char *a, const char *b)
{
	Meaning left;
	Meaning right;

	wordnet_meaning(wordnet, a, &left);
	wordnet_meaning(wordnet, b, &right);
	return wu_palmer_similarity(&left, &right);
}

static void
test_wordnet(void)
{
	WordNet wordnet = small_wordnet();
	TextSpan mouse = wordnet_irregular_singular(&wordnet, "mice");
	char *file_number;

	check(wordnet_lists(&wordnet, WORDNET_NOUNS, "animal") &&
			  wordnet_lists(&wordnet, WORDNET_NOUNS, "stone"),
		  "the first and last words are found");
	check(!wordnet_lists(&wordnet, WORDNET_NOUNS, "do") &&
			  !wordnet_lists(&wordnet, WORDNET_NOUNS, "1") &&
			  !wordnet_lists(&wordnet, WORDNET_NOUNS, "") &&
			  !wordnet_lists(&wordnet, WORDNET_VERBS, "dog"),
		  "and nothing else");
	check(mouse.end - mouse.at == 5 && memcmp(mouse.at, "mouse", 5) == 0, "an irregular plural");
	check(similarity(&wordnet, "dog", "hound") == 1, "a shared sense is 1");
	check(fabs(similarity(&wordnet, "cat", "hound") - 2.0 * 2 / (3 + 3)) < 1e-9, "siblings");
	check(fabs(similarity(&wordnet, "cat", "stone") - 2.0 * 1 / (3 + 2)) < 1e-9,
		  "only the root in common");
	check(similarity(&wordnet, "cat", "unicorn") == 0, "an unknown word is 0");

	/* Moves the synset of hounds, which is the second sense of "dog", to the file of persons. */
	file_number = (char *) wordnet.files[WORDNET_SYNSETS].at + 300 + strlen("00000300 ");
	file_number[0] = '1';
	file_number[1] = '8';
	check(wordnet_is_person(&wordnet, "hound") && !wordnet_is_person(&wordnet, "dog") &&
			  !wordnet_is_person(&wordnet, "unicorn"),
		  "only a noun's first sense makes it a person");
	free_wordnet(&wordnet);
}

static void
test_damaged_wordnet(void)
{
	WordNet wordnet = make_wordnet(
		"cycle n 1 0 1 0 00000100\nfar n 1 0 1 0 99999999\nmany n 4294967295 4294967295 1 0 00000200\nwide n 1 0 1 0 00000200",
		(const char *const[]){"01 cycle 0 002 @ 00000100 n 0000 @ 00000100 n 0000",
							  "ffffffff wide 0 4294967295", NULL});

	check(similarity(&wordnet, "cycle", "cycle") == 1, "a branching cycle ends");
	check(similarity(&wordnet, "far", "far") == 0, "an offset beyond the file is no synset");
	check(similarity(&wordnet, "many", "wide") == 0, "counts beyond the line are harmless");
	free_wordnet(&wordnet);
}

static uint32_t
random_below(uint64_t *state, size_t bound)
{
	*state = *state * UINT64_C(6364136223846793005) + 1;
	return (uint32_t) ((*state >> 33) % bound);
}

static void
test_mutations(void)
{
	static const char bytes[] = "0123459f @\n\r\xff";
	uint64_t state = 1;
	bool in_range = true;

	for (int round = 0; round < MUTATIONS; round++)
	{
		WordNet wordnet = small_wordnet();
		TextSpan *file = &wordnet.files[random_below(&state, WORDNET_PLURALS + 1)];
		TextSpan whole = *file;
		size_t length = whole.end - whole.at;
		double result;

		for (uint32_t count = random_below(&state, 12); count > 0; count--)
			((char *) whole.at)[random_below(&state, length)] =
				bytes[random_below(&state, sizeof(bytes))];
		*file = copy_of(whole.at, round % 2 ? length : random_below(&state, length));
		free((char *) whole.at);

		wordnet_irregular_singular(&wordnet, "mice");
		wordnet_is_person(&wordnet, "dog");
		result = similarity(&wordnet, "dog", round % 3 ? "cat" : "stone");
		in_range &= result >= 0 && result <= 1;
		free_wordnet(&wordnet);
	}
	check(in_range, "mutated and truncated files give similarities from 0 to 1");
}

int
main(void)
{
	test_cliff();
	test_embedding();
	test_wordnet();
	test_damaged_wordnet();
	test_mutations();
	printf("1..%d\n", ntests);
	return 0;
}
