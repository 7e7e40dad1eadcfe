"""Format 2: known attempts set aside, and draws that stand beside a run's own sample."""

from sqlite_utils import Database


def m002_samples(db: Database) -> None:
    db.executescript("""
        ALTER TABLE samples ADD COLUMN purpose TEXT; -- null for the run's own sample
        ALTER TABLE samples ADD COLUMN earlier_snapshot INTEGER
            REFERENCES snapshots ON DELETE CASCADE;
        CREATE INDEX samples_by_earlier_snapshot ON samples (earlier_snapshot);

        -- Of a run's own sample, just the attempts that were set aside. Of any other draw, all.
        CREATE TABLE sample_members (
            sample INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE,
            attempt TEXT NOT NULL,
            cell INTEGER NOT NULL,
            tier TEXT NOT NULL,
            set_aside INTEGER NOT NULL,
            PRIMARY KEY (sample, attempt)
        ) WITHOUT ROWID;
        CREATE INDEX members_set_aside ON sample_members (sample, set_aside) WHERE set_aside;
    """)
