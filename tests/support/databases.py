"""Migrated databases for sites. Starting a server and migrating take seconds, so each is done once."""

import os
import shutil
from contextlib import ExitStack, closing
from functools import cache
from itertools import count

from django.db.utils import ConnectionHandler

from tests.support import servers
from tests.support.site import Site

_CHOOSES_TABLES = ("DJANGO_SETTINGS_MODULE", "TEST_HOST", "PYTHONPATH")


class Databases(ExitStack):
    def __init__(self):
        super().__init__()
        self._numbers = count()
        self._server = cache(lambda kind: self.enter_context(servers.DATABASES[kind]()))
        self._template = cache(self._migrated)

    def new(self, kind, **environment):
        """An entry for Django's DATABASES, with the tables of the site that the environment chooses."""
        environment = {"TEST_HOST": os.environ.get("TEST_HOST", "plain")} | environment
        choice = tuple((name, environment[name]) for name in _CHOOSES_TABLES if name in environment)
        if kind == "mariadb":  # it cannot copy a database
            return self._migrated(kind, choice)
        template = self._template(kind, choice)
        return self._create(kind, template["NAME"])

    def _migrated(self, kind, choice):
        Site(database := self._create(kind), **dict(choice)).manage("migrate", "--skip-checks")
        return database

    def _create(self, kind, template=None):
        server = self._server(kind)
        name = f"{server['NAME']}{next(self._numbers)}"
        if kind != "sqlite":
            django = ConnectionHandler({"default": dict(server)})["default"]
            # The driver's own connection, which pytest-django does not block.
            with closing(django.get_new_connection(django.get_connection_params())) as connection:
                if kind == "postgresql":
                    connection.autocommit = True
                connection.cursor().execute(
                    f"CREATE DATABASE {name}" + f" TEMPLATE {template}" * bool(template)
                )
        elif template:
            shutil.copy(template, name)
        return server | {"NAME": name}
