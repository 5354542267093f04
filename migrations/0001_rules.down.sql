DROP FUNCTION rules_stamp, host_patterns;
DROP FUNCTION parsing_rules_tidy, parsing_rules_changed, parsing_rules_truncated CASCADE;
DROP FUNCTION punycode_label;
DROP TABLE switches, llm_replies, llm_calls, rule_health, generations, rule_history, parsing_rules;
