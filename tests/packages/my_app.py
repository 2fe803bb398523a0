"""Stands for the reader's own app in the guide's examples. It relays chat requests to a model."""

from contextlib import contextmanager

from mocks.httpd import serving
from mocks.proxy import Proxy


@contextmanager
def running(model_url):
    with serving(Proxy, upstream=model_url.removeprefix("http://")) as url:
        yield url
