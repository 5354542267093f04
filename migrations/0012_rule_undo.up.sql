-- The whole row as it was before an import overwrote or pruned it, until `rules rollback` has given it back.
ALTER TABLE rule_history ADD former jsonb;
CREATE INDEX rule_history_undoable ON rule_history (rule_id, id) WHERE former IS NOT NULL;
