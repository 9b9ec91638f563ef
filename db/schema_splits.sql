-- The newest split is the current one; runs pin the one that they used.
CREATE TABLE splits (
    id INTEGER PRIMARY KEY,
    made_at INTEGER NOT NULL DEFAULT (strftime('%s')),
    settings TEXT NOT NULL -- all that is needed to place later photos in the same way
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
