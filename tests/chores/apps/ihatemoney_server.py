"""Runs I Hate Money with no outside calls: `python3 -P ihatemoney_server.py DBFILE PORT`."""

import sys

from ihatemoney.currency_convertor import CurrencyConverter

CurrencyConverter.get_rates = lambda _self: {"XXX": 1.0, "USD": 1.0, "EUR": 0.9, "GBP": 0.8}

from ihatemoney.run import create_app


class Settings:
    SQLALCHEMY_DATABASE_URI = f"sqlite:///{sys.argv[1]}"
    SECRET_KEY = "only-for-tests"
    SESSION_COOKIE_NAME = "ihatemoney"
    SESSION_COOKIE_SECURE = False
    MAIL_SUPPRESS_SEND = True
    RATELIMIT_ENABLED = False
    ACTIVATE_DEMO_PROJECT = False


app = create_app(Settings)


@app.get("/forget")
def forget() -> tuple[str, dict[str, str]]:
    """Drops the cookie, which remembers the last payer and so would change the next chore's form."""
    return "<!doctype html><title>Signed out</title>", {"Set-Cookie": "ihatemoney=; Max-Age=0; Path=/"}


app.run("127.0.0.1", int(sys.argv[2]))
