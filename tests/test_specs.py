"""Every test's requests are checked against the published specifications. This shows that the check has teeth."""

from dataclasses import replace

import pytest

from tests.support.specs import check_request, load


@pytest.fixture
def sent(sb, ada):
    load("x-openapi.json")
    sb.x.post(ada.watch("nasa"), "News [score 8]")
    ada.schedule("One", "Two")
    ada.cycle()
    return lambda service, pattern: sb.calls(service, pattern)[-1]


def test_a_wrong_path_parameter_bound_or_field_is_caught(sb, sent):
    poll, post, message = sent("x", "GET .*/tweets"), sent("x", "POST"), sent("telegram", "sendMessage")
    for request in sb.requests:
        check_request(request)

    for wrong in (
        replace(poll, path="/2/timeline"),
        replace(poll, query={**poll.query, "count": "5"}),
        replace(poll, query={**poll.query, "max_results": "101"}),
        replace(post, json={**post.json, "status": "Hello"}),
        replace(message, json={**message.json, "disable_preview": True}),
    ):
        with pytest.raises(AssertionError):
            check_request(wrong)
