import sys

from fetchway.interfaces.cli import main

sys.exit(main())
