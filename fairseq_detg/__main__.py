import sys

from fairseq_detg.cli import main

sys.exit(main())
