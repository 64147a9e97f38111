/*
 * property_graph.c
 *	  Builds the property graph of IRIS-DS for each candidate pair, and embeds it.
 *
 * There is a graph for each part of a key and each table that may refer to it.  Its nodes are
 * that part, the table's fields, the two tables' names and the types.  A field is joined to its
 * table and its type, and to the key if their names are alike.
 *
 * That last edge is all that sets one field apart from another of its type, so the embedding
 * restates the comparison of names.  docs/measurements.md has the figures.
 */
#include "compat.h"

#include "references/embedding.h"
#include "references/name_evidence.h"
#include "references/property_graph.h"
#include "references/reference_weights.h"

/* The rest of a wide table's fields would all have the same neighbours as these. */
#define MAX_GRAPH_FIELDS 16

enum
{
	NODE_KEY,
	NODE_CANDIDATE,
	NODE_KEY_TABLE,
	NODE_TABLE,
	NODE_FIRST_TYPE,
	NODE_FIRST_FIELD = NODE_FIRST_TYPE + FAMILY_OTHER + 1
};

/* Many pairs have the same graph, so each is embedded once. */
typedef struct GraphCache
{
	Dictionary *graphs;
	double *similarities; /* by code */
	Size capacity;
} GraphCache;

/* A field's properties as a small number, by which the nodes are put in a standard order. */
static int
properties_of(Vocabulary *vocabulary, const Attribute *attribute, const KeyAliases *target)
{
	bool alike =
		attribute->family == target->part->family && attribute != target->part &&
		name_evidence(vocabulary, attribute, target).similarity.strength >= MIN_EDGE_STRENGTH;

	return (int) attribute->family * 2 + alike;
}

static void
connect_field(Graph *graph, int node, int properties)
{
	graph_connect(graph, node, NODE_TABLE);
	graph_connect(graph, node, NODE_FIRST_TYPE + properties / 2);
	if (properties % 2)
		graph_connect(graph, node, NODE_KEY);
}

static void
build_graph(Graph *graph, Vocabulary *vocabulary, const Attribute *from, const KeyAliases *target)
{
	const List *attributes = from->collection->attributes;
	int first = Max(0, from->number - MAX_GRAPH_FIELDS / 2);
	int counts[(FAMILY_OTHER + 1) * 2] = {0};

	*graph = (Graph){NODE_FIRST_FIELD};
	graph_connect(graph, NODE_KEY, NODE_KEY_TABLE);
	graph_connect(graph, NODE_KEY, NODE_FIRST_TYPE + target->part->family);
	connect_field(graph, NODE_CANDIDATE, properties_of(vocabulary, from, target));

	for (int i = first; i < Min(first + MAX_GRAPH_FIELDS, list_length(attributes)); i++)
		if (i != from->number)
			counts[properties_of(vocabulary, list_nth(attributes, i), target)]++;
	for (int properties = 0; properties < (int) lengthof(counts); properties++)
		while (counts[properties]-- > 0)
			connect_field(graph, graph->nnodes++, properties);
}

static double
similarity_in(Budget *budget, GraphCache *cache, const Graph *graph)
{
	Code fresh = dictionary_size(cache->graphs) + 1;
	Code code = dictionary_code_bytes(
		cache->graphs, (Image){(const char *) graph->neighbours, graph->nnodes * sizeof(uint64)});
	Embedding embedding;

	cache->similarities =
		budget_reserve(budget, cache->similarities, &cache->capacity, code + 1, sizeof(double));
	if (code != fresh)
		return cache->similarities[code];
	embed_graph(graph, &embedding);
	return cache->similarities[code] =
			   Max(0, embedding_similarity(&embedding, NODE_KEY, NODE_CANDIDATE));
}

/* Sets each reference's embedding to the mean over its parts. */
void
embed_references(Budget *budget, Vocabulary *vocabulary, const List *references)
{
	GraphCache cache = {dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL)};
	ListCell *cell;

	foreach(cell, references)
	{
		Reference *reference = lfirst(cell);

		reference->evidence.distance = 1;
		for (int part = 0; part < reference->key->size; part++)
		{
			KeyAliases target = key_aliases(reference->key, part);
			Graph graph;

			budget_poll(budget);
			build_graph(&graph, vocabulary, reference->from[part], &target);
			reference->evidence.distance -=
				similarity_in(budget, &cache, &graph) / reference->key->size;
		}
	}
	dictionary_free(cache.graphs);
}
