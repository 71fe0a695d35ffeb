-- An exporter may go on sending what was redacted, so the next part of such a trace starts private.
ALTER TABLE runs ADD COLUMN was_redacted boolean NOT NULL DEFAULT false;
