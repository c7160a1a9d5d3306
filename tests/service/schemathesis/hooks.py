"""Keeps generated URLs from leading anywhere but to the test's own mock."""

import os
import re

import schemathesis

URL_FIELDS = ("media_url", "reference_url", "callback_url")


def harmless(value):
    if isinstance(value, (list, tuple)):
        return type(value)(harmless(item) for item in value)
    if isinstance(value, dict):
        return {name: harmless(item) for name, item in value.items()}
    text = value.decode("latin-1") if isinstance(value, bytes) else str(value)
    return os.environ["MOCK_URL"] if "http" in re.sub("[^a-z]", "", text.lower()) else value


@schemathesis.hook
def before_load_schema(context, raw_schema):
    """Valid requests name the mock, or leave the field blank."""
    for name in ("UploadSubmission", "UrlSubmission", "Recaption"):
        properties = raw_schema["components"]["schemas"][name]["properties"]
        for field in properties.keys() & URL_FIELDS:
            properties[field] = {"enum": [os.environ["MOCK_URL"], None, ""]}


@schemathesis.hook
def before_call(context, case, kwargs):
    """Invalid ones may hold any text. Whatever could be read as an HTTP URL is replaced."""
    if isinstance(case.body, dict):
        # An untouched body must stay the same object, or schemathesis judges it afresh and takes a file for a fault.
        changes = {name: harmless(case.body[name]) for name in URL_FIELDS if name in case.body}
        if any(value != case.body[name] for name, value in changes.items()):
            case.body = {**case.body, **changes}
