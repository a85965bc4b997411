"""Watch each rule fire in a throwaway repository. Nothing outside it is touched."""

from argparse import Namespace

from holdout_guard.cli.output.terminal import paint, say
from holdout_guard.setup.demo import Heading, play


def run(arguments: Namespace) -> int:
    for part in play():
        if isinstance(part, Heading):
            print(f"\n{paint(part.text, 'bold')}")
        else:
            say(*(f"  {line}".rstrip() for line in part.text.split("\n")))
    return 0
