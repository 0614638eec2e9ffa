from django.apps import apps

from tenants.keys.sealing import Sealed


def test_each_sealed_table_binds_a_name_of_its_own():
    names = [model.sealed_as for model in apps.get_models() if issubclass(model, Sealed) and not model._meta.proxy]

    assert len(set(names)) == len(names) > 1
