-- Photos and their labels. Paths are relative to the folder that holds this database. Times are
-- seconds since 1970 unless they say otherwise. Hashes are XXH3's 64 bits, read as signed.

CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value NOT NULL
) WITHOUT ROWID;

-- What cit-ingest was given. Every refresh scans all of these again.
CREATE TABLE roots (
    path TEXT NOT NULL,
    holds TEXT NOT NULL CHECK (holds IN ('photos', 'labels')),
    label_frame TEXT CHECK (label_frame IN ('stored', 'upright')),
    PRIMARY KEY (path, holds)
) WITHOUT ROWID;

-- What one decoding of a file's bytes showed. Copies of a photo share a row. The hash is not the
-- primary key, which would scatter every insertion over the whole table.
CREATE TABLE pictures (
    hash INTEGER NOT NULL UNIQUE,
    width INTEGER NOT NULL, -- upright
    height INTEGER NOT NULL,
    orientation INTEGER NOT NULL CHECK (orientation BETWEEN 1 AND 8),
    taken_ms INTEGER, -- the camera's clock
    sharpness REAL NOT NULL,
    shadows REAL NOT NULL,
    highlights REAL NOT NULL,
    blown REAL NOT NULL,
    signature BLOB NOT NULL,
    reader_version INTEGER NOT NULL DEFAULT 1 -- rows of an older one are made again from the file
);

-- Apart from `pictures`, since few commands read them. `pixels` is a Thumbnail of image/thumbnail.h.
CREATE TABLE thumbnails (
    hash INTEGER NOT NULL UNIQUE REFERENCES pictures (hash),
    pixels BLOB NOT NULL
);

