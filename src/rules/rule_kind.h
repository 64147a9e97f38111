/*
 * rule_kind.h
 *	  What every kind of rule provides: a table of operations.
 *
 * A kind is one file that defines a RuleKind, and one line in the list in rule.c.  All other code
 * reaches it through rule.h, for a rule's text and fields, and through verifier.h, for whether rows
 * follow it.
 *
 * A RuleChecker holds one rule's counts.  It takes rows with signed copies, so the same code serves
 * one scan for cod3_check and a stream of changes for a watch.  Within a batch a delete may come
 * before its insert.  A verdict is asked for only between batches, when no count is negative.
 */
#ifndef COD3_RULE_KIND_H
#define COD3_RULE_KIND_H

#include "datatype/timestamp.h"

#include "rows/scope.h"
#include "support/budget.h"

typedef struct RuleKind RuleKind;

/* A kind that has more to say makes this the first member of a struct of its own. */
typedef struct Rule
{
	const RuleKind *kind;

	/*
	 * The FieldNames that it reads, each once.  A predicate reads its columns by itself, as a
	 * filter does.  Its rule's fields are only what is worth showing of a row, and a scope may lack
	 * them.
	 */
	List *fields;

	/* A rule that was parsed without a relation has only the SQL, until watch_bind_rule. */
	char *predicate_sql;
	Expr *predicate;

	List *baseline; /* C strings; see RuleKind.make_baseline */
} Rule;

/* See rule_syntax.h. */
typedef struct RuleParser
{
	Relation rel;	  /* or NULL, if the columns need not exist */
	const char *text; /* as the user wrote it */
	const char *hint; /* for a syntax error */

	/* The part of the text that is left to read.  An error points at its start. */
	const char *next;
	const char *end;
} RuleParser;

/* How a rule reads NULL; in the order of nulls_readings. */
typedef enum NullsReading
{
	NULLS_EQUAL,
	NULLS_DISTINCT,
	NULLS_IGNORE
} NullsReading;

#define NO_FILTER (-1)

typedef struct CheckOptions
{
	NullsReading nulls;
	double max_error;
	bool wants_evidence; /* if not, a kind need keep nothing for it */

	/*
	 * May counts go to temporary files?  Rows must then only be added, and within one transaction
	 * the checker must give its verdict or be discarded.  With "will_list", it must list too.
	 */
	bool may_spill;
	bool will_list;

	/* If not NIL, the expression to read in place of each of the rule's fields. */
	List *expressions;

	const FieldName *each; /* that of the scope, for a kind's SQL; checker_create sets it */
} CheckOptions;

/* The first member of its kind's struct.  It is freed with its budget. */
typedef struct RuleChecker
{
	const Rule *rule;
	CheckOptions options;
	Budget *budget;
	Scope *scope;
	int filter_position; /* in a row, of a value that must be true; or NO_FILTER */
	int64 rows_seen;	 /* before that filter */
	int first_extra;	 /* the index, among the scope's extras, of the first that its kind added */

	/* The rows that it never got, since its extras raised an error; see careful_checker.c. */
	int64 failed_rows;
	int64 failures; /* how often that number has changed */
	char *failure;	/* the message for one of them, or NULL */
} RuleChecker;

/* What a monitor knows at a publication, and a checker could not count from the rows. */
typedef struct MonitorFacts
{
	int64 rows;
	char *new_fields;	/* JSON: the paths and types that it has never seen before; or NULL */
	Bitmapset *attnums; /* of its columns */
} MonitorFacts;

#define NO_ROW_TO_CHECK "there is no row to check"

typedef struct Verdict
{
	bool known; /* if not, "holds" is NULL to users */
	bool holds;
	char *reason; /* NULL if it holds exactly */
	bool has_error;
	double error;
	char *evidence; /* JSON text, or NULL */
	TimestampTz since;

	/* The columns that the evidence may name, even once they have left the monitor. */
	Bitmapset *attnums;

	/* The rest is not stored. */
	int64 rows_checked;
	int64 violating_rows;
	const FieldName *absent_path; /* one of the rule's, in which no row has a value; or NULL */
	bool is_news;				  /* must listeners hear of it even if "holds" is as before? */
} Verdict;

