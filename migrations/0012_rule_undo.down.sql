ALTER TABLE rule_history DROP former;
