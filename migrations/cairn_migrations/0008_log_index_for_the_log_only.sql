-- Every position is above 0. The condition keeps this index from queries that do not repeat it: while its statistics
-- know no long run, the planner would look a span up by walking its whole run here.
DROP INDEX spans_in_log_order;
CREATE UNIQUE INDEX spans_in_log_order ON spans (run_pk, position) WHERE position > 0;
