/*
 * equality.h
 *	  Says when two values are equal, as GROUP BY does.
 */
#ifndef COD3_EQUALITY_H
#define COD3_EQUALITY_H

#include <math.h>

#include "fmgr.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/jsonb.h"

#include "fields/image.h"

/* What a value's image holds, and how two images are compared. */
typedef enum EqualityMethod
{
	/* Equal only if identical; the image is a word of 64 bits. */
	EQUAL_BITS,
	EQUAL_FLOAT4,
	EQUAL_FLOAT8,

	/* Equal only if identical. */
	EQUAL_BYTES,		/* a varlena's contents, or a value of fixed length */
	EQUAL_PADDED,		/* the same without trailing spaces */
	EQUAL_AS_TEXT,		/* what a type that has no equality prints */
	EQUAL_JSON_BOOLEAN, /* "true" or "false" */

	/* Images that differ may be equal. */
	EQUAL_NUMERIC,		  /* a numeric's contents */
	EQUAL_JSON_CONTAINER, /* a jsonb's contents */
	EQUAL_BY_HASH,		  /* the whole datum, for the type's hash and equality functions */
	EQUAL_BY_SORT		  /* the whole datum, for the type's btree comparison */
} EqualityMethod;

/* The equality of one type under one collation. */
typedef struct Equality
{
	EqualityMethod method;
	Oid collation;
	int16 length;
	bool by_value;
	bool hash_is_extended; /* does the hash function take a seed, and give 64 bits? */
	FmgrInfo digest;	   /* the hash function, or else the output function */
	FmgrInfo compare;	   /* the equality or comparison function */
} Equality;

/*
 * A value in the form in which it is compared.  The values of a column all have its method.  A JSON
 * value has one for its JSON type, and equals none that has another.
 */
typedef struct ValueImage
{
	EqualityMethod method;
	Image image;
} ValueImage;

extern EqualityMethod equality_method(Oid type, Oid collation);
extern void equality_init(Equality *equality, MemoryContext context, Oid type, Oid collation,
						  bool wide_hash);

/* These may leak into the current memory context.  For JSON values "equality" is NULL. */
extern ValueImage datum_image(Equality *equality, Datum value, uint64 *space);
extern Datum value_image_datum(const Equality *equality, ValueImage value);
extern JsonbValue *value_image_json(ValueImage value, JsonbValue *json);
extern uint64 value_image_hash(Equality *equality, ValueImage value);
extern uint32 value_image_lookup_hash(Equality *equality, ValueImage value);
extern int value_images_compare(Equality *equality, ValueImage a, ValueImage b);

static inline bool
images_are_words(EqualityMethod method)
{
	return method <= EQUAL_FLOAT8;
}

/* Do equal values have identical images? */
static inline bool
images_are_canonical(EqualityMethod method)
{
	return method < EQUAL_NUMERIC;
}

/* The image of a datum for which that is a word. */
static inline uint64
datum_word(const Equality *equality, Datum value)
{
	float8 number;
	uint64 word;

	Assert(images_are_words(equality->method));

	/* A Datum's bits beyond the type's length are not dependable. */
	if (equality->method == EQUAL_BITS)
		return (uint64) value & (~UINT64CONST(0) >> (64 - 8 * equality->length));

	/* Zero has two signs and NaN many forms, but each is one value. */
	number = equality->method == EQUAL_FLOAT4 ? DatumGetFloat4(value) : DatumGetFloat8(value);
	number = isnan(number) ? get_float8_nan() : number == 0 ? 0 : number;
	memcpy(&word, &number, sizeof(word));
	return word;
}

/* The image of a datum under EQUAL_BYTES, EQUAL_PADDED or EQUAL_NUMERIC. */
static inline Image
datum_contents(const Equality *equality, Datum value)
{
	struct varlena *varlena = (struct varlena *) DatumGetPointer(value);
	Image image;

	if (equality->length > 0)
		return (Image){DatumGetPointer(value), equality->length};
	if (VARATT_IS_EXTERNAL(varlena) || VARATT_IS_COMPRESSED(varlena))
		varlena = pg_detoast_datum_packed(varlena);
	image = varlena_image(varlena);
	if (equality->method == EQUAL_PADDED)
		image.length = bpchartruelen(unconstify(char *, image.bytes), (int) image.length);
	return image;
}

/* For a JSON value other than null.  The image points into the document. */
static inline ValueImage
json_image(const JsonbValue *value)
{
	switch (value->type)
	{
		case jbvString:
			return (ValueImage){EQUAL_BYTES, {value->val.string.val, value->val.string.len}};
		case jbvNumeric:
			return (ValueImage){EQUAL_NUMERIC, varlena_image(value->val.numeric)};
		case jbvBool:
			return (ValueImage){EQUAL_JSON_BOOLEAN, value->val.boolean ? cstring_image("true")
																	   : cstring_image("false")};
		default:
			Assert(value->type == jbvBinary);
			return (ValueImage){EQUAL_JSON_CONTAINER,
								{(const char *) value->val.binary.data, value->val.binary.len}};
	}
}

#endif
