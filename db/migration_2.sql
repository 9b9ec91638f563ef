-- From version 1 to version 2.

-- Every photo is decoded again, and every file looked at, by the next refresh.
ALTER TABLE pictures ADD COLUMN reader_version INTEGER NOT NULL DEFAULT 1;
DELETE FROM settings WHERE name = 'scan_stamp';

CREATE TABLE thumbnails (
    hash INTEGER NOT NULL UNIQUE REFERENCES pictures (hash),
    pixels BLOB NOT NULL
);

CREATE TABLE overlaps (
    stamp INTEGER NOT NULL,
    leaders BLOB NOT NULL,
    near_copies BLOB NOT NULL
);

-- A photo can be left out for lying over a cut in a long video.
ALTER TABLE left_out RENAME TO left_out_1;
CREATE TABLE left_out (
    split_id INTEGER NOT NULL REFERENCES splits,
    photo_id INTEGER NOT NULL REFERENCES photos,
    reason TEXT NOT NULL CHECK (reason IN ('bridge', 'spare', 'unlisted', 'picked', 'cut')),
    PRIMARY KEY (split_id, photo_id)
) WITHOUT ROWID;
INSERT INTO left_out SELECT * FROM left_out_1;
DROP TABLE left_out_1;

-- Every label file is read again, since version 1 misread some. Revisions get more sources.
UPDATE photos SET label_stamp = 0;
CREATE TABLE yolo_readings (
    photo_id INTEGER PRIMARY KEY REFERENCES photos,
    file_hash INTEGER NOT NULL,
    list_hash INTEGER,
    names_hash INTEGER NOT NULL REFERENCES originals (hash)
);
CREATE TABLE old_revisions AS SELECT * FROM revisions;
DROP TABLE revisions;
CREATE TABLE revisions (
    id INTEGER PRIMARY KEY,
    photo_id INTEGER NOT NULL REFERENCES photos,
    picture_hash INTEGER NOT NULL REFERENCES pictures (hash),
    made_at INTEGER NOT NULL DEFAULT (strftime('%s')),
    source TEXT NOT NULL CHECK (source IN (
        'voc', 'yolo', 'coco', 'labelme', 'cvat', 'csv', 'prelabel', 'accept', 'review')),
    path TEXT,
    original_hash INTEGER REFERENCES originals (hash),
    model TEXT,
    box_keys BLOB,
    from_prelabel INTEGER NOT NULL DEFAULT 0,
    verified INTEGER NOT NULL DEFAULT 0,
    as_stored INTEGER NOT NULL DEFAULT 0,
    digest INTEGER NOT NULL
);
INSERT INTO revisions SELECT * FROM old_revisions;
DROP TABLE old_revisions;
CREATE INDEX revisions_by_photo ON revisions (photo_id);
CREATE INDEX prelabels_by_picture ON revisions (picture_hash) WHERE model NOT NULL;
CREATE INDEX prelabels_by_boxes ON revisions (box_keys, path) WHERE model NOT NULL;
CREATE TRIGGER revisions_stay BEFORE UPDATE ON revisions
BEGIN SELECT raise(ABORT, 'label revisions never change'); END;

-- The state in-progress. Labels that were changed in cit-review before stay labelled.
ALTER TABLE revisions ADD COLUMN in_progress INTEGER NOT NULL DEFAULT 0;
DROP INDEX prelabels_by_boxes;
DROP VIEW photo_states;
CREATE VIEW photo_states AS
SELECT photos.id AS photo_id,
    CASE
        WHEN missing THEN 'missing'
        WHEN exclusions.id NOT NULL THEN 'excluded'
        WHEN photo_fault NOT NULL OR label_fault NOT NULL THEN 'broken'
        WHEN revisions.id IS NULL THEN 'unlabelled'
        WHEN model NOT NULL THEN 'prelabelled'
        WHEN in_progress THEN 'in-progress'
        ELSE 'labelled'
    END AS state,
    CASE WHEN NOT missing THEN coalesce(reason, photo_fault, label_path || ': ' || label_fault)
        END AS reason
FROM photos
LEFT JOIN revisions ON revisions.id = revision_id
LEFT JOIN exclusions ON exclusions.id = (
    SELECT max(id) FROM exclusions
    WHERE photo_id = photos.id AND lifted_at IS NULL
        AND (exclusions.picture_hash IS NULL OR exclusions.picture_hash = photos.picture_hash)
        AND (even_if_labelled OR revisions.id IS NULL OR model NOT NULL OR in_progress)
        AND NOT EXISTS (SELECT 1 FROM photos AS keeper WHERE keeper.id = keeper_id AND keeper.missing));

