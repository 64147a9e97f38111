/*
 * model.h
 *	  What is known about some tables, in the terms that every format of export needs.
 *
 * A model has only what the current user may read.  Its lists are in an order that depends on names
 * and rows alone, so the same database gives the same export.
 */
#ifndef COD3_MODEL_H
#define COD3_MODEL_H

#include "fields/path_tree.h"
#include "store/watch.h"

typedef struct ModelTable ModelTable;

/* In the order of authority. */
typedef enum Origin
{
	ORIGIN_DECLARED,
	ORIGIN_WATCHED,
	ORIGIN_FOUND
} Origin;

typedef enum LogicalType
{
	LOGICAL_STRING, /* also for whatever is none of the others */
	LOGICAL_INTEGER,
	LOGICAL_NUMBER,
	LOGICAL_BOOLEAN,
	LOGICAL_DATE,
	LOGICAL_TIME,
	LOGICAL_TIMESTAMP,
	LOGICAL_ARRAY,
	LOGICAL_OBJECT
} LogicalType;

/* What the rows show of a field.  Each text may be NULL. */
typedef struct FieldProfile
{
	int64 rows; /* that have a value other than a placeholder */
	int64 distinct;
	const char *hidden_type;
	const char *minimum;
	const char *maximum;
	const char *pattern;
	List *values; /* all of them, in order, if they are few and repeat; or NIL */
} FieldProfile;

/* A column, or a path in one. */
typedef struct ModelField
{
	char *name; /* as a rule has it */
	char *word; /* unique in its table; see unique_word.h */
	PathStep step;
	char *key;		  /* the column's name, or the path's last key; NULL for [*] and .* */
	char *comment;	  /* or NULL */
	const char *type; /* the column's, or the path's usual JSON type */
	LogicalType logical_type;
	Oid base_type;		   /* of a column; InvalidOid for a path */
	FieldProfile *profile; /* NULL if no rows were read, or it only has paths below it */
	struct ModelField *parent;
	List *children;
} ModelField;

/* The rules that other tools have a name for, and read as cod3 does.  They are all on columns. */
typedef enum RuleForm
{
	FORM_OTHER,
	FORM_NOT_NULL,
	FORM_UNIQUE,	  /* of one column, whose NULLs equal nothing */
	FORM_VALUES,	  /* one column has only values of a list, or NULL */
	FORM_FOREIGN_KEY, /* of one column, by plain equality, to a table of the model */
	FORM_ROW_COUNT
} RuleForm;

typedef struct ModelRule
{
	Origin origin;
	const char *name;	/* or NULL, if it is declared */
	const char *text;	/* as cod3_check takes it */
	const char *filter; /* or NULL.  With a monitor's too, unless it needs a watch. */
	NullsReading nulls;
	double max_error;
	Severity severity;
	const char *reason; /* or NULL */
	Rule *parsed;

	/* Why only a watch can judge it, as the end of a sentence; or NULL. */
	const char *needs_watch;

	RuleForm form;
	ModelField *column;						/* of any form but FORM_OTHER and FORM_ROW_COUNT */
	List *values;							/* of FORM_VALUES, as text */
	const struct ModelReference *reference; /* of FORM_FOREIGN_KEY */
} ModelRule;

typedef struct ModelReference
{
	Origin origin;
	ModelTable *child;
	ModelTable *parent;
	List *from; /* names of fields */
	List *to;
	const char *filter; /* that picks the referring rows, or NULL */
	bool is_plain;	  /* do all rows refer to all of the parent's, with their values as they are? */
	bool is_multiple; /* may one row refer many times, from an array or a map? */
	int64 orphans;	  /* 0 also if they were not counted */
} ModelReference;

struct ModelTable
{
	Oid relid;
	char *schema;
	char *name;
	char *sql;	 /* the qualified name */
	char *label; /* for people.  It has the schema if the tables are in several. */
	char *word;	 /* unique in the model */
	char *comment;
	bool is_view;
	List *columns; /* ModelFields */
	List *fields;  /* the same, each followed by its paths */

	int64 rows;		 /* that the profiles rest on, or -1 if none were read */
	bool is_sampled; /* are those only some? */

	List *identifier; /* ModelFields: the primary key, or else the best that the rows show */
	Origin identifier_origin;
	List *keys; /* lists of ModelFields that are unique, with the identifier among them */
	List *references;
	List *rules;
};

/* What takes scans, and so is gathered only for the formats that show it. */
#define MODEL_PROFILES 0x01	   /* paths, profiles, and the identifiers and references of the rows */
#define MODEL_SUGGESTIONS 0x02 /* rules for the tables that have no watch */

typedef struct Model
{
	Budget *budget; /* in whose context it lies */
	char *database;
	List *tables; /* by schema and name */
} Model;

extern ModelTable *model_find_table(const Model *model, Oid relid);
extern ModelField *model_find_field(const ModelTable *table, const char *name);
extern List *model_find_fields(const ModelTable *table, const List *names);
extern ModelReference *model_add_reference(ModelReference reference);
extern bool model_rule_is_absolute(const ModelRule *rule);
extern bool model_rule_is_structure(const ModelRule *rule);
extern bool model_requires(const ModelTable *table, const ModelField *field);
extern bool model_has_key_among(const ModelTable *table, const List *fields);
extern bool model_refers_with(const ModelTable *table, const ModelField *field);

#endif
