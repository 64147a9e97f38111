/*
 * embedding.h
 *	  node2vec for small undirected graphs.  Plain C, and the same graph gives the same vectors.
 */
#ifndef COD3_EMBEDDING_H
#define COD3_EMBEDDING_H

#include <stdint.h>

#define MAX_NODES 64
#define DIMENSIONS 10

typedef struct Graph
{
	int nnodes;
	uint64_t neighbours[MAX_NODES]; /* as bits */
} Graph;

typedef struct Embedding
{
	float vectors[MAX_NODES][DIMENSIONS];
} Embedding;

static inline void
graph_connect(Graph *graph, int a, int b)
{
	graph->neighbours[a] |= UINT64_C(1) << b;
	graph->neighbours[b] |= UINT64_C(1) << a;
}

extern void embed_graph(const Graph *graph, Embedding *embedding);
extern double embedding_similarity(const Embedding *embedding, int a, int b);

#endif
