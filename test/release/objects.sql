-- Describes the extension's objects, so that an updated database can be compared with a fresh one.

SELECT pg_describe_object(classid, objid, 0), obj_description(objid, classid::regclass::text),
       pg_get_functiondef(p.oid), p.proacl, c.relacl, c.relrowsecurity, c.relpersistence, c.reloptions,
       pg_get_viewdef(c.oid), extcondition[array_position(extconfig, c.oid)],
       (SELECT array_agg((attname, format_type(atttypid, atttypmod), attnotnull, attstorage, attstattarget,
                          pg_get_expr(adbin, adrelid)) ORDER BY attnum)
        FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
       (SELECT array_agg(d ORDER BY d) FROM pg_constraint, pg_get_constraintdef(oid) d WHERE conrelid = c.oid),
       (SELECT array_agg(d ORDER BY d) FROM pg_index, pg_get_indexdef(indexrelid) d WHERE indrelid = c.oid),
       (SELECT array_agg((pg_get_triggerdef(oid), tgenabled) ORDER BY tgname) FROM pg_trigger WHERE tgrelid = c.oid),
       (SELECT (evtevent, evtfoid::regproc, evtenabled, evttags) FROM pg_event_trigger
        WHERE (tableoid, oid) = (classid, objid))
FROM pg_extension e
JOIN pg_depend ON (refclassid, refobjid) = (e.tableoid, e.oid) AND deptype = 'e'
LEFT JOIN pg_proc p ON (p.tableoid, p.oid) = (classid, objid)
LEFT JOIN pg_class c ON (c.tableoid, c.oid) = (classid, objid)
WHERE extname = 'cod3'
ORDER BY 1;
