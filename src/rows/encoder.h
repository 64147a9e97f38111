/*
 * encoder.h
 *	  Turns a scope's rows into rows of codes, one for each field.
 *
 * An ordinary column is always a field.  A path becomes one when a row first has a value there,
 * and takes the next number; encoder_arrange puts the fields in their proper order and drops the
 * paths that no row has any more.
 */
#ifndef COD3_ENCODER_H
#define COD3_ENCODER_H

#include "fields/coder.h"
#include "fields/path_tree.h"
#include "rows/scope.h"

typedef struct EncodedField
{
	int column;		 /* in the scope */
	PathNumber path; /* ROOT_PATH for an ordinary column */
	char *name;
	Coder *coder;
	int64 support; /* for a path, the rows that have a value */
} EncodedField;

typedef struct EncodedColumn EncodedColumn;

typedef struct Encoder
{
	Budget *budget;
	const Scope *scope;
	EncodedColumn *columns;
	EncodedField *fields;
	int nfields;
	Size capacity;
	uint64 nrows;  /* ever encoded */
	bool arranged; /* false if a path has come or gone since encoder_arrange */
	Code *row;	   /* MAX_FIELDS codes: the last row encoded, and then NULL_CODE */
} Encoder;

extern Encoder *encoder_create(Budget *budget, const Scope *scope);
extern void encoder_survey(Encoder *encoder, Row *row);
extern void encoder_require_support(Encoder *encoder, int64 nrows, double min_support);
extern const Code *encoder_encode(Encoder *encoder, Row *row, int64 copies);
extern int *encoder_arrange(Encoder *encoder);
extern void encoder_forget_stale_paths(Encoder *encoder);
extern int encoder_find(const Encoder *encoder, const FieldName *name);
extern FieldName encoder_field_name(const Encoder *encoder, int field);
extern void encoder_mention_absent_paths(const Encoder *encoder);

/* A field's values have the codes from 1 to this. */
static inline Code
encoder_count_values(const Encoder *encoder, int field)
{
	return dictionary_size(coder_dictionary(encoder->fields[field].coder));
}

#endif
