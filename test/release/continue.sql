-- Fails unless the monitors and watches of store.sql are still at work.

DELETE FROM readings WHERE room = 'attic';
SELECT cod3_sync();

DO $$
BEGIN
    ASSERT (SELECT holds FROM cod3_watches WHERE name = 'rooms'), 'the watch has not healed';
    ASSERT (SELECT count(*) = 5 FROM cod3_monitors WHERE state = 'live'), 'a monitor is not live';
    ASSERT NOT EXISTS (SELECT FROM cod3_monitors m, cod3_verify(m.rel, m.monitor)), 'an answer is wrong';
END
$$;
