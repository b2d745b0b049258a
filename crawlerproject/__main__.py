import sys

from crawlerproject.cli import main

sys.exit(main())
