-- The reading of values: hidden types, formats and placeholders, by example.
\ir helpers/errors.sql
\ir helpers/values.sql
SELECT plan(157);

-- The strings of a field, set off by bars, and what they are read as.
SELECT is(ROW(r.hidden_type, r.format, array_to_string(r.typed, '|', ''))::text, ROW(c.hidden_type, c.format, c.typed)::text,
          strings)
FROM (VALUES
    ('1,5|-2,25|1.234,5', 'float', 'decimal comma, thousands separators', '1.5|-2.25|1234.5'),
    ('1,234|0,5', 'float', 'decimal comma', '1.234|0.5'),
    ('1,234|0.5', 'float', 'decimal point, thousands separators', '1234|0.5'),
    ('1.234|5.678.901', 'integer', 'decimal comma, thousands separators', '1234|5678901'),
    ('1,230|987', 'integer', 'thousands separators', '1230|987'),
    ('1.234|0.678|k.A.|:', 'float', 'decimal point', '1.234|0.678||'),
    ('12,34,567.50|1,000', 'float', 'decimal point, thousands separators', '1234567.50|1000'),
    (U&'1 234,5|1\00A0234|12\202F345\202F678', 'float', 'decimal comma, thousands separators', '1234.5|1234|12345678'),
    (U&'1''234.50|2\2019000', 'float', 'decimal point, thousands separators', '1234.50|2000'),
    ('$1,234|-$5|$-6|($7)|8 USD|9', 'integer', 'thousands separators, in $', '1234|-5|-6|-7|8|9'),
    ('1,50 €|€2|EUR 3,5', 'float', 'decimal comma, in EUR', '1.50|2|3.5'),
    ('12%|0.5 %|0', 'float', 'decimal point, in %', '12|0.5|0'),
    ('12.0 oz.|16 OZ|8 ounces', 'float', 'decimal point, in oz', '12.0|16|8'),
    (U&'\22125|\FF11\FF12|(3)|\00A07\00A0', 'integer', 'plain', '-5|12|-3|7'),
    ('1,5E+3|2,25', 'float', 'decimal comma', '1500|2.25'),
    ('+123456789|-5', 'integer', 'plain', '123456789|-5'),
    ('9.5|10.50|3.25', 'float', 'decimal point', '9.5|10.50|3.25'),
    ('7|99999999999999999999', 'integer', 'plain', '7|99999999999999999999'),
    ('Yes|no|N|1|unknown', 'boolean', 'plain', 'true|false|false|true|'),
    ('on|OFF', 'boolean', 'plain', 'true|false'),
    ('01/02/2024|31/01/2024|2024-03-04', 'date', 'day first', '2024-02-01|2024-01-31|2024-03-04'),
    ('01/02/2024|01/31/2024|0000-00-00', 'date', 'month first', '2024-01-02|2024-01-31|'),
    ('05/05/2024|1899-12-30', 'date', 'plain', '2024-05-05|1899-12-30'),
    ('9999-12-31|0001-01-01|2024-05-01', 'date', 'plain', '9999-12-31|0001-01-01|2024-05-01'),
    ('1/31/99 9:05 PM', 'timestamp', 'month first, two-digit years from 1970, UTC where no zone is given',
     '1999-01-31 21:05:00+00'),
    ('2024-05-01+02:00', 'timestamp', 'plain', '2024-04-30 22:00:00+00'),
    ('Sun Mar 09 2025 17:45:10 GMT+1000 (Australian Eastern Standard Time)', 'timestamp', 'plain',
     '2025-03-09 07:45:10+00'),
    ('2024-05-01T10:30:00Z|1714559400|0', 'timestamp', 'epoch seconds', '2024-05-01 10:30:00+00|2024-05-01 10:30:00+00|'),
    ('urn:uuid:A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11|{a0eebc999c0b4ef8bb6d6bb9bd380a11}', 'uuid', 'plain',
     'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'),
    ('{"a":1}| [2] |null', 'json', 'plain', '{"a": 1}|[2]|')
) AS c (strings, hidden_type, format, typed), reading_of(string_to_array(strings, '|')) AS r;

