#pragma once

namespace muster {

// Times are microseconds since 1970, and sizes are bytes. docs/run-folder.md explains the columns.
inline constexpr const char* kSchema = R"sql(
CREATE TABLE IF NOT EXISTS run (
  key TEXT PRIMARY KEY,
  value TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS kinds (
  id INTEGER PRIMARY KEY,
  request TEXT NOT NULL,
  retries INTEGER NOT NULL,
  metrics TEXT NOT NULL,
  time_to_save INTEGER NOT NULL
);

CREATE TABLE IF NOT EXISTS waits (
  kind INTEGER PRIMARY KEY,
  reason TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS tasks (
  id INTEGER PRIMARY KEY,
  step TEXT NOT NULL,
  params TEXT NOT NULL,
  packed_params BLOB NOT NULL,
  first_key TEXT NOT NULL,
  folder TEXT NOT NULL,
  kind INTEGER NOT NULL,
  fingerprint INTEGER NOT NULL,
  removed INTEGER NOT NULL,
  state TEXT NOT NULL,
  reason TEXT NOT NULL,
  redo INTEGER NOT NULL,
  losses INTEGER NOT NULL,
  failures INTEGER NOT NULL,
  attempts INTEGER NOT NULL,
  serial INTEGER NOT NULL,
  ran_fingerprint INTEGER NOT NULL,
  overflows INTEGER NOT NULL,
  batch TEXT NOT NULL,
  job TEXT NOT NULL,
  duration INTEGER
);

CREATE TABLE IF NOT EXISTS checkpoints (
  writer INTEGER NOT NULL,
  follower TEXT NOT NULL,
  number INTEGER NOT NULL,
  path TEXT NOT NULL,
  version INTEGER NOT NULL,
  size INTEGER NOT NULL,
  modified_ns INTEGER NOT NULL,
  sample INTEGER NOT NULL,
  fate TEXT NOT NULL,
  kept INTEGER NOT NULL,
  PRIMARY KEY (writer, follower, number)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS commands (
  task INTEGER PRIMARY KEY,
  argv TEXT NOT NULL,
  env TEXT NOT NULL,
  cwd TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS earlier_commands (
  task INTEGER NOT NULL,
  serial INTEGER NOT NULL,
  argv TEXT NOT NULL,
  env TEXT NOT NULL,
  cwd TEXT NOT NULL,
  PRIMARY KEY (task, serial)
) WITHOUT ROWID;

CREATE TRIGGER IF NOT EXISTS keep_command BEFORE INSERT ON commands
WHEN (SELECT serial FROM tasks WHERE id = new.task) > 0 BEGIN
  INSERT INTO earlier_commands
  SELECT id, serial, argv, env, cwd FROM commands JOIN tasks ON id = task
  WHERE id = new.task
    AND NOT EXISTS (SELECT 1 FROM earlier_commands AS kept
                    WHERE kept.task = id AND kept.serial = tasks.serial);
END;

CREATE TABLE IF NOT EXISTS attempts (
  task INTEGER NOT NULL,
  serial INTEGER NOT NULL,
  supervisor TEXT NOT NULL,
  host TEXT NOT NULL,
  job TEXT NOT NULL,
  allocation TEXT NOT NULL,
  started INTEGER NOT NULL,
  ended INTEGER,
  ending TEXT,
  exit_code INTEGER,
  signal INTEGER,
  cpu_time INTEGER,
  peak_memory INTEGER,
  reason TEXT,
  usage TEXT,
  metrics_digest INTEGER,
  metrics TEXT,
  metric_problems TEXT,
  PRIMARY KEY (task, serial)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS journals (
  name TEXT PRIMARY KEY,
  offset INTEGER NOT NULL
) WITHOUT ROWID;
)sql";

// The tables that format 2 has added. A reader of format 1 makes them as empty, temporary ones.
inline constexpr const char* kLineageSchema = R"sql(
CREATE TABLE IF NOT EXISTS origins (
  task INTEGER NOT NULL,
  serial INTEGER NOT NULL,
  code INTEGER NOT NULL,
  needs INTEGER NOT NULL,
  results INTEGER NOT NULL,
  stop_rule INTEGER NOT NULL,
  files TEXT NOT NULL,
  written INTEGER NOT NULL,
  mixed INTEGER NOT NULL,
  PRIMARY KEY (task, serial)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS stale (
  task INTEGER PRIMARY KEY,
  serial INTEGER NOT NULL,
  cause INTEGER NOT NULL,
  why TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS accepted (
  task INTEGER NOT NULL,
  serial INTEGER NOT NULL,
  at INTEGER NOT NULL,
  user TEXT NOT NULL,
  change TEXT NOT NULL,
  note TEXT NOT NULL,
  PRIMARY KEY (task, serial, at)
) WITHOUT ROWID;
)sql";

// Likewise, for a run that has had no launch since this table came.
inline constexpr const char* kPickSchema = R"sql(
CREATE TABLE IF NOT EXISTS picks (
  task INTEGER PRIMARY KEY,
  params TEXT NOT NULL,
  packed_params BLOB NOT NULL
);
)sql";

}  // namespace muster
