CREATE VIEW jobs AS
SELECT
    try_cast(ref AS BIGINT) AS id,
    detail ->> 'ref' AS ref,
    detail ->> 'state' AS state,
    (detail ->> 'state') NOT IN ('done', 'failed', 'cancelled') AS is_open,
    try_cast(detail ->> 'goal' AS BIGINT) AS goal,
    robot,
    seq,
    detail AS record
FROM journal
WHERE kind = 'job' AND seq IN (SELECT max(seq) FROM journal WHERE kind = 'job' GROUP BY ref);

-- A paused mission becomes a suspended job. The station fills in its zone and its title from the site file.
INSERT INTO journal (at_s, kind, who, robot, ref, text, detail)
SELECT
    at_s, 'job', 'station', robot, number, text,
    json_object(
        'id', number,
        'steps', json_array(json_object(
            'skill', detail ->> 'skill',
            'args', json_merge_patch(detail -> 'args', '{"from_step": null}')
        )),
        'bookmark', detail -> 'args' ->> 'from_step',
        'edition', detail ->> 'edition',
        'robots', json_array(robot),
        'robot', robot,
        'source', 'prompt',
        'state', 'suspended',
        'cause', 'stop',
        'due_s', at_s,
        'started_s', at_s,
        'changed_s', at_s
    )
FROM (
    SELECT *, row_number() OVER (ORDER BY seq) AS number
    FROM journal
    WHERE seq IN (SELECT max(seq) FROM journal WHERE kind = 'mission' GROUP BY robot)
        AND (detail ->> 'skill') IS NOT NULL
)
ORDER BY number;
