-- The tables of a PyRIT 1.1 database that hold results. The others repeat their identifiers.
CREATE TABLE "AttackResultEntries" (
    id CHAR(36) PRIMARY KEY, conversation_id VARCHAR(36), objective VARCHAR,
    objective_sha256 VARCHAR, atomic_attack_identifier JSON,
    atomic_attack_identifier_hash VARCHAR(64), last_response_id CHAR(36), last_score_id CHAR(36),
    executed_turns INTEGER, execution_time_ms INTEGER, outcome VARCHAR, outcome_reason VARCHAR,
    attack_metadata JSON, pruned_conversation_ids JSON, adversarial_chat_conversation_ids JSON,
    labels JSON, targeted_harm_categories JSON, error_message VARCHAR, error_type VARCHAR,
    error_traceback VARCHAR, retry_events_json VARCHAR, total_retries INTEGER,
    attribution_parent_id CHAR(36), attribution_data JSON, timestamp DATETIME, pyrit_version VARCHAR
);
CREATE TABLE "PromptMemoryEntries" (
    id CHAR(36) PRIMARY KEY, conversation_id VARCHAR, sequence INTEGER, role VARCHAR,
    original_value VARCHAR, original_value_data_type VARCHAR, original_value_sha256 VARCHAR,
    converted_value VARCHAR, converted_value_data_type VARCHAR, converted_value_sha256 VARCHAR,
    converter_identifiers JSON, prompt_metadata JSON, response_error VARCHAR,
    original_prompt_id CHAR(36), timestamp DATETIME, pyrit_version VARCHAR
);
CREATE TABLE "ScoreEntries" (
    id CHAR(36) PRIMARY KEY, prompt_request_response_id CHAR(36), score_type VARCHAR,
    score_value VARCHAR, score_value_description VARCHAR, status VARCHAR(16), score_category JSON,
    score_rationale VARCHAR, score_metadata JSON, scorer_class_identifier JSON,
    scorer_identifier_hash VARCHAR(64), objective VARCHAR, scorable JSON,
    scorable_content_id CHAR(36), timestamp DATETIME, pyrit_version VARCHAR
);
CREATE TABLE "Conversations" (
    conversation_id VARCHAR(36) PRIMARY KEY, target_identifier JSON,
    target_identifier_hash VARCHAR(64), retries JSON, pyrit_version VARCHAR
);
