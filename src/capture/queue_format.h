/*
 * queue_format.h
 *	  The bytes of the rows of cod3.queue.
 *
 * A gap is a row without bytes.  A chunk that fits a row is just its records.  Any longer chunk,
 * and any copy of a value, is cut into parts, so that the queue never uses TOAST, which row
 * security would not hide.
 */
#ifndef COD3_QUEUE_FORMAT_H
#define COD3_QUEUE_FORMAT_H

#include "access/detoast.h"
#include "storage/itemptr.h"

/* A record is this, and then the tuple, padded to MAXALIGN. */
typedef struct RecordHeader
{
	Oid leaf;
	int32 length; /* of the tuple; negated if it was removed */
} RecordHeader;

#define RECORD_HEADER_SIZE MAXALIGN(sizeof(RecordHeader))
#define RECORD_SIZE(tuple) (RECORD_HEADER_SIZE + MAXALIGN((tuple)->t_len))

/* Names a TOASTed value. */
typedef struct ValueKey
{
	Oid toast_table;
	Oid value;
} ValueKey;

typedef enum PartKind
{
	PART_FIRST_OF_CHUNK,
	PART_FIRST_OF_VALUE,
	PART_LATER
} PartKind;

/* A part is this, and then its share of the bytes. */
typedef struct PartHeader
{
	Oid no_leaf; /* InvalidOid, which tells a part from a record */
	ValueKey key;
	uint16 kind;
	ItemPointerData next; /* invalid in the last part */
} PartHeader;

static inline ValueKey
value_key_of(Datum external)
{
	varatt_external pointer;

	VARATT_EXTERNAL_GET_POINTER(pointer, DatumGetPointer(external));
	return (ValueKey){pointer.va_toastrelid, pointer.va_valueid};
}

#endif