-- One odd value among 300 with three digits after their mark.
SELECT is(r.format, c.format, format('%s among numbers from %s, as %s', odd, first, template))
FROM (VALUES
    ('12,50', 1, 'FM99,999', 'thousands separators'),
    ('12,50', 1000, 'FM99,999', 'ambiguous: decimal comma or thousands separator'),
    ('12.50', 1, 'FM99"."999', 'ambiguous: decimal point or thousands separator'),
    ('$12,50', 1000, 'FM$99,999', 'thousands separators, in $'),
    ('$1,2500', 1000, 'FM$99,999', 'ambiguous: decimal comma or thousands separator'),
    ('1234,567', 1, 'FM99,999', 'ambiguous: decimal comma or thousands separator'),
    ('0,125', 1000, 'FM99,999', 'decimal comma'),
    ('0.125', 1000, 'FM99"."999', 'decimal point')
) AS c (odd, first, template, format),
    reading_of(array(SELECT ltrim(to_char(first + i * 37, template), '.') FROM generate_series(0, 299) i) || odd) AS r;

-- These stay text.
SELECT is(ROW(r.hidden_type, r.format, r.misfits, r.typed)::text,
          ROW(NULL, c.format, 0, string_to_array(strings, '|'))::text, strings)
FROM (VALUES
    ('01/02/2024|03/04/2024', 'ambiguous: day first or month first'),
    ('31/01/2024|01/31/2024', 'ambiguous: some day first, some month first'),
    ('17/06/09 20:10:40|17/06/10 01:00:00', 'ambiguous: day first or year first'),
    ('31/01/55|1/2/88', 'ambiguous: the century of two-digit years'),
    ('13/05/2567', 'ambiguous: years of another calendar, or codes'),
    ('1403/02/12', 'ambiguous: years of another calendar, or codes'),
    ('$1.234|$5.678', 'ambiguous: decimal point or thousands separator'),
    ('110 001|560 034', 'phone numbers or other codes'),
    ('2024-05-01 10:30 IST', 'ambiguous: the zone''s abbreviation'),
    ('1,234|5,678', 'ambiguous: decimal comma or thousands separator'),
    ('1.234|5.678', 'ambiguous: decimal point or thousands separator'),
    ('1.234|987', 'ambiguous: decimal point or thousands separator'),
    ('1.230|987', 'ambiguous: decimal point or thousands separator'),
    ('1.234 €', 'ambiguous: decimal point or thousands separator'),
    ('1.5|2,5', 'ambiguous: some decimal points, some decimal commas'),
    ('5 kg|5 lb', 'ambiguous: numbers in different units, or some without'),
    ('50%|0.5', 'ambiguous: numbers in different units, or some without'),
    ('1.9|1.10|2.0', 'ambiguous: versions or numbers'),
    ('12345|01907', 'codes with leading zeros'),
    ('+4930123456|4930123457', 'phone numbers or other codes'),
    ('555 123 456|555123457', 'phone numbers or other codes'),
    ('192.168.100.200|10.100.100.100', 'phone numbers or other codes'),
    ('1980s|1990s', 'phone numbers or other codes'),
    ('(1995)|(2001)', 'phone numbers or other codes'),
    ('2.0.1|1.10', NULL), ('10.0.0.1', NULL), ('555-1234', NULL), ('12A|14C', NULL), ('12 Elm', NULL), ('EUR123', NULL),
    ('1,23,4', NULL), ('$5 kg', NULL), ('(-5)', NULL), ('N|F', NULL), ('F', NULL), ('ON', NULL), ('NO', NULL), ('M|F', NULL), ('[INFO] [x]', NULL),
    ('{''a'': 1}', NULL), ('{1,2}', NULL)
) AS c (strings, format), reading_of(string_to_array(strings, '|')) AS r;

