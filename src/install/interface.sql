
-- The files of src/api follow.  An update runs them too, so each of their statements must replace
-- what is there and keep its privileges.  None may name an operator or an unqualified function.
CALL cod3.use_extension_schema();
