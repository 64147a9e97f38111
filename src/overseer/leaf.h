/*
 * leaf.h
 *	  One field's value in one row: hashing, comparing and writing it, without a dictionary.
 */
#ifndef COD3_LEAF_H
#define COD3_LEAF_H

#include "utils/jsonb.h"

#include "fields/dictionary.h"
#include "fields/document.h"
#include "fields/equality.h"
#include "overseer/measure.h"

typedef int FieldId;

/* How a column's values are compared and written.  A path has none. */
typedef struct LeafType LeafType;

/* Values are equal when GROUP BY says so, and then have the same hash. */
typedef struct LeafKey
{
	uint64 hash;
	Image image; /* its bytes are NULL until leaf_key has been called */
	EqualityMethod method;
} LeafKey;

typedef struct FieldLeaf
{
	FieldId field;
	JsonType kind; /* for a column, the nearest thing */
	LeafType *type;
	Datum value; /* a column's, or else a pointer to a JsonbValue */
	LeafKey key;
	uint64 word; /* the key's image may point here, so a leaf that has a key must not move */
} FieldLeaf;

extern LeafType *leaf_type_create(MemoryContext context, const ScopeColumn *column);
extern FieldLeaf leaf_of_column(FieldId field, LeafType *type, Datum value);
extern FieldLeaf leaf_of_path(FieldId field, const JsonbValue *value);
extern FieldLeaf leaf_of_wrapped_number(FieldId field, const JsonbValue *value);

/* These may leak into the current memory context. */
extern const LeafKey *leaf_key(FieldLeaf *leaf);
extern bool leaf_keys_equal(LeafType *type, const LeafKey *a, const LeafKey *b);
extern bool leaf_equals(FieldLeaf *leaf, const LeafKey *key);
extern Amount leaf_amount(const FieldLeaf *leaf);
extern void leaf_append_json(StringInfo json, const FieldLeaf *leaf);

#endif
