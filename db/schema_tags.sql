-- Hidden shares, subsets and tags. What people say is only ever added: the row with the highest
-- id holds, and a NULL value withdraws the earlier ones. `source` says by which road it came.
-- A photo's computed subset is not stored: it follows from these rows and the settings.

CREATE TABLE given_shares (
    id INTEGER PRIMARY KEY,
    fruit_id INTEGER NOT NULL REFERENCES fruit,
    kind TEXT NOT NULL CHECK (kind IN ('occlusion', 'overlap', 'behind')),
    share REAL CHECK (share BETWEEN 0 AND 1),
    source TEXT NOT NULL,
    given_at INTEGER NOT NULL DEFAULT (strftime('%s'))
);
CREATE INDEX given_shares_by_fruit ON given_shares (fruit_id);

-- Yes or no, as VOC's <occluded>: it bounds an estimate, and is not a share.
CREATE TABLE given_flags (
    id INTEGER PRIMARY KEY,
    fruit_id INTEGER NOT NULL REFERENCES fruit,
    kind TEXT NOT NULL CHECK (kind IN ('occlusion', 'overlap', 'behind')),
    yes INTEGER CHECK (yes IN (0, 1)),
    source TEXT NOT NULL,
    given_at INTEGER NOT NULL DEFAULT (strftime('%s'))
);
CREATE INDEX given_flags_by_fruit ON given_flags (fruit_id);

CREATE TABLE given_subsets (
    id INTEGER PRIMARY KEY,
    photo_id INTEGER NOT NULL REFERENCES photos,
    subset TEXT CHECK (subset IN ('clear', 'occlusion', 'severe-occlusion', 'overlap',
                                  'severe-overlap', 'unknown', 'empty')),
    source TEXT NOT NULL,
    given_at INTEGER NOT NULL DEFAULT (strftime('%s'))
);
CREATE INDEX given_subsets_by_photo ON given_subsets (photo_id);

CREATE TABLE given_tags (
    id INTEGER PRIMARY KEY,
    photo_id INTEGER NOT NULL REFERENCES photos,
    key TEXT NOT NULL,
    value TEXT,
    source TEXT NOT NULL,
    given_at INTEGER NOT NULL DEFAULT (strftime('%s'))
);
CREATE INDEX given_tags_by_photo ON given_tags (photo_id);

-- Estimates belong to a revision, so new boxes or new pixels start with none. NULL is unknown.
CREATE TABLE estimates (
    revision_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    occlusion REAL CHECK (occlusion BETWEEN 0 AND 1),
    overlap REAL CHECK (overlap BETWEEN 0 AND 1),
    behind REAL CHECK (behind BETWEEN 0 AND 1),
    PRIMARY KEY (revision_id, position),
    FOREIGN KEY (revision_id, position) REFERENCES boxes
) WITHOUT ROWID;

-- Which estimator, by name and version, filled each column of a revision's estimates.
CREATE TABLE estimators (
    revision_id INTEGER NOT NULL REFERENCES revisions,
    kind TEXT NOT NULL CHECK (kind IN ('occlusion', 'overlap', 'behind')),
    estimator TEXT NOT NULL,
    PRIMARY KEY (revision_id, kind)
) WITHOUT ROWID;
