"""`cairn convert`, `show` and `export`."""

import shutil
import sys
from pathlib import Path

import click

from cairn.cli import report
from cairn.cli.options import located
from cairn.cli.prepare import prepare_runs, warm_masker
from cairn.cli.terminal import note
from cairn.documents import Json, encode, without
from cairn.errors import CairnError
from cairn.masking import count_images, local_masker
from cairn_shared.domain.masking import mask_run_document

_NO_CEILING = sys.maxsize  # one document holds every span; `share` cuts it into parts again


@click.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False))
def convert(file: Path) -> None:
    """Print FILE as a masked run document: what `cairn share` would send. Needs no server.

    A file with several runs gives one document a line.
    """
    for document in _from_file(file):
        _print_document(document)


@click.command()
@click.argument("reference", metavar="ID|FILE")
@click.option("--html", "as_html", is_flag=True, help="Print one web page that opens with no server.")
def export(reference: str, as_html: bool) -> None:
    """Print a run as a document that `cairn share` takes back. A FILE needs no server."""
    document, *others = _from_file(Path(reference)) if _is_file(reference) else [_from_server(reference, mask=as_html)]
    if others:
        raise CairnError(f"{reference} holds {len(others) + 1} runs. `cairn convert` prints each on a line of its own.")
    if as_html:
        from cairn.html_export import render

        if sys.stdout.isatty():
            raise CairnError("Send the page to a file: `cairn export ID --html > run.html`.")
        click.echo(render(document).encode(errors="replace"))
    else:
        _print_document(document)


@click.command()
@click.argument("reference", metavar="ID|FILE")
@click.option("--depth", type=click.IntRange(min=0), help="Hide spans nested deeper than this; 0 is top level.")
def show(reference: str, depth: int | None) -> None:
    """Draw a run's waterfall in the terminal. A FILE needs no server."""
    from cairn.cli.waterfall import draw

    if _is_file(reference):
        runs = [(document, document["spans"]) for document in _from_file(Path(reference))]
    else:
        from cairn.download import read_outline

        with located(reference) as (api, run_id):
            runs = [read_outline(api, run_id)]
    columns = shutil.get_terminal_size((100, 24)).columns
    click.echo("\n\n".join("\n".join(draw(run, spans, columns, depth)) for run, spans in runs))
    _note_parts(runs[0][0])


def _is_file(reference: str) -> bool:
    """An id has only letters and digits, and a link has a scheme."""
    return "://" not in reference and (not reference.isalnum() or Path(reference).exists())


def _from_file(path: Path) -> list[Json]:
    warm_masker()
    prepared = prepare_runs(path, {}, None, _NO_CEILING)
    if prepared.masked or prepared.images:
        note(report.masking_summary(prepared.masked, prepared.images))
    return prepared.documents


def _from_server(reference: str, *, mask: bool) -> Json:
    from cairn.download import read_document

    if mask:
        warm_masker()
    with located(reference) as (api, run_id):
        run, document = read_document(api, run_id)
    if run["status"] == "open":
        note("This run is still open. The export holds the steps that have finished.")
    if mask:  # a page is made to be passed on, so CAIRN_MASK_FILE applies as it does to an upload
        note(report.masking_summary(mask_run_document(local_masker(), document), count_images(document["spans"])))
    _note_parts(run)
    return document


def _note_parts(run: Json) -> None:
    for name, relation in (("previous_id", "continues"), ("next_id", "goes on in")):
        if run.get(name):
            note(f"This run {relation} {run[name]}.")


def _print_document(document: Json) -> None:
    """Span by span, as a second and third copy of a long run would take most of the memory."""
    ascii_only = sys.stdout.isatty()  # on a terminal, escape every character that it might obey
    out = sys.stdout.buffer
    out.write(encode(without(document, "spans") | {"spans": []}, ascii_only=ascii_only).removesuffix(b"]}"))
    for index, span in enumerate(document["spans"]):
        out.write((b"," if index else b"") + encode(span, ascii_only=ascii_only))
    out.write(b"]}\n")
    out.flush()
