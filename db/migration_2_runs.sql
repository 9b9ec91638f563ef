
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
