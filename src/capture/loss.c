/*
 * loss.c
 *	  Tells users why changes were dropped.
 */
#include "compat.h"

#include "capture/loss.h"

static const struct
{
	const char *message;
	const char *hint;
} wordings[] = {
	[LOSS_QUEUE_FULL] = {"changes were dropped because the queue was full",
						 "If this recurs, raise \"cod3.max_queue_size\"."},
	[LOSS_LARGE_TRANSACTION] = {"changes were dropped because a transaction made too many",
								"If this recurs, raise \"cod3.max_queue_size\"."},
	[LOSS_QUEUE_LOCKED] = {"changes were dropped because the queue was locked",
						   "The table cod3.queue needs no VACUUM FULL or REINDEX."},
	[LOSS_QUEUE_ERROR] = {"changes were dropped because the queue could not be written",
						  "The server log has the error. A full disk is one cause."},
	[LOSS_OTHER_LIBRARY] = {"changes were dropped by a connection that cannot reach the worker",
							"Close the connections that are older than the last update of cod3."},
	[LOSS_INTERRUPTION] =
		{"changes were missed because capture was interrupted",
		 "If this recurs, raise \"cod3.max_queue_size\" or \"cod3.max_retained_wal\"."},
};

const char *
loss_message(Loss loss)
{
	Assert(loss != LOSS_NONE);
	return wordings[loss].message;
}

const char *
loss_hint(Loss loss)
{
	Assert(loss != LOSS_NONE);
	return wordings[loss].hint;
}
