/*
 * coder.h
 *	  Gives the values of one field codes that are equal when GROUP BY says the values are.
 */
#ifndef COD3_CODER_H
#define COD3_CODER_H

#include "utils/jsonb.h"

#include "fields/dictionary.h"
#include "fields/document.h"
#include "fields/equality.h"
#include "fields/value.h"

/* The longest string that coder_expect_value takes, in bytes. */
#define MAX_EXPECTED_STRING 120

typedef struct Coder Coder;

/* Values of a column, none of them toasted.  RUN_SLACK bytes past the end of each are readable. */
typedef struct DatumRun
{
	Datum *values;
	bool *nulls;
} DatumRun;

extern Coder *coder_for_type(Budget *budget, Oid type, Oid collation);
extern Coder *coder_for_json(Budget *budget);
extern Coder *coder_like(Budget *budget, const Coder *model);
extern Oid coder_type(const Coder *coder);
extern void coder_free(Coder *coder);

/*
 * Neither takes a NULL, and both may leak into the current memory context.  A JSON value is a
 * scalar or a jbvBinary.
 */
extern void coder_expect_datum(const Coder *coder, Datum value);
extern bool coder_expect_value(Coder *coder, const Value *value);
extern Code coder_code_datum(Coder *coder, Datum value);
extern Code coder_code_json(Coder *coder, const JsonbValue *value);
extern Code coder_code_image(Coder *coder, ValueImage value);
extern Code coder_code_once(Coder *coder, uint64 holder, Datum datum, const JsonbValue *json);

/* Codes up to MAX_RUN_LENGTH values, some of which may be NULL.  It too may leak. */
extern void coder_code_run(Coder *coder, DatumRun run, int count, Code *codes);

/* None of these three takes NULL_CODE, and the first needs a transaction. */
extern char *coder_text(const Coder *coder, Code code, bool *is_json);
extern bool coder_is_string(const Coder *coder, Code code);
extern void coder_value(const Coder *coder, Code code, const ColumnType *type, Value *value);
extern void coder_append_member(StringInfo json, bool first, const char *name, const Coder *coder,
								Code code);
extern Dictionary *coder_dictionary(const Coder *coder);
extern Equality *coder_equality(Coder *coder);
extern ValueImage coder_image(const Coder *coder, Code code, uint64 *space);
extern JsonType coder_json_type(const Coder *coder, Code code);

/* These are only for the strings of a path, and for text, varchar and char.  They may leak. */
extern Image coder_string(const Coder *coder, Code code);
extern Code coder_code_string(Coder *coder, Image text);
extern Code coder_find_string(const Coder *coder, Image text);

#endif
