"""Watch each rule fire in a throwaway repository. Nothing outside it is touched."""

from argparse import Namespace

from holdout_guard.cli.output.terminal import paint, say
from holdout_guard.setup.demo import play


def run(arguments: Namespace) -> int:
    for kind, text in play():
        if kind == "heading":
            print(f"\n{paint(text, 'bold')}")
        else:
            say(*(f"  {line}".rstrip() for line in text.split("\n")))
    return 0
