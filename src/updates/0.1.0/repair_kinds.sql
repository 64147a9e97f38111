
-- A repair may now suggest NULL, and may need no rule.  Release 0.1.0 did not record whether it had
-- seen a misspelling, so its changes of a value all get the kind that promises least.
ALTER TABLE cod3.repair ALTER suggested DROP NOT NULL, ALTER rule DROP NOT NULL, ADD kind text;
UPDATE cod3.repair SET kind = CASE WHEN found IS NULL THEN 'missing' ELSE 'value' END;
ALTER TABLE cod3.repair ALTER kind SET NOT NULL;
