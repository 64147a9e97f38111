/*
 * child_cursor.h
 *	  Steps through the children of a jsonb container.
 *
 * This is the innermost loop of all work on documents, so it reads containers as jsonb.h lays them
 * out.  A JsonbIterator would allocate for each container, and take two calls for each member.
 */
#ifndef COD3_CHILD_CURSOR_H
#define COD3_CHILD_CURSOR_H

#include "utils/jsonb.h"

#include "fields/image.h"

/* A place among a container's children.  Those of an object are its keys, and then its values. */
typedef struct ChildCursor
{
	const JEntry *entry;
	char *data;
	uint32 offset;
} ChildCursor;

/* Returns the bytes of the cursor's child, padding included, and moves on. */
static inline Image
next_bytes(ChildCursor *cursor)
{
	uint32 start = cursor->offset;
	JEntry entry = *cursor->entry++;

	JBE_ADVANCE_OFFSET(cursor->offset, entry);
	return (Image){cursor->data + start, cursor->offset - start};
}

static inline void
next_value(ChildCursor *cursor, JsonbValue *value)
{
	JEntry entry = *cursor->entry;
	char *start = cursor->data + cursor->offset;
	char *aligned = cursor->data + INTALIGN(cursor->offset);
	int length = (int) next_bytes(cursor).length;

	if (JBE_ISSTRING(entry))
	{
		value->type = jbvString;
		value->val.string.val = start;
		value->val.string.len = length;
	}
	else if (JBE_ISNUMERIC(entry))
	{
		value->type = jbvNumeric;
		value->val.numeric = (Numeric) aligned;
	}
	else if (JBE_ISCONTAINER(entry))
	{
		value->type = jbvBinary;
		value->val.binary.data = (JsonbContainer *) aligned;
		value->val.binary.len = length - (int) (aligned - start);
	}
	else
	{
		value->type = JBE_ISNULL(entry) ? jbvNull : jbvBool;
		value->val.boolean = JBE_ISBOOL_TRUE(entry);
	}
}

#endif