/* Rows that break a rule together. */
typedef struct Violation
{
	char *lhs_values; /* JSON */
	char *rhs_counts; /* JSON, or NULL */
	int64 rows;
	char *query; /* or NULL if SQL cannot name the values safely */
} Violation;

typedef struct ViolationListing
{
	char *select;	  /* a violation's query, up to its WHERE */
	List *conditions; /* SQL that all the checked rows meet */
	bool all_offend;  /* is each group a violation, whether or not its rows conflict? */

	/* The violation lasts only for the call. */
	void (*visit)(void *arg, const Violation *violation);
	void *arg;
} ViolationListing;

struct RuleKind
{
	const char *examples; /* quoted, for the hint of a syntax error; or NULL */

	/* Is the text meant as a rule of this kind, well formed or not?  This raises no error. */
	bool (*recognizes)(const char *text);
	Rule *(*parse)(RuleParser *parser);

	/* The standard text, which is what is stored, and from which "parse" makes the same rule. */
	char *(*format)(const Rule *rule);
	void (*rename_column)(Rule *rule, const char *old_name, char *new_name);

	/*
	 * For a kind that reads inside arrays by itself, on a scope that has "each".  If the two do not
	 * go together, returns a hint on what to do instead.
	 */
	const char *(*refuses_each)(const Rule *rule, const Scope *scope);

	/*
	 * Sets up what follows the RuleChecker in a zeroed struct of "checker_size" bytes, and may add
	 * extras to its scope.  "accept" gets the rows that pass the filter, and may leak memory.  Each
	 * is NULL if it has nothing to do.
	 */
	Size checker_size;
	void (*start)(RuleChecker *checker);
	void (*accept)(RuleChecker *checker, Row *row, int64 copies);

	/*
	 * For a kind that keeps only some rows, after each batch.  If those no longer suffice, it
	 * forgets all its counts and returns true, and is then given all the rows again.
	 */
	bool (*start_over)(RuleChecker *checker);

	/*
	 * For a kind whose verdict depends on the time, which until this is called is that of "start".
	 * Returns whether the verdict has turned.  It is called between batches, and needs no catalog.
	 */
	bool (*follow_clock)(RuleChecker *checker, TimestampTz now);

	/* "facts" is NULL outside a monitor.  Evidence costs more, and is asked for after a verdict. */
	Verdict (*verdict)(RuleChecker *checker, const MonitorFacts *facts);
	char *(*evidence)(RuleChecker *checker, const MonitorFacts *facts);

	/* For a kind that can spill: closes its temporary files, if there will be no verdict. */
	void (*discard)(RuleChecker *checker);

	/*
	 * A cumulative kind judges by all that a monitor has seen, and not by the present rows alone.
	 * This completes each of its verdicts from the one before, which may be NULL.  Such a kind can
	 * only be watched, and takes neither a filter nor a max_error.  For other kinds this is NULL.
	 */
	void (*merge_verdict)(Verdict *verdict, const Verdict *previous);

	/*
	 * For a kind that compares the rows with those that there were when its watch was made.  This
	 * describes the rows that a checker has got, and the watch stores the result for its rule.
	 */
	List *(*make_baseline)(RuleChecker *checker);

	/*
	 * A SELECT of all the rows that break the rule, or else of those that its verdict rests on.  A
	 * kind that can only be watched has none.
	 */
	char *(*offending_rows_sql)(const Rule *rule, Relation rel, const CheckOptions *options,
								const Expr *filter);

	/*
	 * A kind that blames rows has one of these two.  If rows break the rule by themselves,
	 * "offence" is true for just those.  Otherwise "list_violations" visits the worst first, and
	 * leaves the checker unusable.
	 */
	Expr *(*offence)(const Rule *rule, Relation rel);
	void (*list_violations)(RuleChecker *checker, const ViolationListing *listing);

	/* No expression can reach a field in an element, so for such a rule these replace "offence". */
	bool (*element_offends)(const Rule *rule, const Scope *scope, Row *row);
	char *(*element_offence_sql)(const Rule *rule);
};

#endif
