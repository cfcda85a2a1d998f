"""The npbracket command. Its subcommands import what they need, so --help is instant."""

import argparse
import io
import sys
from collections.abc import Sequence
from pathlib import Path

from npbracket.app.quitting import import_quickly, quitting_quietly
from npbracket.common.reading import UTF8


class _Version(argparse.Action):
    """Looks the version up only when it is asked for, which spares every other command the wait."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from npbracket.app.origin import code_origin

        origin = code_origin()
        commit = f" (commit {origin['commit']})" if origin["commit"] else ""
        print(f"npbracket {origin['npbracket']}{commit}")
        parser.exit()


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "npbracket",
        description="Bracket noun phrases and find their heads.",
        epilog="To train and compare models, see npbracket-train and npbracket-evaluate.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True)

    bracket = commands.add_parser("bracket", help="bracket noun phrases")
    _add_input(bracket, "PHRASE", "one phrase a line, or a table: CSV, TSV, JSONL, Excel, Parquet")
    bracket.add_argument(
        "--keep-columns", action="store_true", help="write each input row, with its answer added"
    )
    bracket.add_argument(
        "--model", metavar="NAME", help="bundled (the default), large, or a trained model's folder"
    )
    bracket.add_argument(
        "--format",
        choices=["text", "tsv", "csv", "jsonl", "penn", "svg"],
        default="text",
        help="default: text, or tsv with --keep-columns or --least-sure",
    )
    bracket.add_argument(
        "--terms", type=Path, metavar="FILE", help="a list of known terms, which stay whole"
    )
    bracket.add_argument(
        "--least-sure",
        type=int,
        metavar="N",
        help="write only the N phrases most worth labelling, as a table to correct and train on",
    )
    bracket.add_argument("--k-best", type=int, default=1, metavar="K", help="show the K best trees")
    bracket.add_argument("--explain", action="store_true", help="show the evidence on three words")
    bracket.add_argument(
        "--plugin",
        action="append",
        default=[],
        metavar="MODULE",
        help="registers a composition model",
    )

    heads = commands.add_parser("heads", help="find the head of a phrase, or a sentence's tree")
    _add_input(heads, "WORDS", "one phrase or sentence a line, or a table")
    heads.add_argument(
        "--model",
        metavar="NAME",
        help="bundled (the default), large, or the folder of a head finder or bracketer",
    )
    heads.add_argument("--format", choices=["text", "conllu", "jsonl"], default="text")
    heads.add_argument(
        "--explain", action="store_true", help="say if a two-word noun is a kind of either word"
    )
    heads.add_argument("--non-projective", action="store_true", help="let arcs cross")

    terms = commands.add_parser("terms", help="list the nested terms of documents, best first")
    terms.add_argument(
        "files",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="text files or folders, plain or compressed (default: standard input)",
    )
    terms.add_argument(
        "--format",
        choices=["text", "tsv", "csv", "jsonl"],
        default="text",
        help="default: text. jsonl has every place of a term, and the tables its first",
    )
    terms.add_argument("--top", type=int, metavar="N", help="write only the N best terms")
    terms.add_argument(
        "--min-count", type=int, default=1, metavar="N", help="leave out terms that are rarer"
    )
    terms.add_argument(
        "--terms", type=Path, metavar="FILE", help="a list of known terms, which stay whole"
    )
    terms.add_argument(
        "--model", metavar="NAME", help="bundled (the default), large, or a trained model's folder"
    )
    terms.add_argument("--encoding", default=UTF8, help="of the files read (default: UTF-8)")
    terms.add_argument("--device", default="cpu", help="cpu (the default), auto, cuda or cuda:N")

    export = commands.add_parser("export", help="write a space's vectors for other tools")
    export.add_argument("words", type=Path, metavar="FILE", help="where word vectors go")
    export.add_argument("--phrases", type=Path, metavar="FILE", help="where observed phrases go")
    export.add_argument(
        "--space", metavar="DIR", help="a space or model (default: the bundled one)"
    )
    export.add_argument("--format", default="word2vec", help="or word2vec-binary, glove, dm or sm")

    cache = commands.add_parser("cache", help="list or clear the cache of training stages")
    cache.add_argument("action", nargs="?", choices=["list", "clear"], default="list")
    cache.add_argument("--stage", help="only entries of this stage, such as composition")
    cache.add_argument("--cache-dir", metavar="DIR", help="as given to train.py")
    return parser


def _add_input(parser: argparse.ArgumentParser, item: str, layout: str) -> None:
    parser.add_argument(
        "texts", nargs="*", metavar=item, help="in quotes (default: standard input)"
    )
    parser.add_argument("--input", type=Path, metavar="FILE", help=layout)
    parser.add_argument(
        "--column",
        metavar="NAME",
        help="the column's heading, its number if there is no header, or 0 for whole lines",
    )
    parser.add_argument("--sheet", metavar="NAME", help="the sheet, if a workbook has several")
    parser.add_argument("--encoding", default=UTF8, help="of the files read (default: UTF-8)")
    parser.add_argument(
        "--noun-phrases", action="store_true", help="take every line for a noun phrase"
    )
    parser.add_argument("--device", default="cpu", help="cpu (the default), auto, cuda or cuda:N")


def main(argv: Sequence[str] | None = None) -> None:
    arguments = make_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    with quitting_quietly():
        import_quickly(f"npbracket.app.commands.{arguments.command}").run(arguments)
