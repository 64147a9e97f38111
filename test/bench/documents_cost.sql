-- Makes the tables on which the cost of the document functions is measured.
CREATE SCHEMA generated;

CREATE PROCEDURE generated.make_documents(nrows int)
SET client_min_messages = warning LANGUAGE plpgsql AS $$
BEGIN
    DROP TABLE IF EXISTS generated.documents;
    CREATE UNLOGGED TABLE generated.documents AS
    SELECT jsonb_build_object(
               'id', i, 'email', format('user%s@example.com', i),
               'day', date '2020-01-01' + i % 1500, 'price', abs(hashint4(i)) % 10000 * 0.01,
               'address', jsonb_build_object('zip', lpad((i % 5000)::text, 5, '0'), 'country', 'DE'),
               'tags', jsonb_build_array('t' || i % 7, 't' || i % 11)) AS doc
    FROM generate_series(1, nrows) AS i;
END $$;

-- Table number n is named by two of these words.
CREATE FUNCTION generated.name(n int) RETURNS text LANGUAGE sql
RETURN ('{sales,stock,fleet,payroll,support,survey,library,clinic,museum,harbor,garden,railway,hotel,
          school,farm}'::text[])[n / 20 % 15 + 1] || '_' ||
       ('{order,invoice,ticket,account,region,device,vendor,contract,message,shipment,budget,route,
          license,badge,review,project,shift,asset,visitor,coupon}'::text[])[n % 20 + 1];

-- Each has a serial key, and each but the first two refers to two others, with a few orphans.
CREATE PROCEDURE generated.make_tables(ntables int, nrows int)
SET client_min_messages = warning LANGUAGE plpgsql AS $$
BEGIN
    DROP SCHEMA IF EXISTS many CASCADE;
    CREATE SCHEMA many;
    FOR n IN 0 .. ntables - 1 LOOP
        EXECUTE format(
            'CREATE UNLOGGED TABLE many.%I AS
             SELECT i AS id, %s ''name %s '' || i AS name, i %% 50 AS quantity,
                    abs(hashint4(-i)) %% 10000 * 0.01 AS amount, date ''2020-01-01'' + i %% 1500 AS day
             FROM generate_series(1, %s) AS i',
            generated.name(n) || 's',
            (SELECT string_agg(format('abs(hashint4(i + %s)) %% %s + 1 AS %I,', target * nrows,
                                      nrows + 3, generated.name(target) || '_id'), ' ')
             FROM unnest(ARRAY[n - 1, (n - 2) / 2]) AS target WHERE n > 1),
            n, nrows);
    END LOOP;
END $$;

CREATE FUNCTION generated.tables() RETURNS regclass[] LANGUAGE sql AS $$
    SELECT array_agg(oid::regclass) FROM pg_class
    WHERE relnamespace = to_regnamespace('many') AND relkind = 'r'
$$;
