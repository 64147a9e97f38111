/*
 * jinja.h
 *	  Keeps dbt from taking text for a template.
 */
#ifndef COD3_JINJA_H
#define COD3_JINJA_H

extern const char *jinja_text(const char *text);
extern bool jinja_is_inert(const char *text);

#endif
