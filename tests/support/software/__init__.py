"""Real programs, each filled like a small site and served on loopback.

To add one, write a subclass of `Program`, and list it in `PROGRAMS`.
"""

from tests.support.software.apache import Cgit, DirectoryListing, Gitweb
from tests.support.software.calibre_web import CalibreWeb
from tests.support.software.copyparty import Copyparty
from tests.support.software.datasette import Datasette
from tests.support.software.django_admin import DjangoAdmin
from tests.support.software.django_wiki import DjangoWiki
from tests.support.software.dokuwiki import DokuWiki
from tests.support.software.fossil import Fossil
from tests.support.software.gitea import Gitea
from tests.support.software.hyperkitty import HyperKitty
from tests.support.software.machina import Machina
from tests.support.software.mediawiki import MediaWiki
from tests.support.software.mercurial import Mercurial
from tests.support.software.mezzanine import Mezzanine
from tests.support.software.oscar import Oscar
from tests.support.software.otterwiki import OtterWiki
from tests.support.software.roundup import Roundup
from tests.support.software.shaarli import Shaarli
from tests.support.software.spirit import Spirit
from tests.support.software.trac import Trac
from tests.support.software.wordpress import WordPress

PROGRAMS = {
    "mediawiki": MediaWiki,
    "dokuwiki": DokuWiki,
    "wordpress": WordPress,
    "trac": Trac,
    "gitea": Gitea,
    "cgit": Cgit,
    "gitweb": Gitweb,
    "directory-listing": DirectoryListing,
    "datasette": Datasette,
    "fossil": Fossil,
    "roundup": Roundup,
    "mercurial": Mercurial,
    "django-admin": DjangoAdmin,
    "shaarli": Shaarli,
    "machina": Machina,
    "django-wiki": DjangoWiki,
    "oscar": Oscar,
    "hyperkitty": HyperKitty,
    "mezzanine": Mezzanine,
    "calibre-web": CalibreWeb,
    "copyparty": Copyparty,
    "otterwiki": OtterWiki,
    "spirit": Spirit,
}
