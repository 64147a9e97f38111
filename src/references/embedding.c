/*
 * embedding.c
 *	  node2vec for small undirected graphs.  Plain C, and the same graph gives the same vectors.
 *
 * Second-order random walks (Grover and Leskovec, 2016) are fed to skip-gram with negative
 * sampling.  The largest graph takes a few milliseconds.
 */
#include <math.h>
#include <string.h>

#include "embedding.h"

#define SEED 3
#define WALK_LENGTH 30
#define WALKS_PER_NODE 4
#define WINDOW 2
#define NEGATIVE_SAMPLES 2
#define LEARNING_RATE 0.1f

/* The odds of a walk's next step: 1/p, 1 and 1/q for p = 1 and q = 2, which keeps it local. */
#define ODDS_BACK 2
#define ODDS_NEAR 2
#define ODDS_AWAY 1

typedef struct Training
{
	const Graph *graph;
	Embedding *nodes;
	Embedding contexts;
	uint64_t random;
	float rate;
} Training;

static uint32_t
random_below(Training *training, uint32_t bound)
{
	training->random = training->random * UINT64_C(6364136223846793005) + 1;
	return (uint32_t) ((training->random >> 32) * bound >> 32);
}

static int
next_node(Training *training, int previous, int current)
{
	const uint64_t *neighbours = training->graph->neighbours;
	int choices[MAX_NODES * ODDS_NEAR];
	int count = 0;

	for (uint64_t rest = neighbours[current]; rest != 0; rest &= rest - 1)
	{
		int node = __builtin_ctzll(rest);
		int odds = node == previous					  ? ODDS_BACK
				   : neighbours[previous] >> node & 1 ? ODDS_NEAR
													  : ODDS_AWAY;

		while (odds-- > 0)
			choices[count++] = node;
	}
	return count > 0 ? choices[random_below(training, count)] : current;
}

static float
dot(const float *a, const float *b)
{
	float sum = 0;

	for (int i = 0; i < DIMENSIONS; i++)
		sum += a[i] * b[i];
	return sum;
}

/* One step of gradient descent towards saying whether the two were seen together. */
static void
learn(Training *training, int node, int context, float together)
{
	float *restrict vector = training->nodes->vectors[node];
	float *restrict other = training->contexts.vectors[context];
	float product = dot(vector, other);

	/* A sigmoid without exp(), whose last digits differ between C libraries. */
	float step = training->rate * (together - (0.5f + 0.5f * product / (2 + fabsf(product))));

	for (int i = 0; i < DIMENSIONS; i++)
	{
		float before = vector[i];

		vector[i] += step * other[i];
		other[i] += step * before;
	}
}

static void
learn_from_walk(Training *training, int start)
{
	int walk[WALK_LENGTH] = {start};

	for (int i = 1; i < WALK_LENGTH; i++)
		walk[i] = next_node(training, walk[i > 1 ? i - 2 : 0], walk[i - 1]);
	for (int i = 0; i < WALK_LENGTH; i++)
	{
		for (int j = i - WINDOW; j <= i + WINDOW; j++)
			if (j >= 0 && j < WALK_LENGTH && j != i)
				learn(training, walk[i], walk[j], 1);
		for (int j = 0; j < NEGATIVE_SAMPLES * WINDOW; j++)
			learn(training, walk[i], (int) random_below(training, training->graph->nnodes), 0);
	}
}

void
embed_graph(const Graph *graph, Embedding *embedding)
{
	Training training = {.graph = graph, .nodes = embedding, .random = SEED};

	for (int node = 0; node < graph->nnodes; node++)
		for (int i = 0; i < DIMENSIONS; i++)
			embedding->vectors[node][i] = ((float) random_below(&training, 1000) - 500) / 5000;
	for (int round = 0; round < WALKS_PER_NODE; round++)
	{
		training.rate = LEARNING_RATE * (float) (WALKS_PER_NODE - round) / WALKS_PER_NODE;
		for (int node = 0; node < graph->nnodes; node++)
			learn_from_walk(&training, node);
	}
}

/* The cosine of two nodes' vectors. */
double
embedding_similarity(const Embedding *embedding, int a, int b)
{
	const float *left = embedding->vectors[a];
	const float *right = embedding->vectors[b];
	double lengths = sqrt((double) dot(left, left) * dot(right, right));

	return lengths > 0 ? dot(left, right) / lengths : 0;
}
