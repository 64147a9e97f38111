/*
 * transaction.h
 *	  Begins and commits a worker's transactions on the extension's tables, and logs their errors.
 */
#ifndef COD3_TRANSACTION_H
#define COD3_TRANSACTION_H

#include "extension.h"

extern bool worker_transaction_begin(Extension *extension);
extern void worker_transaction_commit(void);
extern void worker_log_error(ErrorData *error, uint32 *last);

#endif
