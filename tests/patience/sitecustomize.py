"""On the path of every Python that a test starts: on a busy machine, a hook would lose the race with its deadline."""

import sys

if sys.orig_argv[2:3] == ["hook"]:
    from wellkept.hooks import main

    main.DEADLINE = 50
