import pytest
from django.db import connection

from tenants.runtime import throttles


def test_a_turn_that_a_rival_books_in_between_is_not_given_twice(database):
    def take_turn():
        return throttles.take_turn("telegram", per_second=0.01)

    def let_a_rival_in(execute, sql, params, many, context):
        if sql.startswith("UPDATE") and not rivals:
            rivals.append(None)
            waits.append(take_turn())
        return execute(sql, params, many, context)

    rivals, waits = [], [take_turn()]
    with connection.execute_wrapper(let_a_rival_in):
        waits.append(take_turn())

    assert waits == pytest.approx([0, 100, 200], abs=30)
