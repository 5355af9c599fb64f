"""amrlib's sequence-to-sequence AMR parsers, with a check on what they return."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import penman
from spacy.tokens import Doc

from cutline_models.claims.alignment import align, is_content
from cutline_models.claims.graph import Amr
from cutline_models.claims.nodes import word
from cutline_models.claims.spacy_parser import SpacyParser
from cutline_models.errors import SetupError


class AmrlibParser:
    """Any caption whose graph fails `is_faithful` gets the default parser's graph instead."""

    def __init__(self, folder: Path, device: str | None) -> None:
        self._model = _load(folder, device)
        self._fallback = SpacyParser()

    def parse(self, docs: Sequence[Doc]) -> list[Amr]:
        outputs = self._model.parse_sents([doc.text for doc in docs], add_metadata=False)
        results = []
        for doc, text, fallback in zip(docs, outputs, self._fallback.parse(docs), strict=True):
            amr = _read(text, doc)
            results.append(amr if amr and is_faithful(amr, doc, fallback) else fallback)
        return results


def is_faithful(amr: Amr, doc: Doc, by_rule: Amr) -> bool:
    """False for a graph that invents concepts, leaves words out or loses a negation."""
    concepts = [node for node, _, concept in amr.graph.instances() if is_content(str(concept))]
    wanted = [said for said in map(word, doc) if said.pos != "other"]
    found = set(amr.words.values())
    negations = len(amr.graph.attributes(role=":polarity"))
    return (
        sum(node in amr.words for node in concepts) >= 0.5 * len(concepts)
        and sum(said in found for said in wanted) >= 0.7 * len(wanted)
        and (negations > 0 or not by_rule.graph.attributes(role=":polarity"))
    )


def _read(output: str, doc: Doc) -> Amr | None:
    from amrlib.models.parse_xfm.penman_serializer import PenmanDeSerializer

    # amrlib would close the brackets of output that was cut off, and so hide the loss.
    if output.count("(") != output.count(")"):
        return None
    try:
        graph = penman.decode(PenmanDeSerializer(output).get_graph_string() or "")
    except penman.DecodeError:
        return None
    return Amr(graph, align(graph, doc), "amrlib")


def _load(folder: Path, device: str | None) -> Any:
    try:
        from amrlib.models.parse_xfm.inference import Inference
    except ImportError as error:
        raise SetupError('--parser amrlib needs the extra: pip install ".[amrlib]"') from error
    # amrlib's own loader imports whichever module the folder names. Only this one is expected.
    meta = json.loads((folder / "amrlib_meta.json").read_text())
    if meta.get("inference_module") != ".parse_xfm.inference":
        raise SetupError(f"{folder} is not one of amrlib's parse_xfm models")
    options: dict[str, Any] = {"device": device} if device else {}
    if (folder / "tokenizer_config.json").exists():
        options["tok_name_or_path"] = str(folder)
    model = Inference(str(folder), batch_size=16, num_beams=1, ret_raw_gen=True, **options)
    # BART's default forbids a repeated trigram, and a graph is full of them.
    model.model.generation_config.no_repeat_ngram_size = 0
    return model
