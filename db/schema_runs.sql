-- A training run, or another detector's imported results. Only training's own scores on val are
-- stored. Every other figure is computed from a run's detections and the labels in force.
-- The setting `chosen_run` is the id of the one that the user made current, or -1 for the starter.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE, -- also its folder, runs/NAME
    imported INTEGER NOT NULL,
    made_at INTEGER NOT NULL DEFAULT (strftime('%s')),
    split_id INTEGER REFERENCES splits,
    source TEXT, -- the weights that it began from, or the file first imported
    starter INTEGER NOT NULL, -- whether it began from the built-in model
    subset TEXT,
    fold INTEGER NOT NULL, -- the fold that it validates on, in place of val
    out TEXT,
    study TEXT COLLATE NOCASE, -- this and the next two are NULL outside a study
    study_kind TEXT,
    arm TEXT, -- shared by a study's runs that differ only in seed or fold
    finish_order INTEGER UNIQUE, -- NULL until it has finished
    start_digest INTEGER NOT NULL DEFAULT 0, -- of the model that it began from; 0 if none or unknown
    self_training INTEGER NOT NULL DEFAULT 0, -- whether it may learn from unlabelled photos
    pseudo_labelled INTEGER NOT NULL DEFAULT 0, -- how many it did, once it has finished
    -- JSON objects of texts, by the names of cit-train's options. The columns above come first.
    asked TEXT, -- what the user chose, which a resumed run is given again
    settled TEXT, -- every setting, once training has begun
    cit_version TEXT, -- this and the next five are as of the last validation
    device TEXT,
    epochs_done INTEGER NOT NULL DEFAULT 0,
    best_epoch INTEGER NOT NULL DEFAULT 0,
    val_map50 REAL,
    val_map50_95 REAL,
    slurm_job TEXT, -- its last job, as ARRAY_TASK or ARRAY_TASK;CLUSTER
    slurm_options TEXT -- the user's own for sbatch, quoted as for a shell
);

CREATE TABLE run_classes (
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    key TEXT NOT NULL, -- as in `classes`
    name TEXT NOT NULL,
    PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

-- What a run trains and validates on, in the order in which it is handed them.
CREATE TABLE run_samples (
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    part TEXT NOT NULL CHECK (part IN ('train', 'val')),
    revision_id INTEGER NOT NULL REFERENCES revisions,
    PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

-- The training curve: a point for each validation.
CREATE TABLE run_points (
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    epoch INTEGER NOT NULL,
    seconds REAL NOT NULL,
    box_loss REAL,
    object_loss REAL,
    class_loss REAL,
    map50 REAL,
    map50_95 REAL,
    PRIMARY KEY (run_id, epoch)
) WITHOUT ROWID;

-- All that a run found in one photo. A photo with no row was never shown to it.
CREATE TABLE run_detections (
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    photo_id INTEGER NOT NULL REFERENCES photos,
    picture_hash INTEGER NOT NULL REFERENCES pictures (hash), -- the content that it was shown
    revision_id INTEGER REFERENCES revisions, -- the labels in force at the time
    trained_on INTEGER NOT NULL, -- the weights, or their ancestors, had seen this content
    tie_rank INTEGER NOT NULL, -- equal scores rank by this, then by the photo's path
    -- Six numbers a detection: xmin, ymin, xmax, ymax, score, position in run_classes. They are
    -- little-endian floats of `number_bytes`: 4 where that loses nothing, else 8.
    number_bytes INTEGER NOT NULL CHECK (number_bytes IN (4, 8)),
    boxes BLOB NOT NULL,
    computed_in TEXT, -- the network's precision: fp32, bf16 or fp16; NULL if imported
    detector_version INTEGER NOT NULL DEFAULT 1, -- older detections are made again if they can be
    UNIQUE (run_id, photo_id)
);

-- The boxes that cit-detect gives for a trained run at some threshold, as in run_detections.
CREATE TABLE run_counts (
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    threshold REAL NOT NULL,
    own INTEGER NOT NULL, -- the threshold is the weights' own
    photo_id INTEGER NOT NULL REFERENCES photos,
    picture_hash INTEGER NOT NULL REFERENCES pictures (hash),
    number_bytes INTEGER NOT NULL CHECK (number_bytes IN (4, 8)),
    boxes BLOB NOT NULL,
    computed_in TEXT NOT NULL, -- int8 too
    UNIQUE (run_id, threshold, photo_id)
);
