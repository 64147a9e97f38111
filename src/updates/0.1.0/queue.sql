
-- Every monitor rebuilds after the update, so nothing that was queued for a worker is needed.
DELETE FROM cod3.queue;
