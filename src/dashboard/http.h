/*
 * http.h
 *	  Serves the page, and answers its queries.
 */
#ifndef COD3_DASHBOARD_HTTP_H
#define COD3_DASHBOARD_HTTP_H

#include "options.h"

extern void http_start(const ListenOptions *options);
extern void http_stop(void);

#endif
