"""Make a Calibre library and Calibre-Web's settings from the JSON on standard input."""

import json
import sys
from datetime import datetime, timedelta
from pathlib import Path
from uuid import UUID

from cps import config_sql, constants, db, ub
from PIL import Image
from sqlalchemy import Float, create_engine
from werkzeug.security import generate_password_hash

# For each kind of value: its table, its column there, and the column that links a book to it.
TABLES = {
    "author": ("authors", "name", "author"),
    "category": ("tags", "name", "tag"),
    "series": ("series", "name", "series"),
    "publisher": ("publishers", "name", "publisher"),
    "ratings": ("ratings", "rating", "rating"),
}

plan = json.load(sys.stdin)
library = Path("library").absolute()
library.mkdir()
engine = create_engine(
    f"sqlite:///{library}/metadata.db", execution_options={"schema_translate_map": {"calibre": None}}
)
db.Books.__table__.c.series_index.type = Float()  # as in Calibre; the pages fail on a string
db.Base.metadata.create_all(engine)


def insert(table_name, **row):
    table = next(one for one in db.Base.metadata.tables.values() if one.name == table_name)
    connection.execute(table.insert().values({key: row[key] for key in row if key in table.columns}))


with engine.begin() as connection:
    insert("library_id", uuid=str(UUID(int=0)))
    insert("languages", lang_code="eng")
    for kind, (table, column, _) in TABLES.items():
        for value in plan["values"][kind]:
            insert(table, sort=value, **{column: value})
    for number, book in enumerate(plan["books"], 1):
        day, folder = datetime(2024, 3, 1) + timedelta(days=number), library / str(number)
        insert(
            "books",
            title=book["title"],
            sort=book["title"],
            author_sort=plan["values"]["author"][book["author"] - 1],
            timestamp=day,
            pubdate=day,
            series_index=1 + number // len(plan["values"]["series"]),
            path=folder.name,
            has_cover=1,
            uuid=str(UUID(int=number)),
        )
        insert("comments", book=number, text=f"<p>{book['text']}</p>")
        insert("books_languages_link", book=number, lang_code=1)
        for kind, (table, _, link) in TABLES.items():
            insert(f"books_{table}_link", book=number, **{link: book[kind]})
        folder.mkdir()
        Image.new("RGB", (200, 300), (number % 12 * 20, number // 12 * 20, 60)).save(folder / "cover.jpg")
        if book["has_file"]:
            size = (folder / "book.txt").write_text(f"{book['title']}\n\n{book['text']}\n")
            insert("data", book=number, format="TXT", uncompressed_size=size, name="book")

ub.init_db("app.db")
config_sql.load_configuration(ub.session, config_sql.get_encryption_key(".")[0])
settings = ub.session.query(config_sql._Settings).one()
settings.config_calibre_dir, settings.config_anonbrowse = str(library), 1
# By default a login ends when the user agent changes, so no cookies.txt would work for a crawler.
settings.config_session = 0
users = {user.name: user for user in ub.session.query(ub.User)}
users[plan["admin"]].password = generate_password_hash(plan["password"])
users["Guest"].role |= constants.ROLE_DOWNLOAD | constants.ROLE_VIEWER
users["Guest"].sidebar_view = constants.ADMIN_USER_SIDEBAR
ub.session.commit()
