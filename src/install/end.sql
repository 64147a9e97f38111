
DROP VIEW cod3.member;
DROP TABLE cod3.earlier_member;