-- Long fields, and what a name adds.
SELECT is(concat_ws(', ', r.hidden_type, r.format, nullif(r.misfits, 0)), c.reading, format('%s: %s', name, expression))
FROM (VALUES
    ('v', $$CASE WHEN i <= 10 THEN 'x' ELSE i::text END$$, 'integer, plain, 10'),
    ('v', $$CASE WHEN i <= 11 THEN 'x' ELSE i::text END$$, ''),
    ('v', $$CASE i WHEN 200 THEN '01907' ELSE (10000 + i)::text END$$, 'codes with leading zeros'),
    ('v', $$CASE i WHEN 7 THEN '0.09%' ELSE '0.0' || i END$$, 'float, decimal point, 1'),
    ('v', $$CASE i WHEN 7 THEN '1,250' ELSE '0.' || 100 + i END$$, 'float, decimal point, 1'),
    ('v', $$CASE i WHEN 7 THEN '62.529' ELSE (i % 90)::text END$$, 'float, decimal point'),
    ('v', $$CASE i WHEN 7 THEN '2.0.1' ELSE '1.' || i % 10 END$$, 'ambiguous: versions or numbers'),
    ('v', $$CASE WHEN i < 5 THEN '1,2,3' WHEN i < 40 THEN '4,' || i ELSE i::text END$$, 'ambiguous: lists or numbers'),
    ('v', $$CASE i WHEN 7 THEN '1,2,3' ELSE '4,' || i END$$, 'float, decimal comma, 1'),
    ('v', $$CASE i WHEN 7 THEN 'M' ELSE 'F' END$$, ''),
    ('v', $$CASE i WHEN 200 THEN '13/01/2024' ELSE '01/02/2024' END$$, 'date, day first'),
    ('v', $$to_char(date '2024-01-01' + i, CASE i WHEN 20 THEN 'MM/DD/YYYY' ELSE 'DD/MM/YYYY' END)$$,
     'ambiguous: some day first, some month first'),
    ('v', $$CASE i WHEN 7 THEN '2023-02-30' ELSE '2023-02-28' END$$, 'date, plain, 1'),
    ('v', $$to_char(date '2024-01-01' + 3 * i, 'DD.MM.YY')$$, 'date, day first, two-digit years from 1970'),
    ('v', 'md5(i::text)', ''),
    ('row_guid', 'md5(i::text)', 'uuid, plain'),
    ('v', $$overlay(overlay(md5(i::text) PLACING '4' FROM 13) PLACING 'a' FROM 17)$$, 'uuid, plain'),
    ('v', '1714559400 + i * 5000', 'integer, plain'),
    ('account_id', '1714559400 + i * 5000', 'integer, plain'),
    ('created_by', '1714559400 + i * 5000', 'integer, plain'),
    ('createdAt', '1714559400 + i * 5000', 'timestamp, epoch seconds'),
    ('ts', $$1714559400.25 + i$$, 'timestamp, epoch seconds'),
    ('ts', $$CASE i WHEN 7 THEN 1714559400 ELSE 1714559400000 + i END$$, 'timestamp, epoch milliseconds, 1'),
    ('ts', '1714559400000000000 + i', 'timestamp, epoch nanoseconds'),
    ('time', 'i * 100', 'integer, plain'),
    ('v', '1714559400000 + i * 5000000::bigint', 'timestamp, epoch milliseconds'),
    ('barcode', '1714559400000 + i * 5000000::bigint', 'integer, plain'),
    ('v', '1714559400000 + i', 'integer, plain'),
    ('v', '1714559400000000000 + i * 5000000000000', 'integer, plain'),
    ('v', $$to_char(date '2024-01-01' + i, 'YYYYMMDD')$$, 'date, compact'),
    ('v', '20240100 + i', 'integer, plain'),
    ('v', '20240101 + i % 28', 'integer, plain'),
    ('ship_date', '20240101 + i % 28', 'date, compact'),
    ('v', $$to_char(timestamp '2024-01-01' + i * interval '25 h', 'YYYYMMDDHH24MI')$$,
     'timestamp, compact, UTC where no zone is given'),
    ('invoice_no', $$to_char(date '2024-01-01' + i, 'YYYYMMDD"01"')$$, 'integer, plain'),
    ('home_phone', '2125550000 + i', 'phone numbers or other codes'),
    ('phone_number_type_id', 'i', 'integer, plain'),
    ('app_version', $$'1.' || 11 + i % 8$$, 'ambiguous: versions or numbers')
) AS c (name, expression, reading), reading_of(series(expression), name) AS r;

-- Which markers are placeholders among other values.
SELECT is(array(SELECT marker FROM unnest(markers, r.typed[201:]) AS u (marker, typed) WHERE typed IS NOT NULL),
          c.kept, 'among ' || expression)
FROM (SELECT ARRAY['', ' ', U&'\00A0', 'N/A', 'n.a.', 'NULL', '\N', '#N/A', 'NaN', 'NA', 'nan', '-', '?', U&'\2014', 'None',
                   'unknown', 'false', 'Null']) AS m (markers),
     (VALUES ('i', '{}'::text[]), ($$date '2024-01-01' + i$$, '{}'), ($$lpad(i::text, 5, '0')$$, '{}'),
             ($$md5(i::text) || '@example.org'$$, '{"Null"}'),
             ($$('{Mild,Severe}'::text[])[1 + i % 2]$$, '{None,unknown,false,"Null"}'),
             ($$('{DE,US,FR}'::text[])[1 + i % 3]$$, '{NA,None,unknown,false,"Null"}'),
             ($$('{EMEA,APAC}'::text[])[1 + i % 2]$$, '{NA,None,unknown,false,"Null"}'),
             ($$('{JFK,LAX,2A9}'::text[])[1 + i % 3]$$, '{nan,None,unknown,false,"Null"}'),
             ($$'+'$$, '{-,?,—,None,unknown,false,"Null"}'), ('i % 2 = 0', '{false}')) AS c (expression, kept),
     reading_of(series(expression) || markers) AS r;
