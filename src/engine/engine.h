/*
 * engine.h
 *	  Coded rows in, minimal dependencies and keys out.
 *
 * The engine is plain C, and knows nothing of PostgreSQL.  A caller inserts and deletes rows in
 * any number and order, lets the engine settle, and reads the answer.  docs/engine.md explains
 * the method.
 */
#ifndef COD3_ENGINE_H
#define COD3_ENGINE_H

#include "clusters.h"
#include "engine_options.h"
#include "team.h"
#include "validation_graph.h"

typedef struct Engine Engine;

typedef enum EngineStatus
{
	ENGINE_SETTLED,
	ENGINE_TOO_MANY_RESULTS, /* there are more than max_results */
	ENGINE_MISSING_ROW		 /* a row was deleted more often than inserted */
} EngineStatus;

typedef struct EngineStats
{
	int64_t rows;
	size_t distinct_rows;
	size_t dependencies;
	size_t keys;
	uint64_t cases[NUM_CASES];
	uint64_t searches; /* how often the whole answer was searched for */
	double progress;   /* of the current or last such search, from 0 to 1 */
} EngineStats;

/* The engine has no destructor: the host frees the blocks that it handed out. */
extern Engine *engine_create(const EngineHost *host, const EngineOptions *options);
extern void engine_set_team(Engine *engine, const Team *team);
extern void engine_set_fields(Engine *engine, int nfields, const int *sources);

extern void engine_reserve(Engine *engine, size_t count);
extern void engine_change(Engine *engine, const Code *row, int64_t copies);
extern void engine_change_many(Engine *engine, const Code *rows, const int64_t *copies,
							   size_t count);
extern void engine_tidy(Engine *engine, RecodeCallback recode, void *arg);
extern EngineStatus engine_settle(Engine *engine);
extern EngineStatus engine_settle_grouped(Engine *engine, const SetList **answer);

/* For rows that leave in the order in which they came. */
extern void engine_append(Engine *engine, const Code *row, int64_t stamp);
extern void engine_expect(const Engine *engine, const Code *row);
extern int64_t engine_recent_stamp(const Engine *engine, uint64_t count);
extern const Code *engine_expire(Engine *engine, int64_t floor);

/* For rows that the engine does not hold, and knows only by some of their agree sets. */
extern void engine_refute(Engine *engine, const FieldWord *agree);
extern void engine_keep_unrefuted(Engine *engine, const FieldWord *lhs, FieldWord *rhs);
extern EngineStatus engine_search(Engine *engine, size_t max_results);
extern const EngineOptions *engine_options(const Engine *engine);

/* For these two, a right side of options->nfields stands for the keys. */
extern const SetList *engine_left_sides(Engine *engine, int rhs);
extern uint64_t engine_version(const Engine *engine, int rhs);

#define NO_WITNESS (-1)

extern int64_t engine_find_witness(Engine *engine, const FieldWord *lhs, int rhs);
extern const Code *engine_witness_row(const Engine *engine, int64_t witness, bool younger);

extern EngineStats engine_stats(const Engine *engine);

#endif
