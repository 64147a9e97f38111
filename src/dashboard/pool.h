/*
 * pool.h
 *	  Connections to the database, shared by the threads that answer requests.
 */
#ifndef COD3_DASHBOARD_POOL_H
#define COD3_DASHBOARD_POOL_H

#include <libpq-fe.h>

#include "options.h"

extern void pool_open(const DatabaseOptions *options);
extern PGconn *pool_take(void);
extern void pool_give_back(PGconn *connection);
extern void pool_close(void);

#endif
