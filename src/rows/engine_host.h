/*
 * engine_host.h
 *	  Lets the engine take its memory from a budget, and be cancelled through it.
 */
#ifndef COD3_ENGINE_HOST_H
#define COD3_ENGINE_HOST_H

#include "engine/runtime.h"
#include "support/budget.h"

extern EngineHost budget_engine_host(Budget *budget);

#endif
