-- A database of the older format, with a row for each way in which one can go wrong.
CREATE TABLE ExtensionConversations (conversation_id TEXT PRIMARY KEY, user_email TEXT, title TEXT,
    is_temporary INTEGER, model TEXT, prompt_name TEXT, history_length INTEGER, created_at TEXT, updated_at TEXT,
    summary TEXT, settings_json TEXT);
INSERT INTO ExtensionConversations VALUES
    ('0123456789abcdef', 'Ada@example.com', 'Otters', 0, 'gpt-4', NULL, NULL, '2024-03-01 10:00:00',
        '2024-03-02T10:00:00.500000', 'About otters', NULL),
    ('2', 'ada@example.com', 'For now', 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
    ('3', 'bob@example.com', NULL, 0, NULL, NULL, NULL, 'not a time', NULL, NULL, NULL);

CREATE TABLE ExtensionMessages (message_id, conversation_id, role, content, page_context, created_at);
INSERT INTO ExtensionMessages VALUES
    (1, '0123456789abcdef', 'user', 'What do they hold?', '{"url": "https://zoo.test/", "content": "Hands"}',
        '2024-03-01T12:00:00+02:00'),
    (2, '0123456789abcdef', 'assistant', 'Hands.', NULL, 1709287200),
    (3, '0123456789abcdef', 'user', CAST(x'436166e93f' AS TEXT), '{broken', NULL),
    (4, '0123456789abcdef', 'system', 'Be brief', NULL, NULL),
    (5, '0123456789abcdef', 'user', NULL, NULL, NULL),
    (6, '2', 'user', 'Fleeting', NULL, NULL),
    (7, 'gone', 'user', 'Orphan', NULL, NULL),
    (8, 3, 'user', 'From Bob', NULL, NULL);

CREATE TABLE ExtensionSettings (user_email, default_model, default_prompt, history_length, auto_save, settings_json,
    updated_at);
INSERT INTO ExtensionSettings VALUES ('ada@example.com', 'cloud', 'explain', 20, 1, '{"theme": "dark"}', NULL);

CREATE TABLE CustomScripts (script_id, user_email, name, script_type, match_patterns, code, enabled);
INSERT INTO CustomScripts VALUES
    (1, 'ada@example.com', 'Hide', 'on_demand', '["https://zoo.test/*"]', 'hide()', 1),
    (2, 'ada@example.com', 'Empty', NULL, NULL, NULL, 1);

CREATE TABLE ExtensionWorkflows (workflow_id, user_email, name, steps_json);
INSERT INTO ExtensionWorkflows VALUES
    (1, 'ada@example.com', 'Digest', '[{"title": "Sum", "prompt": "Sum up {page}"}, "Check {Sum}"]'),
    (2, 'ada@example.com', 'Broken', '[{');

CREATE TABLE ExtensionTokens (token);
INSERT INTO ExtensionTokens VALUES ('a'), ('b');
