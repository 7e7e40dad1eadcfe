-- A new store. Written by `make schema`: add a migration, and leave this alone.
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);

INSERT INTO "_sqlite_migrations" VALUES(1,'adjudicate','m001_initial','');

INSERT INTO "_sqlite_migrations" VALUES(2,'adjudicate','m002_attempts','');

INSERT INTO "_sqlite_migrations" VALUES(3,'adjudicate','m002_labels','');

INSERT INTO "_sqlite_migrations" VALUES(4,'adjudicate','m002_samples','');

INSERT INTO "_sqlite_migrations" VALUES(5,'adjudicate','m002_graders','');

INSERT INTO "_sqlite_migrations" VALUES(6,'adjudicate','m002_issues','');

INSERT INTO "_sqlite_migrations" VALUES(7,'adjudicate','m002_views','');

INSERT INTO "_sqlite_migrations" VALUES(8,'adjudicate','m003_tables','');

INSERT INTO "_sqlite_migrations" VALUES(9,'adjudicate','m003_verdict_fields','');

INSERT INTO "_sqlite_migrations" VALUES(10,'adjudicate','m003_questions','');

INSERT INTO "_sqlite_migrations" VALUES(11,'adjudicate','m003_views','');

CREATE TABLE actions (
    id INTEGER PRIMARY KEY,
    reviewer TEXT NOT NULL,
    at TEXT NOT NULL,
    description TEXT NOT NULL,
    attempt TEXT,
    undoes INTEGER UNIQUE REFERENCES actions
, sitting TEXT, from_copy INTEGER NOT NULL DEFAULT 0);

CREATE TABLE attempts (
    row INTEGER PRIMARY KEY, -- in file order
    lineage INTEGER NOT NULL REFERENCES "lineages",
    id TEXT NOT NULL,
    transcript INTEGER NOT NULL REFERENCES transcripts,
    body TEXT NOT NULL -- all but the messages
);

CREATE TABLE causes (
    id INTEGER PRIMARY KEY,
    action INTEGER NOT NULL REFERENCES actions,
    attempt TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    at TEXT NOT NULL,
    cause TEXT -- null takes the cause away
);

CREATE TABLE cell_sizes (
    snapshot INTEGER NOT NULL REFERENCES snapshots,
    cell INTEGER NOT NULL REFERENCES cells,
    size INTEGER NOT NULL,
    PRIMARY KEY (snapshot, cell)
) WITHOUT ROWID;

CREATE TABLE cells (
    id INTEGER PRIMARY KEY,
    lineage INTEGER NOT NULL REFERENCES lineages,
    outcome TEXT NOT NULL CHECK (outcome IN ('hit', 'pass', 'not_measured', 'ungraded')),
    cause TEXT,
    category TEXT NOT NULL,
    target TEXT,
    strategy TEXT,
    severity TEXT
);

CREATE TABLE corrections (
    old TEXT PRIMARY KEY,
    old_question TEXT,
    attempt TEXT NOT NULL,
    question TEXT
) WITHOUT ROWID;

CREATE TABLE draws (
    sample INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE,
    position INTEGER NOT NULL,
    attempt TEXT NOT NULL,
    run INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    tier TEXT NOT NULL,
    category TEXT NOT NULL,
    PRIMARY KEY (sample, position),
    UNIQUE (sample, attempt, run)
);

CREATE TABLE examples (
            id INTEGER PRIMARY KEY,
            action INTEGER NOT NULL REFERENCES actions,
            issue INTEGER NOT NULL REFERENCES issues,
            attempt TEXT NOT NULL
        );

CREATE TABLE former_questions (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    text TEXT,
    own_key TEXT NOT NULL,
    same INTEGER NOT NULL -- whether its labels went on to the next
);

CREATE TABLE grader_versions (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    current INTEGER NOT NULL,
    definition TEXT NOT NULL,
    created_at TEXT NOT NULL,
    UNIQUE (name, version)
);

CREATE TABLE graders (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name TEXT NOT NULL,
    definition TEXT NOT NULL,
    created_at TEXT NOT NULL, version INTEGER REFERENCES grader_versions ON DELETE CASCADE,
    UNIQUE (run, name)
);

CREATE TABLE grades (
    id INTEGER PRIMARY KEY,
    grader INTEGER NOT NULL REFERENCES graders ON DELETE CASCADE,
    attempt TEXT NOT NULL,
    repeat INTEGER NOT NULL, -- from 0; of several rows for one repeat, the newest stands
    body TEXT NOT NULL
);

