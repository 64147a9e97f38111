/*
 * encoder.h
 *	  Turns a scope's rows into rows of codes, one for each field.
 *
 * A field's place in a coded row is its number in the encoder's table.  So a new path takes the
 * next place, and only encoder_arrange moves or drops one.
 */
#ifndef COD3_ENCODER_H
#define COD3_ENCODER_H

#include "fields/coder.h"
#include "rows/column_reader.h"
#include "rows/leaves.h"

typedef struct CodedField
{
	TableField base; /* always named; only a path's values are counted */
	Coder *coder;
} CodedField;

typedef struct Encoder
{
	Budget *budget;
	const Scope *scope;
	LeafFinder *finder;
	FieldTable *table;
	CodedField **columns; /* the ordinary columns that are fields */
	int ncolumns;
	uint64 nrows; /* ever encoded */
	Code *row;	  /* MAX_FIELDS codes: the last row encoded, and then NULL_CODE */

	/* A caller that knows this sets it, so that their entries are fetched ahead. */
	bool has_large_dictionaries;

	/* See encoder_survey. */
	int64 *survey; /* by the number of a path, the rows that have a value */
	Size survey_capacity;
	int64 nsurveyed;
	double min_support;

	/*
	 * If set, this is asked before a path becomes a field.  It may not admit one that it refused.
	 */
	bool (*admits_path)(void *arg, const PathNode *path);
	void *admits_arg;
} Encoder;

extern Encoder *encoder_create(Budget *budget, const Scope *scope);
extern void encoder_survey(Encoder *encoder, Row *row);
extern void encoder_require_support(Encoder *encoder, double min_support);
extern const Code *encoder_encode(Encoder *encoder, Row *row, int64 copies);
extern void encoder_forget(Encoder *encoder, const Code *row);
extern Code **encoder_encode_batch(Encoder *encoder, const ColumnBatch *batch);
extern int *encoder_arrange(Encoder *encoder);
extern List *encoder_field_names(const Encoder *encoder);
extern int encoder_find(const Encoder *encoder, const FieldName *name);
extern void encoder_mention_absent_paths(const Encoder *encoder);

static inline int
encoder_width(const Encoder *encoder)
{
	return encoder->table->nfields;
}

static inline const TableField *
encoder_field(const Encoder *encoder, int field)
{
	return encoder->table->fields[field];
}

static inline FieldName
encoder_field_name(const Encoder *encoder, int field)
{
	return path_field_name(encoder_field(encoder, field)->path);
}

static inline Coder *
encoder_coder(const Encoder *encoder, int field)
{
	return ((const CodedField *) encoder_field(encoder, field))->coder;
}

/* A field's values have the codes from 1 to this. */
static inline Code
encoder_count_values(const Encoder *encoder, int field)
{
	return dictionary_size(coder_dictionary(encoder_coder(encoder, field)));
}

#endif
