-- The id that the first request was answered with. A repeat must not reveal a later one to a token that cannot read.
ALTER TABLE idempotency_keys ADD COLUMN run_id text NOT NULL DEFAULT '';
