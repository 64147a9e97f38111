/*
 * profiles.c
 *	  The overseer's functions, from cod3_panes to cod3_summary.
 */
#include "compat.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "api/arguments.h"
#include "api/results.h"
#include "overseer/classifier.h"
#include "readers/slide_reader.h"

SQL_FUNCTION(cod3_panes);
SQL_FUNCTION(cod3_slides);
SQL_FUNCTION(cod3_profile);
SQL_FUNCTION(cod3_cluster_of);
SQL_FUNCTION(cod3_support);
SQL_FUNCTION(cod3_afds);
SQL_FUNCTION(cod3_queries);
SQL_FUNCTION(cod3_summary);

enum
{
	ARG_REL,
	ARG_MONITOR,
	ARG_AS_OF,
	ARG_MIN_STRENGTH
};

#define CLUSTER_OF_DOC 1
#define CLUSTER_OF_MONITOR 2

#define COLUMN_STRENGTH 2

static void
mention_gaps(const SlideRecord *record, Section section)
{
	if (section == SECTION_SUMMARY && record->lacking_capacity > 0)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("no query fits the state capacity"),
			errdetail("Each has more than the %lld groups that a pane may store.",
					  (long long) record->lacking_capacity),
			errhint(
				"cod3_queries() shows their sizes. Raise a monitor's \"state_capacity\", lower its \"group_size\", or name other \"mandatory\" fields."));
	if (section == SECTION_AFDS && record->omitted_dimensions > 0)
		ereport(NOTICE,
				errmsg_plural("strengths leave out the %d rarest dimension",
							  "strengths leave out the %d rarest dimensions",
							  record->omitted_dimensions, record->omitted_dimensions),
				errhint("To see them, leave out other fields with a monitor's \"exclude\"."));
}

static void
put_line(Results *results, Jsonb *line)
{
	TupleDesc descriptor = results->set->setDesc;

	for (int i = 0; i < descriptor->natts; i++)
	{
		const JsonbValue *value = line_value(line, i);

		results_put_nullable(
			results,
			value != NULL ? line_datum(value, TupleDescAttr(descriptor, i)->atttypid) : (Datum) 0,
			value == NULL);
	}
}

static Datum
return_section(FunctionCallInfo fcinfo, Section section)
{
	Results *results = results_begin(fcinfo, AS_DECLARED);
	double min_strength = section == SECTION_AFDS ? share_argument(fcinfo, ARG_MIN_STRENGTH, 0) : 0;
	bool has_as_of = has_argument(fcinfo, ARG_AS_OF);
	SlideRequest request = {relation_argument(fcinfo, ARG_REL),
							text_argument(fcinfo, ARG_MONITOR, NULL), section, has_as_of,
							time_argument(fcinfo, ARG_AS_OF, 0)};
	Source *source;
	const SlideRecord *record = read_slide_section(&request, &source);
	const char *cursor = record->sections[section];
	MemoryContext caller = MemoryContextSwitchTo(results->row_context);
	Jsonb *line;

	mention_gaps(record, section);
	while ((line = section_next_line(&cursor)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		if (min_strength == 0 || DatumGetFloat8(line_datum(line_value(line, COLUMN_STRENGTH),
														   FLOAT8OID)) >= min_strength)
			put_line(results, line);
		MemoryContextReset(results->row_context);
	}
	MemoryContextSwitchTo(caller);
	source_close(source);
	return (Datum) 0;
}

Datum
cod3_panes(PG_FUNCTION_ARGS)
{
	return return_section(fcinfo, SECTION_PANES);
}

Datum
cod3_slides(PG_FUNCTION_ARGS)
{
	return return_section(fcinfo, SECTION_SLIDES);
}

Datum
cod3_profile(PG_FUNCTION_ARGS)
{
	return return_section(fcinfo, SECTION_PROFILE);
}

Datum
cod3_support(PG_FUNCTION_ARGS)
{
	return return_section(fcinfo, SECTION_SUPPORT);
}

Datum
cod3_afds(PG_FUNCTION_ARGS)
{
	return return_section(fcinfo, SECTION_AFDS);
}

Datum
cod3_queries(PG_FUNCTION_ARGS)
{
	return return_section(fcinfo, SECTION_QUERIES);
}

Datum
cod3_summary(PG_FUNCTION_ARGS)
{
	return return_section(fcinfo, SECTION_SUMMARY);
}

typedef struct KeptClassifier
{
	Oid relid;
	char *monitor;
	Classifier *classifier;
} KeptClassifier;

/* The profiles that one call site has met.  PL/pgSQL keeps a call site for a whole transaction. */
typedef struct ClassifierCache
{
	MemoryContext context;
	TimestampTz statement_start;
	Oid user;
	List *kept;
} ClassifierCache;

static ClassifierCache *
current_cache(FmgrInfo *site)
{
	ClassifierCache *cache = site->fn_extra;

	if (cache == NULL)
	{
		cache = MemoryContextAllocZero(site->fn_mcxt, sizeof(ClassifierCache));
		cache->context =
			AllocSetContextCreate(site->fn_mcxt, "cod3 profiles", ALLOCSET_DEFAULT_SIZES);
		site->fn_extra = cache;
	}
	if (cache->statement_start != GetCurrentStatementStartTimestamp() || cache->user != GetUserId())
	{
		MemoryContextReset(cache->context);
		*cache =
			(ClassifierCache){cache->context, GetCurrentStatementStartTimestamp(), GetUserId()};
	}
	return cache;
}

static Classifier *
classifier_for(ClassifierCache *cache, Oid relid, const char *monitor)
{
	const SlideRecord *record;
	KeptClassifier *kept;
	MemoryContext caller;
	Source *source;
	ListCell *cell;

	foreach(cell, cache->kept)
	{
		kept = lfirst(cell);
		if (kept->relid == relid &&
			(kept->monitor == NULL || monitor == NULL ? kept->monitor == monitor
													  : strcmp(kept->monitor, monitor) == 0))
			return kept->classifier;
	}

	record = read_slide_section(&(SlideRequest){relid, monitor, SECTION_PROFILE}, &source);
	caller = MemoryContextSwitchTo(cache->context);
	kept = palloc(sizeof(KeptClassifier));
	*kept = (KeptClassifier){relid, monitor != NULL ? pstrdup(monitor) : NULL,
							 classifier_create(source->scope, record)};
	cache->kept = lappend(cache->kept, kept);
	MemoryContextSwitchTo(caller);
	source_close(source);
	return kept->classifier;
}

/* All rows of a statement are compared with the same profile. */
Datum
cod3_cluster_of(PG_FUNCTION_ARGS)
{
	Classifier *classifier;
	int number = 0;

	/* Making the classifier checks the extension's version, so each row need not. */
	require_argument(fcinfo, ARG_REL);
	classifier = classifier_for(current_cache(fcinfo->flinfo), PG_GETARG_OID(ARG_REL),
								text_argument(fcinfo, CLUSTER_OF_MONITOR, NULL));
	if (has_argument(fcinfo, CLUSTER_OF_DOC))
		number = classifier_nearest(classifier, PG_GETARG_JSONB_P(CLUSTER_OF_DOC));
	if (number == 0)
		PG_RETURN_NULL();
	PG_RETURN_INT32(number);
}
