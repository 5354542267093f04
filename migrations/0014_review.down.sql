DROP FUNCTION proposal_standing, proposal_lender, borrowed_rule_deleted CASCADE;
