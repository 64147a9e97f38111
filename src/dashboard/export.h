/*
 * export.h
 *	  Writes the page with the answers to its queries inside it.
 */
#ifndef COD3_DASHBOARD_EXPORT_H
#define COD3_DASHBOARD_EXPORT_H

extern void export_snapshot(const char *path);

#endif