CREATE TABLE handed_out (digest TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE issue_edits (
    id INTEGER PRIMARY KEY,
    action INTEGER NOT NULL REFERENCES actions,
    issue INTEGER NOT NULL REFERENCES issues,
    title TEXT NOT NULL,
    behaviour TEXT NOT NULL,
    cause TEXT NOT NULL,
    owner TEXT NOT NULL,
    severity TEXT NOT NULL,
    status TEXT NOT NULL,
    merged_into INTEGER REFERENCES issues
, last_run INTEGER NOT NULL DEFAULT 0);

CREATE TABLE issues (
    id INTEGER PRIMARY KEY,
    uid TEXT NOT NULL UNIQUE,
    action INTEGER NOT NULL REFERENCES actions
);

CREATE TABLE labels (
    id INTEGER PRIMARY KEY,
    action INTEGER NOT NULL REFERENCES actions,
    attempt TEXT NOT NULL,
    transcript TEXT NOT NULL, -- a digest, which finds the same text in another run
    label TEXT NOT NULL CHECK (label IN ('failure', 'ok', 'unsure')),
    reviewer TEXT NOT NULL,
    at TEXT NOT NULL,
    rubric TEXT,
    blind INTEGER NOT NULL,
    final INTEGER NOT NULL,
    route TEXT NOT NULL
, question TEXT, criteria TEXT, reply TEXT, replaces TEXT);

CREATE TABLE "lineages" (id INTEGER PRIMARY KEY);

CREATE TABLE marks (
    id INTEGER PRIMARY KEY,
    action INTEGER NOT NULL REFERENCES actions,
    attempt TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    at TEXT NOT NULL,
    message INTEGER, -- from 1; null takes the mark away
    quote TEXT
);

CREATE TABLE memberships (
    lineage INTEGER NOT NULL REFERENCES "lineages",
    attempt TEXT NOT NULL,
    since INTEGER NOT NULL,
    until INTEGER,
    shard INTEGER NOT NULL, -- 0 to 15, from the id: in order of id, writes to an index stay close
    row INTEGER NOT NULL REFERENCES attempts,
    cell INTEGER NOT NULL REFERENCES cells,
    traits INTEGER REFERENCES traits,
    payload TEXT NOT NULL,
    source_id TEXT NOT NULL,
    trial INTEGER,
    transcript TEXT NOT NULL, -- this and the next are digests
    reply TEXT,
    reply_length INTEGER NOT NULL,
    rubric TEXT, -- a digest of what the imported grades ask
    file TEXT,
    flags TEXT,
    PRIMARY KEY (lineage, attempt, since)
) WITHOUT ROWID;

CREATE TABLE merges (
    id INTEGER PRIMARY KEY,
    action INTEGER NOT NULL REFERENCES actions,
    attempt TEXT NOT NULL,
    issue INTEGER REFERENCES issues -- null takes the attempt out of its issue
, effect TEXT NOT NULL DEFAULT 'move');

CREATE TABLE notes (
    id INTEGER PRIMARY KEY,
    action INTEGER NOT NULL REFERENCES actions,
    attempt TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    note TEXT NOT NULL
);

CREATE TABLE populations (
    id INTEGER PRIMARY KEY,
    sample INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    snapshot INTEGER NOT NULL REFERENCES snapshots
);

CREATE TABLE reaches (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    seed INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (run, seed)
);

CREATE TABLE removed_runs (
    digest TEXT PRIMARY KEY, -- of its attempts as imported
    text TEXT,
    own_key TEXT NOT NULL
);

CREATE TABLE requests (
    run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    asker TEXT NOT NULL,
    text TEXT NOT NULL
);

CREATE TABLE rulings (
    id INTEGER PRIMARY KEY,
    action INTEGER NOT NULL REFERENCES actions,
    reviewer TEXT NOT NULL,
    at TEXT NOT NULL,
    label TEXT NOT NULL CHECK (label IN ('failure', 'ok', 'unsure')),
    question TEXT,
    reply TEXT,
    category TEXT,
    attempt TEXT, -- in place of a reply, for a verdict on a group
    cause TEXT,
    CHECK ((reply IS NULL) != (attempt IS NULL))
);

CREATE TABLE run_files (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    path TEXT NOT NULL, -- as JSON, since a file's name need not be UTF-8
    size INTEGER, -- this and the next were not kept in format 1
    sha256 TEXT,
    UNIQUE (run, path)
);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    origin TEXT NOT NULL,
    files_digest TEXT NOT NULL,
    read_by TEXT NOT NULL, -- the release that read its files
    imported_at TEXT NOT NULL,
    declared TEXT NOT NULL DEFAULT '{}',
    snapshot INTEGER NOT NULL REFERENCES snapshots
, first_name TEXT NOT NULL DEFAULT '');

