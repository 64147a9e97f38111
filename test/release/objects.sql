-- Describes the extension's objects, so that an updated database can be compared with a fresh one.

SELECT pg_describe_object(classid, objid, 0), obj_description(objid, classid::regclass::text),
       pg_get_functiondef(p.oid), p.proacl, c.relacl, c.relrowsecurity, pg_get_viewdef(c.oid),
       (SELECT string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
       (SELECT string_agg(pg_get_triggerdef(oid), '; ' ORDER BY tgname) FROM pg_trigger WHERE tgrelid = c.oid)
FROM pg_depend
LEFT JOIN pg_proc p ON classid = 'pg_proc'::regclass AND p.oid = objid
LEFT JOIN pg_class c ON classid = 'pg_class'::regclass AND c.oid = objid
WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'cod3') AND deptype = 'e'
ORDER BY 1;
