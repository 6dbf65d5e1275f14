import sys

from tests.benchmarks.report import main

sys.exit(main())
