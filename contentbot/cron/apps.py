from django.apps import AppConfig
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models.signals import post_migrate


def install_schedule(**_: object) -> None:
    # Models cannot be imported until every app has loaded.
    from contentbot.cron.schedule import install

    executor = MigrationExecutor(connection)
    if not executor.migration_plan([node for node in executor.loader.graph.leaf_nodes() if node[0] == "django_q"]):
        install()


class CronConfig(AppConfig):
    name = "contentbot.cron"
    verbose_name = "Cycles"

    def ready(self) -> None:
        post_migrate.connect(install_schedule, sender=self)
