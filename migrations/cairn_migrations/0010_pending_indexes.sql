-- A run under a step in flight is all pending. Without these indexes, each step that ends and each update of its
-- stream would read the whole of it. A trace is left out: it comes in a few large batches, which they would slow.
ALTER TABLE pending_spans ADD COLUMN is_indexed boolean NOT NULL DEFAULT true;
CREATE INDEX pending_in_order ON pending_spans (run_pk, revision) WHERE is_indexed AND revision > 0;
-- `+ 0`, so that a query by parent can use no other index.
CREATE INDEX pending_by_parent ON pending_spans ((run_pk + 0), parent_span_id) WHERE is_indexed;
