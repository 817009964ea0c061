"""A bookshop behind Django's own admin: `python3 bookshop.py DBFILE`.

Prints its loopback port once it is ready, and exits when stdin closes. The admin is at
`/admin/`; `/books.json` lists every book, so that a test can judge by the app's own state.
"""

import sys
import threading

import django
from django.apps import AppConfig
from django.conf import settings
from django.contrib import admin
from django.core.management import call_command
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from django.core.wsgi import get_wsgi_application
from django.db import connection, models
from django.http import JsonResponse
from django.urls import path
from django.views.generic import RedirectView

BOOKS = {
    "Fiction": [
        ("Pride and Prejudice", "Jane Austen"),
        ("Middlemarch", "George Eliot"),
        ("Moby-Dick", "Herman Melville"),
        ("Frankenstein", "Mary Shelley"),
        ("Jane Eyre", "Charlotte Brontë"),
        ("Great Expectations", "Charles Dickens"),
        ("Anna Karenina", "Leo Tolstoy"),
        ("The Time Machine", "H. G. Wells"),
    ],
    "Science": [
        ("On the Origin of Species", "Charles Darwin"),
        ("The Voyage of the Beagle", "Charles Darwin"),
        ("Theory of Heat", "James Clerk Maxwell"),
        ("Opticks", "Isaac Newton"),
        ("Micrographia", "Robert Hooke"),
        ("The Chemical History of a Candle", "Michael Faraday"),
        ("The Laws of Thought", "George Boole"),
        ("Silent Spring", "Rachel Carson"),
    ],
    "History": [
        ("The Histories", "Herodotus"),
        ("The Peloponnesian War", "Thucydides"),
        ("The Annals", "Tacitus"),
        ("The Twelve Caesars", "Suetonius"),
        ("The Muqaddimah", "Ibn Khaldun"),
        ("The French Revolution", "Thomas Carlyle"),
        ("The Guns of August", "Barbara Tuchman"),
    ],
    "Poetry": [
        ("Leaves of Grass", "Walt Whitman"),
        ("Paradise Lost", "John Milton"),
        ("The Odyssey", "Homer"),
        ("Goblin Market", "Christina Rossetti"),
        ("Songs of Innocence", "William Blake"),
        ("Gitanjali", "Rabindranath Tagore"),
        ("The Waste Land", "T. S. Eliot"),
    ],
}

if len(sys.argv) != 2:
    sys.exit("usage: python3 bookshop.py DBFILE")


class Bookshop(AppConfig):
    name = __name__
    label = "bookshop"
    verbose_name = "Bookshop"


settings.configure(
    DEBUG=True,
    SECRET_KEY="only-for-tests",
    ALLOWED_HOSTS=["127.0.0.1", "localhost", ".test"],
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    DEFAULT_AUTO_FIELD="django.db.models.AutoField",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": sys.argv[1]}},
    # The default hasher is slow by design, which would only make each log-in slow.
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    INSTALLED_APPS=[
        "django.contrib.admin",
        "django.contrib.auth",
        "django.contrib.contenttypes",
        "django.contrib.sessions",
        "django.contrib.messages",
        "django.contrib.staticfiles",
        f"{__name__}.Bookshop",
    ],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {
                "context_processors": [
                    "django.template.context_processors.request",
                    "django.contrib.auth.context_processors.auth",
                    "django.contrib.messages.context_processors.messages",
                ]
            },
        }
    ],
    # Only failures are logged: a line per request could fill a stderr pipe that nobody reads.
    LOGGING={
        "version": 1,
        "disable_existing_loggers": False,
        "loggers": {name: {"level": "ERROR"} for name in ("django.server", "django.request")},
    },
)
django.setup()


class Book(models.Model):
    title = models.CharField(max_length=200)
    author = models.CharField(max_length=200)
    genre = models.CharField(max_length=20, choices=[(genre, genre) for genre in BOOKS])
    price = models.DecimalField(max_digits=6, decimal_places=2)
    in_stock = models.BooleanField(default=True)

    class Meta:
        ordering = ["title"]

    def __str__(self):
        return self.title


@admin.register(Book)
class BookAdmin(admin.ModelAdmin):
    list_display = ["title", "author", "genre", "price", "in_stock"]
    list_filter = ["genre"]
    search_fields = ["title", "author"]


def books(_request):
    return JsonResponse(list(Book.objects.order_by("id").values()), safe=False)


urlpatterns = [
    path("", RedirectView.as_view(url="/admin/")),
    path("admin/", admin.site.urls),
    path("books.json", books),
]


def prepare_database():
    """Creates and fills the tables, unless an earlier run has."""
    from django.contrib.auth.models import User

    if Book._meta.db_table in connection.introspection.table_names():
        return
    call_command("migrate", verbosity=0)
    with connection.schema_editor() as editor:
        editor.create_model(Book)
    User.objects.create_superuser("admin", password="correct-horse-42")
    rows = [(title, author, genre) for genre, shelf in BOOKS.items() for title, author in shelf]
    Book.objects.bulk_create(
        Book(title=title, author=author, genre=genre, price=f"{6 + n * 7 % 19}.50", in_stock=n % 5 != 4)
        for n, (title, author, genre) in enumerate(rows)
    )


def serve():
    from django.contrib.staticfiles.handlers import StaticFilesHandler

    server = ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
    server.set_app(StaticFilesHandler(get_wsgi_application()))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    sys.stdin.read()


prepare_database()
serve()
