-- Spaces, signs and units beyond ASCII are read alike in databases that are not UTF-8.
\set home :DBNAME
CREATE DATABASE values_win1252 ENCODING 'WIN1252' LOCALE 'C' TEMPLATE template0;
\c values_win1252
SET client_encoding = 'UTF8';
CREATE EXTENSION cod3;
SELECT concat_ws(' ', cod3_to_numeric(U&'\20131\00A0234,5\00A0€', 'decimal comma, thousands separators, in EUR'),
                 cod3_to_numeric('21°C', 'in degrees C'), cod3_to_text(U&'\00A0') IS NULL, cod3_to_numeric('5é') IS NULL)
       AS one_byte \gset
\c :home
DROP DATABASE values_win1252;

CREATE DATABASE values_euc_jp ENCODING 'EUC_JP' LOCALE 'C' TEMPLATE template0;
\c values_euc_jp
SET client_encoding = 'UTF8';
CREATE EXTENSION cod3;
SELECT concat_ws(' ', cod3_to_bigint('１２，３００円', 'thousands separators, in ￥'), cod3_to_text(U&'\3000') IS NULL,
                 cod3_to_bigint('5丁目') IS NULL) AS multibyte \gset
\c :home
DROP DATABASE values_euc_jp;

SELECT plan(2);
SELECT is(:'one_byte'::text, '-1234.5 21 t t', 'WIN1252');
SELECT is(:'multibyte'::text, '12300 t t', 'EUC_JP');
SELECT finish();
