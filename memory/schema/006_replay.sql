-- What the consoles were told. The journal has the orders and their replies, but not the news in between.
-- Here and below, `seq` is the number of the journal's last entry at the time, by which retention goes.
CREATE TABLE conversation (
    seq BIGINT NOT NULL,
    at_s DOUBLE NOT NULL,
    kind VARCHAR NOT NULL,
    who VARCHAR NOT NULL,
    text VARCHAR NOT NULL
);

-- The site's maps and robots as JSON, from each time that they changed.
CREATE TABLE site_versions (
    seq BIGINT NOT NULL,
    at_s DOUBLE NOT NULL,
    description VARCHAR NOT NULL
);

-- Points in the journal from which the state at a later time is worked out.
CREATE TABLE checkpoints (
    seq BIGINT NOT NULL,
    at_s DOUBLE NOT NULL,
    entries INTEGER NOT NULL,
    follows_pruning BOOLEAN NOT NULL
);

-- Copies of the entries that still stood at each checkpoint, such as those of the open jobs and alerts.
CREATE TABLE checkpoint_entries AS SELECT 0::BIGINT AS checkpoint, * FROM journal LIMIT 0;
