"""The store's format, as the steps that build it. Never edit a released step: add one."""

from sqlite_utils import Migrations

from adjudicate.store.migrations.format_1 import m001_initial
from adjudicate.store.migrations.format_2 import m002_attempts, m002_views

migrations = Migrations("adjudicate")
for step in (m001_initial, m002_attempts, m002_views):
    migrations()(step)
