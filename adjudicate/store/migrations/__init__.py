"""The store's format, as the steps that build it. Never edit a released step: add one."""

from sqlite_utils import Migrations

from adjudicate.store.migrations.format_1 import m001_initial

migrations = Migrations("adjudicate")
migrations()(m001_initial)