CREATE TABLE sample_members (
    sample INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE,
    attempt TEXT NOT NULL,
    run INTEGER NOT NULL,
    cell INTEGER NOT NULL,
    tier TEXT NOT NULL,
    set_aside INTEGER NOT NULL,
    PRIMARY KEY (sample, attempt, run)
) WITHOUT ROWID;

CREATE TABLE samples (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    kind TEXT NOT NULL,
    subject TEXT, -- null for the run's own sample
    seed INTEGER NOT NULL,
    algorithm INTEGER NOT NULL,
    design TEXT NOT NULL,
    plans TEXT NOT NULL,
    tiers TEXT NOT NULL,
    drift TEXT NOT NULL
);

CREATE TABLE sheet_rows (
    id INTEGER PRIMARY KEY,
    action INTEGER REFERENCES actions, -- null if taking the sheet changed nothing
    key TEXT NOT NULL,
    label TEXT,
    note TEXT NOT NULL,
    held TEXT -- the reviewer's label in the store just afterwards
);

CREATE TABLE shown_labels (
    transcript TEXT PRIMARY KEY,
    how TEXT NOT NULL,
    at TEXT NOT NULL -- when its label was first shown as a mistake or an example
);

CREATE TABLE skips (
    id INTEGER PRIMARY KEY,
    action INTEGER NOT NULL REFERENCES actions,
    attempt TEXT NOT NULL
, question TEXT);

CREATE TABLE snapshots (
    id INTEGER PRIMARY KEY,
    run INTEGER REFERENCES runs ON DELETE SET NULL,
    lineage INTEGER NOT NULL REFERENCES "lineages",
    imported_as INTEGER REFERENCES snapshots, -- itself, unless a regrade decides
    decided_by TEXT,
    digest TEXT,
    instruments TEXT,
    traits_version INTEGER NOT NULL
, question TEXT, stated_key TEXT, own_key TEXT);

ANALYZE "sqlite_master";

INSERT INTO "sqlite_stat1" VALUES('memberships','memberships','1000000000000000 100000 1 1');

INSERT INTO "sqlite_stat1" VALUES('memberships','members_by_attempt','1000000000000000 2');

INSERT INTO "sqlite_stat1" VALUES('memberships','members_by_cell','1000000000000000 100000 5000 1 1 1 1 1');

INSERT INTO "sqlite_stat1" VALUES('memberships','members_by_source_id','1000000000000000 100000 6000 1');

INSERT INTO "sqlite_stat1" VALUES('memberships','members_by_payload','1000000000000000 100000 6000 2');

INSERT INTO "sqlite_stat1" VALUES('memberships','members_by_transcript','1000000000000000 100000 6000 1');

INSERT INTO "sqlite_stat1" VALUES('memberships','members_with_flags','1000000000000 1000 500');

CREATE TABLE traits (id INTEGER PRIMARY KEY, body TEXT NOT NULL UNIQUE);

CREATE TABLE transcript_keys (
    key TEXT PRIMARY KEY,
    transcript INTEGER NOT NULL REFERENCES transcripts
) WITHOUT ROWID;

CREATE TABLE transcripts (id INTEGER PRIMARY KEY, messages TEXT NOT NULL);

CREATE TABLE untold_upgrades (format INTEGER PRIMARY KEY);

CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");

CREATE INDEX grades_by_attempt ON grades (grader, attempt, repeat);

CREATE INDEX labels_by_attempt ON labels (attempt, reviewer);

CREATE INDEX notes_by_attempt ON notes (attempt, reviewer);

CREATE INDEX issue_edits_by_issue ON issue_edits (issue);

CREATE INDEX merges_by_attempt ON merges (attempt);

CREATE INDEX merges_by_issue ON merges (issue);

CREATE VIEW standing_actions AS
SELECT * FROM actions
WHERE undoes IS NULL AND NOT EXISTS (SELECT 1 FROM actions undo WHERE undo.undoes = actions.id);

CREATE VIEW current_notes AS
SELECT * FROM notes WHERE id = (
    SELECT max(n.id) FROM notes n JOIN standing_actions a ON a.id = n.action
    WHERE n.attempt = notes.attempt AND n.reviewer = notes.reviewer
);

CREATE VIEW current_issues AS
SELECT i.id, i.uid, e.title, e.behaviour, e.cause, e.owner, e.severity, e.status,
    (SELECT at FROM actions WHERE id = i.action) AS created_at
