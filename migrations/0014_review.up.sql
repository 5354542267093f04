-- Evidence is large, so review filters by these indexes. The functions' cost keeps the planner on them.

-- 0: it was not validated, or has a fault. 1: it passes. 2: it passes with no doubt.
CREATE FUNCTION proposal_standing(evidence jsonb) RETURNS integer LANGUAGE plpgsql IMMUTABLE COST 10000 AS $$
BEGIN
    RETURN CASE
        WHEN (evidence -> 'faults' = '[]' AND evidence -> 'field_faults' = '{}'
              AND NOT evidence @? '$.samples[*] ? (@.error != null)') IS NOT TRUE THEN 0
        WHEN evidence -> 'doubts' = '[]' THEN 2
        ELSE 1 END;
END $$;
CREATE INDEX parsing_rules_by_standing ON parsing_rules (proposal_standing(evidence)) WHERE review = 'pending';

-- The id of the rule that it was borrowed from.
CREATE FUNCTION proposal_lender(evidence jsonb) RETURNS text LANGUAGE plpgsql IMMUTABLE COST 10000 AS $$
BEGIN
    RETURN left(evidence #>> '{borrowed_from,rule_id}', 20);
END $$;
CREATE INDEX parsing_rules_by_lender ON parsing_rules (proposal_lender(evidence)) WHERE review = 'pending';

-- Deleting a borrowed rule starts the same cool-down as deleting a learned one.
CREATE FUNCTION borrowed_rule_deleted() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE generations SET withdrawn_at = now() WHERE (host, target_type) = (OLD.host_pattern, OLD.target_type);
    RETURN NULL;
END $$;
CREATE TRIGGER borrowed_rule_deleted AFTER DELETE ON parsing_rules FOR EACH ROW
    WHEN (OLD.source_name = 'borrowed-auto' AND OLD.review <> 'rejected') EXECUTE FUNCTION borrowed_rule_deleted();
