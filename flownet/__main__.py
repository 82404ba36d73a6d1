"""``python -m flownet`` is the command ``flownet``."""

from flownet.cli import main

if __name__ == "__main__":
    main()