SELECT is((reading_of('{NA,NA,""}')).placeholders, 1::bigint, 'a marker with nothing else is a value');
SELECT is((reading_of(series('i % 2') || '{false}')).placeholders, 0::bigint, 'false among bits is no placeholder');

-- Other types than text, and documents.
CREATE TABLE stored AS
SELECT CASE i WHEN 1 THEN 'NaN' ELSE i / 4.0 END::float8 AS weight, 1714559400 + i AS created, 20240100 + i AS sold_on,
       jsonb_build_object('partner', CASE i WHEN 1 THEN 'false' ELSE '"Acme"' END::jsonb,
                          'price', CASE i WHEN 1 THEN '1.500' ELSE '"2,5"' END::jsonb,
                          'born', jsonb_build_object('$date', jsonb_build_object('$numberLong', (-1000 * i)::text)),
                          'id', jsonb_build_object('$oid', lpad('1', 24, '1'))) AS doc
FROM generate_series(1, 20) AS i;
CREATE FUNCTION first_of(expression text) RETURNS text LANGUAGE plpgsql SET timezone = UTC AS $$
DECLARE
    result text;
BEGIN
    EXECUTE format('SELECT %s FROM stored LIMIT 1', expression) INTO result;
    RETURN result;
END $$;
SELECT bag_eq($$SELECT field, hidden_type, placeholders::int, first_of(typed_expression) FROM cod3_schema('stored')$$,
              $$VALUES ('weight', NULL, 1, NULL), ('created', 'timestamp', 0, '2024-05-01 10:30:01+00'),
                       ('sold_on', 'date', 0, '2024-01-01'), ('doc.partner', NULL, 1, NULL), ('doc.price', 'float', 0, '1.500'),
                       ('doc.born."$date"."$numberLong"', 'timestamp', 0, '1969-12-31 23:59:59+00'),
                       ('doc.id."$oid"', NULL, 0, repeat('1', 24))$$, 'numbers, NaN, false and wrappers');

-- The functions themselves.
SET timezone = UTC;
SELECT is(first_of(call), result, call)
FROM (VALUES
    ($$cod3_to_bigint('9223372036854775807')$$, '9223372036854775807'), ($$cod3_to_bigint('9223372036854775808')$$, NULL),
    ($$cod3_to_bigint('-9,223,372,036,854,775,808', 'thousands separators')$$, '-9223372036854775808'),
    ($$cod3_to_bigint('7.0')$$, '7'), ($$cod3_to_bigint('7.5')$$, NULL), ($$cod3_to_bigint('1,234')$$, NULL),
    ($$cod3_to_bigint('{"$numberLong": "7"}'::jsonb)$$, '7'), ($$cod3_to_bigint('[7]'::jsonb)$$, NULL),
    ($$cod3_to_numeric('{"$numberDecimal": "1.50"}'::jsonb)$$, '1.50'), ($$cod3_to_numeric('1e99999')$$, NULL),
    ($$cod3_to_numeric('5 lb', 'in kg')$$, NULL), ($$cod3_to_numeric('5', 'in kg')$$, NULL),
    ($$cod3_to_date('01/02/2024')$$, NULL), ($$cod3_to_date('2023-02-30')$$, NULL), ($$cod3_to_date('2024-01-01 10:00')$$, NULL),
    ($$cod3_to_timestamptz('1714559400')$$, NULL), ($$cod3_to_timestamptz('5', 'epoch seconds')$$, NULL),
    ($$cod3_to_timestamptz('5', 'epoch seconds, of any year')$$, '1970-01-01 00:00:05+00'),
    ($$cod3_to_timestamptz('{"$date": 5000}'::jsonb)$$, '1970-01-01 00:00:05+00'),
    ($$cod3_to_jsonb(repeat('[', 100000) || repeat(']', 100000))$$, NULL),
    ($$jsonb_array_length(cod3_to_jsonb('["\u0000", "\ud800", 1e999999]'))$$, '3'),
    ($$cod3_to_uuid(repeat('1', 32))$$, NULL),
    ($$cod3_to_text('na', 'NA, -')$$, NULL), ($$cod3_to_text('na')$$, 'na'), ($$cod3_to_text('{}'::jsonb)$$, NULL)
) AS c (call, result);
SELECT is(array(SELECT cod3_to_numeric('1,234', format) FROM unnest('{decimal comma,thousands separators}'::text[]) AS format),
          '{1.234,1234}', 'the format may differ from row to row');
SELECT refuses($$SELECT cod3_to_numeric('1', 'day first')$$, '22023', 'a format must suit the type', 'decimal comma');

SELECT finish();
