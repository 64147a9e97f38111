/*
 * session.h
 *	  Connects a background process to a database, under settings that it can work with.
 */
#ifndef COD3_SESSION_H
#define COD3_SESSION_H

extern void session_connect(Oid database);

#endif
