/*
 * discovery.h
 *	  An engine fed with a scope's rows.
 */
#ifndef COD3_DISCOVERY_H
#define COD3_DISCOVERY_H

#include "engine/engine.h"
#include "rows/answer.h"
#include "rows/encoder.h"

typedef struct DiscoveryOptions
{
	int max_lhs; /* MAX_FIELDS for no limit */
	bool distinct_nulls;
	bool dependencies;
	bool keys;
	double max_error;
	double min_support; /* only for a coded file */
	bool grouped;		/* may source_discover list the dependencies by left side alone? */
} DiscoveryOptions;

#define DISCOVERY_DEFAULTS \
	((DiscoveryOptions){.max_lhs = MAX_FIELDS, .dependencies = true, .keys = true})

typedef struct Discovery
{
	Budget *budget;
	Encoder *encoder;
	Engine *engine;
	int width;		   /* the engine's fields: the encoder's, and spare ones during a batch */
	uint64 generation; /* grows when the fields change */
	struct Pending *pending;
} Discovery;

/* Remembers a state of the answer.  All zero is a state that it never has. */
typedef struct AnswerMark
{
	uint64 generation;
	uint64 *versions; /* by right side */
} AnswerMark;

extern Engine *discovery_create_engine(Budget *budget, int nfields,
									   const DiscoveryOptions *options);
extern Discovery *discovery_create(Budget *budget, const Scope *scope,
								   const DiscoveryOptions *options);
extern RowSink discovery_sink(Discovery *discovery);
extern void discovery_append(Discovery *discovery, Row *input, int64 stamp);
extern void discovery_expire(Discovery *discovery, int64 floor);
extern void discovery_tidy(Discovery *discovery);
extern void discovery_close_batch(Discovery *discovery);
extern bool discovery_settle(Discovery *discovery);
extern List *discovery_fields(const Discovery *discovery);
extern Answer *discovery_answer(Discovery *discovery);

extern void discovery_mark(const Discovery *discovery, AnswerMark *mark);
extern bool discovery_has_changed(const Discovery *discovery, const AnswerMark *mark);
extern Answer *discovery_changes(Discovery *discovery, const AnswerMark *mark);
extern char *discovery_witness_json(const Discovery *discovery, int64 witness);

#endif
