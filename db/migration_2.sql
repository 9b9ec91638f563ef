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
    leaders BLOB NOT NULL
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
