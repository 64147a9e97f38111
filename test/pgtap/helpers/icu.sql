-- Sets has_icu.  From PostgreSQL 16 on, even a server without ICU lists one collation of that provider.
SELECT EXISTS (SELECT FROM pg_collation WHERE collname = 'und-x-icu') AS has_icu \gset
