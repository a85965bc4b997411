from holdout_guard.cli import main

raise SystemExit(main())
