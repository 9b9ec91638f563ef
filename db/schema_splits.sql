-- The newest split is the current one; runs pin the one that they used. Its row holds all that is
-- needed to place later photos in the same way.
CREATE TABLE splits (
    id INTEGER PRIMARY KEY,
    made_at INTEGER NOT NULL DEFAULT (strftime('%s')),
    method TEXT NOT NULL CHECK (method IN ('ratio', 'counts', 'from')),
    train REAL NOT NULL CHECK (train >= 0), -- the parts' wanted sizes, in proportion
    val REAL NOT NULL CHECK (val >= 0),
    test REAL NOT NULL CHECK (test >= 0),
    group_by TEXT NOT NULL, -- one rule a line
    folds INTEGER NOT NULL, -- 0 for none
    seed INTEGER NOT NULL
);

-- New photos are added to a split; a placed photo never moves.
CREATE TABLE placements (
    split_id INTEGER NOT NULL REFERENCES splits,
    photo_id INTEGER NOT NULL REFERENCES photos,
    part TEXT NOT NULL CHECK (part IN ('train', 'val', 'test')),
    fold INTEGER CHECK (fold >= 1),
    group_id INTEGER NOT NULL, -- shared by photos that must stay together
    PRIMARY KEY (split_id, photo_id)
) WITHOUT ROWID;

CREATE TRIGGER placements_stay BEFORE UPDATE OF part, fold ON placements
BEGIN SELECT raise(ABORT, 'a split never changes'); END;

-- Photos that the split has seen and not taken, so that they do not count as new.
CREATE TABLE left_out (
    split_id INTEGER NOT NULL REFERENCES splits,
    photo_id INTEGER NOT NULL REFERENCES photos,
    reason TEXT NOT NULL CHECK (reason IN ('bridge', 'spare', 'unlisted', 'picked', 'cut')),
    PRIMARY KEY (split_id, photo_id)
) WITHOUT ROWID;

-- Only saves time: which photos overlapped, and which were near-copies, at the last split or
-- scoring. Its one row holds while `stamp`, a digest of the photos and their labels, does.
CREATE TABLE overlaps (
    stamp INTEGER NOT NULL,
    leaders BLOB NOT NULL,
    near_copies BLOB NOT NULL
);
