-- What a label file held just before cit-review wrote or removed it. Rows are only added.
CREATE TABLE replaced_files (
    id INTEGER PRIMARY KEY,
    photo_id INTEGER NOT NULL REFERENCES photos,
    path TEXT NOT NULL,
    original_hash INTEGER REFERENCES originals (hash), -- NULL if there was no such file
    replaced_at INTEGER NOT NULL DEFAULT (strftime('%s'))
);
CREATE INDEX replaced_files_by_photo ON replaced_files (photo_id);