-- A photo keeps its id when its file is edited, moved or gone. No row is ever deleted.
CREATE TABLE photos (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    missing INTEGER NOT NULL DEFAULT 0,
    picture_hash INTEGER REFERENCES pictures (hash), -- the last content that could be decoded
    photo_fault TEXT, -- why the file cannot be read now
    label_fault TEXT, -- why its labels cannot be trusted
    label_path TEXT,
    revision_id INTEGER REFERENCES revisions, -- the labels in force
    -- Digests of sizes, times and settings: while they hold, the files are not read again.
    file_stamp INTEGER NOT NULL DEFAULT 0,
    label_stamp INTEGER NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX photos_by_path ON photos (path) WHERE NOT missing;

CREATE TABLE classes (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE, -- the name without case or extra spaces
    name TEXT NOT NULL
);

-- Applied as label files are read, so that a revision never changes its meaning.
CREATE TABLE class_renames (
    old_key TEXT PRIMARY KEY,
    new_name TEXT NOT NULL
) WITHOUT ROWID;

-- Label files, byte for byte, but for a photo inside one. One COCO file serves many revisions.
CREATE TABLE originals (
    hash INTEGER NOT NULL UNIQUE,
    bytes BLOB NOT NULL
);

-- The class names by which a photo's YOLO file was last read. While that file stays the same, a
-- rewritten list does not change its classes.
CREATE TABLE yolo_readings (
    photo_id INTEGER PRIMARY KEY REFERENCES photos,
    file_hash INTEGER NOT NULL, -- of the label file
    list_hash INTEGER, -- of the list's file; NULL once that has been rewritten
    names_hash INTEGER NOT NULL REFERENCES originals (hash) -- a name on each line
);

-- One version of one photo's labels. Revisions and their boxes are only ever added.
CREATE TABLE revisions (
    id INTEGER PRIMARY KEY,
    photo_id INTEGER NOT NULL REFERENCES photos,
    picture_hash INTEGER NOT NULL REFERENCES pictures (hash), -- the content that the boxes lie on
    made_at INTEGER NOT NULL DEFAULT (strftime('%s')),
    source TEXT NOT NULL CHECK (source IN (
        'voc', 'yolo', 'coco', 'labelme', 'cvat', 'csv', 'prelabel', 'accept', 'review')),
    path TEXT, -- the label file
    original_hash INTEGER REFERENCES originals (hash),
    model TEXT, -- who drew the boxes, while no person has changed or accepted them
    box_keys BLOB, -- a hash of each of a pre-label's boxes, accepted or not, to know them again
    from_prelabel INTEGER NOT NULL DEFAULT 0, -- the labels are a pre-label, or began as one
    verified INTEGER NOT NULL DEFAULT 0,
    as_stored INTEGER NOT NULL DEFAULT 0, -- the file's boxes lie on the photo before its EXIF rotation
    digest INTEGER NOT NULL, -- of all that the labels say: a re-save that says the same adds nothing
    in_progress INTEGER NOT NULL DEFAULT 0 -- begun in cit-review, and not accepted
);
CREATE INDEX revisions_by_photo ON revisions (photo_id);
CREATE INDEX prelabels_by_picture ON revisions (picture_hash) WHERE model NOT NULL;

-- A box's identity, which outlives revisions: what people say of a fruit hangs on it.
CREATE TABLE fruit (
    id INTEGER PRIMARY KEY,
    photo_id INTEGER NOT NULL REFERENCES photos,
    score REAL -- a model's, from the last label file that gave one
);

-- Continuous coordinates on the upright photo.
CREATE TABLE boxes (
    revision_id INTEGER NOT NULL REFERENCES revisions,
    position INTEGER NOT NULL, -- 0, 1, 2... in the order of the file
    fruit_id INTEGER NOT NULL REFERENCES fruit,
    class_id INTEGER NOT NULL REFERENCES classes,
    xmin REAL NOT NULL,
    ymin REAL NOT NULL,
    xmax REAL NOT NULL CHECK (xmax > xmin),
    ymax REAL NOT NULL CHECK (ymax > ymin),
    difficult INTEGER NOT NULL,
    PRIMARY KEY (revision_id, position)
) WITHOUT ROWID;

-- The label file's boxes of the class `ignore`. They are in neither `boxes` nor `classes`.
CREATE TABLE ignored_regions (
    revision_id INTEGER NOT NULL REFERENCES revisions,
    position INTEGER NOT NULL, -- among all the file's boxes, fruit included
    xmin REAL NOT NULL,
    ymin REAL NOT NULL,
    xmax REAL NOT NULL CHECK (xmax > xmin),
    ymax REAL NOT NULL CHECK (ymax > ymin),
    PRIMARY KEY (revision_id, position)
) WITHOUT ROWID;

CREATE TRIGGER revisions_stay BEFORE UPDATE ON revisions
BEGIN SELECT raise(ABORT, 'label revisions never change'); END;
CREATE TRIGGER boxes_stay BEFORE UPDATE ON boxes
BEGIN SELECT raise(ABORT, 'label revisions never change'); END;

-- What was repaired or assumed while reading a file. A row without a photo is about a file that
-- belongs to none.
CREATE TABLE remarks (
    photo_id INTEGER REFERENCES photos,
    path TEXT NOT NULL,
    message TEXT NOT NULL,
    set_aside INTEGER NOT NULL -- the file could not be used at all
);
CREATE INDEX remarks_by_photo ON remarks (photo_id);

-- Photos set aside. Undoing fills lifted_at.
CREATE TABLE exclusions (
    id INTEGER PRIMARY KEY,
    photo_id INTEGER NOT NULL REFERENCES photos,
    picture_hash INTEGER REFERENCES pictures (hash), -- it lapses if the content changes; NULL never does
    batch INTEGER NOT NULL, -- one for each use of cit-screen
    kind TEXT NOT NULL CHECK (kind IN ('blur', 'exposure', 'duplicate', 'manual')),
    reason TEXT NOT NULL,
    even_if_labelled INTEGER NOT NULL, -- otherwise it lapses once a person labels the photo
    keeper_id INTEGER REFERENCES photos, -- kept in a duplicate's place; it lapses while that is missing
    made_at INTEGER NOT NULL DEFAULT (strftime('%s')),
    lifted_at INTEGER
);
CREATE INDEX exclusions_in_force ON exclusions (photo_id) WHERE lifted_at IS NULL;

-- Photos that a person wants kept, whatever screening makes of them.
CREATE TABLE kept_photos (
    photo_id INTEGER PRIMARY KEY REFERENCES photos,
    made_at INTEGER NOT NULL DEFAULT (strftime('%s'))
);

-- Photos that `cit-prelabel --next` chose. Those that a model chose, marked `uncertain`, are no
-- fair sample, so they join train only.
CREATE TABLE picks (
    photo_id INTEGER PRIMARY KEY REFERENCES photos,
    round INTEGER NOT NULL, -- 1, 2, 3...
    uncertain INTEGER NOT NULL
);

-- The one place that decides a photo's state. It is never stored, so it is never stale.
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
