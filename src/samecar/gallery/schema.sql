-- The tables of album.sqlite in format 2. Times are seconds since 1970 UTC.
-- A column named `model` holds a fingerprint: during `reembed`, rows of two models lie side by side.

-- Format 1 has this table too, and migration leaves it in place.
CREATE TABLE IF NOT EXISTS thumbnails (
    id TEXT PRIMARY KEY, uploaded INTEGER NOT NULL, jpeg BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS kinds ON thumbnails (uploaded, id);

CREATE TABLE crops (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    path TEXT, camera TEXT, recording TEXT, track TEXT, time REAL,
    vehicle_class TEXT, colour TEXT, direction REAL,
    extra TEXT NOT NULL,  -- A JSON object.
    track_start REAL, track_end REAL,  -- As its tracker gave them.
    added REAL NOT NULL,
    track_number INTEGER NOT NULL
);
CREATE INDEX crops_by_track ON crops (track_number, time);
CREATE INDEX crops_by_time ON crops (time);
CREATE INDEX crops_by_camera ON crops (camera, time);

CREATE TABLE tracks (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    -- These summarise its crops.
    cover TEXT, camera TEXT, recording TEXT, track TEXT, start_time REAL, end_time REAL,
    crop_count INTEGER NOT NULL, vehicle_class TEXT, colour TEXT, direction REAL,
    -- These place it in a journey.
    vehicle INTEGER,
    previous INTEGER,  -- The number of the vehicle's track before this one.
    probability REAL,  -- That the two are one vehicle.
    clock_error REAL NOT NULL DEFAULT 0,  -- Seconds by which its camera's clock was ahead.
    samples BLOB,  -- An int32 label for each posterior sample. NULL if each is twice the vehicle.
    stretch INTEGER  -- Where it was last linked. NULL until then.
);
CREATE INDEX tracks_by_name ON tracks (track, camera, recording) WHERE track IS NOT NULL;
CREATE INDEX tracks_by_time ON tracks (start_time, camera, vehicle_class, colour);
CREATE INDEX tracks_by_camera ON tracks (camera, start_time, vehicle_class, colour);
CREATE INDEX tracks_by_vehicle ON tracks (vehicle);
CREATE INDEX tracks_by_stretch ON tracks (stretch);
CREATE INDEX tracks_by_doubt ON tracks (probability) WHERE probability IS NOT NULL;

-- Each track's mean embedding, at length one, as float16.
CREATE TABLE track_embeddings (
    model TEXT NOT NULL, track_number INTEGER NOT NULL, vector BLOB NOT NULL,
    UNIQUE (model, track_number)
);

-- Crops' embeddings, as float32, until there are enough to move to LanceDB.
CREATE TABLE buffer (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    model TEXT NOT NULL, id TEXT NOT NULL, vector BLOB NOT NULL,
    UNIQUE (model, id)
);
-- The models that have a table in LanceDB.
CREATE TABLE vector_tables (model TEXT PRIMARY KEY);

-- What was learnt by linking one stretch of time.
CREATE TABLE stretches (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    model TEXT NOT NULL,
    digest TEXT NOT NULL,  -- Of all that went in. While it is the same, so is the result.
    clock_faults TEXT NOT NULL,  -- A JSON object.
    lowest INTEGER NOT NULL, highest INTEGER NOT NULL,
    members BLOB NOT NULL,  -- The int64 numbers, lowest to highest, of the tracks it learnt from.
    site BLOB NOT NULL
);

-- Vehicle IDs that are no longer in use, so that their addresses keep working.
CREATE TABLE merged_vehicles (vehicle INTEGER PRIMARY KEY, successor INTEGER NOT NULL);

-- A verdict names two crops, or an upload and a crop, and holds for their whole tracks.
CREATE TABLE track_verdicts (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    query TEXT NOT NULL, crop TEXT NOT NULL,
    same INTEGER,  -- NULL once it is taken back, which keeps its upload.
    sampled_at REAL,  -- For a leg drawn at random, its probability then.
    UNIQUE (query, crop)
);
CREATE INDEX verdicts_by_crop ON track_verdicts (crop);

-- Query images that are not crops, and have been judged. Each also has a thumbnail.
CREATE TABLE uploads (id TEXT PRIMARY KEY, added REAL NOT NULL, model TEXT, vector BLOB);

CREATE TABLE state (
    revision INTEGER NOT NULL, next_vehicle INTEGER NOT NULL, link_options TEXT NOT NULL
);
INSERT INTO state VALUES (0, 1, '{}');

-- Running totals, so that no page has to count a million rows. Unknown is '' here.
CREATE TABLE totals (
    camera TEXT, vehicle_class TEXT, colour TEXT, tracks INTEGER, crops INTEGER,
    PRIMARY KEY (camera, vehicle_class, colour)
) WITHOUT ROWID;
CREATE VIEW changes AS SELECT * FROM totals;
CREATE TRIGGER add_to_totals INSTEAD OF INSERT ON changes WHEN new.crops != 0 BEGIN
    INSERT INTO totals VALUES (
        ifnull(new.camera, ''), ifnull(new.vehicle_class, ''), ifnull(new.colour, ''),
        new.tracks, new.crops
    ) ON CONFLICT DO UPDATE SET tracks = tracks + new.tracks, crops = crops + new.crops;
    DELETE FROM totals WHERE tracks = 0 AND camera = ifnull(new.camera, '')
        AND vehicle_class = ifnull(new.vehicle_class, '') AND colour = ifnull(new.colour, '');
END;
-- A track is inserted with no crops, so it is first counted when it is updated.
CREATE TRIGGER track_changed AFTER UPDATE OF crop_count ON tracks BEGIN
    INSERT INTO changes VALUES (new.camera, new.vehicle_class, new.colour, 1, new.crop_count);
    INSERT INTO changes VALUES (old.camera, old.vehicle_class, old.colour, -1, -old.crop_count);
END;
CREATE TRIGGER track_deleted AFTER DELETE ON tracks BEGIN
    INSERT INTO changes VALUES (old.camera, old.vehicle_class, old.colour, -1, -old.crop_count);
END;

PRAGMA user_version = 2;
