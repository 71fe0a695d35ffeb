-- A run under a step in flight is all pending. Without these, each page of its stream and each step that ends would
-- read the whole of it. The condition and the `+ 0` keep the planner from taking one index for another's query.
CREATE INDEX pending_in_order ON pending_spans (run_pk, revision) WHERE revision > 0;
CREATE INDEX pending_by_parent ON pending_spans ((run_pk + 0), parent_span_id);
