/*
 * repair.c
 *	  The names of the kinds of repair, which users see and the log stores.
 */
#include "compat.h"

#include "rules/repair.h"

const char *const repair_kind_names[NUM_REPAIR_KINDS + 1] = {
	[REPAIR_SPELLING] = "spelling",
	[REPAIR_FORMAT] = "format",
	[REPAIR_PLACEHOLDER] = "placeholder",
	[REPAIR_MISSING] = "missing",
	[REPAIR_VALUE] = "value",
};
