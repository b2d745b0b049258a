# `make crawl URL=https://example.com/ ARGS="--max-pages 50"`, `make test` and `make bench` set up what they need.
PYTHON ?= python3
BIN := .venv/bin
# ReplayWeb.page's engine, in which the tests open our archives.
WABAC_VERSION := 2.27.3
WABAC := .venv-replay/wabac-$(WABAC_VERSION)/sw.js
# SeaweedFS, the S3 server that the tests upload to.
SEAWEEDFS_VERSION := 4.18
WEED := .venv-s3/bin/weed
# Gitea, which a benchmark crawls.
GITEA_VERSION := 1.25.5
GITEA := .venv-gitea/bin/gitea

# Through the environment and unexpanded, so that neither make nor the shell reads anything into a URL.
override URL := $(value URL)
export URL
# The tests' tools are installed uncompiled, and would otherwise be compiled again at every start.
unexport PYTHONDONTWRITEBYTECODE

# Where scripts/install-browser.sh links a Chromium that the system does not have.
export PATH := $(CURDIR)/.venv-browser:$(PATH)
# Debian and Ubuntu ship Python without the part that makes environments.
NEED_VENV = $(PYTHON) -c 'import ensurepip' 2>/dev/null || sh scripts/install-programs.sh python3-venv

# The oldest Scrapy that requirements.txt allows, and the tests that are run on it too.
OLDEST_SCRAPY := $(shell sed -n 's/^scrapy>=\([0-9.]*\).*/\1/p' requirements.txt)
REUSE_TESTS := tests/scrapy_bridge tests/middlewares tests/test_reuse_examples.py tests/download/test_contract.py \
	--deselect tests/scrapy_bridge/test_playwright.py --deselect tests/scrapy_bridge/test_newest_scrapy.py

.PHONY: crawl test test-programs browser test-oldest lint bench bench-programs install

crawl: .venv/.installed
	@if [ -n "$$URL" ]; then $(BIN)/crawler crawl "$$URL" $(ARGS); \
	else $(BIN)/python -m crawlerproject.example $(ARGS); fi

install: .venv/.installed

# Tests and benchmarks start the crawler often, so it is compiled first, as an installed package would be.
test: test-programs
	@$(MAKE) --no-print-directory --jobs=4 lint browser $(WABAC) $(WEED) .venv-oldest/.installed .venv-trac/.installed
	$(BIN)/python -m compileall -q crawlerproject
	$(BIN)/pytest -n 4 --dist worksteal $(ARGS)
	$(if $(ARGS),,@$(MAKE) --no-print-directory test-oldest)

test-programs:
	@sh scripts/install-programs.sh python3 ca-certificates git redis-server wget php-cli php-xml php-gd dokuwiki npm \
		nginx apache2-bin media-types
	@$(NEED_VENV)

browser: .venv/.installed-dev
	@sh scripts/install-browser.sh

test-oldest: .venv-oldest/.installed
	.venv-oldest/bin/python -m pytest -n 3 --dist worksteal $(REUSE_TESTS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: .venv/.installed-dev .venv-replay/.installed bench-programs
	@sh scripts/install-programs.sh wget wget2 redis-server python3.11-doc postgresql-doc-15 sqlite3-doc \
		git-doc apache2-doc chromium npm
	@$(MAKE) --no-print-directory $(WABAC)
	$(BIN)/python -m compileall -q crawlerproject
	$(BIN)/python -m benchmarks $(ARGS)

# The real programs that the benchmark `dynamic-sites` crawls.
bench-programs: test-programs .venv-trac/.installed .venv-programs/.installed $(GITEA)
	@sh scripts/install-programs.sh chromium fossil cgit gitweb libcgi-pm-perl python3-django-hyperkitty \
		php-sqlite3 php-intl php-mbstring mediawiki php-mysql shaarli libmagic1 \
		mariadb-server-core mariadb-client-core wordpress wordpress-theme-twentytwentyone wordpress-theme-twentytwentythree
	@# Mezzanine needs an older Django than the other programs, so it gets a folder of packages to itself.
	test -d .venv-programs/mezzanine || .venv-programs/bin/pip install --quiet --no-warn-conflicts \
		--target .venv-programs/mezzanine Mezzanine==6.1.1 Django==4.2.30
	@# So do these two, which limit the versions of dozens of packages.
	test -d .venv-programs/calibreweb || .venv-programs/bin/pip install --quiet --no-warn-conflicts \
		--target .venv-programs/calibreweb calibreweb==0.6.27
	test -d .venv-programs/otterwiki || .venv-programs/bin/pip install --quiet --no-warn-conflicts \
		--target .venv-programs/otterwiki otterwiki==2.26.1

.venv/.installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: set PYTHON=")'
	@$(NEED_VENV)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	PYTHONWARNINGS=ignore $(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.installed-dev: .venv/.installed requirements-dev.txt
	$(BIN)/pip install --quiet --no-compile --requirement requirements-dev.txt
	@touch $@

# It has its own Scrapy, and takes every other package from .venv.
.venv-oldest/.installed: .venv/.installed-dev
	$(PYTHON) -m venv --clear --without-pip .venv-oldest
	$(BIN)/pip --python .venv-oldest/bin/python install --quiet --no-deps 'scrapy==$(OLDEST_SCRAPY).0'
	$(BIN)/python -c 'import site; print(f"import site; site.addsitedir({site.getsitepackages()[0]!r})")' \
		> "$$(echo .venv-oldest/lib/*/site-packages)/newest.pth"
	@touch $@

.venv-replay/.installed: requirements-replay.txt
	test -x .venv-replay/bin/pip || $(PYTHON) -m venv .venv-replay
	.venv-replay/bin/pip install --quiet --no-compile --requirement requirements-replay.txt
	@touch $@

.venv-trac/.installed: requirements-trac.txt
	test -x .venv-trac/bin/pip || $(PYTHON) -m venv .venv-trac
	.venv-trac/bin/pip install --quiet --requirement requirements-trac.txt
	@touch $@

.venv-programs/.installed: requirements-programs.txt
	test -x .venv-programs/bin/pip || $(PYTHON) -m venv .venv-programs
	.venv-programs/bin/pip install --quiet --requirement requirements-programs.txt
	@touch $@

$(GITEA): | .venv/.installed-dev
	$(BIN)/python scripts/install_conda_package.py gitea=$(GITEA_VERSION) "$(CURDIR)/.venv-gitea"

$(WEED): | .venv/.installed-dev
	$(BIN)/python scripts/install_conda_package.py seaweedfs=$(SEAWEEDFS_VERSION) "$(CURDIR)/.venv-s3"

# Its service worker is one bundled file, so none of the package's dependencies is needed.
$(WABAC): | .venv-replay/.installed
	rm -rf .venv-replay/wabac-* && mkdir $(@D)
	cd $(@D) && npm pack --silent @webrecorder/wabac@$(WABAC_VERSION)
	cd $(@D) && tar -xzmf *.tgz --strip-components=2 package/dist/sw.js && rm *.tgz
