\echo Use "CREATE EXTENSION cod3" to load this file. \quit
