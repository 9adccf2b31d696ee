"""Requests for approval, when the store fails between two of their steps."""

import time

import pytest

from pywebmcp._core.requests import Request, Requests
from pywebmcp.stores import StoreError


@pytest.fixture
def wanted():
    return Request("", "other", "pending", "print", "7", "acme", "notes", "pay", "Pay?", time.time() + 60)


def down(*args):
    raise StoreError


@pytest.mark.parametrize("step", ["add", "put"])
def test_a_request_that_was_cut_short_reaches_approvers_when_repeated(store, wanted, monkeypatch, step):
    requests = Requests(store, 2)
    with monkeypatch.context() as patch:
        patch.setattr(store, step, down)
        with pytest.raises(StoreError):
            requests.file(wanted)
    request, _ = requests.file(wanted)
    assert requests.waiting_in("acme") == [request]


def test_an_answer_that_was_stored_is_not_reported_as_failed(store, wanted, monkeypatch):
    requests, replace = Requests(store, 2), store.replace
    request, _ = requests.file(wanted)
    monkeypatch.setattr(store, "replace", lambda key, *rest: (down if "waiting" in key else replace)(key, *rest))
    assert requests.change(request, request._replace(state="approved"))
    assert (requests.find(request.id).state, requests.waiting_in("acme")) == ("approved", [])


@pytest.mark.parametrize("answered", [0, 1])
def test_a_call_that_a_race_filed_twice_gets_the_answer_to_either(store, wanted, monkeypatch, answered):
    requests = Requests(store, 2)
    other, _ = requests.file(wanted._replace(fingerprint="other"))
    twins = [requests.file(wanted)[0]]
    requests.change(other, None)
    with monkeypatch.context() as patch:
        patch.setattr(store, "members", lambda group: {})  # As read before either was filed.
        twins.append(requests.file(wanted)[0])
    approved = twins[answered]._replace(state="approved")
    assert requests.change(twins[answered], approved)
    assert requests.file(wanted) == (approved, False)
