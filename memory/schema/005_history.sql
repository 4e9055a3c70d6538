-- A span is one robot in one state, within one minute of the clock. memory/history.py describes its columns.
CREATE TABLE spans (
    batch INTEGER NOT NULL,
    robot VARCHAR NOT NULL,
    at_ms BIGINT NOT NULL,
    ms INTEGER NOT NULL,
    zone VARCHAR NOT NULL,
    place VARCHAR,
    state VARCHAR NOT NULL,
    begins VARCHAR,
    carrying INTEGER NOT NULL,
    job BIGINT,
    waits_for VARCHAR,
    battery INTEGER,
    charged INTEGER NOT NULL,
    driven_cm INTEGER NOT NULL,
    row INTEGER,
    col INTEGER,
    heading INTEGER NOT NULL,
    path INTEGER[] NOT NULL
);

-- The spans that had not ended at the last write. Each write replaces them.
CREATE TABLE open_spans AS FROM spans;

-- The spans summed by the hour, so that a figure over weeks reads few rows.
CREATE TABLE hours (
    batch INTEGER NOT NULL,
    at_ms BIGINT NOT NULL,
    robot VARCHAR NOT NULL,
    zone VARCHAR NOT NULL,
    working_ms INTEGER NOT NULL,
    in_traffic_ms INTEGER NOT NULL,
    charging_ms INTEGER NOT NULL,
    idle_ms INTEGER NOT NULL,
    held_ms INTEGER NOT NULL,
    stuck_ms INTEGER NOT NULL,
    out_of_service_ms INTEGER NOT NULL,
    silent_ms INTEGER NOT NULL,
    carrying_ms INTEGER NOT NULL,
    driven_cm INTEGER NOT NULL,
    charges INTEGER NOT NULL,
    charged INTEGER NOT NULL,
    battery_ms INTEGER NOT NULL,
    battery_by_ms BIGINT NOT NULL,
    battery_lowest INTEGER
);

CREATE TABLE place_hours AS SELECT *, NULL::VARCHAR AS place FROM hours;

CREATE TABLE wait_hours (
    batch INTEGER NOT NULL,
    at_ms BIGINT NOT NULL,
    robot VARCHAR NOT NULL,
    zone VARCHAR NOT NULL,
    place VARCHAR,
    row INTEGER,
    col INTEGER,
    in_traffic_ms INTEGER NOT NULL,
    stuck_ms INTEGER NOT NULL,
    waits INTEGER NOT NULL,
    times_stuck INTEGER NOT NULL
);

-- The next two repeat what the journal has, in columns. `seq` is the number of the journal's entry.
CREATE TABLE ended_jobs (
    seq BIGINT NOT NULL,
    at_ms BIGINT NOT NULL,
    id BIGINT,
    ref VARCHAR,
    robot VARCHAR,
    zone VARCHAR,
    skill VARCHAR,
    named VARCHAR,
    state VARCHAR NOT NULL,
    due_ms BIGINT,
    waited_ms BIGINT,
    took_ms BIGINT
);

CREATE TABLE failures (
    seq BIGINT NOT NULL,
    at_ms BIGINT NOT NULL,
    incident BIGINT,
    job BIGINT,
    robot VARCHAR,
    zone VARCHAR,
    place VARCHAR,
    row INTEGER,
    col INTEGER,
    cause VARCHAR NOT NULL,
    outcome VARCHAR,
    took_ms BIGINT
);

-- The last batch of spans that was written, the last that was summed, and the last entry that was copied.
CREATE TABLE history_marks AS SELECT 0 AS written, 0 AS summed, 0::BIGINT AS copied;