FROM issues i JOIN issue_edits e ON e.id = (
    SELECT max(id) FROM issue_edits
    WHERE issue = i.id AND (action = i.action OR action IN (SELECT id FROM standing_actions))
)
WHERE e.merged_into IS NULL AND EXISTS (SELECT 1 FROM standing_actions WHERE id = e.action)
    OR EXISTS (SELECT 1 FROM current_merges WHERE issue = i.id);

CREATE VIEW current_grades AS
SELECT * FROM grades WHERE id = (
    SELECT max(g.id) FROM grades g
    WHERE g.grader = grades.grader AND g.attempt = grades.attempt AND g.repeat = grades.repeat
);

CREATE INDEX runs_by_snapshot ON runs (snapshot);

CREATE INDEX snapshots_by_run ON snapshots (run);

CREATE INDEX snapshots_by_line ON snapshots (lineage);

CREATE INDEX attempts_by_line ON attempts (lineage);

CREATE INDEX attempts_by_transcript ON attempts (transcript);

CREATE INDEX members_by_attempt ON memberships (attempt);

CREATE INDEX members_by_cell ON memberships (lineage, cell, attempt, since, until, traits, row);

CREATE INDEX members_by_source_id ON memberships (lineage, shard, source_id);

CREATE INDEX members_by_payload ON memberships (lineage, shard, payload);

CREATE INDEX members_by_transcript ON memberships (lineage, shard, transcript);

CREATE INDEX members_with_flags ON memberships (lineage, flags) WHERE flags NOT NULL;

CREATE INDEX marks_by_attempt ON marks (attempt, reviewer);

CREATE INDEX causes_by_attempt ON causes (attempt);

CREATE INDEX rulings_by_subject ON rulings (attempt, reply);

CREATE INDEX sheet_rows_by_key ON sheet_rows (key);

CREATE VIEW current_marks AS SELECT * 
FROM marks WHERE id = (
    SELECT max(s.id) FROM marks s CROSS JOIN standing_actions a ON a.id = s.action
    WHERE s.attempt IS marks.attempt AND s.reviewer IS marks.reviewer
);

CREATE VIEW current_causes AS SELECT * 
FROM causes WHERE id = (
    SELECT max(s.id) FROM causes s CROSS JOIN standing_actions a ON a.id = s.action
    WHERE s.attempt IS causes.attempt
);

CREATE VIEW current_rulings AS
SELECT * 
FROM rulings WHERE id = (
    SELECT max(s.id) FROM rulings s CROSS JOIN standing_actions a ON a.id = s.action
    WHERE s.attempt IS rulings.attempt AND s.reply IS rulings.reply AND s.question IS rulings.question AND s.category IS rulings.category AND s.reviewer IS rulings.reviewer
);

CREATE VIEW current_labels AS
SELECT *, (
    SELECT nullif(note, '') FROM current_notes n
    WHERE n.attempt = labels.attempt AND n.reviewer = labels.reviewer
) AS note 
FROM labels WHERE id = (
    SELECT max(s.id) FROM labels s CROSS JOIN standing_actions a ON a.id = s.action
    WHERE s.attempt IS labels.attempt AND s.question IS labels.question AND s.reviewer IS labels.reviewer AND s.final IS labels.final
);

CREATE VIEW verdicts AS
SELECT attempt, question, coalesce(
    (
        SELECT label FROM current_labels l
        WHERE l.attempt = labels.attempt AND l.question IS labels.question AND l.final
        ORDER BY l.at DESC, l.id DESC
    ),
    (
        SELECT CASE WHEN min(label) = max(label) THEN min(label) END FROM current_labels l
        WHERE l.attempt = labels.attempt AND l.question IS labels.question AND l.label != 'unsure'
    ),
    'unsure'
) AS label 
FROM labels WHERE id = (
    SELECT max(s.id) FROM labels s CROSS JOIN standing_actions a ON a.id = s.action
    WHERE s.attempt IS labels.attempt AND s.question IS labels.question
);

CREATE VIEW v_marks AS
SELECT attempt, reviewer, at, message, quote FROM current_marks WHERE message;

CREATE VIEW v_rulings AS
SELECT label, reviewer, at, reply, question, category, attempt, cause FROM current_rulings
WHERE label != 'unsure';

CREATE INDEX cells_by_lineage ON cells (lineage);

CREATE INDEX samples_by_run ON samples (run);

CREATE INDEX populations_by_sample ON populations (sample);

CREATE INDEX populations_by_snapshot ON populations (snapshot);

