#!/usr/bin/env python
from contentbot.cli import main

if __name__ == "__main__":
    main()
