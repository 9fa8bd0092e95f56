#!/usr/bin/env python
from copilot_ld.cli import main

if __name__ == "__main__":
    main()
