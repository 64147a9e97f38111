
DROP PROCEDURE cod3.use_extension_schema();
DROP VIEW cod3.member;
DROP TABLE cod3.earlier_member;