-- Version 1 detected at one scale, and kept 300 detections a photo and class.
ALTER TABLE run_detections ADD COLUMN detector_version INTEGER NOT NULL DEFAULT 1;
ALTER TABLE runs ADD COLUMN start_digest INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN self_training INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN pseudo_labelled INTEGER NOT NULL DEFAULT 0;
CREATE TABLE run_counts (
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    threshold REAL NOT NULL,
    own INTEGER NOT NULL,
    photo_id INTEGER NOT NULL REFERENCES photos,
    picture_hash INTEGER NOT NULL REFERENCES pictures (hash),
    number_bytes INTEGER NOT NULL CHECK (number_bytes IN (4, 8)),
    boxes BLOB NOT NULL,
    computed_in TEXT NOT NULL,
    UNIQUE (run_id, threshold, photo_id)
);

CREATE INDEX given_subsets_by_photo ON given_subsets (photo_id);

ALTER TABLE fruit ADD COLUMN score REAL;

-- Old revisions keep a class named `ignore`, for the runs that pin them. Its boxes become regions
-- when their files are read again.
CREATE TABLE ignored_regions (
    revision_id INTEGER NOT NULL REFERENCES revisions,
    position INTEGER NOT NULL,
    xmin REAL NOT NULL,
    ymin REAL NOT NULL,
    xmax REAL NOT NULL CHECK (xmax > xmin),
    ymax REAL NOT NULL CHECK (ymax > ymin),
    PRIMARY KEY (revision_id, position)
) WITHOUT ROWID;


-- Who made a revision in cit-review, by the name that they gave.
CREATE TABLE reviewers (
    revision_id INTEGER PRIMARY KEY REFERENCES revisions,
    name TEXT NOT NULL
);

-- The photos that open pages of cit-review are working on. A page renews its claims.
CREATE TABLE claims (
    photo_id INTEGER PRIMARY KEY REFERENCES photos,
    page INTEGER NOT NULL, -- a random number
    reviewer TEXT NOT NULL,
    ends_at INTEGER NOT NULL
);

-- Places where a model disagreed with the labels, and a person found the labels right.
CREATE TABLE dismissed_mistakes (
    photo_id INTEGER NOT NULL REFERENCES photos,
    picture_hash INTEGER NOT NULL REFERENCES pictures (hash),
    xmin REAL NOT NULL,
    ymin REAL NOT NULL,
    xmax REAL NOT NULL,
    ymax REAL NOT NULL,
    reviewer TEXT NOT NULL
);
CREATE INDEX dismissed_mistakes_by_photo ON dismissed_mistakes (photo_id);


ALTER TABLE runs ADD COLUMN asked TEXT;
ALTER TABLE runs ADD COLUMN settled TEXT;
ALTER TABLE runs ADD COLUMN cit_version TEXT;
ALTER TABLE runs ADD COLUMN device TEXT;
ALTER TABLE runs ADD COLUMN epochs_done INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN best_epoch INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN val_map50 REAL;
ALTER TABLE runs ADD COLUMN val_map50_95 REAL;
ALTER TABLE runs ADD COLUMN slurm_job TEXT;
ALTER TABLE runs ADD COLUMN slurm_options TEXT;

-- A setting that was left to cit is 0 or NULL, and reads back as none.
UPDATE runs SET
    asked = json_object('model', model, 'backbone', backbone, 'gcfm', iif(no_gcfm, 'off', NULL),
        'recipe', recipe, 'minutes', '' || minutes, 'epochs', '' || epochs, 'steps', '' || steps,
        'size', '' || size, 'batch', '' || batch, 'seed', '' || seed),
    epochs_done = (SELECT coalesce(max(epoch), 0) FROM run_points WHERE run_id = id)
WHERE NOT imported;

-- `outcome` reads "model n, recipe default, 640 px, batch 8, 30 epochs, best at 27; DEVICE".
UPDATE runs SET
    cit_version = '0.1.0',
    settled = json_object('model', substr(outcome, 7, 1),
        'recipe', iif(outcome LIKE '%recipe paper%', 'paper', 'default'),
        'size', '' || CAST(substr(outcome, 11 + instr(substr(outcome, 10), ',')) AS INTEGER),
        'batch', '' || CAST(substr(outcome, 6 + instr(outcome, 'batch ')) AS INTEGER)),
    best_epoch = CAST(substr(outcome, 8 + instr(outcome, 'best at ')) AS INTEGER),
    device = substr(outcome, 2 + instr(outcome, '; '))
WHERE outcome NOT NULL;
UPDATE runs SET (val_map50, val_map50_95) =
    (SELECT map50, map50_95 FROM run_points WHERE run_id = id AND epoch = best_epoch);

ALTER TABLE runs DROP COLUMN model;
ALTER TABLE runs DROP COLUMN backbone;
ALTER TABLE runs DROP COLUMN no_gcfm;
ALTER TABLE runs DROP COLUMN recipe;
ALTER TABLE runs DROP COLUMN minutes;
ALTER TABLE runs DROP COLUMN epochs;
ALTER TABLE runs DROP COLUMN steps;
ALTER TABLE runs DROP COLUMN size;
ALTER TABLE runs DROP COLUMN batch;
ALTER TABLE runs DROP COLUMN seed;
ALTER TABLE runs DROP COLUMN outcome;
