-- The event log. `seq` is the position in this store's order of arrival; replay order is (clock, id).
CREATE TABLE events (
    seq      INTEGER PRIMARY KEY,
    id       TEXT NOT NULL UNIQUE,
    clock    INTEGER NOT NULL,
    record   TEXT NOT NULL,
    envelope TEXT NOT NULL,
    received INTEGER NOT NULL -- 1 if it was written in another store
);
CREATE INDEX events_of_record ON events (record, clock);
CREATE TABLE payloads (seq INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE heads (id TEXT PRIMARY KEY, clock INTEGER NOT NULL) WITHOUT ROWID;

-- Projections, which replaying the log rebuilds.
CREATE TABLE records (
    id     TEXT PRIMARY KEY,
    kind   TEXT NOT NULL,
    task   TEXT,
    status TEXT NOT NULL,
    born   INTEGER NOT NULL, -- the clock of its first event
    clock  INTEGER NOT NULL, -- and of its last
    meta   TEXT NOT NULL,
    fields TEXT NOT NULL
);
CREATE INDEX records_by_status ON records (kind, status, clock, id);
CREATE INDEX records_of_task ON records (task, kind, status, clock, id) WHERE task IS NOT NULL;
CREATE INDEX loose_notes ON records (kind, status, task, clock, id)
    WHERE kind = 'N' AND status = 'open' AND task IS NULL;
CREATE INDEX pressing_notes ON records (task, clock)
    WHERE status = 'open' AND fields ->> 'type' IN ('blocker', 'risk');
CREATE TABLE terms (
    term TEXT, born INTEGER, record TEXT, PRIMARY KEY (term, born, record)
) WITHOUT ROWID;
CREATE TABLE term_counts (term TEXT PRIMARY KEY, records INTEGER NOT NULL) WITHOUT ROWID;
-- The task queue. `urgency` is the priority. Names are in lower case.
CREATE TABLE plan (
    id       TEXT PRIMARY KEY,
    declared TEXT NOT NULL,
    status   TEXT NOT NULL, -- as declared, but 'blocked' while a ready task waits for another
    urgency  INTEGER NOT NULL,
    born     INTEGER NOT NULL,
    owner    TEXT,
    team     TEXT,
    role     TEXT,
    worktree TEXT
) WITHOUT ROWID;
CREATE INDEX plan_in_line ON plan (status, urgency DESC, born, id, owner, team, role);
CREATE INDEX plan_by_owner ON plan (owner, status, urgency DESC, born, id) WHERE owner IS NOT NULL;
CREATE INDEX plan_by_worktree ON plan (worktree) WHERE worktree IS NOT NULL;
-- The number of rows of `plan` with each status and team ('' for none).
CREATE TABLE line_lengths (
    status TEXT, team TEXT, tasks INTEGER NOT NULL, PRIMARY KEY (status, team)
) WITHOUT ROWID;
-- The task graph: `waiter` depends on `awaited`, and `void` marks a back edge. `tie` is 0 for an
-- informational dependency, 1 for a blocking one and 2 for a subtask.
CREATE TABLE links (
    waiter TEXT, awaited TEXT, tie INTEGER, void INTEGER NOT NULL,
    PRIMARY KEY (waiter, awaited, tie)
) WITHOUT ROWID;
CREATE INDEX links_to_task ON links (awaited);
-- Events that lost a merge conflict.
CREATE TABLE losses (record TEXT, event TEXT, PRIMARY KEY (record, event)) WITHOUT ROWID;

-- Local data: no event contains it, so it is never transferred.
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
-- The binding of each unfinished session. `seen` is the time of its last activity.
CREATE TABLE seats (
    session  TEXT PRIMARY KEY,
    agent    TEXT NOT NULL,
    worktree TEXT,
    client   TEXT,
    terminal INTEGER,
    seen     INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX seats_by_client ON seats (client, seen);
CREATE INDEX seats_by_agent ON seats (agent, worktree, seen);
-- The activity log of each session.
CREATE TABLE trail (
    session   TEXT NOT NULL,
    kind      TEXT NOT NULL,
    subject   TEXT NOT NULL,
    exit_code INTEGER,
    seen      INTEGER NOT NULL,
    times     INTEGER NOT NULL,
    UNIQUE (session, kind, subject)
);
CREATE TABLE attachments (
    record TEXT NOT NULL, kind TEXT NOT NULL, saved INTEGER NOT NULL, body BLOB NOT NULL,
    UNIQUE (record, kind)
);
CREATE TABLE commands_run (hash TEXT PRIMARY KEY) WITHOUT ROWID;
