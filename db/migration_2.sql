-- From version 1 to version 2.

-- Every photo is decoded again, and every file looked at, by the next refresh.
ALTER TABLE pictures ADD COLUMN reader_version INTEGER NOT NULL DEFAULT 1;
DELETE FROM settings WHERE name = 'scan_stamp';
