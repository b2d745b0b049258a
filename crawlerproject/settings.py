"""The Scrapy project. The add-on installs the components; options/table.py has the options' defaults."""

BOT_NAME = "crawlerproject"
SPIDER_MODULES = ["crawlerproject.spiders"]
NEWSPIDER_MODULE = "crawlerproject.spiders"
COMMANDS_MODULE = "crawlerproject.commands"
ADDONS = {"crawlerproject.Addon": 100}

TWISTED_REACTOR_ENABLED = False
ASYNCIO_EVENT_LOOP = "uvloop.Loop"
FEED_EXPORT_ENCODING = "utf-8"
# Looking up the versions of Scrapy's libraries would import them all.
LOG_VERSIONS: list[str] = []

# Both listen on a port and run the code that they are sent.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
