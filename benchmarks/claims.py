"""How well the default parser's claims agree with those from published AMR graphs.

    python benchmarks/claims.py GRAPHS.txt... [--limit 1000] [--misses]

Both sides go through the same Algorithm 1. Two claims agree when their kind, their terms, the
order of the terms and their negation are the same.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

import penman

from cutline_models.claims.alignment import align
from cutline_models.claims.graph import Amr
from cutline_models.claims.spacy_parser import SpacyParser
from cutline_models.claims.statements import statements
from cutline_models.claims.syntax import Syntax
from cutline_models.runtime.downloads import default_cache

KINDS = ["object", "spatial_temporal", "activity", "relation", "attribute", "all"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--limit", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="print each disagreement")
    options = parser.parse_args()
    syntax = Syntax(default_cache())
    print("| F1 | Sentences | " + " | ".join(KINDS) + " | all, in Title Case |")
    for path in options.files:
        blocks = [block for block in path.read_text().split("\n\n") if "::snt" in block]
        random.Random(options.seed).shuffle(blocks)
        graphs = [penman.decode(block) for block in blocks[: options.limit]]
        sentences = [graph.metadata["snt"] for graph in graphs]
        docs = syntax.parse(sentences)
        wanted = [
            keys(Amr(graph, align(graph, doc), "published"))
            for graph, doc in zip(graphs, docs, strict=True)
        ]
        found = [keys(amr) for amr in SpacyParser().parse(docs)]
        titles = [" ".join(word[0].upper() + word[1:] for word in s.split()) for s in sentences]
        titled = [keys(amr) for amr in SpacyParser().parse(syntax.parse(titles))]
        scores = [f1(wanted, found, kind) for kind in KINDS] + [f1(wanted, titled, "all")]
        print(f"| {path.stem} | {len(graphs)} | " + " | ".join(f"{s:.2f}" for s in scores) + " |")
        for sentence, theirs, ours in zip(sentences, wanted, found, strict=True):
            if options.misses and theirs != ours:
                print(
                    f"{sentence}\n  missed {sorted(theirs - ours)}\n  extra {sorted(ours - theirs)}"
                )


def keys(amr):
    return {(claim.kind, claim.terms, claim.negated) for claim in statements(amr)}


def f1(wanted, found, kind):
    counts = Counter()
    for theirs, ours in zip(wanted, found, strict=True):
        for name, claims in [("wanted", theirs), ("found", ours), ("both", theirs & ours)]:
            counts[name] += sum(kind in ("all", claim[0]) for claim in claims)
    return 2 * counts["both"] / max(counts["wanted"] + counts["found"], 1)


if __name__ == "__main__":
    main()
