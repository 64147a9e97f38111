/*
 * subtransaction.h
 *	  Keeps an error from ending the transaction.
 */
#ifndef COD3_SUBTRANSACTION_H
#define COD3_SUBTRANSACTION_H

extern ErrorData *subtransaction_try(void (*work)(void *arg), void *arg, MemoryContext for_error);
extern ErrorData *subtransaction_try_for_user(void (*work)(void *arg), void *arg);
extern bool is_interruption(const ErrorData *error);

#endif
