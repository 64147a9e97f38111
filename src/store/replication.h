/*
 * replication.h
 *	  Keeps the private tables from troubling logical replication.
 */
#ifndef COD3_REPLICATION_H
#define COD3_REPLICATION_H

extern bool replication_report_publication(int level);

#endif
