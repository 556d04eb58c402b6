import sys

from rackburst.cli.main import main

sys.exit(main())
