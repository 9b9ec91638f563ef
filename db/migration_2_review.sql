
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
