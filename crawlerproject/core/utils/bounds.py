"""Fixed limits that keep one URL from holding or exhausting a crawl. See docs/guarantees.md."""

MIB = 1 << 20

MAX_PARSE_BYTES = 32 * MIB
# Of the large bodies that are parsed at one time. The others wait on disk.
MAX_BYTES_IN_PROCESSING = 64 * MIB
MAX_NESTING = 2_000
MAX_LINKS_PER_PAGE = 100_000
# Of all the URLs in one document, once they are resolved. Each holds a copy of its base or its template.
MAX_LINK_CHARS = 64 * MIB
MAX_URL_CHARS = 2 * MIB  # as in Chromium
MAX_BASE_CHARS = 8192
# Of one parser process, while it reads a PDF, DOCX or text file, and while it reads anything else.
MAX_DOCUMENT_MEMORY = 1024 * MIB
MAX_PARSER_MEMORY = 2048 * MIB
MAX_SITEMAP_BYTES = 100 * MIB
MAX_SITEMAP_URLS = 100_000
# Indexes in a row; and for one site, the indexes below two others and the sitemaps that all indexes name.
MAX_SITEMAP_LEVELS = 5
MAX_DEEP_SITEMAP_INDEXES = 500
MAX_SITEMAPS = 200_000
MAX_ROBOTS_BYTES = 500 * 1024
MAX_HEADER_BYTES = 256 * 1024
MAX_REDIRECTS = 20

# A body may decompress to the larger of these two.
MAX_DECODED_BYTES = 256 * MIB
MAX_DECODED_RATIO = 100
MAX_CODINGS = 5

# A transfer is trickling when it averages less than this over one `timeout`.
MIN_BYTES_PER_SECOND = 100
# A body that announces no length may be endless, so it gets a size and a time (in `timeout`s).
MAX_UNANNOUNCED_BYTES = 8 * 1024 * MIB
MAX_UNANNOUNCED_TIMEOUTS = 30

MAX_CRAWL_DELAY = 60.0
MAX_RETRY_AFTER = 3600.0
MAX_PIPELINE_ATTEMPTS = 3
MAX_PRIORITY = 1_000_000_000
# With its menus. A page with more words is no wall, so its forms are not read.
MAX_SHORT_PAGE_WORDS = 400
# One item seldom has this many links that act. So among this many pages, a URL like theirs is a page too.
PAGES_OF_A_KIND = 10
