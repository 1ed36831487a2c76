"""Greets people. It reads its data file only when called, so an import proves little."""

import argparse
import json
from importlib import resources


def greet(name: str, language: str = "en") -> str:
    greetings = json.loads(resources.files(__name__).joinpath("greetings.json").read_bytes())
    return f"{greetings[language]}, {name}!"


def main() -> None:
    parser = argparse.ArgumentParser(description="Greet someone.")
    parser.add_argument("name")
    print(greet(parser.parse_args().name))