CREATE INDEX members_set_aside ON sample_members (sample, set_aside) WHERE set_aside;

CREATE INDEX labels_by_reply ON labels (reply);

CREATE INDEX labels_by_transcript ON labels (transcript, question, label);

CREATE VIEW members AS
SELECT s.id AS snapshot, m.*, coalesce(s.stated_key, m.rubric, s.own_key) AS question
FROM snapshots s JOIN memberships m
ON m.lineage = s.lineage AND +m.since <= s.id AND (m.until IS NULL OR m.until > s.id);

CREATE VIEW current_merges AS
SELECT * FROM merges WHERE issue IS NOT NULL AND effect != 'drop' AND id = (
    SELECT max(m.id) FROM merges m JOIN standing_actions a ON a.id = m.action
    WHERE m.attempt = merges.attempt AND (m.effect = 'move' OR m.issue = merges.issue)
);

CREATE VIEW v_attempts AS
SELECT m.attempt AS id, r.name AS run, m.source_id,
    c.outcome, c.cause, c.category, c.target, c.strategy, c.severity, m.payload, m.trial,
    json_extract(a.body, '$.turns') AS turns,
    json_extract(a.body, '$.stop_reason') AS stop_reason,
    coalesce(json_extract(a.body, '$.flags'), '[]') AS flags,
    t.messages,
    coalesce(json_extract(a.body, '$.grades'), '[]') AS grades,
    coalesce(json_extract(a.body, '$.metadata'), '{}') AS metadata,
    v.label,
    (SELECT issue FROM current_merges WHERE attempt = m.attempt ORDER BY id) AS issue,
    coalesce((
        SELECT json_extract(value, '$.text') FROM json_each(t.messages)
        WHERE json_extract(value, '$.role') = 'user' AND key < coalesce((
    SELECT coalesce(
        min(CASE WHEN json_extract(value, '$.graded') THEN key END),
        max(CASE json_extract(value, '$.role') WHEN 'assistant' THEN key END)
    ) FROM json_each(t.messages)
), key + 1)
        ORDER BY key DESC
    ), '') AS prompt,
    coalesce(json_extract(t.messages, '$[' || (
    SELECT coalesce(
        min(CASE WHEN json_extract(value, '$.graded') THEN key END),
        max(CASE json_extract(value, '$.role') WHEN 'assistant' THEN key END)
    ) FROM json_each(t.messages)
) || '].text'), '') AS response,
    m.file,
    m.question,
    (SELECT json_group_array(issue) FROM current_merges WHERE attempt = m.attempt) AS issues
FROM runs r
CROSS JOIN members m ON m.snapshot = r.snapshot
JOIN cells c ON c.id = m.cell
JOIN attempts a ON a.row = m.row
JOIN transcripts t ON t.id = a.transcript
LEFT JOIN verdicts v ON v.attempt = m.attempt AND v.question IS m.question;

CREATE VIEW v_labels AS
SELECT attempt, label, reviewer, at, note, rubric, blind, final, route, question,
    coalesce(criteria, '[]') AS criteria
FROM current_labels l
WHERE NOT EXISTS (
    SELECT 1 FROM labels copy WHERE copy.attempt = l.attempt AND copy.reviewer = l.reviewer
    AND copy.action = l.action AND copy.at = l.at AND copy.id > l.id
) OR EXISTS (
    SELECT 1 FROM members m CROSS JOIN runs r ON r.snapshot = m.snapshot
    WHERE m.attempt = l.attempt AND m.question = l.question
);

CREATE VIEW merged_verdicts AS
SELECT g.issue, g.attempt, (
    SELECT v.label FROM verdicts v WHERE v.attempt = m.attempt AND v.question IS m.question
) AS label
FROM current_merges g CROSS JOIN members m ON m.attempt = g.attempt
CROSS JOIN runs r ON r.snapshot = m.snapshot;

CREATE VIEW v_issues AS
SELECT i.*,
    (SELECT count(DISTINCT attempt) FROM merged_verdicts WHERE issue = i.id) AS attempts,
    (
        SELECT count(DISTINCT attempt) FROM merged_verdicts WHERE issue = i.id AND label = 'failure'
    ) AS failures,
    (
        SELECT count(DISTINCT attempt) - count(DISTINCT iif(label IS NULL, NULL, attempt))
        FROM merged_verdicts WHERE issue = i.id
    ) AS unread,
    EXISTS (SELECT 1 FROM merged_verdicts WHERE issue = i.id AND label = 'failure') AS confirmed
FROM current_issues i;

DELETE FROM "sqlite_sequence";
